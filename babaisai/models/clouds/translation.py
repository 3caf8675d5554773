"""Our messages and settings in pydantic-ai's terms, and its usage in ours."""

from collections.abc import Sequence
from typing import Any

from babaisai.models.messages import Message, Picture, Usage
from babaisai.models.providers.provider import Json, count, turns
from babaisai.models.settings import Settings

_REASONING_COUNTS = ("reasoning_tokens", "thoughts_tokens", "thinking_tokens")


def conversation_of(messages: Sequence[Message], marks: int, detail: str | None) -> list[Any]:
    """pydantic-ai has no mark for an assistant's turn, so that one opens the next turn."""
    import pydantic_ai.messages as theirs

    conversation: list[Any] = []
    content: list[Any] = []
    for role, parts in turns(messages, marks):
        text = "\n".join(part for part, _ in parts if isinstance(part, str))
        if role == "system":
            conversation.append(theirs.ModelRequest([theirs.SystemPromptPart(text)]))
        elif role == "assistant":
            conversation.append(theirs.ModelResponse([theirs.TextPart(text)]))
            content = [theirs.CachePoint()] if parts[-1][1] else []
        else:
            for part, marked in parts:
                if isinstance(part, Picture):
                    options = {"detail": detail} if detail else None
                    png = theirs.BinaryContent(
                        part.png, media_type="image/png", vendor_metadata=options
                    )
                    content.append(png)
                else:
                    content.append(part)
                content += [theirs.CachePoint()] if marked else []
            conversation.append(theirs.ModelRequest([theirs.UserPromptPart(content)]))
            content = []
    return conversation


def usage_of(usage: Any) -> Usage | None:
    if not usage.input_tokens:  # no request is free, so this server does not count
        return None
    reasoning = max(count(usage.details, name) for name in _REASONING_COUNTS)
    cache = usage.cache_read_tokens, usage.cache_write_tokens
    return Usage(usage.input_tokens, usage.output_tokens, *cache, reasoning)


def claude_fields(settings: Settings) -> Json:
    """Thinking and effort in Anthropic's terms, as `anthropic/` sends them."""
    fields: Json = {}
    if budget := settings.thinking_budget:
        fields["thinking"] = {"type": "enabled", "budget_tokens": budget}
    elif budget == 0:
        fields["thinking"] = {"type": "disabled"}
    if effort := settings.renamed(reasoning_effort="effort"):
        fields["output_config"] = effort
    return fields
