"""The pages."""

import asyncio
from typing import Literal, get_args

from litestar import MediaType, Response, get
from litestar.exceptions import NotFoundException
from litestar.params import FromPath, FromQuery
from litestar.response import File

from reprobridge.domain.events.imports import VerdictsImported
from reprobridge.domain.ledger import fold
from reprobridge.domain.names import slug
from reprobridge.domain.reports import Verdict, WaitingFor
from reprobridge.domain.rules.wording import sentence
from reprobridge.web import editing
from reprobridge.web.access import AnyRequest, Visit, needs
from reprobridge.web.dossier import dossier_in, moments, read_dossier
from reprobridge.web.excerpts import excerpts_for
from reprobridge.web.parameters import CLAIM, PAPER, Id, PageNumber, ThisVisit
from reprobridge.web.rendering import render
from reprobridge.web.report import html_report
from reprobridge.web.tables import page_count

_LISTED = 8


class Sheet:
    """A page in the making. Its stamp is taken before anything is read, so no change is missed."""

    def __init__(self, request: AnyRequest, visit: Visit, paper: str | None = None) -> None:
        stamp = visit.site.changes.stamp(paper, private=visit.may("review"))
        self._values = {"request": request, "visit": visit, "stamp": stamp, "watched": paper}

    def filled(self, template: str, status_code: int = 200, **values: object) -> Response[str]:
        html = render(template, **self._values, **values)
        return Response(html, media_type=MediaType.HTML, status_code=status_code)


@get("/")
async def overview(request: AnyRequest, visit: ThisVisit) -> Response[str]:
    sheet, tables = Sheet(request, visit), visit.tables
    totals, latest, leaders, costs, reported = await asyncio.gather(
        tables.totals(),
        tables.latest(_LISTED),
        tables.leaderboard(_LISTED),
        tables.costs(),
        tables.reported_counts(),
    )
    # A reader could tell from the differential auditor's queue that a claim has missed.
    queues = visit.site.changes.queues if tables.private else None
    return sheet.filled(
        "overview.html",
        totals=totals,
        latest=latest,
        leaders=leaders,
        costs=costs,
        queues=queues,
        reported=reported,
    )


@get("/papers")
async def papers(
    request: AnyRequest,
    visit: ThisVisit,
    q: FromQuery[str] = "",
    verdict: FromQuery[Verdict | Literal[""]] = "",
    page: PageNumber = 1,
) -> Response[str]:
    sheet = Sheet(request, visit)
    found = await visit.tables.papers(q, verdict or None, page)
    return sheet.filled("papers.html", found=found, q=q, verdict=verdict)


@get(PAPER)
async def paper_page(request: AnyRequest, visit: ThisVisit, paper: Id) -> Response[str]:
    sheet = Sheet(request, visit, paper)
    summary, claims = await asyncio.gather(visit.tables.paper(paper), visit.tables.claims(paper))
    reported = await visit.tables.reported(paper) if summary.imported else []
    failure = summary.failure
    if not (claims or failure) and visit.may("review"):
        ledger = fold(await visit.tables.history(paper))
        if ledger.submission and (cause := ledger.failure(ledger.submission.id)):
            failure = f"{sentence(cause)} Submit the paper again to retry."
    return sheet.filled("paper.html", paper=summary, claims=claims, failure=failure, reported=reported)


@get(PAPER + "/report")
async def report(visit: ThisVisit, paper: Id, private: FromQuery[bool] = False) -> Response[str]:
    """It is made to be passed on, so even a reviewer gets what is not public only by asking for it."""
    html = await html_report(visit.client, paper, private=private and visit.may("review"))
    headers = {"content-disposition": f'attachment; filename="{slug(paper)}-report.html"'}
    return Response(html, media_type=MediaType.HTML, headers=headers)


@get(PAPER + "/document", guards=needs("review"))
async def document(visit: ThisVisit, paper: Id) -> File:
    """The paper's own file, to check its claims against. It is a download: HTML in it must not run here."""
    submission = fold(await visit.tables.history(paper)).submission
    if not (submission and submission.document):
        raise NotFoundException("The paper's own file was not handed in.")
    path = await visit.site.bus.papers.path(submission.document.digest)
    return File(path, filename=submission.document.name, media_type="application/octet-stream")


@get(PAPER + "/edit", guards=needs("review"))
async def edit(request: AnyRequest, visit: ThisVisit, paper: Id) -> Response[str]:
    summary, listed = await asyncio.gather(visit.tables.paper(paper), visit.tables.claims(paper))
    claims = [claim.specification for claim in listed]
    return Sheet(request, visit, paper).filled("edit.html", paper=summary, claims=claims, editing=editing)


@get(CLAIM)
async def claim_page(
    request: AnyRequest, visit: ThisVisit, paper: Id, claim: Id, at: FromQuery[str | None] = None
) -> Response[str]:
    sheet = Sheet(request, visit, paper)
    history = await visit.tables.history(paper, claim)
    dossier = dossier_in(history, claim, private=visit.tables.private)
    story = moments(history, claim)
    has_reports = any(isinstance(event, VerdictsImported) for event in history)
    stops = [moment.event.id for moment in story if moment.exists]
    if at:
        if at not in stops:
            raise NotFoundException("The claim's history has no such event.")
        until = [event.id for event in history].index(at)
        dossier = dossier_in(history[: until + 1], claim, private=dossier.private)
    return sheet.filled(
        "claim.html",
        paper=paper,
        title=dossier.ledger.info.title or (await visit.tables.paper(paper)).title,
        reported=await visit.tables.reported(paper) if has_reports and not at else [],
        dossier=dossier,
        excerpts=await excerpts_for(dossier, visit.client.blobs),
        story=story,
        stops=stops,
        at=at,
    )


@get(CLAIM + "/outputs/{digest:str}")
async def output(visit: ThisVisit, paper: Id, claim: Id, digest: FromPath[str]) -> File:
    """Only a blob that this claim's visible events name: a digest alone opens nothing."""
    if digest not in (await read_dossier(visit.tables, paper, claim)).outputs:
        raise NotFoundException("The claim has no such output.")
    path = await visit.client.blobs.path(digest)
    return File(path, filename="output.txt", media_type=MediaType.TEXT, content_disposition_type="inline")


@get("/conflicts")
async def conflicts(request: AnyRequest, visit: ThisVisit, page: PageNumber = 1) -> Response[str]:
    sheet = Sheet(request, visit)
    return sheet.filled("conflicts.html", found=await visit.tables.conflicts(page))


@get("/review", guards=needs("review"))
async def review(
    request: AnyRequest, visit: ThisVisit, kind: FromQuery[WaitingFor | None] = None, page: PageNumber = 1
) -> Response[str]:
    sheet = Sheet(request, visit)
    counts = (await visit.tables.totals()).waiting
    kind = kind or next((name for name in get_args(WaitingFor) if counts[name]), "claim-review")
    # The queue shrinks under its reader.
    found = await visit.tables.waiting(kind, min(page, page_count(counts[kind])), counts[kind])
    return sheet.filled("review.html", counts=counts, kind=kind, found=found)


@get("/submit", guards=needs("review"))
async def submit(request: AnyRequest, visit: ThisVisit) -> Response[str]:
    return Sheet(request, visit).filled("submit.html")


@get("/sign-in")
async def sign_in(request: AnyRequest, visit: ThisVisit) -> Response[str]:
    return Sheet(request, visit).filled("sign_in.html")


ROUTES = (
    overview,
    papers,
    paper_page,
    report,
    document,
    edit,
    claim_page,
    output,
    conflicts,
    review,
    submit,
    sign_in,
)
