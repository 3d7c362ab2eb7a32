import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reprobridge.domain.claims import label_of
from tests.extractor.papers import RESULTS, ROWS, claims_of, html, markdown, results


def with_cell(cell, caption="Table 1: Accuracy (%) on the Meadow data set."):
    return claims_of(markdown([["Method", "Meadow"], ["Collie [3]", "7.5"], ["Kelpie", cell]], caption))[0]


def test_methods_may_stand_in_columns():
    turned = [list(column) for column in zip(*ROWS, strict=True)]
    turned[0][0] = "Data set"
    assert results(claims_of(markdown(turned))) == RESULTS


def test_baselines_come_only_on_request_after_the_headlines_and_say_so():
    headlines, every = claims_of(markdown()), claims_of(markdown(), everything=True)
    assert every[:2] == headlines
    assert [(c.method, c.value, "baseline" in c.notes[0]) for c in every[2:]] == [
        ("Collie", 71.2, True),
        ("Collie", 60.5, True),
    ]


@pytest.mark.parametrize(
    ("cell", "value", "spread"),
    [
        ("**81.5**", 81.5, None),
        ("81.5†", 81.5, None),
        ("81.5 (±0.3)", 81.5, 0.3),
        ("81.5 +/- 0.3", 81.5, 0.3),
        ("81.5<sub>0.3</sub>", 81.5, 0.3),
        ("81,5", 81.5, None),
        ("81.5 (4s)", 81.5, None),
        ("81.5 (+2.1)", 81.5, None),
        ("−1.2 × 10⁻³", -0.0012, None),
    ],
)
def test_a_cell_is_read_without_its_trimmings(cell, value, spread):
    claim = with_cell(cell)
    assert (claim.value, claim.spread) == (value, spread)


def test_a_bracket_is_a_spread_only_if_the_caption_says_so():
    assert with_cell("81.5 (0.3)").spread is None
    assert with_cell("81.5 (0.3)", "Table 1: Accuracy (standard deviation in brackets).").spread == 0.3


def test_a_bound_in_a_cell_is_a_threshold():
    claim = with_cell("≤ 6.2", "Table 1: Test NLL in nats.")
    assert (claim.kind, claim.at_most, claim.unit, claim.better) == ("threshold", 6.2, "nats", "lower")


@pytest.mark.parametrize(("words", "unit"), [("multiplied by 10³", "‰"), ("×100", "%"), ("×10⁻⁶", None)])
def test_a_scaled_value_stays_as_printed_and_says_so(words, unit):
    claim = with_cell("3.6", f"Table 1: Test MSE ({words}).")
    assert (claim.value, claim.unit) == (3.6, unit)
    assert "scales its values" in claim.notes[0]


def test_shares_below_one_are_fractions():
    rows = [["Method", "MRR", "Hits@10"], ["Collie [3]", "0.31", "51.0"], ["Kelpie", "0.44", "65.2"]]
    claims = claims_of(markdown(rows, "Table 1: Results on the Meadow data set, with Hits@10 in %."))
    assert [(c.value, c.unit) for c in claims] == [(0.44, "fraction"), (65.2, "%")]


@pytest.mark.parametrize(
    ("caption", "rows"),
    [
        (
            "Statistics of the evaluation data sets.",
            [["Data set", "User#", "Density"], ["Meadow", "957", "0.12"]],
        ),
        ("Hyperparameters of Kelpie.", [["", "Meadow", "Fjord"], ["Learning rate", "0.01", "0.03"]]),
    ],
)
def test_statistics_and_settings_are_not_results(caption, rows):
    assert claims_of(markdown(rows, f"Table 1: {caption}"), everything=True) == ()


def test_sizes_and_gains_beside_results_are_left_out():
    rows = [["Method", "# Params", "Meadow"], ["Collie [3]", "12", "71.2"], ["Kelpie", "3", "78.9"]]
    claims = claims_of(markdown([*rows, ["Gain of Kelpie", "", "7.7"]]), everything=True)
    assert [claim.value for claim in claims] == [78.9, 71.2]


def test_a_row_that_adds_to_the_one_above_is_named_after_both():
    rows = [ROWS[0], ["Collie [3]", "71.2", "60.5"], ["+ Kelpie", "78.9", "66.1"]]
    assert {claim.method for claim in claims_of(markdown(rows))} == {"Collie + Kelpie"}


def test_a_bare_ours_gains_the_name_from_the_title():
    assert claims_of(markdown([*ROWS[:2], ["Ours", "78.9", "66.1"]]))[0].method == "Kelpie (ours)"


def test_a_column_that_sorts_the_methods_is_a_qualifier():
    rows = [["Setting", "Method", "Meadow"], ["inductive", "Collie [3]", "71.2"], ["", "Kelpie", "78.9"]]
    claim = claims_of(markdown(rows))[0]
    assert (claim.method, claim.qualifiers) == ("Kelpie", ("inductive",))


def test_titles_between_the_rows_name_data_sets():
    def group(name, value):
        return [[f'<td colspan="3">{name}</td>'], ["Collie [3]", "0.51", "3.0"], ["Kelpie", value, "1.5"]]

    rows = [["Method", "AUC", "RMSE"], *group("Meadow", "0.91"), *group("Fjord", "0.82")]
    claims = claims_of(html(rows, "Table 1: Results on the Meadow and Fjord data sets."), "paper.html")
    assert {c.dataset: c.value for c in claims if c.metric == "AUC"} == {"Meadow": 0.91, "Fjord": 0.82}


def test_the_papers_method_is_no_data_set_though_it_stands_before_the_word():
    body = "We train Kelpie on the Kelpie training data. Kelpie outperforms the rest. Kelpie uses less."
    assert results(claims_of(markdown(body=body))) == RESULTS


