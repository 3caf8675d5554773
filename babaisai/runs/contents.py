"""The lines of a run folder, in memory: read once, and kept up to date as more are added."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from babaisai.models import Reply
from babaisai.runs.format import FILES, EpisodeRecord, Place, StudyPlace, TurnPlace
from babaisai.tasks.records import LessonRecord, QuestionRecord, Record

REPLY = TypeAdapter(Reply)


@dataclass(frozen=True)
class Trial:
    """One generation for one level: its reply, or the turns of its episode."""

    question: QuestionRecord
    generation: int
    replies: tuple[Reply, ...]
    episode: EpisodeRecord | None

    @property
    def failed(self) -> bool:
        return self.replies[-1].status == "error"


class Contents:
    """Of two lines for one place, the later counts. The earlier is a failed request."""

    def __init__(self) -> None:
        self.lessons: dict[tuple[str, int], LessonRecord] = {}  # by suite and seed
        self.questions: dict[tuple[str, str, int, int], QuestionRecord] = {}  # by place
        self.studies: dict[str, Reply] = {}  # by lesson
        self.turns: dict[str, dict[int, dict[int, Reply]]] = {}  # by question, generation, turn
        self.episodes: dict[tuple[str, int], EpisodeRecord] = {}  # by question and generation
        self.replies: list[tuple[str, Reply]] = []  # every one that came, with its suite
        self.damaged: list[str] = []

    @classmethod
    def read(cls, folder: Path) -> "Contents":
        contents = cls()
        # Backwards, so that nothing refers to a line that a live run wrote after we looked.
        for kind, name in reversed(FILES.items()):
            if (folder / name).exists():
                contents._read_file(folder / name, kind)
        return contents

    def _read_file(self, path: Path, kind: type[Record]) -> None:
        with path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                try:
                    fields = json.loads(line)
                    record = kind.model_validate(fields)
                    if isinstance(record, Place):
                        self.add_reply(record, REPLY.validate_python({"text": ""} | fields))
                    else:
                        self.add(record)
                except (ValueError, RecursionError):
                    # An unfinished last line is normal, after a kill or during a run.
                    if line.strip() and line.endswith(b"\n"):
                        self.damaged.append(f"line {number} of {path.name}")

    def add(self, record: Record) -> None:
        if isinstance(record, LessonRecord):
            self.lessons[record.suite, record.seed] = record
        elif isinstance(record, QuestionRecord):
            self.questions[record.place] = record
        elif isinstance(record, EpisodeRecord):
            self.episodes[record.question, record.generation] = record

    def add_reply(self, place: Place, reply: Reply) -> None:
        self.replies.append((place.suite, reply))
        if isinstance(place, StudyPlace):
            self.studies[place.lesson] = reply
        elif isinstance(place, TurnPlace):
            generations = self.turns.setdefault(place.question, {})
            generations.setdefault(place.generation, {})[place.turn] = reply

    def study(self, suite: str, seed: int) -> Reply | None:
        """The reply to a study turn, unless that is missing or failed."""
        lesson = self.lessons.get((suite, seed))
        return _unless_failed(self.studies.get(lesson.id)) if lesson else None

    def reply(self, place: TurnPlace) -> Reply | None:
        """The reply for a turn, unless that is missing or failed."""
        turns = self.turns.get(place.question, {}).get(place.generation, {})
        return _unless_failed(turns.get(place.turn))

    def trials(self, interactive: bool) -> Iterator[Trial]:
        """Those that have ended or failed."""
        for question in self.questions.values():
            for generation, turns in self.turns.get(question.id, {}).items():
                replies = tuple(turns[turn] for turn in sorted(turns))
                episode = self.episodes.get((question.id, generation))
                trial = Trial(question, generation, replies, episode)
                if episode or trial.failed or not interactive:
                    yield trial


def _unless_failed(reply: Reply | None) -> Reply | None:
    return None if reply is None or reply.status == "error" else reply
