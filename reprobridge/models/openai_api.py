"""The Chat Completions API, which vLLM, llama.cpp and Ollama serve too."""

from collections.abc import Iterator
from typing import Annotated, Any

import msgspec
import openai
from msgspec import Meta, Struct

from reprobridge.domain.conversations import Prompt, Reply, Stop, ToolCall
from reprobridge.models.completions import NO_KEY, Completion, NoReply
from reprobridge.models.settings import Count, ModelSettings

_STOPS: dict[str | None, Stop] = {"length": "truncated", "content_filter": "refused"}


# The client builds its own types from any JSON without checking it, so the body is decoded into these.
class _Function(Struct):
    name: str
    arguments: str


class _Call(Struct):
    id: str
    function: _Function


class _Message(Struct):
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None


class _Body(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Usage | None = None


async def complete(prompt: Prompt, settings: ModelSettings) -> Completion:
    tools: list[Any] = [{"type": "function", "function": msgspec.to_builtins(tool)} for tool in prompt.tools]
    try:
        async with openai.AsyncOpenAI(
            base_url=settings.url,
            api_key=settings.key() or NO_KEY,
            timeout=settings.timeout_seconds,
            max_retries=settings.retries,
        ) as client:
            response = await client.chat.completions.with_raw_response.create(
                model=settings.name,
                messages=list(_messages(prompt)),
                tools=tools,
                max_tokens=settings.reply_tokens,
            )
    except openai.OpenAIError as error:
        raise NoReply(str(error)) from None
    body = msgspec.json.decode(response.http_response.content, type=_Body)
    choice, usage = body.choices[0], body.usage or _Usage()
    reply = Reply(
        text=choice.message.content or choice.message.refusal or "",
        calls=tuple(
            ToolCall(id=call.id, name=call.function.name, arguments=call.function.arguments)
            for call in choice.message.tool_calls or ()
        ),
        stop="refused" if choice.message.refusal else _STOPS.get(choice.finish_reason, "finished"),
    )
    return Completion(reply, usage.prompt_tokens, usage.completion_tokens)


def _messages(prompt: Prompt) -> Iterator[Any]:
    yield {"role": "system", "content": prompt.instructions}
    yield {"role": "user", "content": prompt.task}
    for turn in prompt.turns:
        calls = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in turn.reply.calls
        ]
        yield {"role": "assistant", "content": turn.reply.text} | ({"tool_calls": calls} if calls else {})
        for call, result in zip(turn.reply.calls, turn.results, strict=True):
            yield {"role": "tool", "tool_call_id": call.id, "content": result}
        if turn.remark:
            yield {"role": "user", "content": turn.remark}
