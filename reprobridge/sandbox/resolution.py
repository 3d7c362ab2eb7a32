"""From requirements to pins with hashes."""

import time
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

from reprobridge.domain.digests import derive_id
from reprobridge.sandbox.builder import UV, Builder
from reprobridge.sandbox.jobs import Interpreter
from reprobridge.sandbox.pins import Pin, parse_pins, render_pins

_FRESH_SECONDS = 24 * 3600


async def resolve(
    builder: Builder, interpreter: Interpreter, wanted: Sequence[Pin], as_of: date | None
) -> list[Pin]:
    """What was newest on a day that has passed never changes. What is newest now is asked again each day."""
    requirements = render_pins(Pin(pin.requirement) for pin in wanted)
    settled = as_of is not None and as_of < date.today() - timedelta(days=1)
    period = 0 if settled else int(time.time() // _FRESH_SECONDS)

    async def fill(folder: Path) -> None:
        pins = await _compile(builder, interpreter, requirements, as_of)
        (folder / "pins.txt").write_text(render_pins(pins), encoding="utf-8")

    key = derive_id(interpreter.identity, requirements, as_of, period, builder.indexes.env)
    folder = await builder.cache.entry("resolutions", key, fill)
    return parse_pins((folder / "pins.txt").read_text(encoding="utf-8"))


async def _compile(
    builder: Builder, interpreter: Interpreter, requirements: str, as_of: date | None
) -> list[Pin]:
    async with builder.bench(interpreter) as bench:
        bench.write("requirements.in", requirements)
        await bench.building(
            *(UV, "pip", "compile", "requirements.in", "--output-file", "pins.txt", "--quiet"),
            *("--python", interpreter.executable, "--generate-hashes", "--no-header", "--no-annotate"),
            *(("--exclude-newer", f"{as_of}T23:59:59Z") if as_of else ()),
        )
        return parse_pins(bench.read("pins.txt"))
