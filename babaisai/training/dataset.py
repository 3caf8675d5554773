"""Training data: certified levels of the training split, made in chunks wherever there are cores.

A row depends on its number alone, so any number of processes or machines gives the same file.
"""

import hashlib
import json
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from babaisai import __version__
from babaisai.errors import UserError
from babaisai.levels import families as all_families
from babaisai.levels import generate, load_family
from babaisai.training.workers import on_cluster, on_cores
from babaisai.training.writing import Row, write_rows
from babaisai.views import png

CHUNK = 50  # rows


@dataclass(frozen=True)
class Job:
    families: tuple[str, ...]
    first_seed: int
    tile_size: int

    def identity(self) -> str:
        """What a worker must agree on, or its rows would differ from ours."""
        definitions = repr([load_family(name) for name in self.families])
        return f"{__version__} {hashlib.sha256(definitions.encode()).hexdigest()}"

    def row(self, number: int) -> Row:
        """The families take turns, so the start of a file is as mixed as the whole."""
        turn, place = divmod(number, len(self.families))
        level = generate(self.families[place], self.first_seed + turn, split="train")
        return {
            "image": png(level.board, self.tile_size, level.renaming),
            "text": str(level.board),
            "plan": str(level.plan),
            "moves": level.moves,
            "family": level.family,
            "version": level.version,
            "seed": level.seed,
            "fingerprint": level.fingerprint,
            "unique": level.unique,
            "renaming": json.dumps(level.renaming, sort_keys=True),
        }


def paper_families() -> list[str]:
    return all_families()[:53]


def make_rows(job: Job, identity: str, start: int, stop: int) -> list[Row]:
    if job.identity() != identity:
        raise UserError(
            "A worker has another version of babaisai or of a family file. "
            f"Install babaisai {__version__} on every worker, with the same family files."
        )
    return [job.row(number) for number in range(start, stop)]


def write_dataset(
    families: Sequence[str],
    out: Path,
    count: int,
    *,
    seed: int = 0,
    tile_size: int = 32,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> None:
    """Write `count` rows to a Parquet file, a JSON Lines file or a folder."""
    for flag, value, least in (("count", count, 1), ("seed", seed, 0), ("workers", workers, 1)):
        if value is not None and value < least:
            raise UserError(f"--{flag} must be {least} or more, not {value}.")
    if workers and scheduler:
        raise UserError("With --scheduler the cluster's workers do the work. Leave out --workers.")
    # A worker's current folder is not ours.
    names = [str(Path.cwd() / name) if ".toml" in name else name for name in families]
    job = Job(tuple(dict.fromkeys(names or paper_families())), seed, tile_size)
    identity = job.identity()
    tasks = ((job, identity, at, min(at + CHUNK, count)) for at in range(0, count, CHUNK))
    if scheduler:
        chunks = on_cluster(make_rows, tasks, scheduler)
    else:
        chunks = on_cores(make_rows, tasks, workers, most=-(-count // CHUNK))
    job.row(0)  # shows bad input at once, and compiles the search once for all local workers
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with closing(chunks), Progress(*columns, console=Console(stderr=True)) as progress:
        rows = progress.track(chain.from_iterable(chunks), count, description="Levels")
        write_rows(iter(rows), out, overwrite)
