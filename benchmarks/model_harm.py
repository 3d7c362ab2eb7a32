"""Runs jobs that reach every model role, without a model and with a real one, and compares the verdicts.

python -m benchmarks.model_harm http://localhost:8080/v1 [--name MODEL] [--reply-tokens N]
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "reprobridge" / "example"
CALLS = """SELECT body->>'role' AS role, count(*) AS calls, count(body->>'reply') AS replies,
count(body->>'$.reply.calls[0]') AS with_tools, sum((body->>'output_tokens')::INT) AS tokens
FROM events WHERE type = 'model.called' GROUP BY ALL ORDER BY ALL"""
USE = "{calls} calls, {replies} replies, {with_tools} with a tool call, {tokens} tokens written"


def jobs(scratch):
    paper, code, claims = EXAMPLE / "note.md", EXAMPLE / "repository", EXAMPLE / "claims.toml"
    inflated, broken = scratch / "inflated.toml", scratch / "broken"
    inflated.write_text(claims.read_text().replace("96.1", "99.9"))
    shutil.copytree(code, broken)
    (broken / "classifiers.py").unlink()
    return {
        "extracted claims": ["run", paper, "--repo", code, "--approve"],
        "an inflated claim": ["run", paper, "--repo", code, "--claims", inflated, "--only", "1nn"],
        "a module is missing": ["run", paper, "--repo", broken, "--claims", claims, "--only", "lda"],
    }


def reprobridge(home, arguments, variables):
    command = [sys.executable, "-m", "reprobridge", *arguments, "--home", home, "--json"]
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith("REPROBRIDGE_MODEL")
    }
    done = subprocess.run(command, env=inherited | variables, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout)


def outcomes(report):
    return {claim["id"]: (claim["verdict"], claim["waiting_for"]) for claim in report["claims"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="an OpenAI-compatible server")
    parser.add_argument("--name", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--reply-tokens", default="100")
    parser.add_argument("--budget-calls", default="2")
    parser.add_argument("--timeout-seconds", default="1800")
    args = parser.parse_args()
    model = {f"REPROBRIDGE_MODEL_{key.upper()}": value for key, value in vars(args).items()}
    changed = compared = 0
    totals = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for name, job in jobs(Path(scratch)).items():
            home = Path(scratch, name, "with")
            before = outcomes(reprobridge(Path(scratch, name, "without"), job, {}))
            after = outcomes(reprobridge(home, job, model))
            print(name)
            for claim, outcome in after.items():
                print(f"  {claim}: {before.get(claim, 'not proposed')} without, {outcome} with the model")
            for row in reprobridge(home, ["log", "sql", CALLS], {}):
                print(f"  {row.pop('role')}: {USE.format_map(row)}", flush=True)
                totals.update(row)
            compared += len(before)
            changed += sum(after.get(claim) != outcome for claim, outcome in before.items())
    print(f"{changed} of {compared} verdicts changed, after {USE.format_map(totals)}")
    return int(changed > 0 or not totals["replies"])


if __name__ == "__main__":
    sys.exit(main())
