"""The most tokens that a request can take, from the limits that are set and the replies so far."""

from collections.abc import Sequence
from typing import NamedTuple

from babaisai.models import Message, Usage, estimate_tokens

TYPICAL_OUTPUT = 1_000  # tokens; a guess, until a reply has been seen
LONG_OUTPUT = 32_000  # what a reply with no limit is feared to take

_MARGIN = 1.25  # for text that is denser in tokens than any so far
_PICTURE_TOKENS = 1_200  # for a server whose formula we may not know


class Size(NamedTuple):
    """Each server counts a prompt in its own way, but in proportion to these."""

    bytes: int
    pictures: int
    pixels: int


def size_of(messages: Sequence[Message]) -> Size:
    sizes = [picture.size for message in messages for picture in message.pictures]
    text = sum(len(message.text.encode(errors="replace")) for message in messages)
    return Size(text, len(sizes), sum(width * height for width, height in sizes))


class Bounds:
    def __init__(self, model: str, max_tokens: int | None) -> None:
        self.max_tokens = max_tokens
        self._model = model
        self._most_input = self._most_output = 0
        self._largest: dict[bool, tuple[int, Size]] = {}  # among study turns, and among trials

    def learn(self, usage: Usage, size: Size | None = None, is_study: bool = False) -> None:
        self._most_input = max(self._most_input, usage.input)
        self._most_output = max(self._most_output, usage.output)
        if size and usage.input:
            seen = usage.input, size
            self._largest[is_study] = max(self._largest.get(is_study, seen), seen)

    def input(self, messages: Sequence[Message], size: Size, is_study: bool) -> int:
        """Scaled from the server's own count of the largest request so far, if there is one."""
        counted = self._largest.get(is_study) or self._largest.get(not is_study)
        if counted and all(then or not now for now, then in zip(size, counted[1], strict=True)):
            growth = max(now / (then or 1) for now, then in zip(size, counted[1], strict=True))
            return round(_MARGIN * counted[0] * max(growth, 1))
        generous = size.bytes // 2 + size.pictures * _PICTURE_TOKENS
        return max(
            generous, round(_MARGIN * max(estimate_tokens(self._model, messages), self._most_input))
        )

    @property
    def output(self) -> int:
        return max(self.max_tokens or LONG_OUTPUT, self._most_output)

    @property
    def likely_output(self) -> int:
        """With no limit, twice the longest reply so far."""
        likely = self.max_tokens or 2 * self._most_output or TYPICAL_OUTPUT
        return min(max(likely, self._most_output), self.output)
