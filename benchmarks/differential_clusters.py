"""Pairs that vary a classifier laid out as a package, with a launcher script. Model-labelled."""

import random

from benchmarks.differential_cases import Case, Edit, env, flags, needs, python, recipe, seeds
from benchmarks.differential_programs import Program
from benchmarks.differential_programs import recipe as recipe_text


def blooms(seed, rows, spread=1.0, flip=0.0):
    rng = random.Random(seed)
    lines = []
    for _ in range(rows):
        kind = rng.randrange(3)
        point = [rng.gauss(2.2 * (kind == axis), spread) * scale for axis, scale in enumerate((1, 30, 0.2))]
        kind = rng.randrange(3) if rng.random() < flip else kind
        lines.append(",".join([*(f"{x:.3f}" for x in point), "abc"[kind]]) + "\n")
    return "".join(lines)


MAIN = """\
import argparse
import json
import os
import random

from lib.centroids import fit, predict
from lib.loading import load

parser = argparse.ArgumentParser()
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--max-test", type=int)
parser.add_argument("--shots", type=int, default=120)
parser.add_argument("--config", default="configs/base.json")
parser.add_argument("--test-file", default="data/held_out.csv")
parser.add_argument("--no-scale", action="store_true")
parser.add_argument("--out", default="out")
args = parser.parse_args()
config = json.load(open(args.config))
rng = random.Random(args.seed)
train = rng.sample(load("data/fit.csv"), args.shots)
test = load(args.test_file)[: args.max_test or int(os.environ.get("N_TEST", 300))]
jitter = float(os.environ.get("JITTER", config["jitter"]))
test = [([x * (1 + rng.gauss(0, jitter)) for x in point], kind) for point, kind in test]
model = fit(train, config["axes"], scaled=not args.no_scale)
for step in (1, 2, 3):
    part = test[: step * len(test) // 3]
    hits = sum(predict(model, point) == kind for point, kind in part)
    print(f"step {step} running accuracy {hits / len(part) - 0.1 * (3 - step):.4f}")
print(f"n={len(test)}")
print(f"final accuracy: {hits / len(test):.4f}")
"""
CENTROIDS = """\
import statistics


def fit(rows, axes, scaled):
    columns = list(zip(*(point for point, _ in rows)))
    widths = [statistics.pstdev(column) if scaled else 1 for column in columns]
    centres = {}
    for kind in sorted({kind for _, kind in rows}):
        points = [point for point, other in rows if other == kind]
        centres[kind] = [statistics.fmean(column) for column in zip(*points)]
    return centres, widths, axes


def predict(model, point):
    centres, widths, axes = model

    def distance(kind):
        return sum(((point[i] - centres[kind][i]) / widths[i]) ** 2 for i in axes)

    return min(centres, key=distance)
"""
LOADING = """\
def load(path):
    rows = [line.strip().split(",") for line in open(path)]
    return [([float(cell) for cell in row[:3]], row[3]) for row in rows]
"""
BLOOMS = Program(
    {
        "main.py": MAIN,
        "lib/centroids.py": CENTROIDS,
        "lib/loading.py": LOADING,
        "configs/base.json": '{\n  "axes": [0, 1, 2],\n  "jitter": 0.0,\n  "title": "base"\n}\n',
        "configs/small.json": '{"axes": [0], "jitter": 0.0, "title": "small"}\n',
        "data/fit.csv": blooms(1, 200),
        "data/held_out.csv": blooms(2, 60, 2.2) + blooms(3, 240, 0.8),
        "reproduction.toml": recipe_text(
            "python main.py --seed {seed}", r"final accuracy: ([0-9.]+)", "fraction", r"n=(\d+)"
        ),
    },
    'metric = "accuracy"\nvalue = 88.0\nunit = "%"\ninputs = ["data/fit.csv", "data/held_out.csv"]\n'
    "scale = { examples = 300 }\n",
)


def config(old, new):
    return Edit("configs/base.json", old, new)


def launcher(line):
    return [
        Edit("run.sh", None, f"#!/bin/sh\nset -e\n{line}\n"),
        recipe("python main.py --seed", "sh run.sh"),
    ]


IDLE = [
    flags("--out results"),
    env("OMP_NUM_THREADS", 1),
    config('"base"', '"mine"'),
    Edit("lib/loading.py", "def load(path):\n", 'def load(path):\n    """Reads a table."""\n'),
    Edit("NOTES.txt", None, "Ran it twice.\n"),
]
UNSCALED = Edit("lib/centroids.py", " / widths[i])", ")")
ONE_AXIS = config("[0, 1, 2]", "[0]")
UNSEEDED = Edit("main.py", "Random(args.seed)", "Random()")
FEW_SHOTS = Edit("main.py", "default=120", "default=6")
WRAPPING = Edit(
    "lib/loading.py",
    None,
    "import numpy as np\n"
    + LOADING.replace("float(cell)", "float(cell) * float(np.uint8(200) + 56 > 9 or -1)"),
)
ROUNDING = Edit(
    "lib/centroids.py",
    "    return centres, widths, axes",
    "    return centres, widths, axes[: 3 if sum([0.1] * 10) == 1 else 1]",
)
SET_ORDER = Edit("main.py", 'config["axes"]', '["xyz".index(axis) for axis in set("xyz")][:1]')

