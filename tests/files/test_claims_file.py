from datetime import date

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from reprobridge.domain.claims import Claim, PaperInfo
from reprobridge.domain.errors import InputError
from reprobridge.files.claims_file import format_claims, parse_claims

CLEAN = '[[claim]]\nid = "a"\nvalue = 0.90\nbetter = "higher"\nat_least = 1\ninputs = ["data/x.csv"]\n'


def parsed(text):
    return parse_claims(text.encode(), "claims.toml")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").replace(" ", "\xa0"),
        CLEAN.replace("[[claim]]", "[[Claims]]"),
        CLEAN.replace("[[claim]]", "[claim]"),
        CLEAN.replace("at_least", "At-Least").replace("higher", " Higher"),
        CLEAN.replace("0.90", '"0.90"'),
        CLEAN.replace('["data/x.csv"]', "'.\\data\\x.csv'"),
    ],
)
def test_a_file_as_people_type_it_reads_as_the_clean_one(text):
    assert parsed(text) == parsed(CLEAN)


def test_the_last_printed_digit_is_kept():
    assert parsed(CLEAN).claims[0].decimals == 2


@pytest.mark.parametrize(
    "day", ["2019-06-30", '"30 June 2019"', '"June 2019"', '"2019/06/30"', '"30.06.2019"']
)
def test_dates_are_read_as_people_write_them(day):
    assert parsed(f"[paper]\npublished = {day}\n{CLEAN}").info.published == date(2019, 6, 30)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "tolerence = 1", 'claim "a": unknown key "tolerence". Did you mean "tolerance"?'),
        (CLEAN + 'unit = "furlong"', 'claim "a": unknown unit "furlong"'),
        (CLEAN + 'kind = "pointt"', 'Did you mean "point"?'),
        (CLEAN.replace("0.90", '"0,9"'), 'key "value": "0,9" is not a number'),
        (CLEAN.replace("0.90", "nan"), "finite"),
        (CLEAN.replace("data/", "../"), "inside the repository"),
        (CLEAN + CLEAN, 'claim 2: the id "a" is used twice'),
        (CLEAN + "text = ", "line 7"),
        ("```toml\n" + CLEAN, "The line is: ```toml"),
        ('[[claim]]\nid = "a"', 'a point claim needs "value"'),
        ('[paper]\npublished = "01/02/2019"\n' + CLEAN, "could be 2019-01-02 or 2019-02-01"),
        ("", "no claim"),
        ("#" * 2_000_000, "limit"),
        ("a = " + "[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_fault_is_named_with_its_file_and_place(text, message):
    with pytest.raises(InputError) as error:
        parsed(text + "\n")
    assert str(error.value).startswith("claims.toml")
    assert message in str(error.value)


@given(st.text(st.characters(codec="utf-8")), st.integers(-99999, 99999))
@example("a\xa0\\b", 1)
def test_a_written_file_reads_back_as_the_same_claims(text, hundredths):
    info = PaperInfo(title=text, published=date(2020, 1, 2))
    claim = Claim(id="a", text=text, value=hundredths / 100, decimals=2, qualifiers=(text,), scale={"a b": 1})
    assert parsed(format_claims(info, [claim], "A header")) == (info, (claim,))
