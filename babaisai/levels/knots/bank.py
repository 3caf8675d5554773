"""Files of knots: the bank that we ship, and those that `babaisai mine` writes."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

from pydantic import ValidationError

from babaisai.errors import UserError
from babaisai.files import read_text, shipped
from babaisai.game import is_core
from babaisai.levels.knots.knot import Knot, transposed
from babaisai.levels.level import Proven, renamed
from babaisai.levels.randomness import SeededRandom
from babaisai.plans import plan_of

MAX_BYTES = 100_000_000
# The first is YOU at the start. None looks like a block, or suggests a property.
NOUNS = ("baba", "keke", "rock", "flag", "key", "ball", "star", "tree", "moon", "box", "door")
HELD_OUT = ":test"  # after the name of a mined file, for the knots that no trainer is given
MINE_SOME = "For knots to train on, run: babaisai mine --pushes 8 --count 1000 --out FILE.jsonl"

_HELD_OUT_ONE_IN = 5
_TRANSPOSED_MOVES = str.maketrans("udlr", "lrud")
_MEND = "Remove the line, or mine the file again."


@dataclass(frozen=True)
class Bank:
    """The knots of one rung of a file."""

    rung: int
    knots: tuple[Knot, ...]
    path: Path | None = None  # of a user's file, whose knots are proven when they are drawn
    is_test_set: bool = True  # as is ours, and the held-out part of a user's file

    def __len__(self) -> int:
        return len(self.knots)

    def __repr__(self) -> str:
        return f"Bank({self.rung}, {self.checksum!r})"

    @property
    def checksum(self) -> str:
        checksums = "".join(knot.checksum for knot in self.knots)
        return hashlib.sha256(checksums.encode()).hexdigest()[:12]

    @property
    def not_for_training(self) -> str:
        name = f"knot-{self.rung}" + (f" of {self.path.name}{HELD_OUT}" if self.path else "")
        return f"{name} is part of the test set, so do not train on it. {MINE_SOME}"

    @cached_property
    def training_knots(self) -> tuple[Knot, ...]:
        return tuple(knot for knot in self.knots if not is_held_out(knot))

    def knots_in(self, split: str) -> tuple[Knot, ...]:
        """The examples are short knots of their own. An evaluation asks all that it is given."""
        if split == "example":
            return _shipped(shipped("envs", "families", "knots", "examples.jsonl"))
        return self.training_knots if split == "train" else self.knots

    def draw(self, number: int, split: str, disguise: SeededRandom | None) -> Proven:
        if not (knots := self.knots_in(split)):
            raise UserError(self.not_for_training)
        knot = knots[number % len(knots)]
        if self.path:
            _prove(knot, self.path)
        board, moves = knot.board, knot.moves
        if disguise:
            board = renamed(board, dict(zip(NOUNS, disguise.shuffled(NOUNS), strict=True)))
            if disguise.below(2):
                board, moves = transposed(board), moves.translate(_TRANSPOSED_MOVES)
        plan = plan_of(board, moves)
        assert plan
        return Proven(board, plan, moves, False, False, rung=knot.rung, pushes=knot.pushes)


def is_held_out(knot: Knot) -> bool:
    """It depends on the shape alone, so no file, seed or disguise puts a knot on both sides."""
    share = int.from_bytes(hashlib.sha256(knot.shape.encode()).digest()) % _HELD_OUT_ONE_IN
    return share == 0 or knot.shape in shipped_shapes()


def read_knots(path: Path, text: str) -> Iterator[Knot]:
    """Refuse a line that is not as the miner wrote it, or that repeats another."""
    lines: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            knot = Knot.model_validate_json(line)
        except ValidationError:
            if not lines and '"checksum"' not in text:
                raise UserError(
                    f"{path} is not a file of knots, which `babaisai mine` writes."
                ) from None
            raise UserError(f"{path}, line {number}: this knot is damaged. {_MEND}") from None
        if fault := _damage_to(knot):
            raise UserError(f"{path}, line {number}: {fault}. {_MEND}")
        if (first := lines.setdefault(knot.shape, number)) != number:
            raise UserError(f"{path}, line {number}: this is the knot of line {first}. Remove one.")
        yield knot


def banks_in(path: Path, held_out: bool) -> list[Bank]:
    """A bank for each rung of a file, from the lowest: of all its knots, or the held-out ones."""
    if path in _shipped_files():
        return [Bank(_shipped(path)[0].rung, _shipped(path))]
    knots = list(read_knots(path, read_text(path, MAX_BYTES)))
    if not knots:
        raise UserError(f"{path} has no knots. Fill it with `babaisai mine`.")
    if held_out and not (knots := list(filter(is_held_out, knots))):
        raise UserError(
            f"{path} has no held-out knots, which are about one in {_HELD_OUT_ONE_IN}. Mine more."
        )
    return [
        Bank(rung, tuple(knot for knot in knots if knot.rung == rung), path, held_out)
        for rung in sorted({knot.rung for knot in knots})
    ]


def check_knots(file: Path | None, rung: int | None = None) -> Iterator[tuple[str, list[Knot]]]:
    """Prove a file's knots, or the bank's, rung by rung. A UserError names the first that fails."""
    found = False
    for path in [file] if file else _shipped_files():
        knots = list(read_knots(path, read_text(path, MAX_BYTES)))
        for each in sorted({knot.rung for knot in knots if rung in (None, knot.rung)}):
            found, own = True, [knot for knot in knots if knot.rung == each]
            for knot in own:
                _prove(knot, path)
            yield f"knot-{each}" if file else path.stem, own
    if not found:
        raise UserError(f"{file or 'The bank'} has no knots{f' of rung {rung}' if rung else ''}.")


@cache
def shipped_shapes() -> frozenset[str]:
    return frozenset(knot.shape for path in _shipped_files() for knot in _shipped(path))


@cache
def _shipped_files() -> list[Path]:
    paths = shipped("envs", "families", "knots").glob("*.jsonl")
    return sorted(paths, key=lambda path: (len(path.name), path))


@cache
def _shipped(path: Path) -> tuple[Knot, ...]:
    """Taken on trust, for speed. `babaisai mine --check` and the tests prove them."""
    return tuple(map(Knot.model_validate_json, path.read_bytes().splitlines()))


def _damage_to(knot: Knot) -> str | None:
    try:
        if is_core(knot.board) and not knot.board.play(knot.moves).won:
            return "this knot's moves do not win"
    except UserError:
        return "this knot's board cannot be read"
    return None if knot.signed().checksum == knot.checksum else "this knot has been edited"


@lru_cache(maxsize=1024)
def _prove(knot: Knot, path: Path) -> None:
    from babaisai.levels.knots.certificate import fault_in  # numba is slow to import

    if fault := fault_in(knot):
        raise UserError(f"{path}: the knot {knot.checksum} is not fair, as {fault}. {_MEND}")
