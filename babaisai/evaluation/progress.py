"""Show how runs are going: a bar for each in a terminal or notebook, and plain lines in a log."""

import contextlib
import time
from collections.abc import Iterator

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.prompt import Confirm
from rich.table import Column

from babaisai.errors import printable
from babaisai.models import Retry
from babaisai.models.catalogue import CHARACTERS_PER_TOKEN
from babaisai.models.failures import SILENT
from babaisai.models.prices import dollars
from babaisai.runs.costs.account import Account

_LOG_EVERY = 30  # seconds
_SHOWN_EVERY = 0.2
_RETRIES_TOLD_IN_FULL = 10


class Display:
    """Writes to standard error, so that standard output holds only the report."""

    def __init__(self, quiet: bool = False) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self.quiet = quiet
        self.runs: list[RunProgress] = []
        # Whether someone is there to press Ctrl-C a second time.
        self.attended = self._console.is_terminal or self._console.is_jupyter
        self.bars = Progress(
            # On a narrow screen the names and notes wrap, and no count is cut.
            TextColumn("{task.description}", markup=False, table_column=Column(overflow="fold")),
            BarColumn(bar_width=10, table_column=Column(no_wrap=True)),
            MofNCompleteColumn(table_column=Column(no_wrap=True)),
            TimeElapsedColumn(table_column=Column(no_wrap=True)),
            TextColumn("{task.fields[notes]}", markup=False, table_column=Column(overflow="fold")),
            console=self._console,
            disable=quiet or not self.attended,
            refresh_per_second=4,
            redirect_stdout=False,
        )

    def say(self, text: str) -> None:
        self._console.print(printable(text), soft_wrap=True)

    def remark(self, text: str) -> None:
        """Say what a quiet run can do without."""
        if not self.quiet:
            self.say(text)

    def confirm(self, question: str) -> bool:
        with contextlib.suppress(EOFError):
            return Confirm.ask(question, console=self._console, default=False)
        return False

    def waiting(self, text: str) -> contextlib.AbstractContextManager[object]:
        shown = self._console.is_terminal and not self.quiet
        return self._console.status(text) if shown else contextlib.nullcontext()

    @contextlib.contextmanager
    def following(self, runs: list["RunProgress"]) -> Iterator[None]:
        for run in runs:
            run.open()
        try:
            with contextlib.nullcontext() if self.bars.disable else self.bars:
                yield
        except KeyboardInterrupt:
            self.say(
                "Interrupted. Every reply so far is stored. Run the same command again to go on."
            )
            raise
        finally:
            for run in runs:
                run.close()


class RunProgress:
    """One run's part of the display."""

    def __init__(
        self, display: Display, name: str, total: int, account: Account | None = None
    ) -> None:
        self.display, self.name, self.total = display, printable(name), total
        self.done = self._failed = self._retries = 0
        self.error = ""  # that has stopped the run
        self._account, self._state = account, ""
        self._has_begun = self._has_news = self._has_crashed = False
        self._logged = self._told = self._shown = time.monotonic()
        display.runs.append(self)

    def begin(self, done: int) -> None:
        if done and not self._has_begun:
            stored = f"{done:,} of {self.total:,} trials are stored already."
            self.display.remark(f"{self.name}: {stored}")
        self.done, self._failed, self._has_begun, self._has_news = done, 0, True, False

    def open(self) -> None:
        self._bar = self.display.bars.add_task(
            self.name, total=self.total, completed=self.done, notes=""
        )

    def close(self) -> None:
        self.display.bars.remove_task(self._bar)
        self._state = ""
        if self._has_news:
            self._log()

    def finished(self, failed: bool) -> None:
        self.done += not failed
        self._failed += failed
        self._has_news = True
        self._refresh()

    def waiting(self, state: str) -> None:
        self._state = state
        self._refresh()

    def streaming(self, characters: list[int]) -> None:
        """Of each reply in flight, so that a long wait does not look like a hang."""
        if time.monotonic() > self._shown + _SHOWN_EVERY:
            self._shown, tokens = time.monotonic(), sum(characters) / CHARACTERS_PER_TOKEN
            come = f", about {tokens:,.0f} tokens so far" if tokens else ""
            self.waiting(f"{len(characters):,} in flight{come}" if characters else "")

    def retrying(self, retry: Retry) -> None:
        self._retries += 1
        if self._retries <= _RETRIES_TOLD_IN_FULL or time.monotonic() > self._told + _LOG_EVERY:
            self._told = time.monotonic()
            self.display.remark(f"{self.name}: {retry}")
        self._refresh()

    def crashed(self, traceback: str) -> None:
        """The code of a user's own model has raised."""
        if not self._has_crashed:
            self._has_crashed = True
            self.display.say(f"{self.name} raised an exception:\n{traceback.rstrip()}")

    def stopped(self, error: str) -> None:
        """Tell each error once. The one that stops the last run is raised instead."""
        others = [run.error for run in self.display.runs if run is not self]
        self.error = error
        if error not in others and not all(others):
            self.display.say(f"Error: {error}")

    def tell_of_failures(self, failures: list[str], advice: str) -> None:
        if self._has_crashed:
            advice = "Mend the model's code first: its traceback is above."
        if any(SILENT in failure for failure in failures):
            advice = (
                "A reply that was given up is asked for again only with a longer --timeout, as "
                "taking whichever comes in time would favour short replies."
            )
        if failures:
            self.display.say(
                f"{self.name}: {len(failures):,} of its trials failed, the last with: "
                f"{failures[-1].rstrip('.')}. {advice}"
            )

    def _notes(self) -> list[str]:
        notes = []
        if self._failed:
            notes.append(f"{self._failed:,} failed")
        if self._retries:
            notes.append(f"{self._retries:,} {'retry' if self._retries == 1 else 'retries'}")
        if self._account and (spent := self._account.bill.cost - self._account.bill.doubt) > 1e-9:
            notes.append(dollars(spent))
        return [*notes, self._state] if self._state else notes

    def _refresh(self) -> None:
        done = self.done + self._failed
        self.display.bars.update(
            self._bar, total=self.total, completed=done, notes=", ".join(self._notes())
        )
        if time.monotonic() > self._logged + _LOG_EVERY:
            self._log()

    def _log(self) -> None:
        self._logged = time.monotonic()
        if not self.display.attended:
            count = f"{self.name}: {self.done:,}/{self.total:,} trials"
            self.display.remark(", ".join([count, *self._notes()]))
