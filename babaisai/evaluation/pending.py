"""What can be asked now: a study turn, or the next turn of an episode. Nothing else knows."""

import math
import random
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

from babaisai.evaluation.progress import RunProgress
from babaisai.evaluation.rounds import choose_round, is_under_way, trials_to_come
from babaisai.evaluation.watch import Watch
from babaisai.models import Message, Reply
from babaisai.runs.contents import StoredReply
from babaisai.runs.folder import RunFolder
from babaisai.runs.format import Place, TurnPlace
from babaisai.tasks.lessons import Facts, Lesson
from babaisai.tasks.modes.mode import Episode
from babaisai.tasks.suites import Suite
from babaisai.tasks.task import Task


@dataclass(frozen=True)
class Request:
    place: Place  # of its reply, in the run folder
    messages: tuple[Message, ...]
    facts: Facts | None = None  # of the board that it poses; a study turn poses none

    @property
    def id(self) -> str:
        return self.place.id

    @property
    def is_study(self) -> bool:
        return self.facts is None


@dataclass(frozen=True)
class _OpenTrial:
    lesson: Lesson
    generation: int
    episode: Episode
    prefix: tuple[Message, ...] = ()  # once the study turn has its reply


Waiter = Lesson | _OpenTrial  # a lesson waits for its study turn, and a trial for its next turn


