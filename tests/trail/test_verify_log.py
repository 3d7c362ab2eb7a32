import shutil

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from reprobridge.store.chain import Fault
from reprobridge.store.checkpoints import Signer
from reprobridge.store.folder import LogFolder
from reprobridge.store.log import Log
from reprobridge.trail.questions import Verify
from reprobridge.trail.verification import Expectations, Verification
from tests.trail.simulation import DISPUTED, FAILS, HOLDS, Paper
from tests.trail.stories import answer, fold_tables, message, proposed, write_papers

COLUMNS = ("body", "subject", "hash", "type", "id", "actor", "challenge", "paper", "claim")


def wine():
    return Paper("wine", {"lda": HOLDS, "qda": FAILS, "knn": DISPUTED})


SIZE = len(wine().events)
SEQS = st.integers(1, SIZE)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    home = tmp_path_factory.mktemp("original")
    write_papers(home, wine())
    fold_tables(home)
    return home


@pytest.fixture
def home(original, tmp_path):
    return shutil.copytree(original, tmp_path / "home")


def verify(home, **expected):
    try:
        return answer(home, Verify(expected=Expectations(**expected)), Verification)
    except Fault as fault:
        return Verification(ok=False, fault=str(fault))


def alter(home, statements):
    with duckdb.connect(LogFolder(home).database) as connection:
        connection.execute(statements)


def contents(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def test_an_honest_log_verifies_and_stays_as_it_is(home):
    before = contents(home)
    found = verify(home)
    assert (found.fault, found.events, found.blobs, found.verdicts_judged) == (None, SIZE, 5, 4)
    assert contents(home) == before


@st.composite
def alterations(draw):
    """SQL that makes one alteration, and the first event that it touches."""
    seq, place = draw(SEQS), draw(st.integers(0, 30))
    other = draw(SEQS.filter(lambda other: other != seq))
    column = draw(st.sampled_from(COLUMNS))
    copy = f"CREATE TEMP TABLE copy AS SELECT * EXCLUDE (time, cause) FROM events WHERE seq = {other};"
    changed = f"concat({column}[:{place}], '~', {column}[{place + 2}:])"
    return draw(
        st.sampled_from(
            [
                (f"UPDATE events SET {column} = {changed} WHERE seq = {seq}", seq),
                (f"UPDATE events SET raw = 'x' WHERE seq = {seq}", seq),
                (f"DELETE FROM events WHERE seq = {seq}", seq),
                (f"DELETE FROM events WHERE seq >= {seq}", seq),
                (
                    f"DELETE FROM events WHERE seq = {seq};UPDATE events SET seq = seq - 1 WHERE seq > {seq}",
                    seq,
                ),
                (
                    f"UPDATE events SET seq = {seq + other} - seq WHERE seq IN ({seq}, {other})",
                    min(seq, other),
                ),
                (f"{copy} INSERT INTO events FROM copy", other),
                (
                    f"{copy} UPDATE events SET seq = seq + 1 WHERE seq >= {seq};"
                    f"INSERT INTO events SELECT * REPLACE ({seq} AS seq) FROM copy",
                    seq,
                ),
            ]
        )
    )


@settings(max_examples=50)
@given(alterations())
def test_any_single_alteration_is_found_and_named(original, tmp_path, alteration):
    statements, first = alteration
    home = shutil.copytree(original, tmp_path / "altered")
    try:
        alter(home, statements)
        assert verify(home).fault.startswith(f"event {first} ")
    finally:
        shutil.rmtree(home)


def test_every_missing_or_altered_blob_is_named(home):
    for path in [path for path in LogFolder(home).blobs.root.rglob("*") if path.is_file()]:
        content = path.read_bytes()
        path.write_bytes(content + b" ")
        assert path.name in (fault := verify(home).fault)
        assert fault.endswith("was altered")
        path.unlink()
        assert verify(home).fault == fault.replace("was altered", "is missing")
        path.write_bytes(content)


def test_a_missing_blob_hides_no_other_fault(home):
    next(LogFolder(home).blobs.root.glob("*/*")).unlink()
    assert verify(home).notes == ["Blobs missing: 1. All else verifies."]
    alter(home, f"DELETE FROM events WHERE seq = {SIZE}")
    assert verify(home).fault.startswith(f"event {SIZE} is missing")


@pytest.mark.parametrize(
    ("statements", "fault"),
    [
        ('UPDATE checkpoints SET signed = replace(signed, \'"time":"\', \'"time":"1\')', "its signature"),
        ("DELETE FROM checkpoints", "0 checkpoints"),
        ("DROP TABLE events", "damaged"),
        ("UPDATE verdicts SET report = replace(report, 'verified', 'toy')", '"verdicts" does not follow'),
        ("UPDATE claims SET public_verdict = 'verified'", '"claims" does not follow'),
    ],
)
def test_the_rest_of_the_database_is_checked_too(home, statements, fault):
    alter(home, statements)
    assert fault in verify(home).fault


def test_a_damaged_file_is_a_fault(home):
    path = LogFolder(home).database
    path.write_bytes(path.read_bytes()[:20_000])
    assert "damaged" in verify(home).fault


def test_an_older_database_put_back_is_a_cut_tail(home, original):
    log = Log.open(LogFolder(home))
    log.append([message(proposed())])
    log.close()
    shutil.copyfile(LogFolder(original).database, log.folder.database)
    assert verify(home).fault.startswith(f"event {SIZE + 1} is missing")
    log.folder.checkpoint.unlink()
    assert "checkpoint.json is missing" in verify(home).fault


def test_a_crash_between_commit_and_checkpoint_file_leaves_a_good_log(home, original):
    log = Log.open(LogFolder(home))
    log.append([message(proposed())])
    log.close()
    shutil.copyfile(LogFolder(original).checkpoint, log.folder.checkpoint)
    assert verify(home, checkpoints={"saved": LogFolder(original).witness()}).events == SIZE + 1
    assert verify(home).ok


def test_a_saved_checkpoint_shows_up_an_operator_who_rewrote_and_signed_again(original, tmp_path):
    folder = LogFolder(tmp_path)
    folder.root.mkdir()
    shutil.copyfile(LogFolder(original).key, folder.key)
    write_papers(
        tmp_path, Paper("wine", {"lda": HOLDS, "qda": HOLDS, "knn": HOLDS}), Paper("iris", {"a": HOLDS})
    )
    assert verify(tmp_path).ok
    assert (
        "history was rewritten"
        in verify(tmp_path, checkpoints={"saved": LogFolder(original).witness()}).fault
    )


def test_a_log_must_be_signed_by_the_expected_key(home):
    assert verify(home, key=LogFolder(home).witness().key).ok
    assert "not by" in verify(home, key=Signer().key).fault


def test_a_signed_verdict_that_does_not_follow_from_its_evidence_is_found(tmp_path):
    paper = wine()
    honest = paper.verdict("qda")
    place = paper.events.index(honest)
    paper.events[place] = replace(honest, report=replace(honest.report, verdict="verified"))
    write_papers(tmp_path, paper)
    assert verify(tmp_path, thorough=False).ok
    fault = verify(tmp_path).fault
    assert fault.startswith(f'event {place + 1}: the verdict on "qda"')
    assert "verdict = falsified" in fault
