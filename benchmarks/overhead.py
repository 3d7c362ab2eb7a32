"""What a run costs beyond its executions, and what a second worker gains: python -m benchmarks.overhead"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tests.programs import Command, write_paper

SLOTS = 2
SPAN = (
    "SELECT epoch(max(time) - min(time)) AS seconds FROM events "
    "WHERE type IN ('reproduction.requested', 'reproduction.finished')"
)


def against_bare(folder, seconds, claims):
    """The bare side runs the same script as often as the run did, as many at a time, with no sandbox."""
    given = write_paper(folder, claims=claims, before=f"import time; time.sleep({seconds})")
    command = Command(folder / "home", REPROBRIDGE_SANDBOX_SLOTS=str(SLOTS))
    started = time.perf_counter()
    report = command.json("run", *given)
    run_seconds = time.perf_counter() - started
    assert {claim["verdict"] for claim in report["claims"]} == {"verified"}
    [counted] = command.json("log", "sql", "SELECT sum(executions) AS executions FROM costs")

    def execute(_):
        subprocess.run([sys.executable, "score.py"], cwd=folder / "code", check=True, capture_output=True)

    started = time.perf_counter()
    with ThreadPoolExecutor(SLOTS) as pool:
        list(pool.map(execute, range(counted["executions"])))
    bare_seconds = time.perf_counter() - started
    return counted | {
        "run_seconds": round(run_seconds, 1),
        "bare_seconds": round(bare_seconds, 1),
        "ratio": round(run_seconds / bare_seconds, 3),
    }


def with_workers(folder, workers):
    """Seconds from the first reproduction's request to the last one's end. Each worker has one slot."""
    given = write_paper(folder, claims=12, before="import time; time.sleep(2)")
    command = Command(folder / "home", REPROBRIDGE_SANDBOX_SLOTS="1", REPROBRIDGE_JUDGE_SPOT_CHECK_SHARE="0")
    names = ("judge", "extractor", "refiner", *("reproducer-a", "reproducer-b") * workers)
    with ExitStack() as stack:
        for number, name in enumerate(names):
            stack.enter_context(command.staying("agent", name, output=folder / f"{number}.txt"))
        command("submit", *given)
        finished = "SELECT count(*) AS count FROM events WHERE type = 'reproduction.finished'"
        while command.json("log", "sql", finished)[0]["count"] < 24:
            time.sleep(5)
        return round(command.json("log", "sql", SPAN)[0]["seconds"], 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--claims", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(against_bare(Path(scratch, "run"), options.seconds, options.claims)), flush=True)
        one, two = (with_workers(Path(scratch, str(count)), count) for count in (1, 2))
        print(
            json.dumps(
                {"one_worker_seconds": one, "two_workers_seconds": two, "speed_up": round(one / two, 2)}
            )
        )