class Pending:
    """Opens the task's lessons in turn. Each has its study turn first, and then its trials.

    It learns of replies by reading the run folder, so it also resumes a run that was stopped. An
    adaptive test has one lesson, which opens again for each round.

    With a `concurrency`, one trial of a lesson goes ahead to fill the provider's prompt cache.
    Lessons open a few rounds of requests early, so that no worker waits for those two steps, and
    no earlier, so that a cached prefix is used before it expires.
    """

    def __init__(
        self,
        folder: RunFolder,
        progress: RunProgress,
        concurrency: int | None = None,
        leader: Task | None = None,
    ) -> None:
        """Levels are asked in the `leader`'s order, so that runs which stop early share them."""
        self._task, self._folder, self._progress = folder.task, folder, progress
        self._leader = leader if leader and not leader.adaptive else folder.task
        # The next lesson opens when fewer trials are open than this: about four rounds of requests.
        self._most_open = 4 * concurrency - 3 if concurrency else math.inf
        self._order = folder.path.name if folder.participant else ""  # each has their own
        self.failures: list[str] = []
        self._watch = Watch(folder, folder.task.mode, progress)
        self._open = 0
        self._held: dict[str, list[_OpenTrial]] = {}  # by lesson, until its prompt has been read
        self._urgent: deque[Waiter] = deque()  # others wait for these, or they are under way
        self._ready: deque[Waiter] = deque()
        self._asked: dict[str, Waiter] = {}  # by request
        self._seen = len(folder.contents.replies)
        self._take_stock()
        self.follow_replies()

    def _take_stock(self) -> None:
        task = self._task
        stored = self._folder.contents.trials(task.mode.interactive)
        done = [t for t in stored if task.covers(t.question, t.generation) and not t.failed]
        self._done = {(trial.question.id, trial.generation) for trial in done}
        counts = Counter((trial.question.suite, trial.question.seed) for trial in done)
        lessons = task.suites_and_seeds()
        if self._order:
            random.Random(self._order).shuffle(lessons)
        # The lessons not yet opened, each with its count of missing trials. None is drawn to tell.
        self.unopened: deque[tuple[Suite, int, int]] = deque(
            (suite, seed, missing)
            for suite, seed in lessons
            if (missing := task.trials_per_seed(suite) - counts[suite.name, seed])
        )
        self.missing = sum(missing for _, _, missing in self.unopened)
        self._progress.total = task.trials + trials_to_come(self._folder)

    def requests(self) -> Iterator[Request]:
        """Each request that can be asked now, and that has not been handed out before.

        All state is on this object, so take as many as you have room for. Call it again after
        storing replies, as they may lead to more requests.
        """
        while True:
            self.follow_replies()
            if not self._urgent and self.unopened and self._open < self._most_open:
                suite, seed, _ = self.unopened.popleft()
                self._open_lesson(suite, seed)
                continue
            queue = self._urgent or self._ready
            if not queue:
                return
            waiter = queue.popleft()
            request = self._request_of(waiter)
            self._asked[request.id] = waiter
            yield request

    def episode(self, request: Request) -> Episode | None:
        """That an unanswered request is a turn of, for a server that shows how it goes."""
        waiter = self._asked[request.id]
        return None if isinstance(waiter, Lesson) else waiter.episode

    def is_awaited(self, request: str) -> bool:
        """Whether other trials wait for this one to fill the provider's cache."""
        waiter = self._asked.get(request)
        return isinstance(waiter, _OpenTrial) and bool(self._held.get(waiter.lesson.record.id))

    def prompt_is_read(self, request: str) -> None:
        """They need not wait for its reply, which may take longer than the cache lasts."""
        if isinstance(waiter := self._asked.get(request), _OpenTrial):
            self._ready += self._held.pop(waiter.lesson.record.id, [])

    def follow_replies(self) -> None:
        """Act on the replies that were stored since the last call."""
        for reply in self._folder.contents.replies[self._seen :]:
            self._seen += 1
            if not (waiter := self._asked.pop(reply.place.id, None)):
                continue  # the failure of a trial whose study turn failed
            self._watch.see(reply)
            if isinstance(waiter, Lesson):
                self._start_trials(waiter, reply)
                continue
            self._ready += self._held.pop(waiter.lesson.record.id, [])
            if reply.failed:
                self._end(reply.start)
            elif self._goes_on(waiter):
                self._urgent.append(waiter)
        if not self.missing and is_under_way(self._folder):  # a failed request is still missing
            choose_round(self._folder)
            self._take_stock()

    def _open_lesson(self, suite: Suite, seed: int) -> None:
        lesson = self._task.lesson(suite, seed)
        self._folder.add_lesson(lesson)
        # Shuffled, as a person could otherwise tell the kind of a board from its place.
        leading = self._leader.lesson(self._leader.suites[self._task.suites.index(suite)], seed)
        rng = random.Random(leading.record.id + self._order)
        questions = rng.sample(lesson.questions, len(lesson.questions))
        trials = [
            _OpenTrial(lesson, generation, self._task.mode.start(question))
            for generation in range(self._task.size(suite).generations)
            for question in questions
            if (question.record.id, generation) not in self._done
        ]
        self._open += len(trials)
        if trials := [trial for trial in trials if self._goes_on(trial)]:
            self._held[lesson.record.id] = trials
            study = self._folder.contents.study(lesson.record.suite, lesson.record.seed)
            if self._task.settings.study and study is None:
                self._urgent.append(lesson)
            else:
                self._start_trials(lesson, study)

    def _start_trials(self, lesson: Lesson, study: StoredReply | None) -> None:
        prefix = lesson.prefix(study.read().text if study else None)
        trials = [replace(trial, prefix=prefix) for trial in self._held.pop(lesson.record.id)]
        if study and study.failed:
            failure = Reply("", "error", error=f"The study turn failed: {study.start.error}")
            for trial in trials:
                self._folder.add_reply(self._place_of(trial), failure)
                self._end(failure)
        elif self._most_open == math.inf:
            self._ready += trials
        else:
            self._urgent.append(trials[0])
            self._held[lesson.record.id] = trials[1:]

    def _goes_on(self, trial: _OpenTrial) -> bool:
        """Give an episode the replies that the folder has for it, and say if it needs another."""
        episode = trial.episode
        while not episode.done:
            reply = self._folder.contents.reply(self._place_of(trial))
            if reply is None:
                return True
            episode.advance(reply.read())
        if episode.result:
            self._folder.add_episode(episode.question.record, trial.generation, episode.result)
        self._end()
        return False

    def _end(self, failure: Reply | None = None) -> None:
        self._open -= 1
        if failure:
            self.failures.append(str(failure.error))
        else:
            self.missing -= 1
        self._progress.finished(failed=failure is not None)

    def _request_of(self, waiter: Waiter) -> Request:
        if isinstance(waiter, Lesson):
            return Request(self._folder.study_place(waiter.record), waiter.prefix())
        episode = waiter.episode
        facts = replace(episode.question.facts, grid=waiter.lesson.wording.grid(episode.board))
        return Request(self._place_of(waiter), (*waiter.prefix, *episode.messages()), facts)

    def _place_of(self, trial: _OpenTrial) -> TurnPlace:
        episode = trial.episode
        return self._folder.turn_place(episode.question.record, trial.generation, episode.turns)
