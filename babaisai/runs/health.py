"""What a run's replies say of its set-up. The terminal and the report warn from the same counts."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import Any

from babaisai.models.catalogue import CHARACTERS_PER_TOKEN
from babaisai.models.failures import status_of
from babaisai.plans.parser import part
from babaisai.runs.contents import Contents, StoredReply
from babaisai.runs.format import TurnPlace
from babaisai.tasks.records import Parts

MANY = 0.1  # of the replies
_LEAST_PICTURE_TOKENS = 64  # as with SmolVLM, which takes fewer than any hosted model

# Each is worded for "3 of 20 replies", and names the likely cause and the fix.
_OF_REPLIES = {
    "truncated": "ran out of tokens and were cut off, so they count as wrong. Raise --max-tokens "
    "or lower --reasoning-effort, in a new run.",
    "refused": "were refused, and count as wrong. A content filter may object to the prompt: "
    "read the replies, and reword it with --prompt.",
    "empty": "were empty, and count as wrong. The server's chat template or stop tokens are "
    "likely wrong, or the model takes no pictures: check them, or try --view text.",
    "misplaced": "had only reasoning and no answer, and count as wrong, as reasoning is never "
    "scored. The server's reasoning parser likely does not suit this model: correct that setting "
    "(--reasoning-parser in vLLM), and start a new run.",
    "unread": "held no answer that could be read, and count as wrong. The model likely ignores "
    "the form that is asked for, or never ends its reasoning: read some of the replies, and "
    "check the server's chat template or reword the request with --prompt.",
    "shortened": "count far fewer prompt tokens than were sent, so the server likely shortened "
    "the prompt to fit its context window. Raise that (OLLAMA_CONTEXT_LENGTH in Ollama), and "
    "start a new run.",
    "overlong": "were longer than --max-tokens allows, so the server ignores it, and --max-cost "
    "rests on an estimate. Set the limit under the server's own name with --extra-body.",
    "broken": "have a finish reason that does not mean a whole answer, but are scored as one. "
    "They were likely broken off: start a new run to ask for them again.",
}
_OF_STUDIES = {
    "refused": "were refused, so their trials go on with no algorithm. A content filter may "
    "object to the prompt: reword it with --prompt, or use --no-study.",
    "truncated": "were cut off, and are used as they are. A new run with a higher --max-tokens "
    "would let them finish.",
    "empty": "held no answer, so their trials go on with no algorithm. Check the server's "
    "reasoning parser and chat template, or use --no-study.",
}
_ONLY_IF_MANY = ("empty", "unread")
_AT_ONCE = ("misplaced", "shortened", "overlong", "broken")


@dataclass(frozen=True)
class Fault:
    number: int
    among: int  # 0 for a fault that is not counted
    words: str

    def __str__(self) -> str:
        return f"{self.number:,} of {self.among:,} {self.words}" if self.among else self.words


class Health:
    def __init__(self, contents: Contents, settings: dict[str, Any]) -> None:
        self._contents = contents
        self._max_tokens = settings.get("parameters", {}).get("max_tokens")
        self._is_person = settings["model"] == "human"
        self._is_agent = "mcp" in settings.get("parameters", {})
        self._replies: Counter[str] = Counter()
        self._studies: Counter[str] = Counter()
        self._versions: dict[str, None] = {}
        self._study_answer = cache(
            lambda study: len(part(contents.studies[study].read().text).answer)
        )
        for reply in contents.replies:
            self.add(reply)

    def add(self, stored: StoredReply) -> None:
        reply, place = stored.start, stored.place
        if stored.failed:
            return
        if reply.model_version:
            self._versions[reply.model_version] = None
        if isinstance(place, TurnPlace):
            kind = reply.status
            if kind == "answered" and not stored.has_answer:
                kind = "misplaced" if reply.reasoning else "empty"
            elif kind == "answered" and not status_of(reply.finish_reason):
                kind = "broken"
            self._replies.update(["all", kind])
        else:
            is_empty = reply.status == "answered" and not part(stored.read().text).answer
            is_empty &= not self._is_person  # whose notes are optional
            self._studies.update(["all", "empty" if is_empty else reply.status])
        if reply.usage:
            self._replies["shortened"] += self._is_shortened(stored)
            self._replies["overlong"] += reply.usage.output > 1.1 * (self._max_tokens or 2**53)

    def warnings(self, unread: int, read: int | None = None, early: bool = False) -> dict[str, str]:
        return {kind: str(fault) for kind, fault in self.faults(unread, read, early).items()}

    def faults(self, unread: int, read: int | None = None, early: bool = False) -> dict[str, Fault]:
        """By kind, given how many replies with a text were `unread`, of all or of those `read`.

        An `early` warning is of what affects many replies, or is a sure sign.
        """
        found, studies = {}, self._studies["all"]
        for kind, words in _OF_REPLIES.items():
            number, among = self._replies[kind], self._replies["all"]
            if kind == "unread":
                number, among = unread, read or among
                if self._is_person or self._is_agent:  # who have no server to put right
                    words = "held no answer that could be read. Look at some of them."
            elif kind in ("shortened", "overlong"):
                among += studies
            is_many = number >= max(MANY * among, 3 if early else 1)
            always = kind in _AT_ONCE or not (early or kind in _ONLY_IF_MANY)
            if is_many or (number and always):
                found[kind] = Fault(number, among, f"replies {words}")
        for kind, words in _OF_STUDIES.items():
            if number := self._studies[kind]:
                found[f"{kind} study"] = Fault(number, studies, f"study replies {words}")
        if len(self._versions) > 1:
            words = (
                f"replies came from several versions of the model ({', '.join(self._versions)}), "
                "so the scores mix them. Its name is likely an alias that moved: give --model a "
                "dated name, in a new run."
            )
            found["versions"] = Fault(0, 0, words)
        return found

    def _is_shortened(self, stored: StoredReply) -> bool:
        """Whether under half of the prompt was counted, or of what it adds to the study turn's."""
        place, contents = stored.place, self._contents
        lesson, sent = contents.lessons.get((place.suite, place.seed)), _prompt_tokens(stored)
        if not (lesson and sent):
            return False
        if not isinstance(place, TurnPlace):
            return sent < _least_tokens(lesson.parts) / 2
        question = contents.questions.get((place.suite, place.family, place.seed, place.level))
        added = _least_tokens(question.parts) if question else 0
        study = contents.study(place.suite, place.seed)
        if study and (before := _prompt_tokens(study)):
            added += self._study_answer(lesson.id) / CHARACTERS_PER_TOKEN
            return sent - before < added / 2
        return sent < (_least_tokens(lesson.parts) + added) / 2


def _prompt_tokens(stored: StoredReply) -> int | None:
    """Unknown for a reply that was continued, whose usage is that of several requests."""
    usage = stored.start.usage
    return usage.input if usage and len(stored.payment.attempts or ()) <= 1 else None


def _least_tokens(parts: Parts) -> float:
    """The spaces that line up a board's columns take next to none."""
    texts = [" ".join(part.split()) for part in parts if isinstance(part, str)]
    pictures = len(parts) - len(texts)
    return sum(map(len, texts)) / CHARACTERS_PER_TOKEN + pictures * _LEAST_PICTURE_TOKENS
