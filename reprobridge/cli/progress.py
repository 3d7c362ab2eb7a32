"""What is being done for each claim: a live table on a terminal, a line for each step elsewhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table

from reprobridge.cli.terminal import console, plain
from reprobridge.domain.events import Event
from reprobridge.domain.events.artifacts import ArtifactRequested
from reprobridge.domain.events.reproductions import ReproductionFinished, ReproductionRequested
from reprobridge.domain.ledger import Ledger

_DOING = {
    "artifact.requested": "refining the artifact",
    "disagreement.found": "explaining a disagreement",
    "attempt.requested": "trying to make it hold",
    "boundaries.requested": "testing its boundaries",
}


def _doing(work: Event) -> str:
    if isinstance(work, ReproductionRequested):
        return f"running {work.by}"
    if isinstance(work, ReproductionFinished):
        return f"auditing {work.reproduction.by}"
    return _DOING.get(work.tag(), "working")


def _stages(ledger: Ledger) -> dict[str, tuple[str, bool]]:
    """For each claim, what is happening and whether anything is."""
    if ledger.proposal is None:
        return {"paper": ("reading its claims", True)}
    open_work = ledger.open_work()
    stages = {}
    for entry in ledger.listed():
        name = entry.claim.id
        own = [
            w
            for w in open_work
            if w.claim == name or (isinstance(w, ArtifactRequested) and name in w.versions)
        ]
        idle = entry.verdict.report.verdict if entry.verdict else "waiting"
        stages[name] = (", ".join(dict.fromkeys(map(_doing, own))) or idle, bool(own))
    return stages


@contextmanager
def showing_progress() -> Iterator[Callable[[Ledger], None]]:
    screen, spinner = console(stderr=True), Spinner("dots")
    said: set[tuple[str, str]] = set()

    def as_lines(ledger: Ledger) -> None:
        for name, (stage, _) in _stages(ledger).items():
            for step in stage.split(", "):
                if step != "waiting" and (name, step) not in said:
                    said.add((name, step))
                    screen.print(plain(f"{name}: {step}"), soft_wrap=True)

    def as_table(ledger: Ledger) -> None:
        table = Table.grid(padding=(0, 2))
        for name, (stage, busy) in _stages(ledger).items():
            table.add_row(spinner if busy else "", plain(name, "bold"), plain(stage))
        live.update(table)

    if not screen.is_terminal:
        yield as_lines
        return
    with Live(console=screen, transient=True, refresh_per_second=8) as live:
        yield as_table
