"""A model for one piece of work. Each call is within budget, traced, on record, and never paid for twice."""

import asyncio
import logging
import time
from typing import Protocol

import msgspec
from msgspec.structs import replace
from opentelemetry import trace

from reprobridge.domain import limits
from reprobridge.domain.conversations import Prompt, Reply, Role
from reprobridge.domain.digests import derive_id
from reprobridge.domain.events.models import ModelCalled
from reprobridge.domain.events.papers import Document
from reprobridge.domain.ports import Blobs
from reprobridge.models.completions import Completion, NoReply
from reprobridge.models.replays import recorded_calls
from reprobridge.models.settings import ModelSettings

logger = logging.getLogger(__name__)
# Below what tokenisers reach on prose or code, so that an estimate errs on the dear side.
_BYTES_PER_TOKEN = 2
_PROBLEM_CHARACTERS = 500


class Journal(Protocol):
    """The calls that were made for one request, each under a name."""

    async def recall(self, name: str) -> ModelCalled | None: ...

    async def record(self, name: str, call: ModelCalled) -> None: ...


class Model:
    def __init__(self, role: Role, settings: ModelSettings, journal: Journal, prompts: Blobs) -> None:
        self.name, self.budget_calls = settings.name, settings.budget_calls
        self._role, self._settings, self._journal, self._prompts = role, settings, journal, prompts
        self._calls: list[ModelCalled] = []

    async def ask(self, prompt: Prompt) -> Reply:
        """Raises NoReply when the server fails, or when the call could overrun a budget."""
        content = msgspec.json.encode(prompt)
        estimate = len(content) // _BYTES_PER_TOKEN
        self._check_budget(estimate)
        settings, digest = self._settings, await self._prompts.put(content)
        name = derive_id(len(self._calls), self.name, digest)
        if (call := await self._journal.recall(name)) is None:
            stored = Document(name="prompt.json", digest=digest) if self._role == "extractor" else digest
            blank = ModelCalled(role=self._role, api=settings.api, model=self.name, prompt=stored)
            call = await (self._replayed(blank) if settings.replay else self._traced(blank, prompt, estimate))
            await self._journal.record(name, call)
        self._calls.append(call)
        if call.reply is None:
            logger.warning("The %s goes on without its model: %s", self._role, call.problem)
            raise NoReply(call.problem)
        return call.reply

    def _check_budget(self, input_tokens: int) -> None:
        """Counts the next call at the most that it can cost."""
        settings = self._settings
        inputs = input_tokens + sum(call.input_tokens for call in self._calls)
        outputs = settings.reply_tokens + sum(call.output_tokens for call in self._calls)
        for needed, budget, unit in (
            (len(self._calls) + 1, settings.budget_calls, "calls"),
            (inputs + outputs, settings.budget_tokens, "tokens"),
            (settings.dollars(inputs, outputs), settings.budget_dollars, "dollars"),
        ):
            if needed > budget:
                raise NoReply(f"its budget of {budget:,} {unit} ended")

    async def _replayed(self, blank: ModelCalled) -> ModelCalled:
        try:
            calls = await asyncio.to_thread(recorded_calls, self._settings.replay)
        except (NoReply, OSError) as error:
            return replace(blank, problem=str(error), replayed=True)
        past = calls.get((self.name, blank.prompt_digest))
        if past is None:
            return replace(blank, problem="the replayed log has no call with this prompt", replayed=True)
        counts = {"input_tokens": past.input_tokens, "output_tokens": past.output_tokens}
        return replace(blank, reply=past.reply, problem=past.problem, replayed=True, **counts)

    async def _traced(self, blank: ModelCalled, prompt: Prompt, estimate: int) -> ModelCalled:
        settings, started = self._settings, time.monotonic()
        attributes: dict[str, str | int] = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": settings.api,
            "gen_ai.request.model": self.name,
            "gen_ai.request.max_tokens": settings.reply_tokens,
            "gen_ai.agent.name": self._role,
        }
        with trace.get_tracer("reprobridge").start_as_current_span(
            f"chat {self.name}", kind=trace.SpanKind.CLIENT, attributes=attributes, record_exception=False
        ) as span:
            try:
                reply, inputs, outputs = await self._complete(prompt)
            except NoReply as error:
                problem = self._without_key(str(error))[:_PROBLEM_CHARACTERS]
                span.set_attribute("error.type", "_OTHER")
                span.set_status(trace.StatusCode.ERROR, problem)
                return replace(blank, problem=problem, seconds=time.monotonic() - started)
            inputs = estimate if inputs is None else inputs
            outputs = len(msgspec.json.encode(reply)) // _BYTES_PER_TOKEN if outputs is None else outputs
            span.set_attribute("gen_ai.usage.input_tokens", inputs)
            span.set_attribute("gen_ai.usage.output_tokens", outputs)
            span.set_attribute("gen_ai.response.finish_reasons", [reply.stop])
        return replace(
            blank,
            reply=reply,
            input_tokens=inputs,
            output_tokens=outputs,
            dollars=settings.dollars(inputs, outputs),
            seconds=time.monotonic() - started,
        )

    async def _complete(self, prompt: Prompt) -> Completion:
        settings = self._settings
        if settings.api == "anthropic":
            from reprobridge.models.anthropic_api import complete
        else:
            from reprobridge.models.openai_api import complete
        try:
            # The clients' time-out is for silence: a reply that trickles would never reach it.
            async with asyncio.timeout((settings.retries + 1) * settings.timeout_seconds + 120):
                completion = await complete(prompt, settings)
        except TimeoutError:
            raise NoReply("the reply did not end in time") from None
        except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
            raise NoReply(f"the server's reply is malformed: {error}") from None
        encoded = msgspec.json.encode(completion.reply)
        if len(encoded) > limits.MODEL_REPLY_BYTES:
            raise NoReply(f"the reply is over the limit of {limits.MODEL_REPLY_BYTES:,} bytes")
        if self._without_key(encoded.decode()) != encoded.decode():
            raise NoReply("the reply holds the key, so it was not kept")
        return completion

    def _without_key(self, text: str) -> str:
        """Servers quote a key that they refuse. A short word, such as "ollama", is a placeholder."""
        key = self._settings.key()
        return text.replace(key, "[key]") if len(key) >= 8 else text
