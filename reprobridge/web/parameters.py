"""What routes take from a request."""

from typing import Annotated, Any

from litestar.di import Provide
from litestar.enums import RequestEncodingType
from litestar.params import Body, Parameter

from reprobridge.domain import limits
from reprobridge.web.access import visit_of
from reprobridge.web.addresses import name_in

PageNumber = Annotated[int, Parameter(ge=1, le=1_000_000)]
MULTIPART: Any = Body(media_type=RequestEncodingType.MULTI_PART)
UPLOADING: dict[str, Any] = {"request_max_body_size": limits.UPLOAD_BYTES}

PAPER = "/papers/{paper_id:str}"
CLAIM = PAPER + "/claims/{claim_id:str}"


def _paper(paper_id: str) -> str:
    return name_in(paper_id)


def _claim(claim_id: str) -> str:
    return name_in(claim_id)


def dependencies() -> dict[str, Provide]:
    """A route gets these by naming them as its parameters."""
    providers = {"visit": visit_of, "paper": _paper, "claim": _claim}
    return {name: Provide(provider, sync_to_thread=False) for name, provider in providers.items()}  # type: ignore[arg-type]
