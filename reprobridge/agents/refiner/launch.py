"""One way of starting a repository's program, and the shell line that it comes to."""

import shlex
from dataclasses import dataclass, replace

from reprobridge.agents.refiner.checkout import joined, relative

SOURCE = "src"
SEED = "{seed}"


def _word(word: str) -> str:
    return word if word == SEED else shlex.quote(word)


def _enter(folder: str) -> list[str]:
    return [f"cd {shlex.quote(folder)}"] if folder else []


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
    # What runs first, in order. Each has this launch's variables and import path too.
    steps: tuple["Launch", ...] = ()
    # What is typed at every prompt.
    reply: str | None = None

    @property
    def name(self) -> str:
        return self.script or shlex.join(self.program)

    @property
    def line(self) -> str:
        """The command as a person would type it at the repository's top."""
        return " && ".join([*_enter(self.folder), shlex.join((*self._program(), *self.arguments))])

    def with_variable(self, name: str, value: str) -> "Launch":
        return replace(self, variables=tuple({**dict(self.variables), name: value}.items()))

    def shell(self) -> str:
        """The line that runs this from the artifact's top. It ends in the program's own arguments."""
        if not self.steps:
            return " && ".join([*_enter(joined(SOURCE, self.folder)), self._call()])
        steps = [
            f"({' && '.join([*_enter(step.folder), self._lent_to(step)._call()])})" for step in self.steps
        ]
        return " && ".join([*_enter(SOURCE), *steps, *_enter(self.folder), self._call()])

    def _lent_to(self, step: "Launch") -> "Launch":
        if step.script is None:
            return step
        variables = tuple(dict((*self.variables, *step.variables)).items())
        return replace(step, variables=variables, import_path=self.import_path, reply=self.reply)

    def _call(self) -> str:
        words = [f"{name}={_word(value)}" for name, value in self.variables]
        if self.import_path:
            folders = ":".join(relative(folder, self.folder) for folder in self.import_path)
            words.append(f"PYTHONPATH={shlex.quote(folders)}${{PYTHONPATH:+:$PYTHONPATH}}")
        words += map(_word, (*self._program(), *self.arguments))
        typed = "" if self.reply is None else f"yes {shlex.quote(self.reply)} 2>/dev/null | "
        return typed + " ".join(words)

    def _program(self) -> tuple[str, ...]:
        if self.script is None:
            return self.program
        return ("python", *(["-m", self.module] if self.module else [relative(self.script, self.folder)]))
