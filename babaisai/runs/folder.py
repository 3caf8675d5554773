"""One model's run folder, opened for a task: what it holds, and the only way to add to it."""

import contextlib
import threading
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import filelock

from babaisai.errors import UserError
from babaisai.files import rewrite
from babaisai.models import Price, Reply
from babaisai.models.failures import TIMEOUT
from babaisai.runs import identity
from babaisai.runs.contents import REPLY, Contents
from babaisai.runs.folder_names import Identity
from babaisai.runs.format import (
    FILES,
    AttemptRecord,
    BatchRecord,
    EpisodeRecord,
    Payment,
    Place,
    StudyPlace,
    TurnPlace,
    read_run_record,
)
from babaisai.runs.journal import Journal
from babaisai.runs.run import Run, make_run
from babaisai.runs.tracks import track_for
from babaisai.tasks.lessons import Lesson
from babaisai.tasks.modes.mode import EpisodeResult
from babaisai.tasks.records import LessonRecord, QuestionRecord, Record, digest
from babaisai.tasks.task import Task


@contextlib.contextmanager
def locked(folder: Path, wait: float = 0) -> Iterator[None]:
    """The system frees this lock when its process dies, so a kill leaves none behind."""
    lock = filelock.FileLock(folder / ".lock", timeout=wait, thread_local=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise UserError(
            f"Another process is running in {folder}. Wait for it, or give another --out."
        ) from None
    except OSError as error:
        raise UserError(
            f"Cannot write in {folder}: {error.strerror}. Give another --out."
        ) from None
    try:
        yield
    finally:
        lock.release()


class RunFolder:
    """Making one only reads the folder, and refuses it if it holds a different run."""

    def __init__(self, path: Path, run: Identity, task: Task, price: Price | None) -> None:
        model = run.settings
        self.path = path
        self.contents = Contents.read(path)
        self._journals: dict[type[Record], Journal] = {}
        self._adding = threading.Lock()
        self.has_answered = any(not reply.failed for reply in self.contents.replies)
        given_up = any(reply.start.finish_reason == TIMEOUT for reply in self.contents.replies)
        held = given_up, self.contents.damaged, self.contents.parts, self.contents.open_batches()
        is_begun = self.has_answered or any(held)
        self._stored = read_run_record(path) if is_begun else None
        if self._stored is None:  # nothing is lost by starting afresh, as after a mistyped setting
            spent, self.contents = self.contents.attempts, Contents()
            for attempt in spent.values():
                self.contents.add(attempt)
        elif run.server_moved:  # the first address stays, as the ids of the replies derive from it
            model = model | {"endpoint": self._stored.settings.get("endpoint")}
        if (path / "run.json").exists():  # even with no reply, as its requests may be exported
            task = identity.as_begun(task, read_run_record(path))
        task = replace(task, chosen=identity.chosen_in(self._stored, task))
        self.task = task  # as this run is asked it
        with self._refusing():
            self.record = identity.run_record(model, task, price, self._stored)
        told = {"label": run.label or self.record.label, "track": track_for(run, self._stored)}
        self.record = self.record.model_copy(update=told | {"prompt_name": run.prompt_name})
        self._run_id = digest(self.record.settings)
        self.portable_id = digest(self.record.settings | {"endpoint": None})  # on any server
        self._hands_back = task.mode.interactive
        for suite in task.suites:
            has_asked_knots = suite.knots and self._stored and task.trials_per_seed(suite)
            self._new_in(task.lesson(suite, 0) if has_asked_knots else task.sample(suite))

    @property
    def participant(self) -> int | None:
        """The person's number, if this is a run of a study."""
        return self.record.settings["parameters"].get("participant")

    def as_run(self) -> Run:
        return make_run(self.path, self.path.name, self.record, self.contents)

    def study_place(self, lesson: LessonRecord) -> StudyPlace:
        reply_id = digest(self._run_id, lesson.id)
        return StudyPlace(id=reply_id, suite=lesson.suite, seed=lesson.seed, lesson=lesson.id)

    def turn_place(self, question: QuestionRecord, generation: int, turn: int) -> TurnPlace:
        return TurnPlace(
            id=digest(self._run_id, question.id, generation, turn),
            suite=question.suite,
            family=question.family,
            seed=question.seed,
            level=question.level,
            generation=generation,
            turn=turn,
            question=question.id,
        )

    def portable_reply_id(self, place: Place) -> str:
        """The id that the reply would have at the provider's own address."""
        if isinstance(place, TurnPlace):
            return digest(self.portable_id, place.question, place.generation, place.turn)
        assert isinstance(place, StudyPlace)
        return digest(self.portable_id, place.lesson)

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Only under the folder's lock."""
        if self._stored is None:
            for kind in FILES.keys() - {AttemptRecord}:  # what was spent stays spent
                (self.path / FILES[kind]).unlink(missing_ok=True)
        try:
            self._save()
            self._journal(TurnPlace)
            yield
        finally:
            for journal in self._journals.values():
                journal.close()
            self._journals.clear()
            with contextlib.suppress(UserError):  # a full disk must not hide why the run ended
                self._save()

    def add_round(self, knots: Mapping[str, int]) -> None:
        """So many more of each family, for an adaptive test. None ends the test."""
        self.task.chosen.update(knots)
        self.record = identity.with_round(self.record, self.task, is_over=not knots)
        if self._journals:  # which a dry run never opens
            self._save()

    def add_lesson(self, lesson: Lesson) -> None:
        for record in self._new_in(lesson):
            self._add(record)

    def add_episode(self, question: QuestionRecord, generation: int, result: EpisodeResult) -> None:
        self._add(EpisodeRecord(question=question.id, generation=generation, **dict(result)))

    def add_reply(self, place: Place, reply: Reply, payment: Payment | None = None) -> None:
        """Append a reply to its file. Any thread may call this."""
        is_handed_back = self._hands_back and isinstance(place, TurnPlace) and not reply.tool_calls
        state = reply.state if is_handed_back else None
        fields = _fields_of(replace(reply, state=state, continuation=None))
        payment = payment or Payment()
        line = place.model_dump() | fields | payment.model_dump(exclude_none=True)
        path = (self.path / FILES[type(place)]).absolute()
        with self._adding:
            offset = self._journal(type(place)).append(line | {"time": identity.now()})
            self.contents.add_reply(place, REPLY.validate_python(fields), payment, (path, offset))

    def add_attempt(self, attempt: AttemptRecord, came: Reply | None = None) -> None:
        line = attempt.model_dump(exclude_none=True)
        if came:
            line |= {name: it for name, it in _fields_of(came).items() if it and name not in line}
        offset = self._journal(AttemptRecord).append(line | {"time": identity.now()})
        path = (self.path / FILES[AttemptRecord]).absolute()
        self.contents.add(attempt, (path, offset) if "continuation" in line else None)

    def add_batch(self, batch: BatchRecord, *attempts: AttemptRecord) -> None:
        self._add(batch)
        for attempt in attempts:
            self.add_attempt(attempt)
        for journal in self._journals.values():
            journal.sync()

    def _add(self, record: Record) -> None:
        self._journal(type(record)).append(record.model_dump(exclude_none=True))
        self.contents.add(record)

    def _journal(self, kind: type[Record]) -> Journal:
        if kind not in self._journals:
            self._journals[kind] = Journal(self.path / FILES[kind])
        return self._journals[kind]

    def _new_in(self, lesson: Lesson) -> list[Record]:
        """The records that the folder lacks. Those that it has must be the same."""
        new: list[Record] = []
        with self._refusing():
            if stored := self.contents.lessons.get((lesson.record.suite, lesson.record.seed)):
                identity.check_same(stored, lesson.record)
            else:
                new.append(lesson.record)
            for question in lesson.questions:
                if asked := self.contents.questions.get(question.record.place):
                    identity.check_same(asked, question.record)
                else:
                    new.append(question.record)
        return new

    def _save(self) -> None:
        lessons, questions = self.contents.lessons, self.contents.questions
        examples = [(at, [each.board for each in lessons[at].examples]) for at in sorted(lessons)]
        tests = [(at, questions[at].test.board) for at in sorted(questions)]
        self.record = self.record.model_copy(update={"levels_fingerprint": digest(examples, tests)})
        if self.record != self._stored:
            rewrite(self.path / "run.json", self.record.model_dump_json(indent=1) + "\n")
            self._stored = self.record

    @contextlib.contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except identity.MismatchError as error:
            advice = "Give another --out, or the same settings to go on with that run."
            if "endpoint" in error.settings:
                advice += " If its server has only moved, add --server-moved."
            raise UserError(
                f"{self.path} holds a different run: {error}. Runs are never mixed. {advice}",
                next(iter(error.settings), ""),
            ) from None


def _fields_of(reply: Reply) -> dict[str, Any]:
    fields = {name: value for name, value in asdict(reply).items() if value is not None}
    del fields["tool_calls"]  # which a run never offers
    for name in fields.keys() - {"usage"}:
        fields[name] = str(fields[name])  # whatever a model put there, the reply must be storable
    return REPLY.dump_python(REPLY.validate_python(fields), exclude_none=True)
