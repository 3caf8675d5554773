"""Warn of a run's faults while it goes, so that its user need not learn of them from the bill."""

from babaisai.evaluation.progress import RunProgress
from babaisai.runs.contents import StoredReply
from babaisai.runs.folder import RunFolder
from babaisai.runs.format import TurnPlace
from babaisai.runs.health import Health
from babaisai.tasks.modes.mode import Mode

_MOST_READ = 100  # replies; the rest are read only once, when they are scored


class Watch:
    def __init__(self, folder: RunFolder, mode: Mode, progress: RunProgress) -> None:
        self._health = Health(folder.contents, folder.record.settings)
        self._mode, self._progress = mode, progress
        self._read = self._unread = 0
        self._told: set[str] = set()

    def see(self, reply: StoredReply) -> None:
        """Each kind of warning is given once."""
        self._health.add(reply)
        if self._read < _MOST_READ and isinstance(reply.place, TurnPlace) and not reply.failed:
            self._read += 1
            self._unread += reply.has_answer and not self._mode.can_read(reply.read().text)
        for kind, warning in self._health.warnings(self._unread, self._read, early=True).items():
            if kind not in self._told:
                self._told.add(kind)
                self._progress.display.say(f"Warning: {self._progress.name}: {warning}")
