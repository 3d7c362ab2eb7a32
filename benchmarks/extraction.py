"""Scores the claim extractor on a folder of papers whose headline results are labelled.

python -m benchmarks.extraction FOLDER [--labels FILE] [--verbose]

The labels (FOLDER/gold.csv unless named) have the columns paper, method, dataset and value. A result is found
when a claim has all three. A proposed claim that is no labelled result must be read against its paper:
extraction_labels/read.csv holds those that were read and are real. The rest are printed and count as wrong.
"""

import argparse
import csv
import re
from collections import Counter
from pathlib import Path

from reprobridge.agents.extractor.ranking import propose
from reprobridge.agents.extractor.reading import read_paper

READ = Path(__file__).with_name("extraction_labels") / "read.csv"


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def words(name):
    return re.findall(r"[^\W\d_]+|\d+|(?<=\w)\+", (name or "").casefold())


def names(label, *given):
    """Whether the claim's words hold the label's, however they are spelt."""
    found = [word for name in given for word in words(name)]
    return set(words(label)) <= set(found) or "".join(words(label)) == "".join(found)


def is_result(claim, row):
    return (
        float(row["value"]) in (claim.value, claim.at_least, claim.at_most)
        and names(row["dataset"], claim.dataset)
        and bool(claim.method)
        and (names(row["method"], claim.method) or names(row["method"], claim.method, *claim.qualifiers))
    )


def as_row(paper, claim):
    fields = (claim.method, claim.dataset, claim.metric, claim.value or claim.baseline or claim.id)
    return (paper, *(str(field or "") for field in fields))


def score(path, labelled, read, verbose):
    paper = read_paper(path.name, path.read_bytes())
    every, proposed = propose(paper, everything=True), propose(paper, everything=False)
    missed = [row for row in labelled if not any(is_result(claim, row) for claim in every)]
    unlabelled = [claim for claim in proposed if not any(is_result(claim, row) for row in labelled)]
    unread = [claim for claim in unlabelled if as_row(path.name, claim) not in read]
    counts = Counter(
        found=len(labelled) - len(missed),
        labelled=len(labelled),
        real=len(proposed) - len(unread),
        proposed=len(proposed),
    )
    print(f"{path.name:24}", summary(counts))
    for row in missed if verbose else ():
        near = [as_row("", claim)[1:3] for claim in every if claim.value == float(row["value"])]
        print("    missed:", row["method"], "|", row["dataset"], "|", row["value"], *near[:2])
    for claim in unread:
        print("    to read:", " | ".join(as_row(path.name, claim)[1:]), "@", claim.where)
    return counts


def summary(counts):
    return "found {found}/{labelled}, real {real}/{proposed}".format_map(counts)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--labels", type=Path)
    parser.add_argument("--verbose", action="store_true", help="list each result that was missed")
    arguments = parser.parse_args()
    rows = read_rows(arguments.labels or arguments.folder / "gold.csv")
    read = {tuple(row.values()) for row in read_rows(READ)}
    total = Counter()
    for name in dict.fromkeys(row["paper"] for row in rows):
        labelled = [row for row in rows if row["paper"] == name]
        total.update(score(arguments.folder / name, labelled, read, arguments.verbose))
    shares = total["found"] / total["labelled"], total["real"] / max(total["proposed"], 1)
    print(f"{'all':24}", summary(total), "({:.1%} and {:.1%})".format(*shares))


if __name__ == "__main__":
    main()
