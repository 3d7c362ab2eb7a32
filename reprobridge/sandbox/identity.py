"""The user that sandboxed code runs as. Libraries look up its name; the machine's users stay hidden."""

from pathlib import Path

from reprobridge.sandbox.jobs import HOME, Mount


def identity_mounts(scratch: Path, user: int, group: int) -> tuple[Mount, ...]:
    files = {"passwd": f"sandbox:x:{user}:{group}::{HOME}:/bin/sh\n", "group": f"sandbox:x:{group}:\n"}
    for name, content in files.items():
        (scratch / name).write_bytes(content.encode())
    return tuple(Mount(scratch / name, f"/etc/{name}") for name in files)
