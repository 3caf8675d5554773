"""Training data: certified levels of one split, made in chunks wherever there are cores.

A draw depends on its family and seed alone, so any number of machines gives the same file.
"""

import hashlib
import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from pathlib import Path
from typing import Any, Self

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from babaisai import __version__
from babaisai.errors import UserError
from babaisai.files import PathLike
from babaisai.integrations.curriculum import (
    Names,
    Supply,
    check_split,
    families_of,
    listed,
    supplies_of,
)
from babaisai.integrations.trl.data_files import write_rows
from babaisai.integrations.trl.rows import Row, level_columns, posed_rows, task_without_examples
from babaisai.levels import load_family
from babaisai.levels.knots.bank import MINE_SOME
from babaisai.levels.names import FAMILY_FILE, paper_families
from babaisai.tasks.modes.registry import DEFAULT_MODE_FOR_KNOTS, MODES, find_mode
from babaisai.tasks.settings import DEFAULT_VIEW_FOR_KNOTS
from babaisai.tasks.suites import Suite
from babaisai.tasks.task import Task
from babaisai.views import png
from babaisai.workers import check_workers, on_cluster, on_cores

CHUNK = 50  # draws
USUAL_COUNT = 1_000  # of families that never run out

Draw = tuple[Supply, int]  # with a seed


@dataclass(frozen=True)
class Job:
    suites: dict[Supply, Suite]  # what is drawn from, and the suite whose prompt poses it
    tile_size: int
    chat: dict[str, Any] | None  # the settings of `eval` that pose a level

    @classmethod
    def of(
        cls, names: Names, split: str | None, chat: dict[str, Any] | None, tile_size: int = 32
    ) -> Self:
        check_split(split)
        if chat and chat.get("mode") and not find_mode(chat["mode"]).answered_at_once:
            modes = ", ".join(name for name, mode in MODES.items() if mode.answered_at_once)
            raise UserError(f"No one reply solves a level in {chat['mode']}. Choose from: {modes}.")
        # A worker's current folder is not ours.
        given = [Path.cwd() / it if FAMILY_FILE.fullmatch(it) else it for it in listed(names)]
        if chat and chat.get("prompt"):
            chat = chat | {"prompt": Path(chat["prompt"]).expanduser().absolute()}
        suites = families_of(given or paper_families())
        supplies = supplies_of(suites, split)
        return cls({supply: suites[name] for name, supply in supplies.items()}, tile_size, chat)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "tasks"}

    @cached_property
    def has_knots(self) -> bool:
        return any(supply.knots for supply in self.suites)

    @cached_property
    def has_rungs(self) -> bool:
        return any(load_family(supply.family).rung for supply in self.suites)

    @cached_property
    def mined_files(self) -> set[Path]:
        banks = (load_family(supply.family).knots for supply in self.suites)
        return {bank.path.resolve() for bank in banks if bank and bank.path}

    @cached_property
    def tasks(self) -> dict[Supply, Task]:
        if self.chat is None:
            return {}
        # Other families follow the knots' defaults, as all rows must have the same columns.
        usual = {"mode": DEFAULT_MODE_FOR_KNOTS, "view": DEFAULT_VIEW_FOR_KNOTS}
        settings = (usual if self.has_knots else {}) | self.chat | {"tile_size": self.tile_size}
        return {
            supply: task_without_examples(supply.family, suite, **settings)
            for supply, suite in self.suites.items()
        }

    def identity(self) -> str:
        """What a worker must agree on, or its rows would differ from ours."""
        definitions = [load_family(supply.family) for supply in self.suites]
        prompts = [task.prompt.fingerprint for task in self.tasks.values()]
        return f"{__version__} {hashlib.sha256(repr((definitions, prompts)).encode()).hexdigest()}"

    def draws(self, wanted: int | None, seed: int, curriculum: bool) -> tuple[list[Draw], int]:
        """The fewest that give so many rows, and their rows: one more, to end a pair."""
        for flag, value, least in (("count", wanted, 1), ("seed", seed, 0)):
            if value is not None and value < least:
                raise UserError(f"--{flag} must be {least} or more, not {value}.")
        most = wanted or (math.inf if all(it.knots for it in self.suites) else USUAL_COUNT)
        sizes = {it: 2 if self.tasks and load_family(it.family).pair else 1 for it in self.suites}
        draws, rows = [], 0
        for draw in self._in_turns(seed):
            draws.append(draw)
            if (rows := rows + sizes[draw[0]]) >= most:
                break
        if rows < (wanted or 1):
            held = (
                f"There are only {sum(it.knots or 0 for it in self.suites):,} knots in this split"
            )
            if seed:
                held += f", and --seed skips {seed:,} of each rung"
            raise UserError(f"{held}. Lower {'--count' if rows else '--seed'}. {MINE_SOME}")
        if curriculum:
            difficulty = {supply: supply.difficulty for supply in self.suites}
            draws.sort(key=lambda draw: difficulty[draw[0]])
        return draws, rows

    def _in_turns(self, first_seed: int) -> Iterator[Draw]:
        """The families take turns, so the start of a file is mixed. A rung gives each knot once."""
        for seed in count(first_seed):
            if not (left := [it for it in self.suites if seed < (it.knots or math.inf)]):
                return
            yield from ((supply, seed) for supply in left)

    def rows(self, supply: Supply, seed: int) -> list[Row]:
        levels = supply.draw(seed)
        level = levels[0]
        if self.tasks:
            rows = posed_rows(levels, self.tasks[supply])
        else:
            picture = png(level.board, self.tile_size, level.renaming)
            rows = [{"image": picture} | level_columns(level)]
        more: Row = {"rung": load_family(supply.family).rung} if self.has_rungs else {}
        if self.has_knots:
            more["pushes"] = level.pushes
        if self.mined_files:  # whose version is a hash, and a column has one type
            more["version"] = str(level.version)
        return [row | more for row in rows]


