"""A small paper, its code and its claim."""

from reprobridge.domain.claims import Claim
from tests.models.scripted_server import call

PAPER = """\
# Forecasting tides by persistence

## Method

Persistence repeats the last reading. We score it on every pair of neighbouring readings in the Harbour data.

## Results

Persistence reaches an accuracy of 87.5% on Harbour.
Left to itself, Persistence has a wobble that settles near 4.75 in the long run.
"""
CODE = {
    "README.md": "Run `python run.py`. It has an accuracy of 0.875.\n",
    "levels.txt": "1\n" * 5 + "2\n" * 4,
    "run.py": """\
import sys
lag = int(sys.argv[sys.argv.index("--lag") + 1]) if "--lag" in sys.argv else 1
levels = open("levels.txt").read().split()
hits = [a == b for a, b in zip(levels, levels[lag:])]
print("accuracy:", sum(hits) / len(hits))
""",
}
PATTERN = r"accuracy: ([0-9.]+)"
RECIPE = f"""[[experiment]]
claim = "main"
command = "python run.py"
metric = {{ pattern = '{PATTERN}', unit = "fraction" }}
"""
CLAIM = Claim(
    id="main",
    text="Persistence reaches an accuracy of 87.5% on Harbour.",
    method="Persistence",
    metric="accuracy",
    value=87.5,
    unit="%",
    inputs=("levels.txt",),
)
SUBMIT = call("submit", command="python run.py", pattern=PATTERN, unit="fraction")


def is_blind(text):
    return "87.5" not in text and "875" not in text
