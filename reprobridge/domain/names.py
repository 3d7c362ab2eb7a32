"""Names that users choose for challenges, papers and participants."""

import re
import unicodedata

from reprobridge.domain import limits
from reprobridge.domain.errors import InputError


def check_name(name: str, place: str) -> str:
    if not name.strip() or not name.isprintable() or len(name) > limits.NAME_CHARACTERS:
        raise InputError(f"{place}: a name must have 1 to {limits.NAME_CHARACTERS} printable characters.")
    return name


def slug(text: str) -> str:
    """The first few words, as they would stand in an address."""
    words = re.findall(
        r"[a-z0-9]+", unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    )
    return "-".join(words[:4])[:32].strip("-") or "paper"
