"""What the archives in a repository hold, and the command that unpacks each."""

import posixpath
import re
import tarfile
import zipfile
import zlib
from itertools import islice
from pathlib import Path

from reprobridge.domain import limits

_TAR = re.compile(r"\.(tar(\.(gz|bz2|xz))?|tgz)$")
_SINGLE = {".gz": "gzip", ".bz2": "bzip2", ".xz": "xz"}


def is_archive(path: str) -> bool:
    return bool(_TAR.search(path)) or path.endswith((".zip", *_SINGLE))


def members(file: Path, path: str) -> tuple[str, ...]:
    """Only names are read. An archive that is damaged has none."""
    try:
        if path.endswith(".zip"):
            with zipfile.ZipFile(file) as archive:
                names = archive.namelist()
        elif _TAR.search(path):
            with tarfile.open(file) as tar:
                names = [member.name for member in islice(tar, limits.REPOSITORY_FILES)]
        else:
            names = [posixpath.splitext(posixpath.basename(path))[0]]
    except (zipfile.BadZipFile, tarfile.TarError, EOFError, OSError, zlib.error):
        return ()
    return tuple(map(posixpath.normpath, names))


def unpacking(path: str, folder: str) -> tuple[str, ...]:
    """The command, from the repository's top. A single compressed file is unpacked where it lies."""
    if path.endswith(".zip"):
        return ("python", "-m", "zipfile", "-e", path, folder or ".")
    if _TAR.search(path):
        return ("tar", "--no-same-owner", "-xf", path, "-C", folder or ".")
    return (_SINGLE[posixpath.splitext(path)[1]], "-dkf", path)