def chat_rows(
    names: Names = (),
    count: int | None = None,
    *,
    split: str | None = None,
    seed: int = 0,
    curriculum: bool = False,
    mode: str | None = None,
    view: str | None = None,
    prompt: PathLike | None = None,
    max_turns: int | None = None,
) -> list[Row]:
    """The rows of `babaisai generate NAMES --chat`, in memory, and by default in the text view.

    In another view, a row's `image` holds the bytes of a PNG file.
    """
    posing = {"mode": mode, "view": view or "text", "prompt": prompt, "max_turns": max_turns}
    job = Job.of(names, split, {name: it for name, it in posing.items() if it is not None})
    return make_rows(job, job.identity(), job.draws(count, seed, curriculum)[0])


def make_rows(job: Job, identity: str, draws: list[Draw]) -> list[Row]:
    if job.identity() != identity:
        raise UserError(
            "A worker has another version of babaisai, or of a family or prompt file. "
            f"Install babaisai {__version__} on every worker, with the same files."
        )
    return [row for draw in draws for row in job.rows(*draw)]


def write_dataset(
    names: Sequence[str],
    out: Path,
    count: int | None = None,
    *,
    seed: int = 0,
    tile_size: int = 32,
    split: str | None = None,
    curriculum: bool = False,
    chat: dict[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> int:
    """Write rows to a Parquet file, a JSON Lines file or a folder, and return how many."""
    check_workers(workers, scheduler)
    job = Job.of(names, split, chat, tile_size)
    if out.resolve() in job.mined_files:
        raise UserError(f"{out} is the file that the knots come from. Give another --out.")
    identity, (draws, total) = job.identity(), job.draws(count, seed, curriculum)
    starts = range(0, len(draws), CHUNK)
    tasks = ((job, identity, draws[start : start + CHUNK]) for start in starts)
    if scheduler:
        chunks = on_cluster(make_rows, tasks, scheduler)
    else:
        chunks = on_cores(make_rows, tasks, workers, most=len(starts))
    # This shows bad input at once, and compiles the search once for all local workers.
    job.rows(*draws[0])
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with closing(chunks), Progress(*columns, console=Console(stderr=True)) as progress:
        rows = progress.track(chain.from_iterable(chunks), total, description="Levels")
        write_rows(iter(rows), out, overwrite)
    return total
