"""The board that a participant tries first. Its answers get feedback, and are not stored."""

from babaisai.evaluation.transports.transport import Request
from babaisai.files import wording
from babaisai.models import Reply
from babaisai.tasks.modes.mode import Mode
from babaisai.tasks.task import Task


class Practice:
    """It is `done` after a right answer, or after two tries."""

    def __init__(self, task: Task, mode: Mode) -> None:
        self._mode, self._lesson = mode, task.practice()
        self._headline = mode.headline or task.suites[0].headline
        self._episode = mode.start(self._lesson.questions[0])
        self._tries = 0
        self.done = False

    def request(self) -> Request:
        episode = self._episode
        messages = self._lesson.message, *episode.messages()
        return Request(f"practice-{self._tries}-{episode.turns}", messages, episode.question.facts)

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
