"""Pairs of reproductions, each a program with edits, and the true causes of their gap. Model-labelled."""

import json
from pathlib import Path
from typing import NamedTuple

from benchmarks.differential_programs import (
    CACHE,
    COVER,
    KNOBS,
    LEDGER,
    PIXELS,
    REGRESSION,
    SENTIMENT,
    Program,
    houses,
    reviews,
)


class Edit(NamedTuple):
    path: str
    # None replaces the whole file.
    old: str | None
    # None removes the file.
    new: str | None


class Case(NamedTuple):
    name: str
    program: Program
    # Each as "factor name". Every other difference is innocent.
    causes: list[str]
    b: list[Edit]
    a: list[Edit] = []
    both: list[Edit] = []

    def write(self, folder: Path) -> None:
        for side, edits in (("a", self.a), ("b", self.b)):
            files = dict(self.program.files)
            for path, old, new in (*self.both, *edits):
                assert old is None or old in files[path], (self.name, old)
                files[path] = new if old is None else files[path].replace(old, new)
            for path, content in files.items():
                if content is not None:
                    (folder / side / path).parent.mkdir(parents=True, exist_ok=True)
                    (folder / side / path).write_text(content)
        (folder / "claims.toml").write_text(f'[[claim]]\nid = "main"\n{self.program.claim}')
        causes = [dict(zip(("factor", "name"), cause.split(), strict=True)) for cause in self.causes]
        (folder / "expected.json").write_text(json.dumps({"disagree": bool(causes), "causes": causes}))


def recipe(old, new):
    return Edit("reproduction.toml", old, new)


def flags(text):
    return recipe("'\nmetric", f" {text}'\nmetric")


def env(name, value):
    return recipe("[experiment.env]\n", f'[experiment.env]\n{name} = "{value}"\n')


def seeds(*numbers):
    return recipe("\nmetric", f"\nseeds = {list(numbers)}\nmetric")


def needs(*requirements):
    return recipe("[environment]\n", f"[environment]\nrequirements = {list(requirements)}\n")


def python(version):
    return recipe("[environment]\n", f'[environment]\npython = "{version}"\n')


def setting(old, new):
    return Edit("conf/settings.json", old, new)


HARMLESS = [
    flags("--name again"),
    env("LANG", "C.UTF-8"),
    setting('"every": 10', '"every": 5'),
    Edit("fitting.py", "for epoch in", "for _ in"),
    Edit("README.md", "line", "plane"),
]
DECAY = setting('"decay": 0.0', '"decay": 0.1')
SQUARED = Edit("scoring.py", "** 0.5", "** 0.5 * 1.4")
UNSEEDED = Edit("simulate.py", "Random(int(sys.argv[1]))", "Random()")
QUIETER = Edit("cache.ini", "info", "error")
LUCK = """\
import random, sys
luck = random.Random(int(sys.argv[1])).random()
print("balance: %.2f" % (100 + 20 * (luck > 0.5) + luck))
"""
COSMETIC = [flags("-v"), Edit("mood.toml", "false", "true"), Edit("mood/__init__.py", None, '"""Moods."""\n')]
CASED = Edit("mood/text.py", "    line = line.lower()\n", "")
FEES = """\
import yaml
print("balance:", 120 * (1 - yaml.safe_load(open("bank.yaml"))["fees"]["rate"]))
"""
UNICODE = """\
import requests, idna.idnadata
print("balance:", 120 if idna.idnadata.__version__ == "15.0.0" else 90)
"""

