"""The DOI and the date that a paper prints about itself."""

import re
from datetime import date, datetime

from dateutil import parser as dates

from reprobridge.domain.claims import PaperInfo

_TITLE_CHARACTERS = 300
_DOI = re.compile(r"(?:doi\.org/|\bdoi:?\s*)(10\.\d{4,9}/[^\s\"<>]{1,200})", re.IGNORECASE)
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_YEAR = r"(?:19|20)\d\d"
_DATE = rf"(?:{_YEAR}[-/]\d\d[-/]\d\d|(?:\d\d? )?{_MONTH} (?:\d\d?, )?{_YEAR})"
# The most exact first.
_DATES = (
    re.compile(rf"arXiv:\S+\s+\[\S+\]\s+({_DATE})"),
    re.compile(rf"(?:[Pp]ublished(?: online| on)?|[Dd]ated?):?\s+({_DATE})"),
    re.compile(rf"^({_DATE})$", re.MULTILINE),
    re.compile(
        rf"(?:Proceedings of|Published (?:as|in)|Conference\b|PMLR|Copyright|©)[^\n]*?\n?.*?\b({_YEAR})\b"
    ),
)


def read_info(title: str, front_matter: str) -> PaperInfo:
    doi = _DOI.search(front_matter)
    return PaperInfo(
        title=title[:_TITLE_CHARACTERS],
        doi=doi[1].rstrip(".,;)") if doi else None,
        published=_published(front_matter),
    )


def _published(front_matter: str) -> date | None:
    """A year or a month alone means its end, as in a claims file."""
    for pattern in _DATES:
        if found := pattern.search(front_matter):
            try:
                return dates.parse(found[1], default=datetime(2000, 12, 31)).date()
            except ValueError:
                continue
    return None
