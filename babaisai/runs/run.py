"""Find run folders and read them back, whether finished, interrupted or still being written."""

import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from babaisai.errors import UserError
from babaisai.files import PathLike
from babaisai.models import Price, Usage
from babaisai.runs.contents import Contents, Trial
from babaisai.runs.costs.tariff import Bill, Tariff, is_unreported, total
from babaisai.runs.format import AttemptRecord, RunRecord, SuiteRecord, read_run_record
from babaisai.runs.health import Health
from babaisai.runs.tracks import track_of
from babaisai.runs.versions import own_prompt, version_of
from babaisai.tasks.modes.registry import find_mode

Folders = PathLike | Iterable[PathLike]


@dataclass(frozen=True)
class Run:
    """One model under one set of settings.

    `usage` and `cost` include study turns and lost attempts. One of those that reported no usage
    counts in `cost` at the most that it may have been billed, and `doubt` is the sum of those.
    """

    folder: Path
    name: str  # the folder's name, with as many parents as set it apart from the other runs
    model: str
    settings: dict[str, Any]
    private: bool
    versions: dict[str, str]
    suites: dict[str, SuiteRecord]
    expected: int
    done: int
    failed: int
    usage: Usage | None  # None if none was reported
    price: Price | None
    cost: float | None  # dollars; None if the price or the usage is unknown
    trials: tuple[Trial, ...] = field(repr=False)
    doubt: float = 0.0  # dollars by which the provider's bill may be lower than `cost`
    tariff: Tariff = field(default_factory=Tariff, repr=False)
    lost: tuple[AttemptRecord, ...] = field(default=(), repr=False)  # billed, maybe, for no reply
    health: Health | None = field(default=None, repr=False, compare=False)
    label: str | None = None  # the user's name for its model, if one was given
    track: str | None = None
    created: str = ""
    prompt: str | None = None  # the name of the user's own prompt

    @cached_property
    def suite_versions(self) -> dict[str, str]:
        return {name: version_of(self.settings, name, it) for name, it in self.suites.items()}

    @property
    def partial(self) -> bool:
        """Whether it lacks trials that it was asked for, or rounds of an adaptive test."""
        is_open = not all(suite.finished for suite in self.suites.values())
        return is_open or len(self.trials) < self.expected


def load_runs(folders: Folders) -> list[Run]:
    """Every run in or below some folders."""
    found: dict[Path, Path] = {}
    for top in [folders] if isinstance(folders, str | os.PathLike) else folders:
        for folder in run_folders(Path(top)):
            found.setdefault(folder.resolve(), folder)
    runs = []
    for whole, folder in found.items():
        contents = Contents.read(folder)  # first, as a live run writes run.json before its lines
        runs.append(make_run(folder, _unique_name(whole, found), read_run_record(folder), contents))
    return runs


def make_run(folder: Path, name: str, record: RunRecord, contents: Contents) -> Run:
    tests = [(name, family) for name, suite in record.suites.items() for family in suite.tests]
    order = {test: number for number, test in enumerate(tests)}

    def position(trial: Trial) -> tuple[int, ...]:
        suite, family, seed, level = trial.question.place
        return order[suite, family], seed, level, trial.generation

    ended = contents.trials(find_mode(record.settings["mode"]).interactive)
    trials = sorted((trial for trial in ended if trial.question.place[:2] in order), key=position)
    tariff, lost = Tariff(record.price, record.listed), contents.lost
    bill = _bill(contents, tariff)
    failed = sum(trial.failed for trial in trials)
    has_public_knots = any(each.test.is_public_knot for each in contents.questions.values())
    run = Run(
        folder=folder,
        name=name,
        model=record.settings["model"],
        settings=record.settings,
        private=bool(record.salt_check) and not has_public_knots,
        versions=record.versions,
        suites=record.suites,
        expected=sum(test.trials for s in record.suites.values() for test in s.tests.values()),
        done=len(trials) - failed,
        failed=failed,
        usage=total([*(r.start.usage for r in contents.replies), *(a.usage for a in lost)]),
        price=record.price,
        cost=bill.cost if bill else None,
        doubt=bill.doubt if bill else 0.0,
        trials=tuple(trials),
        tariff=tariff,
        lost=lost,
        health=Health(contents, record.settings),
        label=record.label,
        track=track_of(record),
        created=record.created,
        prompt=own_prompt(record),
    )
    if contents.damaged:
        _warn_of_damage(run, contents.damaged)
    return run


def _bill(contents: Contents, tariff: Tariff) -> Bill | None:
    """A reply with no usage counts as reserved, unless it had no reservation or none has usage."""
    if tariff.of_replies(contents.replies) is None:
        unreported = [reply for reply in contents.replies if is_unreported(reply)]
        is_bounded = all(reply.payment.attempts is not None for reply in unreported)
        if not (tariff.price and is_bounded and any(r.start.usage for r in contents.replies)):
            return None
    return tariff.bill(contents.replies, contents.attempts.values())


def run_folders(top: Path) -> Iterator[Path]:
    if top.name in ("run.json", "replies.jsonl") and top.is_file():
        top = top.parent
    if not top.is_dir():
        raise UserError(f"{top} is not a folder. Give the folder that --out named.")
    for folder, subfolders, files in os.walk(top):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        # Other tools write files named run.json too.
        if "run.json" in files and ("replies.jsonl" in files or "questions.jsonl" in files):
            yield Path(folder)


def _unique_name(folder: Path, everyone: Iterable[Path]) -> str:
    others = [other.parts for other in everyone if other != folder]
    count = 1
    while any(other[-count:] == folder.parts[-count:] for other in others):
        count += 1
    return Path(*folder.parts[-count:]).as_posix()


def _warn_of_damage(run: Run, lines: list[str]) -> None:
    more = f" and {len(lines) - 1:,} more" if len(lines) > 1 else ""
    if run.done < run.expected:
        effect = "The command that made the run will ask again for what is missing."
    else:
        effect = "No trial is missing."
    warnings.warn(f"{run.folder}: skipped the damaged {lines[0]}{more}. {effect}", stacklevel=4)
