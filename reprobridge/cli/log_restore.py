"""`log restore`. A recorder restores what is lost whenever it starts, so this starts one and stops it."""

import io
import shutil
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

import msgspec

from reprobridge.cli.options import Invocation
from reprobridge.client import Client
from reprobridge.deployment.joining import live_url
from reprobridge.domain.errors import InputError, SystemFailure
from reprobridge.store.chain import Fault
from reprobridge.store.folder import LogFolder
from reprobridge.trail.offline import write_answer
from reprobridge.trail.questions import Verify
from reprobridge.trail.recorder import recording
from reprobridge.trail.verification import Verification


def restore_home(call: Invocation, backup: Path | None) -> Verification:
    folder = LogFolder(call.home)
    if live_url(call.home):
        raise InputError(f"A deployment is live in {call.home}. Stop it first.")
    if backup:
        _install(backup, call.home)
    elif not (call.nats or folder.root.exists() or (call.home / "nats").exists()):
        raise InputError(f"{call.home} holds neither a log nor a stream. Give a backup, or another --home.")

    async def restore(client: Client) -> Verification:
        async with AsyncExitStack() as stack:
            if call.nats:
                if await client.trail.has_recorder():
                    raise InputError("A recorder runs on that server. Stop it first.")
                await stack.enter_async_context(recording(client.bus, call.home))
            return await client.trail.ask(Verify(), Verification)

    return call.with_client(restore, agents=())


def _install(backup: Path, home: Path) -> None:
    """The copy becomes the home's log only once it has verified."""
    target = LogFolder(home)
    places = (backup / target.root.name, backup)
    source = next((place for place in places if (place / target.database.name).is_file()), None)
    if source is None:
        raise InputError(f"{backup} is no copy of a log folder: it has no {target.database.name}.")
    if home.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{home} lies inside the backup. Choose another --home.")
    if target.root.exists():
        raise InputError(
            f"{target.root} exists, and is never overwritten. Move it away, or use another --home."
        )
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.TemporaryDirectory(dir=home, prefix=".incoming-") as scratch:
        copy, out = shutil.copytree(source, LogFolder(Path(scratch)).root), io.BytesIO()
        try:
            write_answer(Path(scratch), Verify(), out)
            fault = msgspec.json.decode(out.getvalue(), type=Verification).fault
        except Fault as error:
            fault = str(error)
        if fault:
            raise SystemFailure(f"{source} does not verify: {fault.replace(str(copy), str(source))}.")
        copy.rename(target.root)
