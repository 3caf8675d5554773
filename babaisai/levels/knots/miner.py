"""Mine knots into a file: run after run of the annealer, wherever there are cores.

A run depends on its number alone, and runs are written in order. So any number of processes or
machines gives the same file, and so does a command that was killed and started again.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from babaisai import __version__
from babaisai.errors import UserError
from babaisai.files import read_text, reporting_write_errors, rewrite
from babaisai.levels.knots.annealer import Annealer
from babaisai.levels.knots.bank import MAX_BYTES, NOUNS, read_knots, shipped_shapes
from babaisai.levels.knots.certificate import LAST_SMALL_RUNG, fault_in, is_near
from babaisai.levels.knots.chambers import grow
from babaisai.levels.knots.knot import Knot, transposed
from babaisai.levels.knots.search import shortest_win
from babaisai.levels.knots.small_boards import SIDE, small_aim
from babaisai.levels.knots.tiles import MOST_NOUNS, board_from
from babaisai.levels.level import renamed
from babaisai.levels.randomness import SeededRandom, stretched
from babaisai.workers import Chunks, on_cluster, on_cores

_AHEAD = 64  # runs for each worker, as one that is going well lasts as long as dozens


@dataclass(frozen=True)
class Vein:
    """All that decides which knots are found."""

    rung: int
    seed: int = 0
    secret: str = ""  # a slow hash of the salt
    version: str = __version__

    @property
    def salt_check(self) -> str:
        return self.secret and hashlib.sha256(self.secret.encode()).hexdigest()[:8]


def mine_run(vein: Vein, run: int) -> Knot | None:
    """The knot that one run finds, if any, proven."""
    if vein.version != __version__:
        raise UserError(f"A worker has babaisai {__version__}. Install {vein.version} on all.")
    rung, rng = vein.rung, SeededRandom("knot", vein.rung, vein.seed, vein.secret, run)
    if rung > LAST_SMALL_RUNG:
        square = grow(rung, rng)
    elif (draft := Annealer(small_aim(rung, rng), rng).run()) and is_near(draft.pushes, rung):
        square = draft.tiles.reshape(SIDE, SIDE)
    else:
        return None
    board = board_from(square, [NOUNS[0], *rng.shuffled(NOUNS[1:])[: MOST_NOUNS - 1]])
    you = board.having("you")[0].name
    board = renamed(transposed(board) if rng.below(2) else board, {you: NOUNS[0], NOUNS[0]: you})
    found = shortest_win(board)
    assert found.moves
    knot = Knot(
        rung=rung,
        pushes=found.pushes,
        text=str(board),
        moves=found.moves,
        seed=vein.seed,
        salt_check=vein.salt_check,
        run=run,
    )
    return None if fault_in(knot) else knot.signed()


def mine(
    out: Path,
    rung: int,
    wanted: int,
    *,
    seed: int = 0,
    salt: str = "",
    workers: int | None = None,
    scheduler: str | None = None,
    show: Callable[[int, int], object] = lambda found, runs: None,
) -> int:
    """Add to a file until it has so many knots of this rung and seed, and say how many were new."""
    vein = Vein(rung, seed, stretched(salt))
    with _locked(out):
        stored = _stored(out, vein)
        shapes = {knot.shape for knot in stored} | shipped_shapes()
        runs = [knot.run for knot in stored if (knot.rung, knot.seed) == (rung, seed)]
        found, run = len(runs), max(runs, default=-1) + 1
        show(found, run)
        with closing(runs_of(vein, count(run), workers, scheduler)) as knots:
            while found < wanted:
                if (knot := next(knots)) and knot.shape not in shapes:
                    _append(out, knot)
                    shapes.add(knot.shape)
                    found += 1
                show(found, run := run + 1)
    return found - len(runs)


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    lock = out.with_name(f".{out.name}.lock")
    with reporting_write_errors(out):
        out.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(lock, blocking=False):
            yield
    except Timeout:
        raise UserError(f"Another command is mining into {out}. Give another --out.") from None
    lock.unlink(missing_ok=True)


def runs_of(
    vein: Vein, runs: Iterable[int], workers: int | None, scheduler: str | None = None
) -> Chunks:
    """What each run finds, in order."""
    tasks = ((vein, run) for run in runs)
    if scheduler:
        return on_cluster(mine_run, tasks, scheduler, _AHEAD)
    return on_cores(mine_run, tasks, workers, ahead=_AHEAD)


def _stored(out: Path, vein: Vein) -> list[Knot]:
    """The knots that a file has already. A line that a kill cut short is dropped."""
    if not out.exists():
        return []
    text = read_text(out, MAX_BYTES)
    whole, _, last = text.rpartition("\n")
    if '{"rung":'.startswith(last[:8]) and not last.endswith("}"):
        text = whole
    knots = list(read_knots(out, text))
    if any(knot.salt_check != vein.salt_check for knot in knots):
        raise UserError(f"{out} was mined with another salt, or none. Give that, or another --out.")
    rewrite(out, "".join(f"{knot.model_dump_json()}\n" for knot in knots))
    return knots


def _append(out: Path, knot: Knot) -> None:
    with reporting_write_errors(out), out.open("ab") as file:
        file.write(f"{knot.model_dump_json()}\n".encode())
