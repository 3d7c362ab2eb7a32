"""A file's bytes as a Paper, whatever its format."""

from reprobridge.agents.extractor.formats.markup import read_markdown
from reprobridge.agents.extractor.paper import Paper
from reprobridge.domain.errors import InputError


def read_paper(name: str, content: bytes) -> Paper:
    try:
        return read_markdown(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{name}: not UTF-8 text.") from None
