"""A package's releases, as pip lists them."""

import re
from collections.abc import Sequence

from packaging.version import InvalidVersion, Version

from reprobridge.sandbox.builder import UV, Builder
from reprobridge.sandbox.jobs import Interpreter, Unavailable


async def releases(builder: Builder, interpreter: Interpreter, package: str) -> Sequence[str]:
    """Final releases, oldest first, for any Python. Asking pip keeps the machine's choice of index."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", package):
        return ()
    async with builder.bench(interpreter) as bench:
        try:
            await bench.wheels_only(
                UV, "pip", "install", "--python", interpreter.executable, "--target", "client", "pip"
            )
            listing = await bench.building(
                interpreter.executable, "client/pip", "index", "versions", "--ignore-requires-python", package
            )
        except Unavailable:
            return ()
    listed = re.search(r"Available versions: (.*)", listing)
    versions = set()
    for text in listed[1].split(", ") if listed else ():
        try:
            versions.add(Version(Version(text).public))
        except InvalidVersion:
            continue
    return [str(version) for version in sorted(versions) if not version.is_prerelease]
