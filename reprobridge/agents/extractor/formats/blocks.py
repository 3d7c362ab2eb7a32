"""Sorts a page's lines into headings, paragraphs, captions, and the rest, where the tables are."""

import re
from dataclasses import dataclass
from typing import Literal

from reprobridge.agents.extractor.formats.lines import Line, Page
from reprobridge.agents.extractor.formats.outline import SECTION_NAME
from reprobridge.agents.extractor.numbers import parse_quantity
from reprobridge.agents.extractor.paper import TABLE_CAPTION, TABLE_LABEL

BlockKind = Literal["heading", "paragraph", "caption", "figure", "rest"]

_FIGURE = re.compile(r"(?i:figure|fig\.|algorithm|listing)\s*[A-Z]?\.?\d+\s*(?:[:.|]|[A-Z])")
_NUMBERED = re.compile(r"(?:\d{1,2}|[A-Z]|[IVX]+)(?:\.\d{1,2})*\.? +[A-Z][A-Za-z]")
_THEOREM = re.compile(r"(Theorem|Proposition|Corollary|Lemma|Proof|Definition|Remark)\b( \S*\d|\.)")


@dataclass
class Block:
    kind: BlockKind
    lines: list[Line]

    @property
    def top(self) -> float:
        return min(line.baseline - line.size for line in self.lines)

    @property
    def bottom(self) -> float:
        return max(line.baseline for line in self.lines)

    @property
    def left(self) -> float:
        return min(line.left for line in self.lines)

    @property
    def right(self) -> float:
        return max(line.right for line in self.lines)

    @property
    def columned(self) -> bool:
        """Whether cells stand side by side, be they set row by row or column by column."""
        rows = {round(line.baseline) for line in self.lines}
        return any(line.gapped for line in self.lines) or len(self.lines) >= 3 * max(len(rows), 3)

    def shared_width(self, other: "Block") -> float:
        """Negative when one lies to the side of the other."""
        return min(self.right, other.right) - max(self.left, other.left)

    def distance(self, other: "Block") -> float:
        """The white space between the two, from top to bottom."""
        return max(self.top - other.bottom, other.top - self.bottom, 0)


def split_blocks(page: Page, body_size: float) -> list[Block]:
    blocks: list[Block] = []
    for line in page.lines:
        last = blocks[-1] if blocks else None
        kind = _kind(line, body_size)
        if last and _continues(last, line, kind, page):
            last.lines.append(line)
        else:
            blocks.append(Block(kind, [line]))
    return _with_titles_inside_tables(_with_tables_whole(blocks, page))


def _kind(line: Line, body_size: float) -> BlockKind:
    if TABLE_CAPTION.match(line.text):
        return "caption"
    if _FIGURE.match(line.text):
        return "figure"
    if _is_heading(line, body_size):
        return "heading"
    return "paragraph" if line.prose or _THEOREM.match(line.text) else "rest"


def _is_heading(line: Line, body_size: float) -> bool:
    if len(line.words) > 12 or max(line.gaps[1:], default=0) > 0.9 or line.size < 0.85 * body_size:
        return False
    large = line.size > 1.12 * body_size
    set_off = large or line.bold or line.text.isupper()
    if _NUMBERED.match(line.text):
        return set_off and not parse_quantity(line.words[-1].text) and max(line.gaps, default=0) < 2
    alone = bool(SECTION_NAME.fullmatch(line.text))
    return (alone and (large or not line.text.lower().startswith(("method", "result")))) or (
        large and line.bold and not line.gapped and line.text[0].isupper()
    )


def _continues(block: Block, line: Line, kind: BlockKind, page: Page) -> bool:
    last = block.lines[-1]
    size = max(line.size, last.size)
    if block.kind == "rest":
        return (
            kind == "rest" and block.distance(Block(kind, [line])) < 2.2 * size and not _beside(block, line)
        )
    step = (line.baseline - last.baseline) / size
    if block.kind == "heading":
        return (
            kind == "heading" and 0 < step < 1.5 and not _NUMBERED.match(line.text) and line.size == last.size
        )
    if block.kind == "caption" and -0.3 < step < 2 and TABLE_LABEL.fullmatch(last.text):
        return not line.gapped
    if not -0.7 < step < 1.55 or line.gapped or kind == "heading" or _ruled_between(last, line, page):
        return False
    full = last.right > max(block.right, line.right) - 2 * size
    if block.kind != "paragraph":
        centred = abs(line.left + line.right - last.left - last.right) < size
        aligned = centred or line.left < block.left + 5 * size
        return kind in ("paragraph", "rest") and (step < 0.7 or (full and aligned))
    ended = last.text.endswith((".", ":", "?"))
    if kind in ("caption", "figure") or _THEOREM.match(line.text):
        return not ended and abs(line.size - last.size) < 0.3 and step < 1.35
    return step < 0.7 or not ended or (full and line.left < block.left + size / 2)


def _beside(block: Block, line: Line) -> bool:
    """Whether the line begins a second table to the right of a finished one."""
    rows = {round(known.baseline) for known in block.lines}
    climbs = line.baseline < block.lines[-1].baseline - 2 * line.size
    return len(rows) > 2 and climbs and line.left > block.right and block.columned


def _ruled_between(above: Line, below: Line, page: Page) -> bool:
    return any(
        above.baseline < rule.y < below.baseline - below.size / 2
        and rule.left < below.left + 1
        and rule.right > below.right - 1
        for rule in page.rules
    )


def _with_tables_whole(blocks: list[Block], page: Page) -> list[Block]:
    merged: list[Block] = []
    for block in blocks:
        while merged and block.kind == "rest" and _begins(merged[-1], block, page):
            block = Block("rest", [*merged.pop().lines, *block.lines])
        merged.append(block)
    return merged


def _begins(first: Block, rest: Block, page: Page) -> bool:
    """Whether two blocks that were set one after the other are one table.

    A label beside several rows is set before them and lower down, which cuts their table in two.
    """
    if not rest.columned:
        return False
    size = rest.lines[-1].size
    shared = first.shared_width(rest)
    wider = max(first.right - first.left, rest.right - rest.left)
    # Headers leave the corner empty.
    heads = len(first.lines) < 3 and first.top < rest.top and shared > 0.9 * (first.right - first.left)
    adjoining = (shared > 0.6 * wider or (heads and first.columned)) and first.distance(rest) < 1.5 * size
    # Headers can look like a sentence or a heading, but they stand under the table's top rule.
    ruled = any(
        0 < first.top - rule.y + 2 < size and rule.left < first.left < first.right < rule.right + 1
        for rule in page.rules
    )
    if first.kind in ("paragraph", "heading"):
        return len(first.lines) == 1 and adjoining and ruled
    beside = (
        rest.top < first.top and first.bottom < rest.bottom and -12 * size < shared and first.left < rest.left
    )
    label = beside and len(first.lines) < 4 and not first.columned
    return first.kind == "rest" and (label or (adjoining and (first.columned or ruled)))


def _with_titles_inside_tables(blocks: list[Block]) -> list[Block]:
    """One line of words, tight between two parts of a table, is a row of it."""
    merged: list[Block] = []
    for block in blocks:
        if len(merged) > 1 and block.kind == merged[-2].kind == "rest" and len(merged[-1].lines) == 1:
            above, title = merged[-2:]
            tight = max(above.distance(title), title.distance(block)) < 1.1 * title.lines[0].size
            tabular = above.columned and block.columned
            if title.kind in ("paragraph", "heading") and tight and tabular:
                above.lines += [*merged.pop().lines, *block.lines]
                continue
        merged.append(block)
    return merged
