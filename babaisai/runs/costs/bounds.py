"""The most tokens that a request can take."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from babaisai.models import Message, Provider, Settings, Usage, estimate_tokens

GENEROUS = 128_000  # tokens; the limit that is sent to a model whose own is not known
MARGIN = 1.25  # for a prompt that is denser in tokens than any so far

_PICTURE_TOKENS = 1_200  # for a server whose formula we may not know
_SHORTEST_TRIED = 1_000  # tokens; no reply is begun with less room than this, until one is seen


class Size(NamedTuple):
    """Each server counts a prompt in its own way, but in proportion to these."""

    bytes: int
    pictures: int
    pixels: int


def size_of(messages: Sequence[Message]) -> Size:
    sizes = [picture.size for message in messages for picture in message.pictures]
    return Size(sum(map(_bytes, messages)), len(sizes), sum(w * h for w, h in sizes))


class Bounds:
    def __init__(
        self, model: str, provider: Provider | None, settings: Settings, window: int | None
    ) -> None:
        """`window` is the model's context window, where the price list has it."""
        self.is_given = bool(settings.longest_reply)  # by the user, and so never changed
        self.is_ours = bool(provider) and not self.is_given  # to send, and to lower
        known = settings.longest_reply or (provider.longest_reply if provider else None)
        self.longest = known or min(GENEROUS, (window or 2 * GENEROUS) // 2)  # of a reply
        self.is_guessed = not known
        self.hop = provider.longest_hop if provider else None
        self._model, self._thinking = model, settings.thinking_budget or 0
        self._most_input = self._most_output = 0
        self._largest: dict[bool, tuple[int, Size]] = {}  # among study turns, and among trials

    @property
    def has_count(self) -> bool:
        """Whether the server has shown how it counts a prompt."""
        return bool(self._largest)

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
            # A model's own text may be far denser than ours, but no token is shorter than a byte.
            said = sum(_bytes(message) for message in messages if message.role == "assistant")
            tokens = round(MARGIN * counted[0] * max(growth, 1)) + said
        else:
            likely = max(estimate_tokens(self._model, messages), self._most_input)
            tokens = max(size.bytes + size.pictures * _PICTURE_TOKENS, round(MARGIN * likely))
        return tokens + sum(map(self._handed_back, messages))

    @property
    def output(self) -> int:
        """Of one attempt. A server that has ignored the limit may do so again."""
        return max(min(self.longest, self.hop or self.longest), self._most_output)

    def least_room(self, written: int) -> float:
        """The lowest limit that is worth sending. With less, the reply would likely be cut."""
        if self.is_given or (written and self.hop):
            return math.inf
        seen = round(1.1 * max(self._most_output, written)) or _SHORTEST_TRIED
        return max(seen, self._thinking and self._thinking + _SHORTEST_TRIED)

    def _handed_back(self, message: Message) -> int:
        reply = message.reply
        if not (reply and reply.state):
            return 0
        return reply.usage.output if reply.usage else self.longest


def _bytes(message: Message) -> int:
    return len(message.text.encode(errors="replace"))
