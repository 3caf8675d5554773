"""Training data: certified levels of one split, made in chunks wherever there are cores.

A draw depends on its family and seed alone, so any number of machines gives the same file.
"""

import hashlib
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from babaisai import __version__
from babaisai.errors import UserError, unknown
from babaisai.integrations.knots import MINE_SOME, is_test_set, keep_for_tests, knots_of
from babaisai.integrations.trl.data_files import write_rows
from babaisai.integrations.trl.rows import Row, chat_rows, level_columns, task_without_examples
from babaisai.levels import draw, load_family
from babaisai.levels.family import expanded
from babaisai.levels.names import FAMILY_FILE, paper_families
from babaisai.tasks.modes.registry import DEFAULT_MODE_FOR_KNOTS, MODES, find_mode
from babaisai.tasks.settings import DEFAULT_VIEW_FOR_KNOTS
from babaisai.tasks.task import Task
from babaisai.views import png
from babaisai.workers import check_workers, on_cluster, on_cores

CHUNK = 50  # draws
USUAL_COUNT = 1_000  # of families that never run out

_SPLITS = ("train", "test")

Draw = tuple[str, int]  # a family and a seed


@dataclass(frozen=True)
class Job:
    families: tuple[str, ...]
    first_seed: int
    tile_size: int
    split: str = "train"
    chat: dict[str, Any] | None = None  # the settings of `eval` that pose a level

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "tasks"}

    @cached_property
    def knots(self) -> dict[str, int]:
        """How many each rung has."""
        return {family: len(knots) for family in self.families if (knots := knots_of(family))}

    @cached_property
    def has_mined(self) -> bool:
        return not all(map(is_test_set, self.knots))

    @cached_property
    def tasks(self) -> dict[str, Task]:
        if self.chat is None:
            return {}
        # Other families follow the knots' defaults, as all rows must have the same columns.
        usual = {"mode": DEFAULT_MODE_FOR_KNOTS, "view": DEFAULT_VIEW_FOR_KNOTS}
        settings = (usual if self.knots else {}) | self.chat | {"tile_size": self.tile_size}
        return {family: task_without_examples(family, **settings) for family in self.families}

    def identity(self) -> str:
        """What a worker must agree on, or its rows would differ from ours."""
        definitions = [load_family(name) for name in self.families]
        prompts = [task.prompt.fingerprint for task in self.tasks.values()]
        return f"{__version__} {hashlib.sha256(repr((definitions, prompts)).encode()).hexdigest()}"

    def draws(self) -> Iterator[Draw]:
        """The families take turns, so the start of a file is mixed. A rung gives each knot once."""
        seed = self.first_seed
        while left := [name for name in self.families if seed < self.knots.get(name, math.inf)]:
            yield from ((family, seed) for family in left)
            seed += 1

    def rows(self, family: str, seed: int) -> list[Row]:
        levels = draw(family, seed, split="test" if is_test_set(family) else self.split)
        level = levels[0]
        if self.tasks:
            rows = chat_rows(levels, self.tasks[family])
        else:
            picture = png(level.board, self.tile_size, level.renaming)
            rows = [{"image": picture} | level_columns(level)]
        more: Row = {"rung": level.rung, "pushes": level.pushes} if self.knots else {}
        if self.has_mined:  # whose version is a hash, and a column has one type
            more["version"] = str(level.version)
        return [row | more for row in rows]

    def size(self, count: int | None) -> tuple[int, int]:
        """The fewest draws that give `count` rows, and their rows: one more, to end a pair."""
        wanted = count or (math.inf if len(self.knots) == len(self.families) else USUAL_COUNT)
        sizes = {f: 2 if self.tasks and load_family(f).pair else 1 for f in self.families}
        draws = rows = 0
        for family, _ in self.draws():
            draws, rows = draws + 1, rows + sizes[family]
            if rows >= wanted:
                break
        if rows < (count or 1):
            held = f"There are only {sum(self.knots.values()):,} knots"
            if self.first_seed:
                held += f", and --seed skips {self.first_seed:,} of each rung"
            raise UserError(f"{held}. Lower {'--count' if rows else '--seed'}. {MINE_SOME}")
        return draws, rows


def make_rows(job: Job, identity: str, draws: list[Draw]) -> list[Row]:
    if job.identity() != identity:
        raise UserError(
            "A worker has another version of babaisai, or of a family or prompt file. "
            f"Install babaisai {__version__} on every worker, with the same files."
        )
    return [row for family, seed in draws for row in job.rows(family, seed)]


def write_dataset(
    families: Sequence[str],
    out: Path,
    count: int | None = None,
    *,
    seed: int = 0,
    tile_size: int = 32,
    split: str | None = None,
    chat: dict[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> int:
    """Write rows to a Parquet file, a JSON Lines file or a folder, and return how many."""
    for flag, value, least in (("count", count, 1), ("seed", seed, 0)):
        if value is not None and value < least:
            raise UserError(f"--{flag} must be {least} or more, not {value}.")
    check_workers(workers, scheduler)
    if split is not None and split not in _SPLITS:
        raise unknown("split", split, _SPLITS)
    if chat and chat.get("mode") and not find_mode(chat["mode"]).answered_at_once:
        modes = ", ".join(name for name, mode in MODES.items() if mode.answered_at_once)
        raise UserError(f"No one reply solves a level in {chat['mode']}. Choose from: {modes}.")
    # A worker's current folder is not ours.
    given = [str(Path.cwd() / name) if FAMILY_FILE.fullmatch(name) else name for name in families]
    if chat and chat.get("prompt"):
        chat = chat | {"prompt": Path(chat["prompt"]).expanduser().absolute()}
    names = dict.fromkeys(chain.from_iterable(map(expanded, given or paper_families())))
    job = Job(tuple(names), seed, tile_size, split or "train", chat)
    identity, (draws, total) = job.identity(), job.size(count)
    _check_knots(job, split, out)
    left = islice(job.draws(), draws)
    tasks = ((job, identity, list(islice(left, CHUNK))) for _ in range(0, draws, CHUNK))
    if scheduler:
        chunks = on_cluster(make_rows, tasks, scheduler)
    else:
        chunks = on_cores(make_rows, tasks, workers, most=-(-draws // CHUNK))
    # This shows bad input at once, and compiles the search once for all local workers.
    job.rows(*next(job.draws()))
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with closing(chunks), Progress(*columns, console=Console(stderr=True)) as progress:
        rows = progress.track(chain.from_iterable(chunks), total, description="Levels")
        write_rows(iter(rows), out, overwrite)
    return total


def _check_knots(job: Job, split: str | None, out: Path) -> None:
    for family in job.knots:
        knots = knots_of(family)
        if knots and knots.path and knots.path.resolve() == out.resolve():
            raise UserError(f"{out} is the file that the knots come from. Give another --out.")
    if job.has_mined and split == "test":
        raise UserError(
            "A mined file has no splits, so these would be its training rows. Leave out --split. "
            "For held-out rows, mine a second file with another --seed."
        )
    if public := next(filter(is_test_set, job.knots), None):
        if split == "train":
            raise UserError(keep_for_tests(public))
        warnings.warn(keep_for_tests(public), stacklevel=3)
