"""Show how a run is going: a bar in a terminal or notebook, and plain lines in a log."""

import contextlib
import time
from collections.abc import Iterator

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from babaisai.errors import printable
from babaisai.models import Retry

_LOG_EVERY = 30  # seconds
_RETRIES_TOLD_IN_FULL = 10


class Display:
    """Writes to standard error, so that standard output holds only the report."""

    def __init__(self, quiet: bool = False) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self._quiet = quiet
        # Whether someone is there to press Ctrl-C a second time.
        self.attended = self._console.is_terminal or self._console.is_jupyter
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.fields[notes]}", markup=False),
            console=self._console,
            disable=quiet or not self.attended,
            refresh_per_second=4,
            redirect_stdout=False,
        )
        self._name, self._total, self._done, self._failed, self._retries = "", 0, 0, 0, 0
        self._logged = self._told = time.monotonic()
        self.cost = 0.0
        self.has_crashed = False  # whether this model's own code has raised

    def say(self, text: str) -> None:
        self._console.print(printable(text), soft_wrap=True)

    def waiting(self, text: str) -> contextlib.AbstractContextManager[object]:
        shown = self._console.is_terminal and not self._quiet
        return self._console.status(text) if shown else contextlib.nullcontext()

    @contextlib.contextmanager
    def following(self, name: str, total: int, done: int) -> Iterator[None]:
        self._name, self._total, self._done = printable(name), total, done
        self._failed, self._retries, self.cost, self.has_crashed = 0, 0, 0.0, False
        task = self._bar.add_task(self._name, total=total, completed=done, notes="")
        if done and not self._quiet:
            self.say(f"{name}: {done:,} of {total:,} trials are stored already.")
        try:
            with contextlib.nullcontext() if self._bar.disable else self._bar:
                yield
        except KeyboardInterrupt:
            self.say(
                "Interrupted. Every reply so far is stored. Run the same command again to go on."
            )
            raise
        finally:
            self._bar.remove_task(task)
            if self._done > done or self._failed:
                self._log()

    def finished(self, failed: bool) -> None:
        self._done += not failed
        self._failed += failed
        self._refresh()

    def retrying(self, retry: Retry) -> None:
        self._retries += 1
        if self._retries <= _RETRIES_TOLD_IN_FULL or time.monotonic() > self._told + _LOG_EVERY:
            self._told = time.monotonic()
            if not self._quiet:
                self.say(f"{self._name}: {retry}")
        self._refresh()

    def crashed(self, traceback: str) -> None:
        if not self.has_crashed:
            self.has_crashed = True
            self.say(f"{self._name} raised an exception:\n{traceback.rstrip()}")

    def _notes(self) -> list[str]:
        notes = []
        if self._failed:
            notes.append(f"{self._failed:,} failed")
        if self._retries:
            notes.append(f"{self._retries:,} {'retry' if self._retries == 1 else 'retries'}")
        if self.cost:
            notes.append(dollars(self.cost))
        return notes

    def _refresh(self) -> None:
        done = self._done + self._failed
        self._bar.update(self._bar.task_ids[-1], completed=done, notes=", ".join(self._notes()))
        if time.monotonic() > self._logged + _LOG_EVERY:
            self._log()

    def _log(self) -> None:
        self._logged = time.monotonic()
        if not (self.attended or self._quiet):
            count = f"{self._name}: {self._done:,}/{self._total:,} trials"
            self.say(", ".join([count, *self._notes()]))


def dollars(amount: float) -> str:
    """A small sum keeps its digits, so that it never reads as nothing."""
    if amount >= 0.1 or amount == 0:
        return f"${amount:,.2f}"
    return f"${amount:.4f}" if amount >= 0.0001 else "under $0.0001"
