"""Content addresses, trees of files, and the ids that follow from content."""

import hashlib
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

_PATTERN = r"^sha256:[0-9a-f]{64}\Z"

# A field of one of these types promises that the blob exists; the log keeps and checks it.
Digest = Annotated[str, Meta(pattern=_PATTERN, extra={"blob": "file"})]
TreeDigest = Annotated[str, Meta(pattern=_PATTERN, extra={"blob": "tree"})]


def digest_of(content: bytes) -> Digest:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def derive_id(*parts: object) -> str:
    """An id that is the same whenever the parts are, so that repeated work has no second effect."""
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:20]


class TreeFile(Struct, frozen=True, kw_only=True, omit_defaults=True):
    digest: Digest
    size_bytes: int
    executable: bool = False


class Tree(Struct, frozen=True):
    """A folder: its files by relative POSIX path. It holds no links and no empty folders."""

    files: dict[str, TreeFile] = {}

    def __post_init__(self) -> None:
        for path in self.files:
            if not is_inside(path):
                raise ValueError(f'the path "{path}" leaves its folder')

    def encode(self) -> bytes:
        return msgspec.json.encode(self, order="deterministic")

    @staticmethod
    def decode(content: bytes) -> "Tree":
        return msgspec.json.decode(content, type=Tree)


def is_inside(path: str) -> bool:
    """Whether a path is relative, in normal form, and stays below the folder that it is joined to."""
    return "\0" not in path and not {"", ".", ".."} & set(path.replace("\\", "/").split("/"))
