"""Files of knots: the bank that we ship, and those that `babaisai mine` writes."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from pydantic import ValidationError

from babaisai.errors import UserError
from babaisai.files import read_text, shipped
from babaisai.levels.knots.knot import Knot, shape_of, transposed
from babaisai.levels.level import Proven, renamed
from babaisai.levels.randomness import SeededRandom
from babaisai.plans import plan_of

MAX_BYTES = 100_000_000
# The first is YOU at the start. None looks like a block, or suggests a property.
NOUNS = ("baba", "keke", "rock", "flag", "key", "ball", "star", "tree", "moon", "box", "door")

_TRANSPOSED_MOVES = str.maketrans("udlr", "lrud")
_MEND = "Remove the line, or mine the file again."


@dataclass(frozen=True)
class Bank:
    """The knots of one rung of a file."""

    rung: int
    knots: tuple[Knot, ...]
    path: Path | None = None  # of a user's file, whose knots are proven when they are drawn

    def __len__(self) -> int:
        return len(self.knots)

    def __repr__(self) -> str:
        return f"Bank({self.rung}, {self.checksum!r})"

    @property
    def checksum(self) -> str:
        checksums = "".join(knot.checksum for knot in self.knots)
        return hashlib.sha256(checksums.encode()).hexdigest()[:12]

    def draw(self, number: int, split: str, disguise: SeededRandom | None) -> Proven:
        """The examples are short knots of their own. The other splits share the rung's."""
        knots = _examples() if split == "example" else self.knots
        knot = knots[number % len(knots)]
        if self.path and (fault := _fault_in(knot)):
            raise UserError(f"{self.path}: the knot {knot.checksum} is not fair: {fault}. {_MEND}")
        board, moves = knot.board, knot.moves
        if disguise:
            board = renamed(board, dict(zip(NOUNS, disguise.shuffled(NOUNS), strict=True)))
            if disguise.below(2):
                board, moves = transposed(board), moves.translate(_TRANSPOSED_MOVES)
        plan = plan_of(board, moves)
        assert plan
        return Proven(board, plan, moves, False, False, rung=knot.rung, pushes=knot.pushes)


def read_knots(path: Path, text: str) -> Iterator[Knot]:
    """Refuse a line that is not as the miner wrote it, or that repeats another."""
    lines: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            knot = Knot.model_validate_json(line)
        except ValidationError:
            raise UserError(
                f"{path}, line {number}: this is not a knot as `babaisai mine` writes it. {_MEND}"
            ) from None
        if fault := _damage_to(knot):
            raise UserError(f"{path}, line {number}: {fault}. {_MEND}")
        if (first := lines.setdefault(shape_of(knot.board), number)) != number:
            raise UserError(f"{path}, line {number}: this is the knot of line {first}. Remove one.")
        yield knot


def banks_in(path: Path, text: str) -> list[Bank]:
    """A bank for each rung of a file, from the lowest."""
    knots = list(read_knots(path, text))
    if not knots:
        raise UserError(f"{path} has no knots. Fill it with `babaisai mine`.")
    own = None if path in shipped_knot_files() else path
    rungs = sorted({knot.rung for knot in knots})
    return [Bank(rung, tuple(k for k in knots if k.rung == rung), own) for rung in rungs]


def shipped_knot_files() -> list[Path]:
    return sorted(shipped("envs", "families", "knots").glob("*.jsonl"))


@cache
def shipped_shapes() -> frozenset[str]:
    knots = (knot for path in shipped_knot_files() for knot in read_knots(path, read_text(path)))
    return frozenset(shape_of(knot.board) for knot in knots)


def _damage_to(knot: Knot) -> str | None:
    try:
        if not knot.board.play(knot.moves).won:
            return "this knot's moves do not win"
    except UserError:
        return "this knot's board cannot be read"
    return None if knot.signed().checksum == knot.checksum else "this knot has been edited"


@cache
def _examples() -> tuple[Knot, ...]:
    path = shipped("envs", "families", "knots", "examples.jsonl")
    return tuple(read_knots(path, read_text(path)))


@lru_cache(maxsize=1024)
def _fault_in(knot: Knot) -> str | None:
    from babaisai.levels.knots.certificate import fault_in  # numba is slow to import

    return fault_in(knot)
