"""A hash that two reproductions share when one is a copy of the other."""

import re

from reprobridge.domain.digests import derive_id, digest_of
from reprobridge.domain.evidence import Reproduction
from reprobridge.domain.ports import Lab
from reprobridge.files.trees import load_tree

_SCRIPTS = (".py", ".sh", ".r", ".R", ".jl", ".pl", ".rb")
_COMMENTS_AND_SPACING = re.compile(rb"#[^\n]*|\s+")


async def fingerprint(reproduction: Reproduction, lab: Lab) -> str:
    """Covers the files that were read, whatever their names, and not their comments or spacing."""
    if reproduction.setup is None or not reproduction.executions:
        return ""
    files = (await load_tree(reproduction.setup.tree, lab.blobs)).files
    contents = set()
    for path in files.keys() & (await lab.trace(reproduction.executions[0])).read:
        digest = files[path].digest
        if path.endswith(_SCRIPTS):
            digest = digest_of(_COMMENTS_AND_SPACING.sub(b"", await lab.blobs.get(digest)))
        contents.add(digest)
    return derive_id(sorted(contents)) if contents else ""
