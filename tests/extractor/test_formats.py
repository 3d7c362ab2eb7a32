from datetime import date

import pytest

from reprobridge.agents.extractor.reading import read_paper
from tests.extractor import papers
from tests.extractor.papers import CAPTION, RESULTS, ROWS, TITLE, Pdf, claims_of, results

FORMATS = {
    "paper.pdf": papers.pdf,
    "paper.md": lambda: papers.markdown().encode(),
    "paper.html": lambda: papers.html().encode(),
    "paper.txt": lambda: papers.text().encode(),
    "paper.tex": lambda: papers.latex().encode(),
    "paper.tar.gz": lambda: papers.tarball(
        {"main.tex": papers.latex(r"\input{tables/main}"), "tables/main.tex": papers.LATEX_TABLE}
    ),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_claims(name):
    content = FORMATS[name]()
    claims = claims_of(content, name)
    assert results(claims) == RESULTS
    assert [(c.unit, c.spread, c.decimals) for c in claims] == [("%", 0.3, 2), ("%", 0.8, 1)]
    assert read_paper(name, content).title == TITLE


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_a_file_saved_on_windows_gives_the_same_claims(encoding):
    claims = claims_of(papers.markdown().replace("\n", "\r\n").encode(encoding))
    assert (results(claims), claims[0].spread) == (RESULTS, 0.3)


def test_a_pdf_claim_names_its_table_and_page():
    assert claims_of(papers.pdf(), "paper.pdf")[0].where == "Table 1, page 1"


def test_a_pdf_carries_its_doi_and_date():
    page = Pdf().put(60, 740, "Published: 3 March 2021").put(60, 760, "doi: 10.1234/herd.5")
    info = read_paper("paper.pdf", page.done()).info
    assert (info.doi, info.published) == ("10.1234/herd.5", date(2021, 3, 3))


def test_tables_in_two_columns_keep_their_own_captions():
    page = Pdf()
    for x, y, number, data, value in ((60, 200, 1, "Meadow", "5.1"), (330, 190, 2, "Fjord", "7.7")):
        page.rows(x, y, [["Method", "Error"], ["Collie [3]", "9.9"], ["Kelpie", value]])
        page.put(x, y + 45, f"Table {number}: Results on the {data} data set.")
    assert results(claims_of(page.done(), "paper.pdf")) == [
        ("Kelpie", "Meadow", "error", 5.1),
        ("Kelpie", "Fjord", "error", 7.7),
    ]


def test_a_label_beside_several_rows_belongs_to_each_and_does_not_cut_the_table():
    page = Pdf().put(60, 180, "Table 1: Results.").rows(60, 200, [["Data set", "Method", "AUC", "RMSE"]])
    rivals = [[f"Rival{n} [{n}]", f"0.{n}1", f"2.{n}"] for n in range(1, 7)]
    page.put(60, 250, "Meadow").rows(130, 214, [*rivals, ["Kelpie", "0.91", "1.5"]])
    page.put(60, 336, "Fjord").rows(130, 300, [*rivals, ["Kelpie", "0.82", "1.7"]])
    assert sorted(results(claims_of(page.done(), "paper.pdf"))) == [
        ("Kelpie", "Fjord", "AUC", 0.82),
        ("Kelpie", "Fjord", "RMSE", 1.7),
        ("Kelpie", "Meadow", "AUC", 0.91),
        ("Kelpie", "Meadow", "RMSE", 1.5),
    ]


def test_a_centred_header_spans_its_columns():
    page = Pdf().put(60, 180, "Table 1: Results on the Meadow and Fjord data sets.")
    page.put(160, 200, "Meadow").put(305, 200, "Fjord")
    rows = [["Method", "AUC", "RMSE", "AUC", "RMSE"], ["Collie [3]", *["0.51", "3.0"] * 2]]
    page.rows(60, 212, [*rows, ["Kelpie", "0.91", "1.5", "0.82", "1.7"]])
    found = {(c.dataset, c.metric): c.value for c in claims_of(page.done(), "paper.pdf")}
    assert found == {
        ("Meadow", "AUC"): 0.91,
        ("Meadow", "RMSE"): 1.5,
        ("Fjord", "AUC"): 0.82,
        ("Fjord", "RMSE"): 1.7,
    }


def test_a_raised_footnote_digit_does_not_join_its_number():
    page = Pdf().put(60, 180, CAPTION).rows(60, 200, [*ROWS[:2], ["Kelpie", "78.9"]])
    page.put(146, 220, "2", size=6).put(200, 224, "66.1")
    assert results(claims_of(page.done(), "paper.pdf")) == RESULTS


def test_latex_cells_span_rows_and_columns():
    table = r"""\begin{table}\caption{Results on the Meadow data set.}\begin{tabular}{lcc}
    \multirow{2}{*}{Method} & \multicolumn{2}{c}{Error (\%)} \\ \cmidrule(lr){2-3} & Train & Test \\
    Collie \cite{c} & 8.0 & 9.9 \\ \ours & 1.2 & \textbf{5.1}$^\dagger$ \end{tabular}\end{table}"""
    first = claims_of(papers.latex(table), "paper.tex")[0]
    assert (first.dataset, first.metric, first.value, first.unit) == ("Meadow", "error test", 5.1, "%")


def test_headers_over_an_empty_corner_stay_with_their_table():
    page = Pdf().put(60, 180, CAPTION).rows(270, 200, [ROWS[0][1:]]).put(60, 223, "Linear")
    page.rows(200, 216, ROWS[1:])
    assert [(c.dataset, c.value) for c in claims_of(page.done(), "paper.pdf")] == [
        ("Meadow", 78.9),
        ("Fjord", 66.1),
    ]


def test_digits_that_a_thin_space_groups_are_one_number():
    page = Pdf().put(60, 180, CAPTION).rows(60, 200, [*ROWS[:2], ["Kelpie", "0.789 4", "0.661 0"]])
    assert [claim.value for claim in claims_of(page.done(), "paper.pdf")] == [0.7894, 0.661]


def test_spaces_that_do_not_break_are_spaces():
    assert claims_of(papers.markdown().replace(" ", "\xa0")) == claims_of(papers.markdown())


def test_spreads_under_their_values_join_them_past_a_centred_label():
    page = Pdf().put(60, 180, CAPTION).rows(60, 200, ROWS[:2])
    page.put(60, 231, "Kelpie").rows(130, 225, [["78.9", "66.1"], ["±0.3", "±0.8"]])
    claims = claims_of(page.done(), "paper.pdf")
    assert (results(claims), [claim.spread for claim in claims]) == (RESULTS, [0.3, 0.8])


def test_a_header_that_is_broken_at_its_hyphen_is_whole():
    page = Pdf().put(60, 180, CAPTION).rows(60, 200, [ROWS[0][:2]]).rows(200, 194, [["Fjord-"], ["51"]])
    claims = claims_of(page.rows(60, 218, ROWS[1:]).done(), "paper.pdf")
    assert {claim.dataset: claim.value for claim in claims} == {"Meadow": 78.9, "Fjord-51": 66.1}
