"""Generated data for the programs in audit_cases/programs.toml, by program."""

import json
import random


def _lines(rows):
    return "".join(f"{row}\n" for row in rows)


def _points(chance, count, classes, gap=1.1):
    for i in range(count):
        kind = i % classes
        yield [round(chance.gauss(gap * (kind == j % classes), 1), 2) for j in range(4)], kind


def _table(chance, count, names, header=""):
    rows = (",".join((*map(str, x), names[y])) for x, y in _points(chance, count, len(names)))
    return header + _lines(rows)


def _messages(chance, count):
    topics = ("sport", "money", "travel")
    for i in range(count):
        stems = [topics[i % 3] if chance.random() < 0.4 else chance.choice(topics) for _ in range(7)]
        yield topics[i % 3] + "\t" + " ".join(f"{stem[:2]}{chance.randrange(12)}" for stem in stems)


def _houses(chance, count):
    for _ in range(count):
        x = [round(chance.uniform(0, 4), 2) for _ in range(3)]
        price = 3 + 2 * x[0] - x[1] + 0.5 * x[2] ** 2 + chance.gauss(0, 0.5 + 3 * (chance.random() < 0.1))
        yield ",".join(map(str, (*x, round(price, 2))))


def _sentences(chance, count):
    tags = ("NOUN", "VERB", "ADJ", "DET")
    for _ in range(count):
        numbers = [chance.randrange(160) for _ in range(chance.randint(3, 9))]
        yield " ".join(
            f"w{n}/{tags[n % 4] if chance.random() < 0.88 else chance.choice(tags)}" for n in numbers
        )


def _records(chance, count):
    return _lines(json.dumps({"x": x, "label": y}) for x, y in _points(chance, count, 2))


def _prose(chance, count):
    return _lines(
        " ".join(chance.choices(["the", "cat", "sat", "on", "a", "warm", "mat"], k=6)) for _ in range(count)
    )


def _stars(chance, count):
    for _ in range(count):
        user, film = chance.randrange(12), chance.randrange(10)
        stars = round(chance.gauss(1.5 + user % 3 + film % 2, 0.7))
        yield f"{user}::{film}::{min(5, max(1, stars))}"


def data_of(program):
    chance = random.Random(program)
    splits = {"train": 150, "dev": 60, "test": 120}
    makers = {
        "topics": ("corpus/{}.tsv", lambda n: _lines(["topic\ttext", *_messages(chance, n)])),
        "tagger": ("data/{}.txt", lambda n: _lines(_sentences(chance, n))),
        "centroid": ("data/{}.csv", lambda n: _table(chance, n, ("neg", "pos"))),
        "perceptron": ("data/{}.jsonl", lambda n: _records(chance, n)),
        "logistic": ("data/{}.csv", lambda n: _table(chance, n, "01", "a,b,c,d,label\n")),
        "stumps": ("{}.csv", lambda n: _table(chance, n, ("no", "yes"), "age,dose,bmi,rate,relapse\n")),
        "bigrams": ("text/{}.txt", lambda n: _prose(chance, n)),
        "lookup": ("data/{}.txt", lambda n: _prose(chance, n)),
        "prices": ("data/{}.csv", lambda n: _lines(["size,age,rooms,price", *_houses(chance, n)])),
        "demand": ("sets/{}.csv", lambda n: _lines(_houses(chance, n))),
        "spam": ("data/{}.csv", lambda n: _table(chance, n, "01")),
        "ranking": ("data/{}.csv", lambda n: _table(chance, n, "01")),
        "wells": ("data/{}.csv", lambda n: _table(chance, n, ("dry", "fair", "rich"))),
        "alerts": ("data/{}.csv", lambda n: _table(chance, n, "01")),
        "probes": ("data/{}.txt", lambda n: _prose(chance, n)),
        "glyphs": ("glyphs/{}.csv", lambda n: _table(chance, n, "wxyz", "a,b,c,d,label\n")),
        "films": ("ratings/{}.dat", lambda n: _lines(_stars(chance, n))),
        "folds": ("plants.csv", lambda n: _table(chance, n, ("fern", "moss", "reed"))),
    }
    if program not in makers:
        return {}
    path, make = makers[program]
    names = {"test": "holdout"} if program == "demand" else {}
    return {path.format(names.get(split, split)): make(count) for split, count in splits.items()}
