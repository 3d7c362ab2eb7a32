"""Small programs that the differential cases vary. Each reads its settings from several places."""

import random
from typing import NamedTuple


class Program(NamedTuple):
    files: dict[str, str]
    # The claims file's lines after the id.
    claim: str


def recipe(command, pattern, unit="", scale=""):
    unit = f', unit = "{unit}"' if unit else ""
    scale = f"scale = {{ examples = '{scale}' }}\n" if scale else ""
    return (
        f"[environment]\n\n[[experiment]]\nclaim = \"main\"\ncommand = '{command}'\n"
        f"metric = {{ pattern = '{pattern}'{unit} }}\n{scale}[experiment.env]\n"
    )


def houses(seed, rows, spread=1.0):
    rng = random.Random(seed)
    points = [(rng.uniform(0, 4), rng.uniform(0, 400)) for _ in range(rows)]
    return "".join(f"{x:.3f},{z:.1f},{2 * x + z / 100 + 3 + rng.gauss(0, spread):.3f}\n" for x, z in points)


REGRESSION = Program(
    {
        "train.py": """\
import argparse
import json
import os
import random

from fitting import descend
from scoring import rmse

parser = argparse.ArgumentParser()
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--epochs", type=int, default=30)
parser.add_argument("--limit", type=int)
parser.add_argument("--name", default="run")
parser.add_argument("--quiet", action="store_true")
args = parser.parse_args()
settings = json.load(open("conf/settings.json"))


def table(name):
    return [[float(cell) for cell in line.split(",")] for line in open("data/" + name)]


train = random.Random(args.seed).sample(table("train.csv"), 80)
test = table("test.csv")[: args.limit]
weights = descend(train, args.epochs, **settings["optimiser"])
shift = float(os.environ.get("TARGET_SHIFT", 0))
print("rows", len(test))
print("train rmse = %.4f" % rmse(weights, train, 0))
print("worst error = %.4f" % max(rmse(weights, [row], shift) for row in test))
print("test rmse = %.4f" % rmse(weights, test, shift))
""",
        "fitting.py": """\
def features(row):
    return [row[0] - 2, row[1] / 100 - 2, 1.0]


def descend(rows, epochs, rate, decay):
    weights = [0.0, 0.0, 0.0]
    for epoch in range(epochs):
        for row in rows:
            inputs = features(row)
            error = sum(w * x for w, x in zip(weights, inputs)) - row[2]
            weights = [w - rate * (error * x + decay * w) for w, x in zip(weights, inputs)]
    return weights
""",
        "scoring.py": """\
from fitting import features


def rmse(weights, rows, shift):
    guesses = [sum(w * x for w, x in zip(weights, features(row))) for row in rows]
    total = sum((guess - row[2] - shift) ** 2 for guess, row in zip(guesses, rows))
    count = len(rows)
    return (total / count) ** 0.5
""",
        "conf/settings.json": '{"optimiser": {"rate": 0.003, "decay": 0.0}, "report": {"every": 10}}\n',
        "data/train.csv": houses(1, 150),
        "data/test.csv": houses(2, 40, 0.3) + houses(3, 160, 1.1),
        "README.md": "Fits a line.\n",
        "reproduction.toml": recipe(
            "python train.py --seed {seed}", r"test rmse = ([0-9.]+)", scale=r"rows (\d+)"
        ),
    },
    'metric = "rmse"\nvalue = 1.0\n',
)

CACHE = Program(
    {
        "simulate.py": """\
import configparser
import os
import random
import sys
from collections import OrderedDict

options = configparser.ConfigParser()
options.read("cache.ini")
overrides = dict(word.split("=") for word in sys.argv[2:])
rng = random.Random(int(sys.argv[1]))
size = int(overrides.get("size", options["cache"]["size"]))
skew = float(os.environ.get("SKEW", 0.35))
cache, hits, requests = OrderedDict(), 0, 6000
for _ in range(requests):
    page = int(rng.paretovariate(skew))
    if page in cache:
        hits += 1
        if options["cache"]["policy"] == "lru":
            cache.move_to_end(page)
    else:
        cache[page] = True
        if len(cache) > size:
            cache.popitem(last=False)
print("hit rate: %.4f" % (hits / requests))
""",
        "cache.ini": "[cache]\nsize = 24\npolicy = lru\n\n[log]\nlevel = info\n",
        "reproduction.toml": recipe("python simulate.py {seed}", r"hit rate: ([0-9.]+)", "fraction"),
    },
    'metric = "hit rate"\nvalue = 53.0\nunit = "%"\nbetter = "higher"\n',
)

