"""The board that a participant tries first. Its answers get feedback, and are not stored."""

from babaisai.evaluation.pending import Request
from babaisai.files import wording
from babaisai.models import Reply
from babaisai.runs.format import Place
from babaisai.tasks.task import Task


class Practice:
    """It is `done` after a right answer, or after two tries."""

    def __init__(self, task: Task) -> None:
        self._mode, self._lesson = task.mode, task.practice()
        self._headline = task.mode.headline or task.suites[0].headline
        self._episode = task.mode.start(self._lesson.questions[0])
        self._tries = 0
        self.done = False

    def request(self) -> Request:
        episode = self._episode
        place = Place(id=f"practice-{self._tries}-{episode.turns}", suite="practice", seed=0)
        return Request(place, (self._lesson.message, *episode.messages()), episode.question.facts)

    def answer(self, reply: Reply) -> str:
        """What the person is told."""
        episode, texts = self._episode, wording("human")["practice"]
        episode.advance(reply)
        if not episode.done:
            return ""
        level = episode.question.record.test
        score = self._mode.score(level, reply, self._headline, episode.result)
        self._tries += 1
        self.done = bool(score.correct) or self._tries == 2
        if self.done:
            return texts["right" if score.correct else "wrong"]
        self._episode = self._mode.start(episode.question)
        # An episode's reason speaks of a model and its flags.
        reason = (
            wording("human")["endings"][episode.result.ending] if episode.result else score.reason
        )
        return texts["again"].format(reason=reason, answer=self._mode.example_answer(level))