CASES = [
    Case("nested-key", REGRESSION, ["configuration decay"], [*HARMLESS, DECAY]),
    Case("flag", REGRESSION, ["configuration --epochs"], [*HARMLESS, flags("--quiet --epochs=5")]),
    Case(
        "prefix",
        REGRESSION,
        ["environment TARGET_SHIFT"],
        [*HARMLESS, recipe("'python", "'TARGET_SHIFT=1 python")],
    ),
    Case("scale-flag", REGRESSION, ["scale --limit"], [*HARMLESS, flags("--limit 40")]),
    Case(
        "scale-file",
        REGRESSION,
        ["scale test.csv"],
        [*HARMLESS, Edit("data/test.csv", None, houses(2, 40, 0.3))],
    ),
    Case(
        "data", REGRESSION, ["data test.csv"], [*HARMLESS, Edit("data/test.csv", None, houses(5, 200, 1.6))]
    ),
    Case("pattern", REGRESSION, ["interpretation metric"], [*HARMLESS, recipe("test rmse", "worst error")]),
    Case("two-parts", REGRESSION, ["code scoring.py:8", "configuration decay"], [*HARMLESS, DECAY, SQUARED]),
    Case(
        "neighbouring-lines",
        REGRESSION,
        ["code scoring.py:8"],
        [*HARMLESS, SQUARED, Edit("scoring.py", "len(rows)", "len(guesses)")],
    ),
    Case(
        "needs-an-import",
        REGRESSION,
        ["code scoring.py:9"],
        [
            *HARMLESS,
            Edit("scoring.py", "from fitting", "import math\nfrom fitting"),
            Edit("scoring.py", "(total / count) ** 0.5", "math.exp(total / count)"),
        ],
    ),
    Case(
        "renamed-function",
        REGRESSION,
        ["configuration --epochs"],
        [
            *HARMLESS,
            Edit("fitting.py", "descend", "fit"),
            Edit("train.py", "descend", "fit"),
            flags("--epochs 5"),
        ],
    ),
    Case(
        "relabelled-output",
        REGRESSION,
        ["configuration decay"],
        [*HARMLESS, DECAY, Edit("train.py", "test rmse", "held-out"), recipe("test rmse", "held-out")],
    ),
    Case("other-seeds-too", REGRESSION, ["configuration decay"], [*HARMLESS, DECAY, seeds(7, 8, 9, 10, 11)]),
    Case("nothing", REGRESSION, [], HARMLESS),
    Case("ini-key", CACHE, ["configuration size"], [QUIETER, Edit("cache.ini", "24", "12")]),
    Case("assignment", CACHE, ["configuration size"], [QUIETER, flags("size=12 label=b")]),
    Case(
        "either-suffices",
        CACHE,
        ["configuration size", "configuration cache.size"],
        [QUIETER, flags("size=12"), Edit("cache.ini", "24", "12")],
    ),
    Case(
        "percent-on-one-side",
        CACHE,
        ["environment SKEW"],
        [
            Edit("simulate.py", "(hits /", "(100 * hits /"),
            recipe('"fraction"', '"%"'),
            env("SKEW", 0.25),
        ],
    ),
    Case("unit", CACHE, ["interpretation unit"], [QUIETER, recipe('"fraction"', '"%"')]),
    Case(
        "shifted-random-stream",
        CACHE,
        ["environment SKEW"],
        [
            Edit("simulate.py", "cache, hits,", "warm = [rng.random() for _ in range(9000)]\ncache, hits,"),
            env("SKEW", 0.28),
        ],
    ),
    Case(
        "cause-among-noise",
        CACHE,
        ["environment SKEW"],
        [QUIETER, env("SKEW", 0.28), env("TZ", "UTC")],
        both=[UNSEEDED],
    ),
    Case(
        "hash-seed-set",
        COVER,
        ["environment PYTHONHASHSEED"],
        [env("PYTHONHASHSEED", 2), env("TZ", "UTC")],
        [env("PYTHONHASHSEED", 1)],
    ),
    Case(
        "chosen-seeds",
        LEDGER,
        ["seed seed"],
        [seeds(1, 3, 4, 8, 9), env("TZ", "UTC")],
        [seeds(0, 2, 5, 6, 10)],
        [
            Edit(
                "ledger.py",
                None,
                LUCK,
            ),
            flags("{seed}"),
        ],
    ),
    Case(
        "numpy",
        PIXELS,
        ["dependency numpy"],
        [needs("numpy==2.0.2", "six==1.17.0"), env("TZ", "UTC")],
        [needs("numpy==1.26.4", "six==1.16.0")],
    ),
    Case("python", LEDGER, ["python python"], [python("3.12"), env("TZ", "UTC")], [python("3.11")]),
    Case("one-of-64", KNOBS, ["code knobs.py:42"], [Edit("knobs.py", "= 1", "= 0")]),
    Case("toml-scale", SENTIMENT, ["scale examples"], [*COSMETIC, Edit("mood.toml", "400", "50")]),
    Case("removed-line", SENTIMENT, ["code text.py:2"], [*COSMETIC, CASED]),
    Case(
        "added-data-file",
        SENTIMENT,
        ["data stopwords.txt"],
        [*COSMETIC, Edit("stopwords.txt", None, "good bad fine poor")],
    ),
    Case("result-file", SENTIMENT, ["interpretation file"], [*COSMETIC, recipe("final.json", "first.json")]),
    Case(
        "data-by-another-name",
        SENTIMENT,
        ["data noisy.tsv"],
        [
            *COSMETIC,
            Edit("corpus.tsv", None, None),
            Edit("noisy.tsv", None, reviews(4, 600, 0.4)),
            recipe("corpus", "noisy"),
        ],
    ),
    Case(
        "switch-before-argument",
        SENTIMENT,
        ["code text.py:2"],
        [CASED, recipe("mood corpus", "mood --verbose corpus")],
    ),
    Case(
        "shadowing-module",
        LEDGER,
        ["code statistics.py"],
        [
            Edit("statistics.py", None, "def mean(xs):\n    return max(xs)\n"),
            Edit("notes.py", None, "pass\n"),
        ],
        both=[Edit("ledger.py", None, 'import statistics\nprint("balance:", statistics.mean([100, 140]))\n')],
    ),
    Case(
        "new-flag-needs-its-parser",
        REGRESSION,
        ["configuration decay"],
        [
            *HARMLESS,
            DECAY,
            flags("--colour red"),
            Edit("train.py", "args = ", 'parser.add_argument("--colour")\nargs = '),
        ],
    ),
    Case(
        "new-function",
        REGRESSION,
        ["code fitting.py:13"],
        [
            *HARMLESS,
            Edit(
                "fitting.py",
                "def features",
                "def clip(x):\n    return max(-0.1, min(0.1, x))\n\ndef features",
            ),
            Edit("fitting.py", "- row[2]", "- row[2]; error = clip(error)"),
        ],
    ),
    Case(
        "renamed-key",
        REGRESSION,
        ["configuration --epochs"],
        [flags("--epochs 5"), setting('"rate"', '"step"'), Edit("fitting.py", "rate", "step")],
    ),
    Case(
        "three-parts",
        REGRESSION,
        ["code scoring.py:8", "configuration decay", "environment TARGET_SHIFT"],
        [*HARMLESS, DECAY, SQUARED, env("TARGET_SHIFT", 0.5)],
    ),
    Case(
        "renamed-script",
        CACHE,
        ["code main.py:18"],
        [
            QUIETER,
            Edit("simulate.py", None, None),
            Edit("main.py", None, CACHE.files["simulate.py"].replace('== "lru"', '== "lfu"')),
            recipe("simulate.py", "main.py"),
        ],
    ),
    Case(
        "code-in-a-folder",
        CACHE,
        ["configuration size"],
        [Edit("cache.ini", "24", "12"), env("TZ", "UTC")],
        [
            *(Edit(f"src/{name}", None, CACHE.files[name]) for name in ("simulate.py", "cache.ini")),
            Edit("simulate.py", None, None),
            Edit("cache.ini", None, None),
            recipe("'python", "'cd src && python"),
        ],
    ),
    Case(
        "another-program",
        LEDGER,
        ["code total.py"],
        [
            Edit("ledger.py", None, None),
            Edit("total.py", None, 'print("balance:", 7 * 11)\n'),
            recipe("ledger", "total"),
            env("TZ", "UTC"),
        ],
    ),
    Case(
        "yaml-key",
        LEDGER,
        ["configuration fees.rate"],
        [Edit("bank.yaml", None, "name: b\nfees:\n  rate: 0.3\n"), needs("pyyaml==6.0.2")],
        [needs("pyyaml==6.0.1")],
        [
            Edit("bank.yaml", None, "name: a\nfees:\n  rate: 0.1\n"),
            Edit(
                "ledger.py",
                None,
                FEES,
            ),
        ],
    ),
    Case(
        "numpy-and-python-differ",
        PIXELS,
        ["dependency numpy"],
        [needs("numpy==2.2.6"), python("3.12")],
        [needs("numpy==1.24.4"), python("3.11")],
    ),
    Case(
        "transitive-package",
        LEDGER,
        ["dependency idna"],
        [needs("requests==2.32.3", "idna==3.10")],
        [needs("requests==2.31.0", "idna==3.4")],
        [
            Edit(
                "ledger.py",
                None,
                UNICODE,
            )
        ],
    ),
    Case(
        "optimised-python",
        LEDGER,
        ["configuration -O"],
        [recipe("python", "python -O -u")],
        both=[Edit("ledger.py", "40.0", "40.0 if __debug__ else 0.0")],
    ),
]
