"""What the pages' forms post. Each ends in a redirect, so a reload repeats nothing."""

import re
from collections import defaultdict

import msgspec
from litestar import post
from litestar.datastructures import Cookie
from litestar.exceptions import NotAuthorizedException
from litestar.params import MultipartBody
from litestar.response import Redirect
from litestar.status_codes import HTTP_303_SEE_OTHER

from reprobridge.domain import limits
from reprobridge.domain.errors import InputError
from reprobridge.web import actions, editing, uploads
from reprobridge.web.access import AnyRequest, Visit, cookie_name, needs
from reprobridge.web.addresses import claim_path, paper_path, with_query
from reprobridge.web.dossier import read_dossier
from reprobridge.web.parameters import CLAIM, PAPER, Id, ThisVisit

_OWN_PATH = re.compile(r"(/[\w~%+.-]+)+", re.ASCII)
_COOKIE_SECONDS = 30 * 86400


def _done(path: str, done: str = "", **query: object) -> Redirect:
    return Redirect(with_query(path, **query, done=done), status_code=HTTP_303_SEE_OTHER)


async def _fields(request: AnyRequest) -> dict[str, str]:
    return {name: value for name, value in (await request.form()).multi_items() if isinstance(value, str)}


def _with_cookie(response: Redirect, request: AnyRequest, visit: Visit, token: str) -> Redirect:
    secure, seconds = visit.origin.startswith("https:"), _COOKIE_SECONDS if token else 0
    response.set_cookie(
        Cookie(key=cookie_name(request), value=token, httponly=True, secure=secure, max_age=seconds)
    )
    return response


@post("/sign-in")
async def sign_in(request: AnyRequest, visit: ThisVisit) -> Redirect:
    fields = await _fields(request)
    # The whole sign-in link may be pasted, too.
    token, path = fields.get("token", "").strip().rpartition("#")[2], fields.get("next", "")
    if visit.site.holder_of(token) is None:
        raise NotAuthorizedException("The token is unknown, or was revoked.")
    return _with_cookie(_done(path if _OWN_PATH.fullmatch(path) else "/"), request, visit, token)


@post("/sign-out")
async def sign_out(request: AnyRequest, visit: ThisVisit) -> Redirect:
    return _with_cookie(_done("/"), request, visit, "")


@post("/submit", guards=needs("review"), request_max_body_size=limits.UPLOAD_BYTES)
async def submit(visit: ThisVisit, data: MultipartBody[uploads.PaperUpload]) -> Redirect:
    return _done(paper_path(await uploads.submit_paper(visit, data)), "submit")


@post(PAPER + "/evidence", guards=needs("take-part"), request_max_body_size=limits.UPLOAD_BYTES)
async def evidence(visit: ThisVisit, paper: Id, data: MultipartBody[uploads.EvidenceUpload]) -> Redirect:
    await uploads.submit_evidence(visit, paper, data)
    return _done(paper_path(paper), "evidence")


@post(PAPER + "/edit", guards=needs("review"))
async def edit(request: AnyRequest, visit: ThisVisit, paper: Id) -> Redirect:
    form = await _fields(request)
    standing = [claim.specification for claim in await visit.tables.claims(paper)]
    if form.get("fingerprint") != editing.fingerprint(standing):
        raise actions.superseded("The list of claims")
    claims = editing.edited_claims(standing, form)
    dropped = sorted({claim.id for claim in standing} - {claim.id for claim in claims})
    changed = await visit.client.review.edit(paper, claims, dropped)
    return _done(paper_path(paper), "edit" if changed else "unchanged")


@post("/approve", guards=needs("review"))
async def approve(request: AnyRequest, visit: ThisVisit) -> Redirect:
    form = await request.form()
    versions: dict[str, dict[str, str]] = defaultdict(dict)
    for ticked in form.getall("claim", []):
        paper, claim, version = msgspec.json.decode(str(ticked), type=tuple[str, str, str])
        versions[paper][claim] = version
    if not versions:
        raise InputError("Tick at least one claim.")
    await actions.approve(visit, versions)
    if form.get("from") == "review":
        return _done("/review", "approve", kind="claim-review")
    return _done(claim_path(paper, claim) if form.get("from") == "claim" else paper_path(paper), "approve")


@post(CLAIM, guards=needs("take-part"))
async def decide(request: AnyRequest, visit: ThisVisit, paper: Id, claim: Id) -> Redirect:
    fields = await _fields(request)
    # An answer in the person's own words wins over a ticked option.
    if option := fields.pop("option", None):
        fields["answer"] = fields.get("answer", "").strip() or option
    action: actions.Action = msgspec.convert(fields, actions.Action)
    await actions.act(visit, paper, await read_dossier(visit.tables, paper, claim), action)
    return _done(claim_path(paper, claim), fields["action"])


ROUTES = (sign_in, sign_out, submit, evidence, edit, approve, decide)