def test_at_most_ten_claims_are_proposed():
    rows = [["Data set", "Collie [3]", "Kelpie"], *([f"Field{n}", "50.5", f"{60 + n}.5"] for n in range(15))]
    assert (len(claims_of(markdown(rows))), len(claims_of(markdown(rows), everything=True))) == (10, 30)


def test_a_long_list_of_names_is_read_in_no_time():
    names = ", ".join(f"AB{n} CD{n} EF{n}" for n in range(40))
    assert results(claims_of(markdown(body=f"We thank {names} for their help."))) == RESULTS


@settings(max_examples=30)
@given(st.lists(st.integers(1001, 9999).map(lambda n: f"{n / 100:.2f}"), min_size=4, max_size=4))
def test_every_value_is_the_papers_own_and_no_label_gives_it_away(values):
    rows = [ROWS[0], ["Collie [3]", *values[:2]], ["Kelpie", *values[2:]]]
    claims = claims_of(markdown(rows), everything=True)
    assert sorted(f"{claim.value:.2f}" for claim in claims) == sorted(values)
    assert not any(re.search(r"\d", repr(label_of(claim))) for claim in claims)


def test_a_paper_that_proposes_no_method_claims_every_row():
    rows = [["Method", "Meadow"], ["Collie", "71.2"], ["Corgi", "78.9"], ["Husky", "60.0"]]
    paper = markdown(rows, abstract="Three classifiers are compared here.").replace("Kelpie: ", "")
    assert [claim.method for claim in claims_of(paper)] == ["Corgi", "Collie", "Husky"]


@pytest.mark.parametrize(
    ("head", "qualifiers"),
    [
        ([["Method", "8 bits", "16 bits"]], ["8 bits", "16 bits"]),
        ([["# labels", "100", "600"]], ["# labels = 100", "# labels = 600"]),
        (
            [["", '<td colspan="2">Test size</td>'], ["Method", "40", "60"]],
            ["Test size = 40", "Test size = 60"],
        ),
    ],
)
def test_settings_that_head_the_columns_are_qualifiers(head, qualifiers):
    claims = claims_of(html([*head, *ROWS[1:]], "Table 1: Accuracy on the Meadow data set."), "paper.html")
    assert [(c.dataset, *c.qualifiers, c.value) for c in claims] == [
        ("Meadow", qualifiers[0], 78.9),
        ("Meadow", qualifiers[1], 66.1),
    ]


def test_a_data_sets_size_and_a_hyperparameter_are_neither_results_nor_qualifiers():
    rows = [["Data set", "N", "Collie [3]", "Kelpie", "λ"], ["Meadow", "506", "71.2", "78.9", "0.5"]]
    claims = claims_of(markdown([*rows, ["Fjord", "90", "60.5", "66.1", "0.1"]]), everything=True)
    assert [(c.value, c.qualifiers) for c in claims] == [(78.9, ()), (66.1, ()), (71.2, ()), (60.5, ())]


def test_a_header_in_the_corner_can_name_the_row_beside_it():
    by_method = [["Method", "Collie [3]", "Kelpie"], ["RMSE", "0.9", "0.7"], ["MAE", "0.6", "0.5"]]
    assert [(c.method, c.metric) for c in claims_of(markdown(by_method))] == [
        ("Kelpie", "RMSE"),
        ("Kelpie", "MAE"),
    ]
    by_data = [["Dataset", "Meadow [1]", "Fjord [2]"], ["Units", "sheep", "goats"], ["Collie", "7.1", "6.0"]]
    assert results(claims_of(markdown([*by_data, ["Kelpie", "78.9", "66.1"]]))) == RESULTS


def test_a_name_that_a_column_cuts_short_is_taken_whole_from_the_caption():
    rows = [["Method", "Mead", "Fjord"], *ROWS[1:]]
    assert (
        results(claims_of(markdown(rows, "Table 1: Test accuracy on the Meadow and Fjord data sets.")))
        == RESULTS
    )


def test_whole_numbers_beside_many_words_are_results_from_the_first_row_on():
    rows = [["Model", "Solver", "Shape", "Perplexity"], ["Kelpie", "Gibbs", "8-4", "827"]]
    rows += [["Collie [3]", "Gibbs", "8-2", "846"], ["Corgi [4]", "Gibbs", "8-2", "905"]]
    assert [claim.value for claim in claims_of(markdown(rows), everything=True)] == [827, 846, 905]


@pytest.mark.parametrize(
    ("cell", "value", "unit"), [("1.49 bits/pixel", 1.49, "bits/pixel"), ("17.3S", 17.3, "s")]
)
def test_a_cell_can_state_its_unit(cell, value, unit):
    claim = with_cell(cell, "Table 1: Results on the Meadow data set.")
    assert (claim.value, claim.unit) == (value, unit)


@pytest.mark.parametrize(
    "label", ["Collie (Hu et al. [3])", "Collie Li and Wu (2019)", "Collie (Xu et al., 2020)"]
)
def test_a_short_name_is_cited_like_any_other(label):
    claims = claims_of(markdown([ROWS[0], [label, *ROWS[1][1:]], ROWS[2]]), everything=True)
    assert {claim.method for claim in claims} == {"Kelpie", "Collie"}


def test_a_rate_in_a_header_is_a_metric_and_no_data_set():
    rows = [["Method", "s/iteration", "images/s"], ["Collie [3]", "0.9", "11.5"], ["Kelpie", "0.4", "25.5"]]
    claims = claims_of(markdown(rows, "Table 1: Results on the Meadow data set."), everything=True)
    assert {(c.dataset, c.metric, c.better) for c in claims} == {
        ("Meadow", "s/iteration", "lower"),
        ("Meadow", "images/s", "higher"),
    }
