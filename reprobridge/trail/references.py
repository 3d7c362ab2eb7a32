"""The blobs that an event promises: its fields of type Digest or TreeDigest, at any depth.

Each type is decoded into an outline that has only those fields, so msgspec skips the rest of the event.
"""

import re
import threading
from functools import cache, reduce
from operator import or_
from types import GenericAlias
from typing import Any, ClassVar, Literal

import msgspec
from msgspec import inspect

from reprobridge.domain.digests import Digest, Tree
from reprobridge.domain.events import EVENT_TYPES
from reprobridge.domain.events.papers import Document

Kind = Literal["file", "tree", "paper"]
Reference = tuple[Digest, Kind]

_is_digest = re.compile(r"sha256:[0-9a-f]{64}").fullmatch
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class _File:
    """The place of a Digest in an outline, or of a Document, which is an object around one."""

    kind: ClassVar[Kind] = "file"


class _Tree(_File):
    kind = "tree"


_READ = _Tree()
_decoding = threading.local()


def references(subject: str, data: bytes) -> list[Reference]:
    """A message of an unknown type, or one in which these fields are malformed, promises nothing."""
    decoder = _decoders().get(subject.split(".", 7)[-1])
    return _collect(decoder, data) if decoder else []


def files_of(tree: bytes) -> list[Reference]:
    return _collect(_tree_decoder(), tree)


def _collect(decoder: msgspec.json.Decoder[Any], data: bytes) -> list[Reference]:
    found: list[Reference] = []
    _decoding.found = found
    try:
        decoder.decode(data)
    except _UNREADABLE:
        return []
    return found


def _note(place: type[_File], value: Any) -> _File:
    reference = (value.get("digest", ""), "paper") if type(value) is dict else (value, place.kind)
    if not _is_digest(reference[0]):
        raise ValueError(value)
    _decoding.found.append(reference)
    return _READ


@cache
def _decoders() -> dict[str, msgspec.json.Decoder[Any]]:
    outlines = {tag: _outline(inspect.type_info(kind)) for tag, kind in EVENT_TYPES.items()}
    return {
        tag: msgspec.json.Decoder(outline, dec_hook=_note) for tag, outline in outlines.items() if outline
    }


@cache
def _tree_decoder() -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(_outline(inspect.type_info(Tree)), dec_hook=_note)


def _outline(kind: inspect.Type) -> Any:
    """The type with only those parts that can hold a digest. None when no part can."""
    match kind:
        case inspect.Metadata(extra={"blob": blob}):
            return _Tree if blob == "tree" else _File
        case inspect.Metadata():
            return _outline(kind.type)
        case inspect.StructType() if kind.cls is Document:
            return _File
        case inspect.StructType():
            fields = {field.encode_name: inner for field in kind.fields if (inner := _outline(field.type))}
            return _struct(kind, fields) if fields else None
        case inspect.CollectionType() if inner := _outline(kind.item_type):
            return GenericAlias(list, inner)
        case inspect.DictType() if inner := _outline(kind.value_type):
            return GenericAlias(dict, (str, inner))
        case inspect.UnionType() if any(map(_outline, kind.types)):
            return reduce(or_, (_outline(member) or _bare(member) for member in kind.types))
    return None


def _bare(member: inspect.Type) -> Any:
    """A member of a union that holds no digest itself."""
    if isinstance(member, inspect.StructType):
        return _struct(member, {})
    assert isinstance(member, inspect.NoneType), "a digest shares a union only with structs and None"
    return None


def _struct(kind: inspect.StructType, fields: dict[str, Any]) -> Any:
    columns = [(name, inner, None) for name, inner in fields.items()]
    return msgspec.defstruct(kind.cls.__name__, columns, tag_field=kind.tag_field, tag=kind.tag, gc=False)
