"""Reads a live log through its recorder. Every answer covers all that the stream held at its asking."""

import asyncio
import io
from collections.abc import Sequence
from datetime import datetime
from typing import IO, Any, TypeVar

import msgspec
import nats
from nats.aio.msg import Msg

from reprobridge.bus.connection import Bus
from reprobridge.domain.errors import InputError, SystemFailure
from reprobridge.domain.events import AnyEvent, Event
from reprobridge.domain.reports import ClaimReport, LogReport
from reprobridge.trail.questions import Head, History, Name, Names, Question, Sql, Verdicts
from reprobridge.trail.service import ERROR_HEADER, MORE_HEADER, MORE_SUBJECT

Answer = TypeVar("Answer")
_REPLY_SECONDS = 30
# How long a recorder that is starting, or restarting, is waited for.
_ABSENCE_SECONDS = 10


class NoRecorder(SystemFailure):
    """No recorder answers on this server."""


class Trail:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus

    async def head(self) -> LogReport:
        return await self.ask(Head(), LogReport)

    async def has_recorder(self) -> bool:
        try:
            await self._bus.nats.request(Head.SUBJECT, timeout=_REPLY_SECONDS)
        except nats.errors.NoRespondersError:
            return False
        return True

    async def sql(self, query: str, parameters: Sequence[object] = ()) -> list[dict[str, Any]]:
        """Times come as ISO text in UTC, and JSON columns as text."""
        return await self.ask(Sql(query=query, parameters=tuple(parameters)), list[dict[str, Any]])

    async def verdicts(self, challenge: str, until: int | datetime | None = None) -> list[ClaimReport]:
        return await self.ask(Verdicts(challenge=challenge, until=until), list[ClaimReport])

    async def history(
        self, challenge: str, paper: str, claim: str | None = None, *, unpublished: bool
    ) -> list[Event]:
        question = History(challenge=challenge, paper=paper, claim=claim, unpublished=unpublished)
        return list(await self.ask(question, list[AnyEvent]))

    async def names(self, challenge: str, *, paper: str = "", claims: Sequence[str] = ()) -> list[Name]:
        return await self.ask(Names(challenge=challenge, paper=paper, claims=tuple(claims)), list[Name])

    async def ask(self, question: Question, kind: type[Answer]) -> Answer:
        out = io.BytesIO()
        await self.write_answer(question, out)
        return msgspec.json.decode(out.getbuffer(), type=kind)

    async def write_answer(self, question: Question, out: IO[bytes]) -> None:
        reply = await self._request(question.SUBJECT, msgspec.json.encode(question))
        while True:
            headers = reply.headers or {}
            if ERROR_HEADER in headers:
                raise (InputError if headers[ERROR_HEADER] == "input" else SystemFailure)(reply.data.decode())
            out.write(reply.data)
            if MORE_HEADER not in headers:
                return
            reply = await self._request(MORE_SUBJECT, headers[MORE_HEADER].encode())

    async def _request(self, subject: str, payload: bytes) -> Msg:
        deadline = asyncio.get_running_loop().time() + _ABSENCE_SECONDS
        while True:
            try:
                return await self._bus.nats.request(subject, payload, timeout=_REPLY_SECONDS)
            except nats.errors.MaxPayloadError:
                raise InputError("The query is larger than a message may be.") from None
            except nats.errors.NoRespondersError:
                if asyncio.get_running_loop().time() > deadline:
                    raise NoRecorder(
                        "No recorder answers. Start a deployment with `reprobridge serve`."
                    ) from None
                await asyncio.sleep(0.1)
            except nats.errors.Error as error:
                raise SystemFailure(
                    f"The recorder did not answer ({error}). Does it run, and may you ask {subject}?"
                ) from None