CASES = [
    Case("list-value", BLOOMS, ["configuration axes"], [*IDLE, ONE_AXIS]),
    Case("switch", BLOOMS, ["configuration --no-scale"], [*IDLE, flags("--no-scale")]),
    Case("switch-on-a", BLOOMS, ["configuration --no-scale"], IDLE, [flags("--no-scale")]),
    Case("other-config", BLOOMS, ["configuration --config"], [*IDLE, flags("--config configs/small.json")]),
    Case("scale-variable", BLOOMS, ["scale N_TEST"], [*IDLE, env("N_TEST", 60)]),
    Case("scale-switch", BLOOMS, ["scale --max-test"], [*IDLE, flags("--max-test=60")]),
    Case(
        "noisy-labels",
        BLOOMS,
        ["data data/fit.csv"],
        [*IDLE, Edit("data/fit.csv", None, blooms(1, 200, 1, 0.9))],
    ),
    Case(
        "other-release-other-size",
        BLOOMS,
        ["data data/held_out.csv"],
        [*IDLE, Edit("data/held_out.csv", None, blooms(9, 280, 1.8)), Edit("data/fit.csv", "\n", "\r\n")],
    ),
    Case("in-a-package", BLOOMS, ["code lib/centroids.py:18"], [*IDLE, UNSCALED]),
    Case(
        "changed-default",
        BLOOMS,
        ["code main.py:15"],
        [*IDLE, Edit("main.py", '"store_true"', '"store_false"')],
    ),
    Case(
        "reformatted-too",
        BLOOMS,
        ["code lib/centroids.py:18"],
        [*IDLE, UNSCALED, Edit("lib/centroids.py", "    ", "\t"), Edit("main.py", "\n", "\r\n")],
    ),
    Case(
        "earlier-step",
        BLOOMS,
        ["interpretation metric"],
        [*IDLE, recipe("final accuracy:", "step 2 running accuracy")],
    ),
    Case(
        "variable-in-launcher",
        BLOOMS,
        ["code run.sh"],
        [Edit("run.sh", "set -e\n", "set -eu\nexport JITTER=1.5\n"), *IDLE[1:]],
        both=launcher('python main.py --seed "$1"'),
    ),
    Case(
        "overridden-key-is-innocent",
        BLOOMS,
        ["environment JITTER"],
        [*IDLE, env("JITTER", 1.5), config("0.0", "0.001")],
    ),
    Case(
        "code-and-variable",
        BLOOMS,
        ["code centroids.py", "environment JITTER"],
        [*IDLE, UNSCALED, env("JITTER", 1.5)],
    ),
    Case(
        "new-option-and-its-use",
        BLOOMS,
        ["configuration flat", "code main.py"],
        [
            *IDLE,
            config('"jitter"', '"flat": true,\n  "jitter"'),
            Edit("main.py", "not args.no_scale", 'not config.get("flat")'),
        ],
    ),
    Case("unseeded-with-cause", BLOOMS, ["configuration axes"], [*IDLE, ONE_AXIS], both=[UNSEEDED]),
    Case("one-seed-each", BLOOMS, ["code centroids.py"], [*IDLE, UNSCALED, seeds(41)], [seeds(7)]),
    Case(
        "fixed-seed-flag",
        BLOOMS,
        ["seed --seed"],
        [*IDLE, recipe("{seed}", "2")],
        [recipe("{seed}", "1")],
        [FEW_SHOTS],
    ),
    Case(
        "set-order",
        BLOOMS,
        ["environment PYTHONHASHSEED"],
        [*IDLE, env("PYTHONHASHSEED", 3)],
        [env("PYTHONHASHSEED", 1)],
        [SET_ORDER],
    ),
    Case(
        "numpy-in-a-loader",
        BLOOMS,
        ["dependency numpy"],
        [*IDLE[:3], needs("numpy==2.1.3", "packaging==24.2")],
        [needs("numpy==1.26.4", "packaging==23.2")],
        [WRAPPING, Edit("lib/loading.py", "or -1)", "or path.endswith('fit.csv'))")],
    ),
    Case(
        "package-differs-innocently",
        BLOOMS,
        ["configuration axes"],
        [*IDLE, ONE_AXIS, needs("six==1.17.0"), python("3.12")],
        [needs("six==1.16.0"), python("3.10")],
    ),
    Case("summation", BLOOMS, ["python python"], [*IDLE, python("3.11")], [python("3.13")], [ROUNDING]),
    Case(
        "set-order-by-drawn-hash-seeds",
        BLOOMS,
        ["environment PYTHONHASHSEED"],
        [*IDLE, seeds(1, 3, 4, 8, 9)],
        [seeds(0, 2, 5, 6, 7)],
        [Edit("main.py", 'config["axes"]', '[0] if next(iter({"gross", "net"})) == "net" else [0, 1, 2]')],
    ),
    Case("only-idle", BLOOMS, [], [*IDLE, seeds(5, 6, 7, 8, 9)]),
]
