"""The blobs that an event promises: its fields of type Digest or TreeDigest, at any depth."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import inspect

from reprobridge.domain.digests import Digest, Tree
from reprobridge.domain.events import Event, MalformedEvent
from reprobridge.domain.events.papers import Document
from reprobridge.domain.subjects import decode_message


class Reference(NamedTuple):
    digest: Digest
    kind: Literal["file", "tree", "paper"]


_Collect = Callable[[Any, list[Reference]], None]


def references(subject: str, data: bytes) -> list[Reference]:
    """A message that is malformed, or of an unknown type, promises nothing."""
    found: list[Reference] = []
    if b"sha256:" in data:
        with suppress(MalformedEvent):
            if (event := decode_message(subject, data)) and (collect := _collector_of(type(event))):
                collect(event, found)
    return found


def files_of(tree: bytes) -> list[Reference]:
    try:
        return [Reference(file.digest, "file") for file in Tree.decode(tree).files.values()]
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return []


@cache
def _collector_of(kind: type[Event]) -> _Collect | None:
    return _collector(inspect.type_info(kind))


def _collector(kind: inspect.Type) -> _Collect | None:
    """A function that visits only those parts of a value that can hold a digest. None when no part can."""
    match kind:
        case inspect.Metadata(extra={"blob": blob}):
            return lambda digest, found: found.append(Reference(digest, blob))
        case inspect.Metadata():
            return _collector(kind.type)
        case inspect.StructType() if kind.cls is Document:
            return lambda document, found: found.append(Reference(document.digest, "paper"))
        case inspect.StructType():
            return _fields(kind)
        case inspect.CollectionType():
            return _each(_collector(kind.item_type), iter)
        case inspect.DictType():
            return _each(_collector(kind.value_type), dict.values)
        case inspect.UnionType():
            return _either(kind)
    return None


def _fields(kind: inspect.StructType) -> _Collect | None:
    fields = [(field.name, inner) for field in kind.fields if (inner := _collector(field.type))]

    def collect(value: Any, found: list[Reference]) -> None:
        for name, inner in fields:
            if part := getattr(value, name):
                inner(part, found)

    return collect if fields else None


def _each(inner: _Collect | None, parts: Callable[[Any], Iterable[Any]]) -> _Collect | None:
    if inner is None:
        return None

    def collect(value: Any, found: list[Reference]) -> None:
        for part in parts(value):
            if part:
                inner(part, found)

    return collect


def _either(kind: inspect.UnionType) -> _Collect | None:
    """None is skipped by the callers. In a union of several structs, the value's class tells which it is."""
    members = [member for member in kind.types if not isinstance(member, inspect.NoneType)]
    if len(members) == 1:
        return _collector(members[0])
    by_class = {getattr(member, "cls", str): inner for member in members if (inner := _collector(member))}

    def collect(value: Any, found: list[Reference]) -> None:
        if inner := by_class.get(type(value)):
            inner(value, found)

    return collect if by_class else None
