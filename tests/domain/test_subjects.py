import pytest
from hypothesis import given
from hypothesis import strategies as st

from reprobridge.domain.events import MalformedEvent, decode, encode
from reprobridge.domain.events.papers import PaperSubmitted
from reprobridge.domain.subjects import decode_message, subject_of, token

texts = st.text(st.characters(codec="utf-8"), min_size=1)


@given(texts, texts)
def test_any_text_is_one_token_of_its_own(first, second):
    assert not set(token(first)) & set(". *>\r\n\t")
    assert (token(first) == token(second)) == (first == second)


@given(texts, texts)
def test_an_event_comes_back_from_the_wire_as_it_was(actor, paper):
    event = PaperSubmitted(id="1", actor=actor, challenge="c", paper=paper)
    assert decode_message(subject_of(event), encode(event)) == event


def test_a_body_that_names_another_actor_than_its_subject_is_malformed():
    with pytest.raises(MalformedEvent):
        decode_message(subject_of(PaperSubmitted(actor="me")), encode(PaperSubmitted(actor="judge")))


def test_later_types_are_skipped_and_later_fields_ignored():
    assert decode(b'{"type": "paper.retracted"}') is None
    assert decode(b'{"type": "paper.submitted", "colour": "red"}') == PaperSubmitted()


@pytest.mark.parametrize("data", [b"", b"[]", b"\xff", b'{"type": "verdict.issued"}', b"[" * 100_000])
def test_bytes_that_are_no_event_are_malformed(data):
    with pytest.raises(MalformedEvent):
        decode(data)
