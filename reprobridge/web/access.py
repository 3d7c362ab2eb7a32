"""Who is asking, and what they may do."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal
from urllib.parse import urlsplit

from litestar import Request
from litestar.connection import ASGIConnection
from litestar.exceptions import ClientException, NotAuthorizedException, PermissionDeniedException
from litestar.handlers import BaseRouteHandler
from litestar.types import Guard

from reprobridge.client import Client
from reprobridge.deployment.tokens import Holder
from reprobridge.domain.roles import Role
from reprobridge.web.site import Site
from reprobridge.web.tables import Tables

AnyRequest = Request[Any, Any, Any]
Connection = ASGIConnection[Any, Any, Any, Any]
# `review` includes seeing what is not yet public.
Right = Literal["take-part", "review", "operate"]
_HOST = re.compile(r"https?://(?:([\w.-]+)|\[([\da-f:]+)\])(?::\d+)?")
_ROLES: dict[Right, tuple[Role, ...]] = {
    "take-part": ("participant", "reviewer", "operator"),
    "review": ("reviewer", "operator"),
    "operate": ("operator",),
}


@dataclass
class Visit:
    site: Site
    # The scheme and host under which the console was reached.
    origin: str
    token: str | None

    @cached_property
    def holder(self) -> Holder | None:
        return self.site.holder_of(self.token) if self.token else None

    @cached_property
    def client(self) -> Client:
        return Client(self.site.bus, self.site.challenge, self.holder.name if self.holder else "reader")

    @cached_property
    def tables(self) -> Tables:
        return Tables(self.client, private=self.may("review"))

    @property
    def is_at_home(self) -> bool:
        """Another site can point its own name at this machine, but cannot change the Host that is sent."""
        name = _HOST.fullmatch(self.origin)
        return name is not None and self.site.listening.answers_to(name[1] or name[2])

    def may(self, right: Right) -> bool:
        return self.holder is not None and self.holder.role in _ROLES[right]

    def require(self, right: Right) -> None:
        if not self.may(right):
            refusal = PermissionDeniedException if self.holder else NotAuthorizedException
            raise refusal(f"This needs a token of one of these roles: {', '.join(_ROLES[right])}.")


def cookie_name(connection: Connection) -> str:
    """A browser sends a host's cookies to all its ports, and each may have a console of its own."""
    return f"reprobridge-{(connection.scope['server'] or ('', ''))[1]}"


def _bearer(connection: Connection) -> str | None:
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def visit_of(request: AnyRequest) -> Visit:
    return _visit(request)


def _visit(connection: Connection) -> Visit:
    site: Site = connection.app.state.site
    host, url = connection.headers.get("host", "").lower(), site.listening.url
    origin = url if url and urlsplit(url).netloc == host else f"http://{host}"
    return Visit(site, origin, _bearer(connection) or connection.cookies.get(cookie_name(connection)))


def refuse_strangers(connection: Connection, _: BaseRouteHandler) -> None:
    """Runs before any route, and before a body is read."""
    visit = _visit(connection)
    if not visit.is_at_home:
        raise ClientException("The console does not answer to this host name. Start it with --url.")
    if _bearer(connection) is not None:
        if visit.holder is None:
            raise NotAuthorizedException("The token is unknown, or was revoked.")
    elif connection.scope.get("method") not in ("GET", "HEAD", "OPTIONS"):
        # A browser names the page behind every such request, and no page can change that header.
        sender = connection.headers.get("origin")
        if sender is None and visit.token is None:
            raise NotAuthorizedException("Writing needs a token, in the header Authorization: Bearer TOKEN.")
        if sender is None or sender not in (visit.origin, visit.site.listening.url):
            raise PermissionDeniedException("The request did not come from a page of this console.")


def needs(right: Right) -> list[Guard]:
    def guard(connection: Connection, _: BaseRouteHandler) -> None:
        _visit(connection).require(right)

    return [guard]
