"""Imports the challenge's real sample and checks its counts, then times a generated challenge of full size.

python -m benchmarks.imports [--shared ../shared] [--scale 1]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random

PAPERS, CLAIMS, LOGBOOKS, PARTICIPANTS = 2_226, 35_908, 6_816, 1_200
FILES = {"papers": "index.json", "claims": "claims.json", "verdicts": "verdicts.json"}
COUNTS = ("papers", "claims", "verdicts", "logbooks", "conflicts", "skipped")
VOCABULARY = [f"w{number}" for number in range(5_000)]


def command(home, *words):
    """The output, the seconds on the clock and of CPU, and the peak memory in MB."""
    line = [sys.executable, "-m", "reprobridge", *map(str, words), "--home", str(home), "--json"]
    start, process = time.monotonic(), subprocess.Popen(line, stdout=subprocess.PIPE)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(line)}")
    return (
        json.loads(output),
        time.monotonic() - start,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / 1024,
    )


def check(what, found, expected):
    print(f"{what}: {found}")
    if found != expected:
        sys.exit(f"Expected {expected}")


def real_sample(folder, home):
    totals, events = Counter(), []
    for _ in range(2):
        for kind, name in FILES.items():
            totals[kind] += command(home, "import", kind, folder / name)[0][kind]
        events.append(command(home, "log", "sql", "SELECT count(*) AS n FROM events")[0][0]["n"])
    papers, claims, verdicts = (json.loads((folder / name).read_bytes()) for name in FILES.values())
    words = Counter(claim["verdict"] for logbook in verdicts.values() for claim in logbook["claims"])
    expected = {
        "papers": len(papers["papers"]),
        "claims": sum(map(len, claims.values())),
        "verdicts": words.total(),
    }
    check("real sample", dict(totals), expected)
    reported = command(home, "verdicts", "--reported")[0]["reported"]
    check("reported verdicts", Counter(row["verdict"] for row in reported), words)
    check("events added by a second import", events[1] - events[0], 0)


def generate(folder, scale):
    """Returns the number of conflicts, and the logbooks that are edited copies."""
    random = Random(0)

    def prose(words):
        return " ".join(random.choices(VOCABULARY, k=words))

    papers = [
        {"orid": f"paper{n}", "title": prose(10), "authors": [prose(2)] * 5}
        for n in range(int(PAPERS * scale))
    ]
    claims = {paper["orid"]: [] for paper in papers}
    for number in range(int(CLAIMS * scale)):
        claims[papers[number % len(papers)]["orid"]].append({"text": prose(30), "status": "unverified"})
    verdicts, said, copies, text, template = {}, {}, set(), "", prose(300)
    for number in range(int(LOGBOOKS * scale)):
        name, orid = f"user{random.randrange(PARTICIPANTS)}/repro-{number}", random.choice(papers)["orid"]
        judged = [
            {"claim": claim["text"], "verdict": verdict, "evidence": prose(50)}
            for claim in claims[orid][:6]
            for verdict in random.choices(("verified", "falsified", "toy", "inconclusive"), (10, 3, 8, 41))
        ]
        for entry in judged:
            said.setdefault(entry["claim"], set()).add(entry["verdict"])
        verdicts[name] = {
            "orid": orid,
            "judged_at": "2026-07-27T21:41:04Z",
            "overall": prose(60),
            "claims": judged,
        }
        if number % 100 == 99:
            text = " ".join(word if random.random() > 0.03 else "changed" for word in text.split())
            copies.add(name)
        else:
            text = f"{template} {prose(2_000)}"
        (logbook := folder / f"logbooks/{number:06}/.trackio/logbook").mkdir(parents=True)
        index = {"space_id": name, "tags": [f"paper-{orid}"], "root": {"file": "page.md"}}
        (logbook / "logbook.json").write_text(json.dumps(index))
        (logbook / "page.md").write_text(f'<!-- trackio-cell\n{{"type": "markdown"}}\n-->\n{text}\n')
    for name, document in zip(FILES.values(), ({"papers": papers}, claims, verdicts), strict=True):
        (folder / name).write_text(json.dumps(document))
    return sum({"verified", "falsified"} <= words for words in said.values()), copies


def full_size(folder, scale):
    conflicts, copies = generate(folder, scale)
    results = {}
    steps = [("import", kind, folder / name) for kind, name in (FILES | {"logbook": "logbooks"}).items()]
    for words in (*steps, steps[2], ("leaderboard",), ("conflicts",)):
        result, seconds, cpu_seconds, megabytes = command(folder / "home", *words)
        results.setdefault(words[:2], result)
        counts = ", ".join(f"{key} {result[key]:,}" for key in COUNTS if words[0] == "import" and result[key])
        print(
            f"{' '.join(words[:2]):16}{seconds:6.1f} s {cpu_seconds:6.1f} s CPU {megabytes:5.0f} MB  {counts}"
        )
    check("conflicts", results["import", "verdicts"]["conflicts"], conflicts)
    flagged = {duplicate["logbook"] for duplicate in results["import", "logbook"]["duplicates"]}
    print(
        f"copies flagged: {len(flagged & copies)} of {len(copies)}; others flagged: {len(flagged - copies)}"
    )
    work = "SELECT count(*) AS n FROM events WHERE NOT starts_with(subject, 'events.log.')"
    check("events that ask for work", command(folder / "home", "log", "sql", work)[0][0]["n"], 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, help="the folder that holds challenge/")
    parser.add_argument("--scale", type=float, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.shared:
            real_sample(arguments.shared / "challenge", Path(scratch, "real"))
        full_size(Path(scratch), arguments.scale)
