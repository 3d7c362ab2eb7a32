"""What can be asked of a log. A question is answered the same way by the recorder and straight from the file.

Readers import this module, so each answer imports what it needs: a reader of a live log never loads DuckDB.
"""

from datetime import UTC, datetime
from typing import IO, TYPE_CHECKING, Any, ClassVar

import msgspec
from msgspec import Struct

if TYPE_CHECKING:
    from reprobridge.store.snapshot import Snapshot


class Question(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    SUBJECT: ClassVar[str]
    # Whether the projections must be up to date first.
    READS_TABLES: ClassVar[bool] = True

    def answer(self, log: "Snapshot", out: IO[bytes]) -> None:
        raise NotImplementedError


class Head(Question, frozen=True, kw_only=True):
    """The latest checkpoint."""

    SUBJECT = "trail.head"
    READS_TABLES = False

    def answer(self, log: "Snapshot", out: IO[bytes]) -> None:
        out.write(msgspec.json.encode(log.checkpoint()))


class Sql(Question, frozen=True, kw_only=True):
    SUBJECT = "trail.sql"
    query: str
    parameters: tuple[Any, ...] = ()

    def answer(self, log: "Snapshot", out: IO[bytes]) -> None:
        from reprobridge.store.queries import write_rows

        write_rows(log.connection, self.query, self.parameters, out)


class Verdicts(Question, frozen=True, kw_only=True):
    """Each claim's latest public verdict: now, or just after an event, or at a time."""

    SUBJECT = "trail.verdicts"
    challenge: str
    until: int | datetime | None = None

    def answer(self, log: "Snapshot", out: IO[bytes]) -> None:
        condition, bounds = "true", list[object]()
        if isinstance(self.until, datetime):
            condition, bounds = "time <= ?", [self.until.astimezone(UTC).replace(tzinfo=None)]
        elif self.until is not None:
            condition, bounds = "seq <= ?", [self.until]
        reports = log.rows(
            f"""SELECT report FROM verdicts WHERE seq IN (
                    SELECT max(seq) FROM verdicts WHERE public AND challenge = ? AND {condition}
                    GROUP BY paper, claim
                ) ORDER BY paper, claim""",
            self.challenge,
            *bounds,
        )
        out.write(f"[{','.join(report for (report,) in reports)}]".encode())


QUESTIONS: dict[str, type[Question]] = {kind.SUBJECT: kind for kind in (Head, Sql, Verdicts)}
