"""Anthropic's Messages API."""

from collections.abc import Iterator
from typing import Any

import anthropic
import msgspec
from msgspec import Struct

from reprobridge.domain.conversations import Prompt, Reply, Stop, ToolCall
from reprobridge.models.completions import NO_KEY, Completion, NoReply
from reprobridge.models.settings import Count, ModelSettings

_STOPS: dict[str | None, Stop] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refused",
}


# The client builds its own types from any JSON without checking it, so the body is decoded into these.
class _Text(Struct):
    text: str


class _ToolUse(Struct):
    id: str
    name: str
    input: dict[str, Any]


class _Usage(Struct):
    input_tokens: Count
    output_tokens: Count


class _Body(Struct):
    content: list[dict[str, Any]]
    usage: _Usage
    stop_reason: str | None = None

    def blocks(self, *types: str) -> list[dict[str, Any]]:
        return [block for block in self.content if block.get("type") in types]


async def complete(prompt: Prompt, settings: ModelSettings) -> Completion:
    try:
        async with anthropic.AsyncAnthropic(
            # The client adds /v1 itself; servers of the other API are addressed with it.
            base_url=settings.url.rstrip("/").removesuffix("/v1"),
            api_key=settings.key() or NO_KEY,
            timeout=settings.timeout_seconds,
            max_retries=settings.retries,
        ) as client:
            response = await client.messages.with_raw_response.create(
                model=settings.name,
                system=prompt.instructions,
                messages=list(_messages(prompt)),
                tools=[
                    {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                    for tool in prompt.tools
                ],
                max_tokens=settings.reply_tokens,
            )
    except anthropic.AnthropicError as error:
        raise NoReply(str(error)) from None
    body = msgspec.json.decode(response.http_response.content, type=_Body)
    reply = Reply(
        text="".join(block.text for block in msgspec.convert(body.blocks("text"), list[_Text])),
        calls=tuple(
            ToolCall(id=use.id, name=use.name, arguments=msgspec.json.encode(use.input).decode())
            for use in msgspec.convert(body.blocks("tool_use"), list[_ToolUse])
        ),
        stop=_STOPS.get(body.stop_reason, "finished"),
        reasoning=tuple(body.blocks("thinking", "redacted_thinking")),
    )
    return Completion(reply, body.usage.input_tokens, body.usage.output_tokens)


def _messages(prompt: Prompt) -> Iterator[Any]:
    yield {"role": "user", "content": prompt.task}
    for turn in prompt.turns:
        reply = turn.reply
        uses = [
            {
                "type": "tool_use",
                "id": call.id,
                "name": call.name,
                "input": msgspec.json.decode(call.arguments),
            }
            for call in reply.calls
        ]
        if said := [*reply.reasoning, *_text(reply.text), *uses]:
            yield {"role": "assistant", "content": said}
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": result}
            for call, result in zip(reply.calls, turn.results, strict=True)
        ]
        yield {"role": "user", "content": [*results, *_text(turn.remark)]}


def _text(text: str) -> list[dict[str, Any]]:
    """The API refuses a blank block."""
    return [{"type": "text", "text": text}] if text.strip() else []
