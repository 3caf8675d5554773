"""Training data: certified levels of one split, made in chunks wherever there are cores.

A draw depends on its number alone, so any number of processes or machines gives the same file.
"""

import hashlib
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from babaisai import __version__
from babaisai.errors import UserError, unknown
from babaisai.integrations.trl.data_files import write_rows
from babaisai.integrations.trl.rows import Row, chat_row, level_columns, task_without_examples
from babaisai.levels import draw, load_family
from babaisai.levels.names import paper_families
from babaisai.tasks.modes.registry import MODES, find_mode
from babaisai.tasks.task import Task
from babaisai.views import png
from babaisai.workers import on_cluster, on_cores

CHUNK = 50  # draws

_SPLITS = ("train", "test")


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
    def tasks(self) -> dict[str, Task]:
        if self.chat is None:
            return {}
        settings = self.chat | {"tile_size": self.tile_size}
        return {family: task_without_examples(family, **settings) for family in self.families}

    def identity(self) -> str:
        """What a worker must agree on, or its rows would differ from ours."""
        definitions = [load_family(name) for name in self.families]
        prompts = [task.prompt.fingerprint for task in self.tasks.values()]
        return f"{__version__} {hashlib.sha256(repr((definitions, prompts)).encode()).hexdigest()}"

    def rows(self, number: int) -> list[Row]:
        """The families take turns, so the start of a file is as mixed as the whole."""
        turn, place = divmod(number, len(self.families))
        family = self.families[place]
        levels = draw(family, self.first_seed + turn, split=self.split)
        if self.tasks:
            return [chat_row(level, self.tasks[family]) for level in levels]
        level = levels[0]
        return [{"image": png(level.board, self.tile_size, level.renaming)} | level_columns(level)]

    def size(self, count: int) -> tuple[int, int]:
        """The fewest draws that give `count` rows, and their rows: one more, to end a pair."""
        sizes = [2 if self.tasks and load_family(f).pair else 1 for f in self.families]
        turns, rest = divmod(count, sum(sizes))
        ends = [0, *accumulate(sizes)]
        more = bisect_left(ends, rest)
        return turns * len(sizes) + more, count - rest + ends[more]


def make_rows(job: Job, identity: str, start: int, stop: int) -> list[Row]:
    if job.identity() != identity:
        raise UserError(
            "A worker has another version of babaisai, or of a family or prompt file. "
            f"Install babaisai {__version__} on every worker, with the same files."
        )
    return [row for number in range(start, stop) for row in job.rows(number)]


def write_dataset(
    families: Sequence[str],
    out: Path,
    count: int,
    *,
    seed: int = 0,
    tile_size: int = 32,
    split: str = "train",
    chat: dict[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> int:
    """Write rows to a Parquet file, a JSON Lines file or a folder, and return how many."""
    for flag, value, least in (("count", count, 1), ("seed", seed, 0), ("workers", workers, 1)):
        if value is not None and value < least:
            raise UserError(f"--{flag} must be {least} or more, not {value}.")
    if workers and scheduler:
        raise UserError("With --scheduler the cluster's workers do the work. Leave out --workers.")
    if split not in _SPLITS:
        raise unknown("split", split, _SPLITS)
    if chat and chat.get("mode") and not find_mode(chat["mode"]).answered_at_once:
        modes = ", ".join(name for name, mode in MODES.items() if mode.answered_at_once)
        raise UserError(f"No one reply solves a level in {chat['mode']}. Choose from: {modes}.")
    # A worker's current folder is not ours.
    names = [str(Path.cwd() / name) if ".toml" in name else name for name in families]
    if chat and chat.get("prompt"):
        chat = chat | {"prompt": Path(chat["prompt"]).expanduser().absolute()}
    job = Job(tuple(dict.fromkeys(names or paper_families())), seed, tile_size, split, chat)
    identity, (draws, total) = job.identity(), job.size(count)
    tasks = ((job, identity, at, min(at + CHUNK, draws)) for at in range(0, draws, CHUNK))
    if scheduler:
        chunks = on_cluster(make_rows, tasks, scheduler)
    else:
        chunks = on_cores(make_rows, tasks, workers, most=-(-draws // CHUNK))
    job.rows(0)  # shows bad input at once, and compiles the search once for all local workers
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with closing(chunks), Progress(*columns, console=Console(stderr=True)) as progress:
        rows = progress.track(chain.from_iterable(chunks), total, description="Levels")
        write_rows(iter(rows), out, overwrite)
    return total
