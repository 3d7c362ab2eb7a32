"""The replies that an exported log holds, so that a run can be repeated without its model."""

from functools import cache
from pathlib import Path

import msgspec

from reprobridge.domain.digests import Digest
from reprobridge.domain.events.models import ModelCalled
from reprobridge.models.completions import NoReply

_MARK = f'"type":"{ModelCalled.tag()}"'.encode()


class _Line(msgspec.Struct):
    event: ModelCalled


@cache
def recorded_calls(export: str) -> dict[tuple[str, Digest], ModelCalled]:
    """The last call for each model and prompt."""
    calls = {}
    with Path(export).open("rb") as file:
        for number, line in enumerate(file, 1):
            if _MARK in line:
                try:
                    call = msgspec.json.decode(line, type=_Line).event
                except (msgspec.DecodeError, UnicodeDecodeError) as error:
                    raise NoReply(f"{export}, line {number}, is no recorded call: {error}") from None
                calls[call.model, call.prompt_digest] = call
    return calls
