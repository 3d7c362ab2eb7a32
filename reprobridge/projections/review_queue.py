"""What waits for a person, and since which event."""

from reprobridge.projections.projection import View

REVIEW_QUEUE = View(
    "review_queue",
    """
    SELECT challenge, paper, claim, waiting_for AS kind, verdict_id, version, text, verdict, reason,
           coalesce(verdict_seq, seq) AS seq
    FROM claims WHERE waiting_for IS NOT NULL AND (proposed OR edited OR approved)
    """,
)
