"""One way of starting a repository's program, and the shell line that it comes to."""

import posixpath
import shlex
from dataclasses import dataclass, replace

from reprobridge.agents.refiner.checkout import relative

SOURCE = "src"
SEED = "{seed}"
DOWNLOAD_SERVER = "setup/pinned_downloads.py"


def _word(word: str) -> str:
    return word if word == SEED else shlex.quote(word)


@dataclass(frozen=True)
class Launch:
    """Every path is from the repository's top, except in `program` and `arguments`."""

    folder: str = ""
    # The Python file that is run, as a file or, with `module`, by that name.
    script: str | None = None
    module: str | None = None
    # What is run when there is no script, such as ("make", "results").
    program: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()
    variables: tuple[tuple[str, str], ...] = ()
    import_path: tuple[str, ...] = ()
    # Shell lines that run first, in order, each from the repository's top.
    steps: tuple[str, ...] = ()
    # What is typed at every prompt.
    reply: str | None = None
    pinned_downloads: bool = False

    @property
    def name(self) -> str:
        return self.script or shlex.join(self.program)

    def with_variable(self, name: str, value: str) -> "Launch":
        return replace(self, variables=tuple({**dict(self.variables), name: value}.items()))

    def step(self) -> str:
        """The line that runs this from the repository's top and stays there."""
        parts = [*self.steps, *([f"cd {shlex.quote(self.folder)}"] if self.folder else []), self._call()]
        return f"({' && '.join(parts)})" if self.folder else " && ".join(parts)

    def shell(self) -> str:
        """The line that runs this from the artifact's top. It ends in the program's own arguments."""
        if not self.steps:
            return f"cd {shlex.quote(posixpath.join(SOURCE, self.folder).rstrip('/'))} && {self._call()}"
        enter = [f"cd {shlex.quote(self.folder)}"] if self.folder else []
        return " && ".join([f"cd {SOURCE}", *self.steps, *enter, self._call()])

    def _call(self) -> str:
        words = [f"{name}={_word(value)}" for name, value in self.variables]
        if self.import_path:
            folders = ":".join(relative(folder, self.folder) for folder in self.import_path)
            words.append(f"PYTHONPATH={shlex.quote(folders)}${{PYTHONPATH:+:$PYTHONPATH}}")
        words += map(_word, (*self._program(), *self.arguments))
        typed = "" if self.reply is None else f"yes {shlex.quote(self.reply)} | "
        return typed + " ".join(words)

    def _program(self) -> tuple[str, ...]:
        if self.script is None:
            return self.program
        server = [relative(DOWNLOAD_SERVER, f"{SOURCE}/{self.folder}")] if self.pinned_downloads else []
        target = ["-m", self.module] if self.module else [relative(self.script, self.folder)]
        return ("python", *server, *target)
