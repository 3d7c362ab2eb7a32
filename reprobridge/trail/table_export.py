"""One table as CSV or Parquet."""

from typing import IO, Any, Literal

import pyarrow
from pyarrow import compute, csv, parquet

from reprobridge.domain.errors import InputError, did_you_mean
from reprobridge.projections.folding import rebuild
from reprobridge.projections.registry import TABLES, VIEWS
from reprobridge.store.snapshot import Snapshot
from reprobridge.trail.disclosure import withheld_events

_BATCH_ROWS = 16_384
# A spreadsheet takes a cell that begins so for a formula.
_FORMULA = r"^([=+\-@\t\r])"


def write_table(
    log: Snapshot, out: IO[bytes], *, name: str, form: Literal["csv", "parquet"], unpublished: bool
) -> None:
    known = ["events", *(table.name for table in TABLES), *(view.name for view in VIEWS)]
    if name not in known:
        raise InputError(f'There is no table "{name}". {did_you_mean(name, known)}')
    if not unpublished and withheld_events(log):
        log.narrow("seq NOT IN (FROM withheld)")
        rebuild(log)
    columns = "* REPLACE (base64(raw) AS raw)" if name == "events" and form == "csv" else "*"
    batches = log.connection.sql(f"SELECT {columns} FROM {name}").to_arrow_reader(_BATCH_ROWS)
    with (csv.CSVWriter if form == "csv" else parquet.ParquetWriter)(out, batches.schema) as writer:
        for batch in batches:
            writer.write_batch(_as_text(batch) if form == "csv" else batch)


def _as_text(batch: Any) -> Any:
    columns = [
        compute.replace_substring_regex(column, _FORMULA, r"'\1")
        if column.type == pyarrow.string()
        else column
        for column in batch.columns
    ]
    return pyarrow.record_batch(columns, schema=batch.schema)
