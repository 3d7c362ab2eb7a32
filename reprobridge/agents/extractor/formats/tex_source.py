"""A LaTeX project as one text: without comments, with its inputs in place and its macros expanded.

The files are held in memory by name, so no `\\input` can reach the machine's own.
"""

import posixpath
import re
from collections.abc import Mapping
from typing import NamedTuple

from reprobridge.agents.extractor.formats.tex_text import argument, arguments, option, rewrite
from reprobridge.domain import limits
from reprobridge.domain.errors import InputError

EXPANDED_CHARACTERS = 5 * limits.MIB
_MACRO_DEPTH = 12

_COMMENT = re.compile(r"(\\.)|%.*(?:\n[ \t]*(?=\S)|$)", re.MULTILINE)
_UNREAD = re.compile(
    r"\\begin\{(comment|verbatim|lstlisting|minted)\}.*?(?:\\end\{\1\}|\Z)|\\iffalse\b.*?(?:\\fi\b"
    r"|\\else\b|\Z)",
    re.DOTALL,
)
_INPUT = re.compile(
    r"\\(?:input|include|subfile)(?:\s*\{([^{}#]*)\}| +([\w./-]+))"
    r"|\\(?:sub)?import\{([^{}]*)\}\{([^{}]*)\}|\\usepackage\{([\w./-]+)\}"
)
_DEFINITION = re.compile(
    r"\\(?:(?:re)?newcommand|providecommand|DeclareRobustCommand"
    r"|DeclareMathOperator)\*?\s*\{?\s*\\([A-Za-z@]+)\s*\}?"
    r"|\\[gex]?def\s*\\([A-Za-z@]+)((?:#\d)*)\s*(?=\{)"
)
# A style may define these anew, but what they mean stays.
_STRUCTURAL = re.compile(
    r"(sub)*section|paragraph|(make)?title|caption|cite\w*|\w*ref|label|begin|end|textbf|bf|pm|item"
    r"|abstract|appendix"
    r"|multi(row|column)|\w+rule|hline|footnote|thanks|date|(foot|script|normal)\w*size|small|tiny"
    r"|[Ll]arge|.*@.*"
)


class Macro(NamedTuple):
    parameters: int
    default: str | None
    body: str


def assemble(name: str, files: Mapping[str, str]) -> tuple[str, list[str]]:
    """The text, and the inputs that are missing."""
    sources = {path: _UNREAD.sub("", _COMMENT.sub(r"\1", text)) for path, text in files.items()}
    main = _main_file(name, sources)
    inliner = _Inliner(name, sources, posixpath.dirname(main))
    return _expand(name, inliner.inline(main, ())), inliner.missing


def _main_file(name: str, sources: Mapping[str, str]) -> str:
    """Of several documents, the paper is the one with an abstract, and then the longest."""
    documents = [path for path, text in sources.items() if "\\begin{document}" in text or len(sources) == 1]
    if not documents:
        raise InputError(f"{name}: no file in it has \\begin{{document}}, so it holds no LaTeX paper.")
    return max(
        documents,
        key=lambda path: ("abstract" in sources[path], "\\title" in sources[path], len(sources[path])),
    )


def _check_length(name: str, characters: int) -> None:
    if characters > EXPANDED_CHARACTERS:
        raise InputError(
            f"{name}: with its inputs and macros the text passes the limit of "
            f"{limits.size(EXPANDED_CHARACTERS)}. Does a macro call itself?"
        )


class _Inliner:
    def __init__(self, name: str, sources: Mapping[str, str], folder: str) -> None:
        self._name, self._sources, self._folder = name, sources, folder
        self._characters = 0
        self.missing: list[str] = []

    def inline(self, path: str, parents: tuple[str, ...]) -> str:
        if path in parents:
            raise InputError(f"{self._name}: {path} inputs itself, by way of {parents[-1]}.")
        self._characters += len(self._sources[path]) + 100
        _check_length(self._name, self._characters)
        return _INPUT.sub(lambda command: self._content(command, (*parents, path)), self._sources[path])

    def _content(self, command: re.Match[str], parents: tuple[str, ...]) -> str:
        wanted = (
            command[1] or command[2] or command[5] or posixpath.join(command[3] or "", command[4] or "")
        ).strip()
        folders = (self._folder, posixpath.dirname(parents[-1]))
        paths = [posixpath.normpath(posixpath.join(folder, wanted)) for folder in folders]
        for path in (
            stem + suffix for stem in paths for suffix in ((".sty",) if command[5] else (".tex", ""))
        ):
            if path in self._sources and not (command[5] and path in parents):
                text = self.inline(path, parents)
                return text.partition("\\begin{document}")[2].partition("\\end{document}")[0] or text
        if not command[5] and all(path.startswith(("/", "../")) for path in paths):
            raise InputError(
                f'{self._name}: {parents[-1]} inputs "{wanted}", which lies outside the paper\'s folder. '
                "Name a folder that holds both, or remove the \\input."
            )
        # TeX's own files and the figures are not among the sources, and no result stands in them.
        in_preamble = "\\begin{document}" in command.string[command.end() :]
        if not (command[5] or in_preamble) and posixpath.splitext(wanted)[1] in ("", ".tex"):
            self.missing.append(wanted)
        return ""


def _expand(name: str, text: str) -> str:
    macros: dict[str, Macro] = {}
    characters = len(text)

    def define(found: re.Match[str]) -> tuple[str, int]:
        count, at = option(found.string, found.end())
        default, at = option(found.string, at)
        body, at = argument(found.string, at)
        parameters = int(count) if count in list("123456789") else len(found[3] or "") // 2
        if not _STRUCTURAL.fullmatch(macro := found[1] or found[2]) and "@" not in re.sub(
            r"@[\d{k]", "", body
        ):
            macros[macro] = Macro(parameters, default, body)
        return "", at

    def call(found: re.Match[str]) -> tuple[str, int]:
        nonlocal characters
        macro, at = macros[found[1]], found.end()
        given: list[str] = []
        if macro.default is not None:
            first, at = option(found.string, at)
            given = [macro.default if first is None else first]
        if macro.parameters > len(given):
            rest, at = arguments(found.string, at, macro.parameters - len(given))
            given += rest
        body = re.sub(r"#([1-9])", lambda n: "".join(given[int(n[1]) - 1 : int(n[1])]), macro.body)
        characters += len(body) + 10
        _check_length(name, characters)
        return body, at

    text = rewrite(text, _DEFINITION, define)
    if macros:
        known = re.compile(rf"(?<!\\)\\({'|'.join(macros)})(?![A-Za-z@])")
        for _ in range(_MACRO_DEPTH):
            text = rewrite(text, known, call)
    return text
