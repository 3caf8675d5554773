"""What can be asked now: a study turn, or the next turn of an episode. Nothing else knows."""

import math
import random
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

from babaisai.evaluation.experiment import Experiment
from babaisai.evaluation.progress import Line
from babaisai.evaluation.transports.transport import Request
from babaisai.evaluation.watch import Watch
from babaisai.models import Message, Reply
from babaisai.runs.contents import StoredReply
from babaisai.runs.costs.ledger import Budget, RequestMeter
from babaisai.runs.folder import RunFolder
from babaisai.runs.format import Place, TurnPlace
from babaisai.tasks.lessons import Lesson
from babaisai.tasks.modes.mode import Episode
from babaisai.tasks.modes.registry import find_mode
from babaisai.tasks.suites import Suite


@dataclass(frozen=True)
class _OpenTrial:
    lesson: Lesson
    generation: int
    episode: Episode
    prefix: tuple[Message, ...] = ()  # once the study turn has its reply


Asker = Lesson | _OpenTrial  # a lesson asks for its study turn, and a trial for its next turn


class Pending:
    """Opens the lessons in turn. Each has its study turn first, and then its trials.

    For a transport with a `concurrency`, one trial goes ahead to fill the prompt cache. Lessons
    open a few rounds of requests early, so that no worker waits for those two steps, and no
    earlier, so that a cached prefix is used before it expires.
    """

    def __init__(
        self,
        experiment: Experiment,
        folder: RunFolder,
        line: Line,
        concurrency: int | None = None,
        budget: Budget | None = None,
        order: str = "",
    ) -> None:
        self._experiment, self._mode = experiment, find_mode(experiment.mode)
        self._folder, self._line, self._budget, self._order = folder, line, budget, order
        self._most_open = 4 * concurrency - 3 if concurrency else math.inf  # trials
        stored = folder.contents.trials(self._mode.interactive)
        done = [t for t in stored if experiment.task.covers(t.question, t.generation)]
        done = [trial for trial in done if not trial.failed]
        self._done = {(trial.question.id, trial.generation) for trial in done}
        counts = Counter((trial.question.suite, trial.question.seed) for trial in done)
        places = experiment.task.places()
        if order:
            random.Random(order).shuffle(places)
        # The lessons not yet opened, each with its count of missing trials. None is drawn to tell.
        self.unopened: deque[tuple[Suite, int, int]] = deque(
            (suite, seed, missing)
            for suite, seed in places
            if (missing := experiment.task.trials_per_seed(suite) - counts[suite.name, seed])
        )
        self.missing = sum(missing for _, _, missing in self.unopened)
        self.failures: list[str] = []
        self._watch = Watch(folder, self._mode, line)
        self._open = 0
        self._held: dict[str, list[_OpenTrial]] = {}  # by lesson, until a reply to it has come
        self._urgent: deque[Asker] = deque()  # others wait for these, or they are under way
        self._ready: deque[Asker] = deque()
        self._asked: dict[str, tuple[Asker, Place, RequestMeter | None]] = {}
        self._landed: deque[tuple[Asker, StoredReply]] = deque()

    def requests(self) -> Iterator[Request]:
        """Each request that can be asked now, and that has not been handed out before."""
        while True:
            self.follow_replies()
            if not self._urgent and self.unopened and self._open < self._most_open:
                suite, seed, _ = self.unopened.popleft()
                self._open_lesson(suite, seed)
                continue
            queue = self._urgent or self._ready
            if not queue:
                return
            asker = queue.popleft()
            place, request = self._request_of(asker)
            meter = RequestMeter(self._budget, place, request.messages) if self._budget else None
            self._asked[request.id] = asker, place, meter
            yield replace(request, meter=meter)

    def deliver(self, request_id: str, reply: Reply) -> None:
        """Store a reply. What follows from it may take a search, so that is left for later."""
        asker, place, meter = self._asked.pop(request_id)
        stored = self._folder.add_reply(place, reply, meter.payment(reply) if meter else None)
        self._landed.append((asker, stored))

    def follow_replies(self) -> None:
        while self._landed:
            asker, reply = self._landed.popleft()
            self._watch.see(reply)
            if self._budget:
                self._line.cost = self._budget.spent
            if isinstance(asker, Lesson):
                self._start_trials(asker, reply)
                continue
            self._ready += self._held.pop(asker.lesson.record.id, [])
            if reply.failed:
                self._end(reply.start)
            elif self._goes_on(asker):
                self._urgent.append(asker)

    def _open_lesson(self, suite: Suite, seed: int) -> None:
        task = self._experiment.task
        lesson = task.lesson(suite, seed)
        self._folder.add_lesson(lesson)
        # Shuffled, as a person could otherwise tell the kind of a board from its place.
        rng = random.Random(lesson.record.id + self._order)
        questions = rng.sample(lesson.questions, len(lesson.questions))
        trials = [
            _OpenTrial(lesson, generation, self._mode.start(question))
            for generation in range(task.size(suite).generations)
            for question in questions
            if (question.record.id, generation) not in self._done
        ]
        self._open += len(trials)
        if trials := [trial for trial in trials if self._goes_on(trial)]:
            self._held[lesson.record.id] = trials
            study = self._folder.contents.study(lesson.record.suite, lesson.record.seed)
            if self._experiment.study and study is None:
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
        self._line.finished(failed=failure is not None)

    def _request_of(self, asker: Asker) -> tuple[Place, Request]:
        if isinstance(asker, Lesson):
            study_place = self._folder.study_place(asker.record)
            return study_place, Request(study_place.id, asker.prefix())
        place, episode = self._place_of(asker), asker.episode
        messages = (*asker.prefix, *episode.messages())
        facts = replace(episode.question.facts, grid=asker.lesson.wording.grid(episode.board))
        return place, Request(place.id, messages, facts, episode=episode)

    def _place_of(self, trial: _OpenTrial) -> TurnPlace:
        episode = trial.episode
        return self._folder.turn_place(episode.question.record, trial.generation, episode.turns)
