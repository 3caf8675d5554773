"""The lines of a run folder: read once, and kept up to date as more are added."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from babaisai.models import Reply
from babaisai.runs.format import (
    FILES,
    AttemptRecord,
    BatchRecord,
    EpisodeRecord,
    Payment,
    Place,
    StudyPlace,
    TurnPlace,
)
from babaisai.tasks.records import LessonRecord, QuestionRecord, Record

REPLY = TypeAdapter(Reply)
_LONGEST_KEPT = 1_000  # characters; a longer reply stays in its file until it is needed


@dataclass(frozen=True, slots=True)
class StoredReply:
    place: Place
    payment: Payment
    start: Reply  # the reply, with no more than the start of its text and of its reasoning
    length: int  # of its text
    line: tuple[Path, int] | None  # the file and the offset, if `start` is not all of it

    @property
    def failed(self) -> bool:
        return self.start.status == "error"

    @property
    def has_answer(self) -> bool:
        """Whether it is whole and says something, readable or not."""
        return self.start.status == "answered" and bool(self.start.text.strip())

    def read(self) -> Reply:
        return _reply_in(_fields_at(self.line)) if self.line else self.start


@dataclass(frozen=True)
class Trial:
    """One generation for one level: its reply, or the turns of its episode."""

    question: QuestionRecord
    generation: int
    stored: tuple[StoredReply, ...]
    episode: EpisodeRecord | None

    @property
    def replies(self) -> tuple[Reply, ...]:
        return tuple(reply.read() for reply in self.stored)

    @property
    def failed(self) -> bool:
        return self.stored[-1].failed


class Contents:
    """Of two lines for one place, the later counts. The earlier is a failed request."""

    def __init__(self) -> None:
        self.lessons: dict[tuple[str, int], LessonRecord] = {}  # by suite and seed
        self.questions: dict[tuple[str, str, int, int], QuestionRecord] = {}  # by place
        self.studies: dict[str, StoredReply] = {}  # by lesson
        self.turns: dict[str, dict[int, dict[int, StoredReply]]] = {}  # question, generation, turn
        self.episodes: dict[tuple[str, int], EpisodeRecord] = {}  # by question and generation
        self.replies: list[StoredReply] = []  # every one that came
        self.attempts: dict[int, AttemptRecord] = {}  # those that gave no stored reply, by number
        self.batches: dict[str, BatchRecord] = {}  # by label
        self.parts: dict[str, dict[int, tuple[Path, int]]] = {}  # lines, by request and attempt
        self.last_attempt = 0
        self.damaged: list[str] = []
        self._answered_attempts: set[int] = set()

    @classmethod
    def read(cls, folder: Path) -> "Contents":
        contents = cls()
        # Backwards, so that nothing refers to a line that a live run wrote after we looked.
        for kind, name in reversed(FILES.items()):
            if (folder / name).exists():
                contents._read_file((folder / name).absolute(), kind)
        return contents

    def _read_file(self, path: Path, kind: type[Record]) -> None:
        offset = 0
        with path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                try:
                    fields = json.loads(line)
                    record = kind.model_validate(fields)
                    if isinstance(record, Place):
                        payment = Payment.model_validate(fields)
                        self.add_reply(record, _reply_in(fields), payment, (path, offset))
                    else:
                        self.add(record, (path, offset) if "continuation" in fields else None)
                except (ValueError, RecursionError):
                    # An unfinished last line is normal, after a kill or during a run.
                    if line.strip() and line.endswith(b"\n"):
                        self.damaged.append(f"line {number} of {path.name}")
                offset += len(line)

    def add(self, record: Record, part: tuple[Path, int] | None = None) -> None:
        """`part` is the line of an attempt that can be continued."""
        if isinstance(record, LessonRecord):
            self.lessons[record.suite, record.seed] = record
        elif isinstance(record, QuestionRecord):
            self.questions[record.place] = record
        elif isinstance(record, EpisodeRecord):
            self.episodes[record.question, record.generation] = record
        elif isinstance(record, BatchRecord):
            self.batches[record.label] = record
            self.last_attempt = max(self.last_attempt, *record.attempts, 0)
        elif isinstance(record, AttemptRecord):
            self.last_attempt = max(self.last_attempt, record.attempt)
            if record.attempt not in self._answered_attempts:
                self.attempts[record.attempt] = record
            if part:
                self.parts.setdefault(record.id, {})[record.attempt] = part

    def next_attempt(self) -> int:
        self.last_attempt += 1
        return self.last_attempt

    def parts_of(self, request: str) -> Iterator[tuple[AttemptRecord, Reply]]:
        """What has come of a reply that is not whole yet."""
        for number, line in self.parts.get(request, {}).items():
            if (attempt := self.attempts.get(number)) and attempt.status == "continued":
                yield attempt, _reply_in(_fields_at(line) | {"status": "answered"})

    def add_reply(
        self, place: Place, reply: Reply, payment: Payment, line: tuple[Path, int] | None = None
    ) -> None:
        """A reply that has no `line` to be read from again is kept whole."""
        kept = _LONGEST_KEPT if line else None
        start = replace(
            reply,
            text=reply.text[:kept],
            reasoning=reply.reasoning and reply.reasoning[:kept],
            state=None,
        )
        stored = StoredReply(
            place, payment, start, len(reply.text), None if start == reply else line
        )
        for number in payment.attempts or ():
            self.last_attempt = max(self.last_attempt, number)
            self._answered_attempts.add(number)
            self.attempts.pop(number, None)
        if isinstance(place, StudyPlace):
            self.studies[place.lesson] = stored
        elif isinstance(place, TurnPlace):
            generations = self.turns.setdefault(place.question, {})
            generations.setdefault(place.generation, {})[place.turn] = stored
        self.replies.append(stored)  # last, as another thread may be following this list

    @property
    def lost(self) -> tuple[AttemptRecord, ...]:
        """The attempts that may have been billed, and gave no reply."""
        billed = (each for each in self.attempts.values() if each.usage or each.set_aside)
        return tuple(attempt for attempt in billed if attempt.status != "unreported")

    def answered(self) -> set[str]:
        return {reply.place.id for reply in self.replies if not reply.failed}

    def open_batches(self) -> list[tuple[BatchRecord, list[AttemptRecord]]]:
        """Each batch with those of its attempts that have no outcome yet."""
        answered = self.answered()
        # An attempt is marked as unreported just before its reply is stored.
        unsettled = {
            number: it
            for number, it in self.attempts.items()
            if it.status == "sent" or (it.status == "unreported" and it.id not in answered)
        }
        batches = (
            (batch, [unsettled[number] for number in batch.attempts if number in unsettled])
            for batch in self.batches.values()
        )
        return [(batch, attempts) for batch, attempts in batches if attempts]

    def study(self, suite: str, seed: int) -> StoredReply | None:
        """The reply to a study turn, unless that is missing or failed."""
        lesson = self.lessons.get((suite, seed))
        return _unless_failed(self.studies.get(lesson.id)) if lesson else None

    def reply(self, place: TurnPlace) -> StoredReply | None:
        """The reply for a turn, unless that is missing or failed."""
        return _unless_failed(self.latest(place))

    def latest(self, place: Place) -> StoredReply | None:
        if isinstance(place, TurnPlace):
            return self.turns.get(place.question, {}).get(place.generation, {}).get(place.turn)
        return self.studies.get(place.lesson) if isinstance(place, StudyPlace) else None

    def trials(self, interactive: bool) -> Iterator[Trial]:
        """Those that have ended or failed."""
        for question in self.questions.values():
            for generation, turns in self.turns.get(question.id, {}).items():
                replies = tuple(turns[turn] for turn in sorted(turns))
                episode = self.episodes.get((question.id, generation))
                trial = Trial(question, generation, replies, episode)
                if episode or trial.failed or not interactive:
                    yield trial


def _fields_at(line: tuple[Path, int]) -> dict[str, Any]:
    with line[0].open("rb") as file:
        file.seek(line[1])
        return json.loads(file.readline())


def _reply_in(fields: dict[str, Any]) -> Reply:
    return REPLY.validate_python({"text": ""} | fields)


def _unless_failed(reply: StoredReply | None) -> StoredReply | None:
    return None if reply is None or reply.failed else reply
