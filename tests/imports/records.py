"""Records in the challenge's formats, written for these tests."""

import json
from random import Random

FIRST, SECOND = "The model’s accuracy is 91.2% (Table 1).", "The bound is tight."
INDEX = {"papers": [{"orid": "p1", "title": "Tight bounds", "authors": ["A"], "arxiv": "2601.00010"}]}
CLAIMS = {"p1": [{"text": FIRST, "status": "unverified"}, {"text": SECOND, "status": "unverified"}]}


def judged(*verdicts, orid="p1", day=1, **fields):
    claims = [
        {"claim": text, "verdict": verdict, "evidence": f"It seems {verdict}."}
        for text, verdict in zip((FIRST, SECOND), verdicts, strict=False)
    ]
    return {
        "orid": orid,
        "judged_at": f"2026-07-{day:02}T10:00:00Z",
        "model": "m",
        "claims": claims,
        **fields,
    }


def prose(seed, words=400):
    random = Random(seed)
    return " ".join(f"word{random.randrange(500)}" for _ in range(words))


def cell(text, **fields):
    comment = json.dumps({"type": "markdown", "id": "c", **fields})
    return f"\n---\n<!-- trackio-cell\n\n{comment}\n\n-->\n{text}\n"


def logbook(name, page, *, folder="", **fields):
    """Its files, by path."""
    claim = {"slug": "c", "title": "Claim", "file": "pages/c/page.md", "children": []}
    root = {"slug": "index", "title": "Index", "file": "pages/index.md", "children": [claim]}
    index = {"title": "Reproduction", "space_id": name, "tags": ["paper-p1"], "root": root, **fields}
    files = {"logbook.json": json.dumps(index), "pages/index.md": "# Index\n", "pages/c/page.md": page}
    return {f"{folder}.trackio/logbook/{path}": content for path, content in files.items()}
