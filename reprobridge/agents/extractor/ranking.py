"""Which of a paper's claims come first."""

import re

from reprobridge.agents.extractor.paper import Paper
from reprobridge.domain.claims import Claim


def propose(paper: Paper, *, everything: bool) -> tuple[Claim, ...]:
    claims = [
        Claim(
            id=re.sub(r"\W+", "-", row[0].text.lower()),
            method=row[0].text,
            metric=head.text,
            value=float(number[1]),
            unit="%" if "%" in head.text + cell.text else None,
        )
        for table in paper.tables
        for row in table.rows[1:]
        for head, cell in zip(table.rows[0][1:2], row[1:2], strict=True)
        if (number := re.match(r"(\d+\.?\d*)", cell.text))
    ]
    return tuple(claims if everything else claims[:10])
