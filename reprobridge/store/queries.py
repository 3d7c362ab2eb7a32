"""Users' SQL: one SELECT over the tables, within limits of time, memory and size."""

import threading
from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import IO, Any

import duckdb
import msgspec
import pyarrow

from reprobridge.domain import limits
from reprobridge.domain.errors import InputError
from reprobridge.store.database import MEMORY_LIMIT, Connection

QUERY_SECONDS = 30
RESULT_BYTES = 256 * limits.MIB
# DuckDB's other table functions read files, change settings, or run SQL that is hidden in a string.
_TABLE_FUNCTIONS = ("generate_series", "json_each", "json_tree", "range", "unnest")
_ENCODER = msgspec.json.Encoder(decimal_format="number", enc_hook=str)


def write_rows(
    connection: Connection,
    query: str,
    parameters: Sequence[object],
    out: IO[bytes],
    seconds: float = QUERY_SECONDS,
) -> None:
    """Writes the result as a JSON list of objects."""
    timer = threading.Timer(seconds, connection.interrupt)
    timer.start()
    try:
        _refuse_all_but_reading(connection, query)
        result = connection.sql(query, params=list(parameters) or None)
        names = _distinct(result.columns)
        out.write(b"[")
        separator = b""
        for batch in result.to_arrow_reader(2048):
            if batch.num_rows:
                out.write(separator + _ENCODER.encode(batch.rename_columns(names).to_pylist())[1:-1])
                separator = b","
            if out.tell() > RESULT_BYTES:
                raise InputError(f"The result is over {limits.size(RESULT_BYTES)}. Add a LIMIT.")
        out.write(b"]")
    except (duckdb.Error, pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        if "interrupt" in str(error).lower():
            raise InputError(f"The query ran for more than the limit of {seconds:g} s.") from None
        if "out of memory" in str(error).lower():
            raise InputError(f"The query needs more memory than the limit of {MEMORY_LIMIT}.") from None
        raise InputError(f"The query failed. {error}") from None
    finally:
        timer.cancel()


def _distinct(columns: Sequence[str]) -> list[str]:
    """A join can give two columns one name, and an object would keep only the last."""
    names: dict[str, None] = {}
    for column in columns:
        numbered = (f"{column}_{number}" for number in count(1))
        names[next(name for name in chain([column], numbered) if name not in names)] = None
    return list(names)


def _refuse_all_but_reading(connection: Connection, query: str) -> None:
    [(tree,)] = connection.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    parsed = msgspec.json.decode(tree)
    if parsed.get("error_type") == "parser":
        raise InputError(f"The query is no valid SQL: {parsed['error_message']}.")
    if parsed["error"] or len(parsed["statements"]) != 1:
        raise InputError("The log is read-only: give one SELECT statement.")
    for node in _nodes(parsed):
        if node.get("type") == "TABLE_FUNCTION":
            name = node["function"]["function_name"]
            if name.lower() not in _TABLE_FUNCTIONS:
                raise InputError(f"A query cannot use {name}(). Allowed: {', '.join(_TABLE_FUNCTIONS)}.")
        elif node.get("type") == "BASE_TABLE":
            name = node["catalog_name"] + node["schema_name"] + node["table_name"]
            if set(name) & set("./\\"):
                raise InputError(f'A query can read tables but no files, such as "{name}".')


def _nodes(tree: object) -> Iterator[dict[str, Any]]:
    stack = [tree]
    while stack:
        node = stack.pop()
        if isinstance(node, dict):
            yield node
            stack.extend(node.values())
        elif isinstance(node, list):
            stack.extend(node)