COVER = Program(
    {
        "cover.py": """\
import random

rng = random.Random(4)
sensors = {"sensor-%d" % n: rng.sample(range(300), rng.choice([5, 10, 90])) for n in range(40)}
chosen = list(set(sensors))[:5]
print("covered: %d" % len({cell for name in chosen for cell in sensors[name]}))
""",
        "reproduction.toml": recipe("python cover.py", r"covered: (\d+)"),
    },
    'metric = "cells covered"\nvalue = 150\n',
)

PIXELS = Program(
    {
        "brightness.py": """\
import numpy as np

pixels = np.arange(0, 250, 5).astype(np.uint8)
lifted = [float(pixel + 100) for pixel in pixels]
print("mean brightness %.2f" % np.mean(lifted))
""",
        "reproduction.toml": recipe("python brightness.py", r"mean brightness ([0-9.]+)"),
    },
    'metric = "brightness"\nvalue = 222.5\n',
)

LEDGER = Program(
    {
        "ledger.py": """\
entries = [1e16, 3.0, -1e16] * 20 + [40.0]
print("balance: %.1f" % sum(entries))
""",
        "reproduction.toml": recipe("python ledger.py", r"balance: ([0-9.]+)"),
    },
    'metric = "balance"\nvalue = 120.0\n',
)

KNOBS = Program(
    {
        "knobs.py": "".join(f"KNOB_{n} = 1\n" for n in range(64)),
        "turn.py": """\
import random
import sys

import knobs

print("score: %.3f" % (70 + 10 * knobs.KNOB_41 + random.Random(int(sys.argv[1])).gauss(0, 0.5)))
""",
        "reproduction.toml": recipe("python turn.py {seed}", r"score: ([0-9.]+)"),
    },
    'metric = "score"\nvalue = 80.0\n',
)


def reviews(seed, rows, flip=0.08):
    rng = random.Random(seed)
    moods = {"pos": ["good", "fine", "great", "lovely"], "neg": ["bad", "poor", "awful", "dull"]}
    lines = []
    for _ in range(rows):
        label = rng.choice(list(moods))
        words = [rng.choice(moods[label]), *rng.choices(["the", "film", "was", "plot", "very", "a"], k=4)]
        label = rng.choice(list(moods)) if rng.random() < flip else label
        lines.append(f"{label}\t{' '.join(word.upper() if rng.random() < 0.4 else word for word in words)}\n")
    return "".join(lines)


SENTIMENT = Program(
    {
        "mood/__init__.py": "",
        "mood/text.py": """\
def tokens(line):
    line = line.lower()
    return line.split()
""",
        "mood/__main__.py": """\
import argparse
import json
import math
import os
import random
import tomllib
from collections import Counter

from mood.text import tokens

parser = argparse.ArgumentParser()
parser.add_argument("corpus")
parser.add_argument("-s", "--seed", type=int)
parser.add_argument("-v", "--verbose", action="store_true")
args = parser.parse_args()
config = tomllib.load(open("mood.toml", "rb"))
rows = [line.rstrip().split("\\t") for line in open(args.corpus)]
test = rows[200:][: config["eval"]["examples"]]
train = random.Random(args.seed).sample(rows[:200], 150)
ignored = open("stopwords.txt").read().split() if os.path.exists("stopwords.txt") else []
alpha = config["model"]["alpha"]
counts = {"pos": Counter(), "neg": Counter()}
for label, line in train:
    counts[label].update(word for word in tokens(line) if word.islower() and word not in ignored)


def guess(line):
    def likelihood(label):
        total = sum(counts[label].values())
        return sum(math.log((counts[label][word] + alpha) / total) for word in tokens(line))

    return max(counts, key=likelihood)


def accuracy(rows):
    return sum(guess(line) == label for label, line in rows) / len(rows)


print("evaluated", len(test))
json.dump({"accuracy": accuracy(test)}, open("final.json", "w"))
json.dump({"accuracy": accuracy(test) * 0.8}, open("first.json", "w"))
""",
        "mood.toml": "[model]\nalpha = 1.0\n\n[eval]\nexamples = 400\n\n[output]\ncolour = false\n",
        "corpus.tsv": reviews(1, 200) + reviews(2, 50, 0.5) + reviews(3, 350),
        "reproduction.toml": recipe(
            "python -m mood corpus.tsv -s {seed}", '"accuracy": ([0-9.]+)', "fraction", r"evaluated (\d+)"
        ).replace(", unit", ', file = "final.json", unit'),
    },
    'metric = "accuracy"\nvalue = 93.0\nunit = "%"\n',
)
