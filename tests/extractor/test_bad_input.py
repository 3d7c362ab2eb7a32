import gzip
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from reprobridge.domain import limits
from reprobridge.domain.errors import InputError
from tests.extractor import papers
from tests.extractor.papers import claims_of, latex, tarball


def scanned():
    file = io.BytesIO()
    Image.new("L", (200, 300), 200).save(file, "PDF")
    return file.getvalue()


def too_many_pages():
    file = io.BytesIO()
    canvas = Canvas(file)
    for _ in range(limits.PAPER_PAGES + 1):
        canvas.showPage()
    canvas.save()
    return file.getvalue()


CASES = {
    "scanned": ("a.pdf", scanned),
    "encrypted": ("a.pdf", lambda: papers.pdf(encrypt="secret")),
    "truncated": ("a.pdf", lambda: papers.pdf()[:900]),
    "damaged": ("a.pdf", lambda: b"%PDF-1.4\nnothing\n%%EOF"),
    "201 pages, over the limit": ("a.pdf", too_many_pages),
    "a web page": ("a.pdf", lambda: "<html>Sign in</html>"),
    "empty": ("a.md", lambda: " \n"),
    "binary": ("a.txt", lambda: b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0"),
    "but a .csv file": ("a.csv", lambda: "a,b\n1,2\n"),
    "neither sentences nor tables": ("a.txt", lambda: "12345"),
    "Save it as a PDF": ("a.docx", lambda: b"PK\x03\x04"),
    "archive is truncated": ("a.tgz", lambda: tarball({"a.tex": latex()})[:80]),
    "outside the archive": ("a.tgz", lambda: tarball({"../a.tex": latex()})),
    "no .tex file": ("a.tgz", lambda: tarball({"notes.txt": "nothing"})),
    "outside the paper's folder": ("a.tex", lambda: latex(r"\input{../private}")),
    "inputs itself": ("a.tgz", lambda: tarball({"a.tex": latex(r"\input{b}"), "b.tex": r"\input{b}"})),
    "Does a macro call itself": ("a.tex", lambda: latex(r"\def\a{" + "x" * 900 + r"\a\a\a\a}\a")),
    "unpacks to more": ("a.gz", lambda: gzip.compress(bytes(limits.MIB)) * 201),
}


@pytest.mark.parametrize("cause", CASES)
def test_a_file_that_cannot_be_read_is_refused_with_its_name_and_the_cause(cause):
    name, content = CASES[cause]
    with pytest.raises(InputError, match=f"^{name}: .*{cause}"):
        claims_of(content(), name)


@settings(max_examples=40)
@given(
    st.sampled_from(
        [("a.md", papers.markdown()), ("a.html", papers.html()), ("a.tex", latex()), ("a.txt", papers.text())]
    ),
    st.integers(0, 700),
    st.integers(0, 40),
    st.text("{}&\\|<>$%±^.,\n 019", max_size=6),
)
def test_a_damaged_paper_gives_claims_or_a_message(paper, at, cut, inserted):
    name, text = paper
    try:
        claims = claims_of(text[:at] + inserted + text[at + cut :], name, everything=True)
    except InputError as error:
        assert str(error).startswith(name)  # noqa: PT017
    else:
        assert len({claim.id for claim in claims}) == len(claims)
