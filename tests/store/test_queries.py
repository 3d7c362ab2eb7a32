import io
import json
from contextlib import closing

import pytest

from reprobridge.domain.errors import InputError
from reprobridge.store.queries import write_rows
from reprobridge.store.snapshot import snapshot
from tests.trail.stories import message, new_log, proposed


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    with closing(new_log(tmp_path_factory.mktemp("home"))) as log:
        event = proposed(paper="a.b %2E+ü", actor="_", cause="why")
        log.append([message(event), ("events.junk", b"\xff")])
        yield log


def ask(log, query, *parameters, **limits):
    out = io.BytesIO()
    with snapshot(log.folder, log.connection) as view:
        write_rows(view.connection, query, parameters, out, **limits)
    return json.loads(out.getvalue())


def test_events_have_their_envelope_as_columns(log):
    event, junk = ask(log, "SELECT * FROM events ORDER BY seq; -- all")
    assert (event["type"], event["paper"], event["actor"]) == ("claims.proposed", "a.b %2E+ü", "_")
    assert (event["claim"], event["cause"], event["time"][:10]) == (None, "why", "2026-01-01")
    assert (junk["body"], junk["raw"], junk["time"]) == (None, "/w==", None)


def test_values_come_as_json(log):
    query = "SELECT sum(seq) AS sum, 'nan'::DOUBLE AS nan, [?] AS list, 1.5 AS decimal FROM events"
    assert ask(log, query, "'; --") == [{"sum": 3, "nan": None, "list": ["'; --"], "decimal": 1.5}]
    assert ask(log, "FROM events WHERE false") == []
    assert ask(log, "SELECT 1 AS a, 2 AS a") == [{"a": 1, "a_1": 2}]


def test_the_tables_can_be_looked_up(log):
    assert {"name": "events"} in ask(log, "SHOW TABLES")
    assert ask(log, "DESCRIBE events")[0]["column_name"] == "seq"


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM events",
        "SELECT 1; DROP TABLE events",
        "EXPLAIN ANALYZE DELETE FROM events",
        "WITH gone AS (DELETE FROM events RETURNING seq) FROM gone",
        "COPY events TO '{folder}/out.csv'",
        "ATTACH '{folder}/other.duckdb'",
        "INSTALL httpfs",
        "SET enable_external_access = true",
        "FROM read_text('{folder}/signing.key')",
        "SELECT (FROM read_blob('{folder}/log.duckdb') SELECT size)",
        "DESCRIBE FROM '{folder}/checkpoint.json'",
        "FROM '{folder}/log.duckdb'",
        "FROM query('SELECT 1')",
        "FROM checkpoint()",
        "",
        "SELEC 1",
        "FROM nowhere",
        "SELECT 'a'::INTEGER",
    ],
)
def test_anything_but_reading_the_tables_is_refused(log, query):
    before = sorted(log.folder.root.iterdir())
    with pytest.raises(InputError):
        ask(log, query.format(folder=log.folder.root))
    assert ask(log, "SELECT count(*) AS n FROM events") == [{"n": 2}]
    assert sorted(log.folder.root.iterdir()) == before


def test_a_query_that_runs_on_is_stopped(log):
    with pytest.raises(InputError, match="ran for more than"):
        ask(log, "SELECT max(hash(range)) FROM range(1000000000000)", seconds=0.2)


def test_a_query_that_eats_memory_is_stopped_and_recording_goes_on(log):
    with pytest.raises(InputError, match="more memory"):
        ask(log, "SELECT list(range) FROM range(1000000000)")
    log.append([])
