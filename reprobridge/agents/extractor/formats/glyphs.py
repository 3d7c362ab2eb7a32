"""A PDF page's glyphs and strokes, as lines of words and rules."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from pdfminer.layout import LTChar, LTComponent, LTCurve, LTFigure, LTPage

from reprobridge.agents.extractor.formats.lines import Line, Page, Rule, Word

# In ems.
_SPACE = 0.13
_RAISED = 0.15
_BOLD = re.compile(r"bold|black|demi|medi|heavy|cmb|sfb|bx|[a-z]TB$|-B$", re.IGNORECASE)
_UNNAMED = "\ufffd"
# Fonts that often come without a map to Unicode, and what their codes really draw.
_TEX_TEXT = {
    **dict(zip(range(11, 16), ("ff", "fi", "fl", "ffi", "ffl"), strict=True)),
    **dict(zip(range(27, 32), ("ff", "fi", "fl", "ffi", "ffl"), strict=True)),
}
_FONT_CODES = {
    "matha": dict(zip("˘´ˆ`“pq{ăąďě«˚:;ÒÓ", "±−×+=()/<>≤≥≈*†‡↑↓", strict=True)),
    "cmmi": {":": ".", ";": ",", "=": "/"},
    "sy": {f"(cid:{code})": sign for code, sign in {0: "−", 1: "·", 2: "×", 3: "*", 6: "±"}.items()},
    "": {f"(cid:{code})": letters for code, letters in _TEX_TEXT.items()},
}


def read_page(number: int, layout: LTPage) -> Page:
    glyphs, rules = [], []
    for item in _flatten(layout):
        if isinstance(item, LTChar):
            glyphs.append(item)
        elif isinstance(item, LTCurve) and item.height < 2 and item.width > 8:
            rules.append(Rule(item.x0, item.x1, layout.y1 - item.y0))
    letters = (_letter(glyph, layout.y1) for glyph in glyphs)
    return Page(number, [line for run in _runs(letters) if (line := _line(run))], rules)


def _flatten(items: Iterable[LTComponent]) -> Iterator[LTComponent]:
    for item in items:
        if isinstance(item, LTFigure):
            yield from _flatten(item)
        else:
            yield item


@lru_cache(maxsize=512)
def _font(name: str) -> tuple[dict[str, str], bool]:
    family = name.rpartition("+")[2]
    codes = next(codes for part, codes in _FONT_CODES.items() if part in family.lower())
    return codes, bool(_BOLD.search(family))


def _letter(glyph: LTChar, height: float) -> Word:
    codes, bold = _font(str(glyph.fontname))
    text = glyph.get_text()
    text = codes.get(text, _UNNAMED if text.startswith("(cid:") else text)
    if abs(glyph.matrix[1]) > abs(glyph.matrix[0]):
        # Read upwards: the page's y serves as x until the line is whole.
        start, end = glyph.y0 - height, glyph.y1 - height
        return Word(text, start, end, glyph.matrix[4], max(glyph.width, 1), bold, sideways=True)
    # A bitmap font states no size. Its glyphs are about half an em wide.
    size = glyph.size if glyph.size > 2 else max(2 * glyph.width, 1)
    return Word(text, glyph.x0, glyph.x1, height - max(glyph.matrix[5], glyph.y0), size, bold)


def _runs(letters: Iterable[Word]) -> Iterator[list[Word]]:
    """Letters that follow one another along a baseline, with their raised and lowered ones."""
    run: list[Word] = []
    anchor = None
    for letter in letters:
        if anchor:
            size = max(anchor.size, letter.size)
            script = min(anchor.size, letter.size) < 0.9 * size
            level = abs(letter.baseline - anchor.baseline) < (0.55 if script else 0.3) * size
            if not level or letter.left < run[-1].left - 2 * size or letter.sideways != anchor.sideways:
                yield run
                run, anchor = [], None
        run.append(letter)
        if not anchor or letter.size > 1.1 * anchor.size:
            anchor = letter
    yield run


def _line(run: list[Word]) -> Line | None:
    groups: list[list[Word]] = []
    spaced = True
    for letter in run:
        if not letter.text.strip():
            spaced = True
            continue
        if spaced or letter.left - groups[-1][-1].right > _SPACE * max(letter.size, groups[-1][0].size):
            groups.append([])
        groups[-1].append(letter)
        spaced = False
    if not groups:
        return None
    words = [_word(group) for group in groups]
    if not words[0].sideways:
        return Line(words)
    x, size = words[0].baseline, words[0].size
    text = " ".join(word.text for word in words)
    return Line([Word(text, x - size, x, -(words[0].left + words[-1].right) / 2, size, sideways=True)])


def _word(letters: list[Word]) -> Word:
    """A raised part begins with ^, and a lowered one after a digit with _, so neither joins a number."""
    main = max(letters, key=lambda letter: round(letter.size))
    text, was_small = "", False
    for letter in letters:
        lift = (main.baseline - letter.baseline) / main.size
        small = letter.size < 0.9 * main.size and abs(lift) > _RAISED / 2
        if small and not was_small:
            text += "^" if lift > _RAISED else "_" if text[-1:].isdigit() else ""
        text, was_small = text + letter.text, small
    bold = 2 * sum(letter.bold for letter in letters) > len(letters)
    return main._replace(text=text, left=letters[0].left, right=letters[-1].right, bold=bold)
