import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from reprobridge.domain.errors import InputError
from reprobridge.files.paper import load_paper
from tests.extractor.papers import LATEX_TABLE, RESULTS, claims_of, latex, results


class Arxiv(BaseHTTPRequestHandler):
    def do_GET(self):
        status = {"/pdf/2101.00001": 302, "/pdf/2101.00001v2": 200, "/pdf/2101.00503": 503}.get(
            self.path, 404
        )
        self.send_response(status)
        self.send_header("Location", "/pdf/2101.00001v2")
        self.end_headers()
        self.wfile.write(b"%PDF-" * (status == 200))

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def arxiv():
    with HTTPServer(("127.0.0.1", 0), Arxiv) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    "source",
    [
        "2101.00001",
        "arXiv:2101.00001v2",
        "https://arxiv.org/abs/2101.00001",
        "arxiv.org/pdf/2101.00001v2.pdf",
    ],
)
def test_an_arxiv_id_or_url_is_downloaded(arxiv, source):
    assert load_paper(source, arxiv_url=arxiv).content == b"%PDF-"


@pytest.mark.parametrize(
    ("source", "cause"), [("2101.99999", "no such paper"), ("2101.00503", "failed .*503")]
)
def test_a_failed_download_names_its_cause(arxiv, source, cause):
    with pytest.raises(InputError, match=cause):
        load_paper(source, arxiv_url=arxiv)


def test_other_addresses_are_not_downloaded(arxiv):
    with pytest.raises(InputError, match="only arXiv papers"):
        load_paper(f"{arxiv}/pdf/2101.00001", arxiv_url=arxiv)


@pytest.mark.parametrize("named", [".", "main.tex"])
def test_a_latex_file_or_folder_brings_its_inputs(write_folder, named):
    folder = write_folder("paper", {"main.tex": latex(r"\input{tables/one}"), "tables/one.tex": LATEX_TABLE})
    name, content = load_paper(str(folder / named))
    assert results(claims_of(content, name)) == RESULTS


@pytest.mark.parametrize("named", [".", "main.tex"])
def test_a_link_out_of_the_folder_is_not_followed(write_folder, named):
    folder = write_folder("paper", {"main.tex": latex(r"\input{link}")})
    (folder / "link.tex").symlink_to(write_folder("other", {"private.tex": "PRIVATE"}) / "private.tex")
    assert b"PRIVATE" not in load_paper(str(folder / named)).content


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.pdf: cannot be read"):
        load_paper(str(tmp_path / "absent.pdf"))
