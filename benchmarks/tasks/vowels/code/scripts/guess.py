from pathlib import Path

from rules import article

pairs = [line.split() for line in Path("/home/author/vowels/data/nouns.txt").read_text().splitlines()]
hits = [article(noun) == truth for truth, noun in pairs]
print(f"first-letter rule, test accuracy: {sum(hits) / len(hits):.2f}")
