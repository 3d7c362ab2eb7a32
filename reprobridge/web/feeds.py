"""Public verdicts for other sites and programs: an Atom feed and a badge. A token adds nothing to either."""

from litestar import Response, get

from reprobridge.web.access import Visit
from reprobridge.web.parameters import PAPER, Id, ThisVisit
from reprobridge.web.rendering import render
from reprobridge.web.tables import Tables

_ENTRIES = 50


async def _feed(visit: Visit, paper: str | None) -> Response[str]:
    tables = Tables(visit.client, private=False)
    title = (await tables.paper(paper)).title if paper else visit.site.challenge
    verdicts = await tables.latest(_ENTRIES, paper)
    atom = render("feed.xml", visit=visit, paper=paper, title=title, verdicts=verdicts)
    return Response(atom, media_type="application/atom+xml")


@get("/feed.atom")
async def feed(visit: ThisVisit) -> Response[str]:
    return await _feed(visit, None)


@get(PAPER + "/feed.atom")
async def paper_feed(visit: ThisVisit, paper: Id) -> Response[str]:
    return await _feed(visit, paper)


@get(PAPER + "/badge.svg")
async def badge(visit: ThisVisit, paper: Id) -> Response[str]:
    summary = await Tables(visit.client, private=False).paper(paper)
    return Response(render("badge.svg", counts=summary.verdicts), media_type="image/svg+xml")


ROUTES = (feed, paper_feed, badge)
