"""Collects a paper in reading order, and knows which section it is in."""

import re
from collections.abc import Sequence

from reprobridge.agents.extractor.paper import ABSTRACT, TABLE_LABEL, Cell, Paper, Passage, Table, tidy
from reprobridge.domain.claims import PaperInfo

_NUMBERING = re.compile(r"(?:\d+|[A-Z]|[IVX]+)(?:\.\d+)*\.\s+|(?:\d+|[A-Z](?=\.))(?:\.\d+)*\s+")
_REFERENCES = re.compile(r"references|bibliography|literature cited", re.IGNORECASE)
_APPENDIX = re.compile(r"appendi(x|ces)\b|supplement", re.IGNORECASE)
_RUN_IN_ABSTRACT = re.compile(r"abstract\s*[.:—–-]\s*", re.IGNORECASE)


class Outline:
    def __init__(self) -> None:
        self.title = ""
        self.appendix = False
        self._section = ""
        self._passages: list[Passage] = []
        self._tables: list[Table] = []

    def heading(self, text: str) -> None:
        name = tidy(text)
        if numbering := _NUMBERING.match(name):
            name = name[numbering.end() :]
        self._section = ABSTRACT if name.lower().strip(".:") == "abstract" else name
        self.appendix |= bool(_REFERENCES.fullmatch(name) or _APPENDIX.match(name))

    def paragraph(self, text: str, page: int | None = None) -> None:
        text = tidy(text)
        if run_in := _RUN_IN_ABSTRACT.match(text):
            self._section, text = ABSTRACT, text[run_in.end() :]
        if text and not _REFERENCES.fullmatch(self._section):
            self._passages.append(Passage(text, self._section, page, self.appendix))

    def table(self, rows: Sequence[Sequence[Cell]], caption: str = "", page: int | None = None) -> None:
        filled = [[Cell(tidy(cell.text), cell.bold) for cell in row] for row in rows]
        filled = [row for row in filled if any(cell.text for cell in row)]
        width = max(map(len, filled), default=0)
        grid = tuple((*row, *[Cell()] * (width - len(row))) for row in filled)
        caption, label = tidy(caption), ""
        if numbered := TABLE_LABEL.match(caption):
            caption, label = caption[numbered.end() :], f"Table {numbered[1]}"
        if grid:
            self._tables.append(Table(grid, label, caption, self._section, page, self.appendix))

    def paper(self) -> Paper:
        return Paper(PaperInfo(title=tidy(self.title)), tuple(self._passages), tuple(self._tables))
