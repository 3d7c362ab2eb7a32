import io
import json

from click.testing import CliRunner
from reportlab.pdfgen.canvas import Canvas

from reprobridge.agents.extractor.agent import extract
from reprobridge.cli import claims_extract
from reprobridge.domain.claims import Claim
from reprobridge.domain.events.papers import Document, PaperSubmitted
from reprobridge.files.claims_file import parse_claims
from tests.extractor.papers import LATEX_TABLE, RESULTS, TITLE, claims_of, latex, markdown, results


async def proposed(blobs, content, name="paper.md", **fields):
    document = Document(name=name, digest=await blobs.put(content.encode()))
    (event,) = await extract(PaperSubmitted(document=document, **fields), papers=blobs)
    return event


def command(tmp_path, content, *options, name="paper.md"):
    (tmp_path / name).write_text(content, encoding="utf-8")
    return CliRunner().invoke(claims_extract.extract, [str(tmp_path / name), *options])


async def test_a_submitted_paper_gives_its_headline_claims_and_title(blobs):
    event = await proposed(blobs, markdown())
    assert (results(event.claims), event.info.title, event.failure) == (RESULTS, TITLE, None)


async def test_only_can_name_any_result(blobs):
    assert [c.value for c in (await proposed(blobs, markdown(), only=("collie-fjord",))).claims] == [60.5]
    assert 'Did you mean "collie-fjord"' in (await proposed(blobs, markdown(), only=("colie-fjord",))).failure


async def test_an_unreadable_paper_ends_in_a_failure_unless_claims_were_handed_in(blobs):
    assert "not a PDF" in (await proposed(blobs, "words", "paper.pdf")).failure
    claims = (Claim(id="mine", value=1),)
    assert (await proposed(blobs, "words", "paper.pdf", claims=claims)).claims == claims


def test_the_printed_claims_file_reads_back_as_the_same_claims(tmp_path):
    printed = command(tmp_path, markdown()).stdout
    assert printed.startswith("# The headline claims")
    assert parse_claims(printed.encode(), "claims.toml").claims == claims_of(markdown())


def test_json_lists_every_result_and_leaves_no_home(tmp_path):
    printed = command(tmp_path, markdown(), "--all", "--json", "--home", str(tmp_path / "home")).stdout
    assert [claim["value"] for claim in json.loads(printed)["claims"]] == [78.9, 66.1, 71.2, 60.5]
    assert not (tmp_path / "home").exists()


def test_a_paper_with_no_testable_claim_says_so(tmp_path):
    done = command(tmp_path, markdown([], ""), "--json")
    assert (done.exit_code, json.loads(done.stdout)["claims"]) == (0, [])
    assert "no testable claim" in done.stderr


async def test_a_missing_input_is_named(blobs, tmp_path):
    assert "not read: results." in (await proposed(blobs, latex(r"\input{results}"), "paper.tex")).failure
    done = command(tmp_path, latex(LATEX_TABLE + r"\input{more}\input{plot.pgf}"), name="paper.tex")
    assert (done.exit_code, done.stderr.endswith("not read: more.\n")) == (0, True)


async def test_a_pdf_with_no_section_and_no_claim_is_not_a_paper(blobs):
    canvas = Canvas(file := io.BytesIO())
    canvas.drawString(50, 700, "Please pay the amount below within thirty days of this date.")
    canvas.save()
    document = Document(name="bill.pdf", digest=await blobs.put(file.getvalue()))
    (event,) = await extract(PaperSubmitted(document=document), papers=blobs)
    assert "not a paper" in event.failure
