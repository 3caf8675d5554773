"""Read a trainer's completions as replies, and tell which of them were cut off.

Many chat templates open the reasoning themselves. A completion that is cut off inside it has no
mark of reasoning at all, and a draft in it must not pass for an answer.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

from babaisai.models import Reply
from babaisai.plans.parser import part
from babaisai.tasks.modes.mode import Mode

_SENTENCE_BREAK = re.compile(r"(?<=[.!?]) |\n|(?=\b(?:but|hmm+)\b)", re.IGNORECASE)
_GOES_ON = re.compile(
    r"\b(?:wait[,.!]|hmm+\b|actually,|alternatively,|let(?: me|'s| us) (?!know))"
    r"|(?:[^\W_]|[,:;(\[–—…]|\.\.\.|\w-)\Z",
    re.IGNORECASE,
)
# Thought may also run on in the very sentence that names an answer, or one step of it.
_CLAUSE_BREAK = re.compile(r"[\])}:.!?\n]|\b(?:answer is|moves are)\b", re.IGNORECASE)
_HALF_A_THOUGHT = re.compile(
    r"\b(?:i|we|let|if|whether|should|maybe)\b|\b(?:the|an?|and|is|to|that|so|of|then)\Z",
    re.IGNORECASE,
)


def cut_by_trainer(arguments: Mapping[str, Any]) -> list[bool] | None:
    """Which completions lack a closing token, if the call is from one of TRL's trainers.

    They pass no tokenizer and no finish reason, but `log_metric` is a method of the trainer.
    """
    trainer = getattr(arguments.get("log_metric"), "__self__", None)
    if not (ends := getattr(trainer, "eos_token_ids", None)) or "completion_ids" not in arguments:
        return None
    return [not ids or ids[-1] not in ends for ids in arguments["completion_ids"]]


def reply_in(completion: Any, prompt: Any, truncated: bool | None, mode: Mode) -> Reply:
    """Where nobody knows whether it is `truncated`, the text has to show it."""
    text, reasoning = _last_message(completion)
    if not truncated and not part(text, reasoning).reasoning:
        truncated = _opens_reasoning(prompt) or (truncated is None and _goes_on(text, mode))
    return Reply(text, "truncated" if truncated else "answered")


def _opens_reasoning(prompt: Any) -> bool:
    """A prompt shows this if its template has been applied, or if it begins the reply."""
    text, _ = _last_message(prompt if isinstance(prompt, str) else _mappings(prompt)[-1:])
    return any(not part(f"Hello. {last} Hello.").answer for last in text.rsplit(maxsplit=1)[-1:])


def _goes_on(text: str, mode: Mode) -> bool:
    """Whether what follows the last answer is more thought, or stops in the middle."""
    sentences = [each for each in _SENTENCE_BREAK.split(text) if each.strip()]
    after = list(takewhile(lambda each: not mode.can_read(each), reversed(sentences)))
    rest = " ".join(reversed(after)).rstrip()
    if len(after) < len(sentences) and _GOES_ON.search(rest):
        return True
    return bool(_HALF_A_THOUGHT.search(_CLAUSE_BREAK.split(text.rstrip())[-1]))


def _last_message(messages: Any) -> tuple[str, str | None]:
    """What the assistant said last, and its reasoning. Whatever has another shape says nothing."""
    if isinstance(messages, str):
        return messages, None
    said = [m for m in _mappings(messages) if m.get("role", "assistant") == "assistant"]
    last = said[-1] if said else {}
    content, reasoning = last.get("content"), last.get("reasoning_content") or last.get("thinking")
    if not isinstance(content, str):
        texts = (block.get("text") for block in _mappings(content) if block.get("type") == "text")
        content = "".join(text for text in texts if isinstance(text, str))
    return content, reasoning if isinstance(reasoning, str) else None


def _mappings(items: Any) -> Sequence[Mapping[str, Any]]:
    """An array, as pandas reads a list from Parquet, counts as a list."""
    items = items.tolist() if hasattr(items, "tolist") else items
    listed = items if isinstance(items, list | tuple) else [items]
    return [item for item in listed if isinstance(item, Mapping)]
