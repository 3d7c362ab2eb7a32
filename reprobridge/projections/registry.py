"""Every projection. To add one is to add it here."""

from typing import Any

from reprobridge.projections.claims import CLAIMS
from reprobridge.projections.conflicts import CONFLICTS
from reprobridge.projections.costs import COSTS
from reprobridge.projections.leaderboard import LEADERBOARD, POINTS
from reprobridge.projections.papers import PAPERS
from reprobridge.projections.projection import Table, View
from reprobridge.projections.review_queue import REVIEW_QUEUE
from reprobridge.projections.verdicts import VERDICTS

TABLES: tuple[Table[Any], ...] = (PAPERS, CLAIMS, VERDICTS, CONFLICTS, POINTS, COSTS)
VIEWS: tuple[View, ...] = (REVIEW_QUEUE, LEADERBOARD)
