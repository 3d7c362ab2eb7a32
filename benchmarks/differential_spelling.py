"""Pairs that vary a spelling corrector, scored by its error rate. Model-labelled."""

import random

from benchmarks.differential_cases import Case, Edit, env, flags, needs, recipe, seeds
from benchmarks.differential_programs import Program
from benchmarks.differential_programs import recipe as recipe_text

_chance = random.Random(0)
WORDS = ["".join(_chance.choices("abcdefgh", k=5)) for _ in range(60)]


def typos(seed, rows, slips=2):
    rng, lines = random.Random(seed), []
    for word in rng.choices(WORDS, k=rows):
        typed = list(word)
        for place in rng.sample(range(5), rng.randint(0, slips)):
            typed[place] = rng.choice("abcdefgh")
        lines.append(f"{''.join(typed).upper() if rng.random() < 0.4 else ''.join(typed)}\t{word}\n")
    return "".join(lines)


SPELL = """\
import argparse
import os
import random
import tomllib

import defaults
from corrector import correct

parser = argparse.ArgumentParser()
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--typos", default="sets/typos.tsv")
parser.add_argument("--reach", type=int, default=defaults.REACH)
parser.add_argument("--letters", type=int, nargs=2, default=[0, 5])
parser.add_argument("-o", "--output", default="/dev/null")
args = parser.parse_args()
with open("spell.toml", "rb") as file:
    settings = tomllib.load(file)

words = open("sets/lexicon.txt").read().split()
words = random.Random(args.seed).sample(words, len(words))
pairs = [line.split() for line in open(args.typos)]
if os.environ.get("QUICK"):
    pairs = pairs[:25]
fold = settings["text"]["fold_case"] and os.environ.get("CASE", "fold") == "fold"
wrong = 0
for typed, meant in pairs:
    wrong += correct(typed.lower() if fold else typed, words, args.reach, slice(*args.letters)) != meant
print("words:", len(pairs))
print(f"changed: {100 * sum(a != b for a, b in pairs) / len(pairs):.2f}")
print(f"word errors: {100 * wrong / len(pairs):.2f}")
"""
CORRECTOR = """\
def distance(a, b):
    return sum(p != q for p, q in zip(a, b))


def correct(typed, words, reach, letters):
    nearest = min(words, key=lambda word: distance(typed[letters], word[letters]))
    if distance(typed, nearest) > reach:
        return typed
    return nearest
"""
SPELLER = Program(
    {
        "spell.py": SPELL,
        "corrector.py": CORRECTOR,
        "defaults.py": 'REACH = 3\nLOG = "spell.log"\nWORKERS = 1\n',
        "spell.toml": '[text]\nfold_case = true\nlanguage = "en"\n\n[report]\ncolour = false\n',
        "sets/lexicon.txt": "\n".join(WORDS),
        "sets/typos.tsv": typos(1, 300),
        "sets/hard.tsv": typos(2, 300, 5),
        "reproduction.toml": recipe_text(
            "python spell.py --seed {seed}", "word errors: ([0-9.]+)", "%", r"words: (\d+)"
        ),
    },
    'text = "10% of the words stay wrong."\nmetric = "word error rate"\nvalue = 10\nunit = "%"\n',
)
IDLE = [
    flags("-o out.txt"),
    env("PYTHONUNBUFFERED", "1"),
    Edit("spell.toml", "colour = false", "colour = true"),
    Edit("defaults.py", "WORKERS = 1", "WORKERS = 4"),
    Edit("corrector.py", "p != q for p, q", "x != y for x, y"),
]
CASED = Edit("spell.toml", "fold_case = true", "fold_case = false")
NEAR = Edit("defaults.py", "REACH = 3", "REACH = 1")

CASES = [
    Case("constant-in-a-module", SPELLER, ["code defaults.py:1"], [*IDLE, NEAR]),
    Case("flag-with-two-values", SPELLER, ["configuration --letters"], [*IDLE, flags("--letters 0 3")]),
    Case(
        "flag-names-other-data", SPELLER, ["configuration --typos"], [*IDLE, flags("--typos sets/hard.tsv")]
    ),
    Case(
        "other-lexicon",
        SPELLER,
        ["data lexicon.txt"],
        [*IDLE, Edit("sets/lexicon.txt", None, "\n".join([*WORDS[20:], *(w[::-1] for w in WORDS[:20])]))],
    ),
    Case(
        "exported", SPELLER, ["environment CASE"], [*IDLE, recipe("'python", "'export CASE=keep && python")]
    ),
    Case(
        "through-env",
        SPELLER,
        ["environment CASE"],
        [*IDLE, recipe("'python", "'env CASE=keep TZ=UTC python -u")],
    ),
    Case(
        "key-and-constant",
        SPELLER,
        ["configuration fold_case", "code defaults.py:1"],
        [*IDLE, CASED, NEAR],
        a=[env("TZ", "UTC")],
    ),
    Case(
        "key-or-variable",
        SPELLER,
        ["configuration fold_case", "environment CASE"],
        IDLE,
        a=[CASED, env("CASE", "keep")],
    ),
    Case(
        "masked-default",
        SPELLER,
        ["configuration fold_case"],
        [*IDLE, CASED, NEAR],
        both=[flags("--reach 3")],
    ),
    Case(
        "shuffled-data-is-innocent",
        SPELLER,
        ["configuration --reach"],
        [
            *IDLE,
            flags("--reach 0"),
            Edit("sets/typos.tsv", None, "".join(sorted(typos(1, 300).splitlines(True)))),
        ],
    ),
    Case(
        "lexicon-reordered",
        SPELLER,
        ["configuration fold_case"],
        [*IDLE, CASED, seeds(11, 12, 13, 14, 15), Edit("sets/lexicon.txt", None, "\n".join(sorted(WORDS)))],
    ),
    Case(
        "another-line-read", SPELLER, ["interpretation metric"], [*IDLE, recipe("word errors:", "changed:")]
    ),
    Case(
        "piped-and-cased",
        SPELLER,
        ["configuration fold_case"],
        [*IDLE, CASED, recipe("'\nmetric", " 2>&1 | tee run.log'\nmetric")],
    ),
    Case(
        "edited-by-the-command",
        SPELLER,
        ["configuration command"],
        [*IDLE, recipe("'python", "'sed -i s/3/0/ defaults.py; python")],
    ),
    Case(
        "two-hunks-together",
        SPELLER,
        ["code defaults.py:3", "code corrector.py:7"],
        [
            Edit("defaults.py", "WORKERS = 1", "WORKERS = 4"),
            Edit("corrector.py", "> reach:", "> reach + 1 - __import__('defaults').WORKERS:"),
            env("TZ", "UTC"),
        ],
    ),
    Case(
        "unused-package",
        SPELLER,
        ["code defaults.py:1"],
        [*IDLE, NEAR, needs("six==1.16.0")],
        a=[needs("six==1.15.0")],
    ),
]
