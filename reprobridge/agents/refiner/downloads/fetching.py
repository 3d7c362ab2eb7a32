"""The one step of refining that fetches data, from the hosts that the operator allows."""

import asyncio
import tempfile
from pathlib import Path

import httpx
from msgspec import Struct

from reprobridge.agents.refiner.settings import RefinerSettings
from reprobridge.domain.artifacts import Download
from reprobridge.domain.ports import Blobs

_REDIRECTS = 10
_SILENCE_SECONDS = 60
_TOTAL_SECONDS = 3600


class Unavailable(Struct, frozen=True):
    # A whole sentence that names the download, fit for an obstacle.
    reason: str


class _Refusal(Exception):
    pass


async def fetch(url: str, settings: RefinerSettings, blobs: Blobs) -> Download | Unavailable:
    """No request leaves for a host that is not allowed, whether the code names it or a redirect does."""
    with tempfile.TemporaryDirectory(prefix="reprobridge-download-") as scratch:
        target = Path(scratch) / "download"
        try:
            async with asyncio.timeout(_TOTAL_SECONDS):
                await _follow(httpx.URL(url), target, settings)
        except _Refusal as refusal:
            cause = str(refusal)
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError, UnicodeError) as error:
            cause = f"it could not be fetched ({str(error) or type(error).__name__})"
        else:
            return Download(url=url, digest=await blobs.put_file(target), size_bytes=target.stat().st_size)
    return Unavailable(f"The code needs the download {url}, but {cause}.")


async def _follow(url: httpx.URL, target: Path, settings: RefinerSettings) -> None:
    _check(url, settings, "its host")
    # Without this header, a server may compress an archive again, or label it so that it gets unpacked.
    async with httpx.AsyncClient(timeout=_SILENCE_SECONDS, headers={"Accept-Encoding": "identity"}) as client:
        for _ in range(_REDIRECTS):
            async with client.stream("GET", url) as response:
                if response.next_request is None:
                    return await _save(response, target, settings.download_bytes)
                url = response.next_request.url
            _check(url, settings, "it redirects to another host, and")
    raise _Refusal(f"it redirects more than {_REDIRECTS} times")


def _check(url: httpx.URL, settings: RefinerSettings, subject: str) -> None:
    if url.scheme not in ("http", "https"):
        raise _Refusal(f"only http and https can be fetched, not {url.scheme}")
    allowed = [host.strip().lower().lstrip("*.") for host in settings.data_hosts]
    if not any(url.host == host or url.host.endswith(f".{host}") for host in allowed if host):
        raise _Refusal(f"{subject} {url.host} is not allowed. To allow it, add it to refiner.data_hosts")


async def _save(response: httpx.Response, target: Path, limit_bytes: int) -> None:
    if response.status_code != httpx.codes.OK:
        raise _Refusal(f"the server answered {response.status_code} {response.reason_phrase}")
    too_large = _Refusal(f"it is larger than refiner.download_bytes, which is {limit_bytes:,}")
    if int(response.headers.get("Content-Length", 0)) > limit_bytes:
        raise too_large
    with target.open("wb") as file:
        async for chunk in response.aiter_raw():
            file.write(chunk)
            if file.tell() > limit_bytes:
                raise too_large
