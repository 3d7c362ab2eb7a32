"""Points for each participant, from public verdicts alone."""

from reprobridge.domain.digests import derive_id
from reprobridge.domain.events.verdicts import VerdictIssued
from reprobridge.projections.projection import Row, Table, View

_POINTS = {"verified": 2, "falsified": 2, "toy": 1}
_OWN_AGENTS = ("reproducer-a", "reproducer-b")


class PointsRow(Row, frozen=True, kw_only=True):
    claim: str
    participant: str
    verdict: str
    points: int
    id: str


def _fold(rows: dict[str, PointsRow], seq: int, event: VerdictIssued) -> None:
    """A participant scores once for a claim, by their best evidence. Invalid evidence earns nothing."""
    report = event.report
    if not report.public:
        return
    for superseded in [row for row in rows.values() if row.claim == report.id]:
        del rows[superseded.id]
    for reproduction in report.reproductions:
        earned = {"valid": report.verdict, "toy": "toy"}.get(reproduction.audit.status, "inconclusive")
        row = PointsRow(
            challenge=event.challenge,
            paper=event.paper,
            claim=report.id,
            participant=reproduction.by,
            verdict=earned,
            points=_POINTS.get(earned, 0),
            id=derive_id(report.id, reproduction.by),
        )
        if row.participant not in _OWN_AGENTS and row.points >= rows.get(row.id, row).points:
            rows[row.id] = row


POINTS = Table("points", PointsRow, "id", (VerdictIssued,), _fold)
LEADERBOARD = View(
    "leaderboard",
    """
    SELECT challenge, participant, sum(points)::BIGINT AS points, count(*) AS claims,
           count(*) FILTER (verdict = 'verified') AS verified,
           count(*) FILTER (verdict = 'falsified') AS falsified,
           count(*) FILTER (verdict = 'toy') AS toy
    FROM points GROUP BY ALL ORDER BY challenge, points DESC, participant
    """,
)
