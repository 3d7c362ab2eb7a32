"""Each disagreement between two reproductions, and what rerunning made of it."""

import msgspec
from msgspec.structs import replace

from reprobridge.domain.events.differentials import DisagreementFound, DivergenceExplained
from reprobridge.projections.projection import Row, Table


class ConflictRow(Row, frozen=True, kw_only=True):
    claim: str
    id: str
    # Who made the two reproductions.
    a: str
    b: str
    # None while the differential audit runs.
    explained: bool | None = None
    summary: str = ""
    causes: str = "[]"
    seq: int


def _fold(rows: dict[str, ConflictRow], seq: int, event: DisagreementFound | DivergenceExplained) -> None:
    if isinstance(event, DisagreementFound):
        rows[event.id] = ConflictRow(
            challenge=event.challenge,
            paper=event.paper,
            claim=event.specification.id,
            id=event.id,
            a=event.a.by,
            b=event.b.by,
            seq=seq,
        )
    elif row := rows.get(event.cause or ""):
        explanation = event.explanation
        causes = msgspec.json.encode(explanation.causes).decode()
        rows[row.id] = replace(
            row, explained=explanation.explained, summary=explanation.summary, causes=causes
        )


CONFLICTS = Table("conflicts", ConflictRow, "id", (DisagreementFound, DivergenceExplained), _fold)
