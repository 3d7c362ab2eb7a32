"""Small papers, written for these tests, in every format."""

import io
import tarfile

from reportlab.pdfgen.canvas import Canvas

from reprobridge.agents.extractor.ranking import propose
from reprobridge.agents.extractor.reading import read_paper

TITLE = "Kelpie: Herding Labels Cheaply"
ABSTRACT = "We propose Kelpie, a classifier that herds its labels. It is simple to train and to use."
CAPTION = "Table 1: Test accuracy (%) on two data sets."
ROWS = [
    ["Method", "Meadow", "Fjord"],
    ["Collie [3]", "71.2 ± 0.4", "60.5 ± 1.1"],
    ["Kelpie (ours)", "78.90 ± 0.3", "66.1 ± 0.8"],
]
RESULTS = [("Kelpie", "Meadow", "test accuracy", 78.9), ("Kelpie", "Fjord", "test accuracy", 66.1)]


def claims_of(content, name="paper.md", *, everything=False):
    content = content.encode() if isinstance(content, str) else content
    return propose(read_paper(name, content), everything=everything)


def results(claims):
    return [(claim.method, claim.dataset, claim.metric, claim.value) for claim in claims]


def markdown(rows=ROWS, caption=CAPTION, abstract=ABSTRACT, body=""):
    lines = [f"| {' | '.join(row)} |" for row in rows]
    table = "\n".join([*lines[:1], "|" + "---|" * len(rows[0]), *lines[1:]]) if rows else ""
    return f"# {TITLE}\n\n## Abstract\n\n{abstract}\n\n## Results\n\n{body}\n\n{caption}\n\n{table}\n"


def html(rows=ROWS, caption=CAPTION):
    def cell(text):
        return text if text.startswith("<td") else f"<td>{text}</td>"

    body = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in rows)
    table = f"<table><caption>{caption}</caption>{body}</table>"
    return f"<html><body><h1>{TITLE}</h1><h2>Abstract</h2><p>{ABSTRACT}</p>{table}</body></html>"


def text():
    table = "\n".join("".join(cell.ljust(18) for cell in row) for row in ROWS)
    return f"{TITLE}\n\nAbstract\n\n{ABSTRACT}\n\n1 Results\n\n{CAPTION}\n\n{table}\n"


LATEX_TABLE = r"""\begin{table}\caption{Test accuracy (\%) on two data sets.}
\begin{tabular}{lcc}\toprule Method & Meadow & Fjord \\ \midrule
Collie~\cite{collie} & \res{71.2}{0.4} & \res{60.5}{1.1} \\
% \ours{} (old run) & 99.9 & 99.9 \\
\ours{} (ours) & \res{\mathbf{78.90}}{0.3} & \res{66.1}{0.8} \\ \bottomrule
\end{tabular}\end{table}"""


def latex(body=LATEX_TABLE):
    return (
        r"\documentclass{article}\newcommand{\ours}{Kelpie}\newcommand{\res}[2]{$#1 \pm #2$}"
        rf"\title{{{TITLE}}}\begin{{document}}\begin{{abstract}}{ABSTRACT}\end{{abstract}}"
        f"\n\\section{{Results}}\n{body}\n\\end{{document}}\n"
    )


def tarball(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content.encode())
            archive.addfile(entry, io.BytesIO(content.encode()))
    return packed.getvalue()


class Pdf:
    """A page with a title and an abstract, on which a test sets what it likes. y grows downwards."""

    def __init__(self, **options):
        self.file = io.BytesIO()
        self.canvas = Canvas(self.file, pagesize=(612, 792), **options)
        self.put(150, 60, TITLE, size=16)
        self.put(60, 100, "Abstract", size=12)
        self.put(60, 115, ABSTRACT)
        self.put(60, 150, "Results", size=12)

    def put(self, x, y, words, size=9):
        self.canvas.setFont("Times-Bold" if size > 9 else "Times-Roman", size)
        self.canvas.drawString(x, 792 - y, words)
        return self

    def rows(self, x, y, rows, width=70):
        for down, row in enumerate(rows):
            for across, cell in enumerate(row):
                self.put(x + across * width, y + 12 * down, cell)
        return self

    def done(self):
        self.canvas.save()
        return self.file.getvalue()


def pdf(**options):
    return Pdf(**options).put(60, 180, CAPTION).rows(60, 200, ROWS).done()
