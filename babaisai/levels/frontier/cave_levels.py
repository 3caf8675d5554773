"""Frontier levels: boards composed of mechanisms, each solved by a search of all its positions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

from babaisai.game import Board, Piece
from babaisai.game.pieces import READING_ORDER, Cell
from babaisai.game.words import DEFAULT_COLOURS
from babaisai.levels.frontier.cave import Cave, NoRoomError
from babaisai.levels.frontier.cave_file import CaveFile, Member
from babaisai.levels.frontier.mechanisms import DECOYS, ENDINGS, GATES, Builder, Part
from babaisai.levels.level import Proven, split_of
from babaisai.levels.randomness import SeededRandom
from babaisai.plans import Plan, check, plan_of
from babaisai.plans.search.searcher import Goal
from babaisai.plans.search.solver import Solver

# A board with more states is passed over, so this, and how states are counted, fix the levels.
_BUDGET = 100_000
_PLAYER_KEEPS_FIRST_NOUN = 0.7


@dataclass(frozen=True)
class Caves:
    """One family of a cave file."""

    file: CaveFile
    member: Member

    @property
    def size(self) -> tuple[int, int]:
        return self.member.size

    def attempt(self, rng: SeededRandom, split: str) -> list[Proven] | None:
        try:
            builder = self._build(rng)
            first = self._solved(builder.cave.board())
            if not first:
                return None
            others = {None: _nothing, "twins": self._twin, "impossible": _unwinnable_look_alike}
            group = [first, *others[self.member.pair](builder, first)]
        except NoRoomError:
            return None
        # Nothing about a board's place in its pair gives its answer away.
        return _recast(rng.shuffled(group), self.file.nouns, rng, split)

    def _build(self, rng: SeededRandom) -> Builder:
        file, changes = self.file, self.member.depth - 1
        twins = self.member.pair == "twins"
        ending = _pick({"fork": 1} if twins else file.endings, ENDINGS, changes, rng)
        parts, changes = [], changes - ending.changes
        while changes:
            parts.append(_pick(file.gates, GATES, changes, rng))
            changes -= parts[-1].changes
        nouns = rng.shuffled(file.nouns)
        if rng.fraction() < _PLAYER_KEEPS_FIRST_NOUN:
            nouns.sort(key=lambda noun: noun != file.nouns[0])
        decoys = [_pick(file.decoys, DECOYS, 0, rng) for _ in range(self.member.decoys)]
        # The same parts get several tries, or those that are easy to fit would crowd out the rest.
        for _ in range(100):
            try:
                builder = Builder(
                    Cave(*self.size, rng), nouns.copy(), rng.shuffled(file.colours)[:2]
                )
                for part in *parts, ending, *decoys:
                    part.build(builder)
                builder.finish()
                return builder
            except NoRoomError:
                continue
        raise NoRoomError

    def _solved(self, board: Board) -> Proven | None:
        changes = self.member.depth - 1
        if board.play("w").pieces != board.pieces:
            return None
        solver = Solver(board, rivals=True)
        found = solver.by_exhaustion(_BUDGET, changes)
        if not (found and found.plan and found.moves) or found.plan.length != changes:
            return None
        if len(found.moves) > self.file.max_steps:
            return None
        return Proven(board, found.plan, found.moves, solver.unique)

    def _twin(self, builder: Builder, first: Proven) -> list[Proven]:
        assert builder.fork
        cave, (word, slot) = builder.cave, builder.fork
        for cell in cave.rng.shuffled(cave.feeding(slot)):
            twin = cell not in cave.pieces and self._solved(_swapped(first.board, word, cell))
            if twin and all(
                check(a.board, b.plan).verdict == "invalid"
                for a, b in ((first, twin), (twin, first))
            ):
                return [twin]
        raise NoRoomError


def _pick(weights: dict[str, int], parts: dict[str, Part], most: int, rng: SeededRandom) -> Part:
    names = [name for name in sorted(weights) for _ in range(weights[name])]
    if not (choices := [parts[name] for name in names if parts[name].changes <= most]):
        raise NoRoomError
    return rng.pick(choices)


def _nothing(builder: Builder, first: Proven) -> list[Proven]:
    return []


def _unwinnable_look_alike(builder: Builder, first: Proven) -> list[Proven]:
    for board in _look_alikes(builder.cave, first.board):
        found = Solver(board).by_exhaustion(_BUDGET, Goal.limit)
        if found and found.verdict == "unwinnable" and board.rules == first.board.rules:
            return [Proven(board, Plan(()), "", True)]
    raise NoRoomError


def _look_alikes(cave: Cave, board: Board) -> Iterator[Board]:
    """Two loose words trade places, so that just the same cells are filled; or one is moved."""
    trades = cave.rng.shuffled(list(combinations(cave.loose, 2)))
    moves = [(word, cell) for word, room in cave.loose.items() for cell in room]
    moves = cave.rng.shuffled([move for move in moves if move[1] not in cave.pieces])
    for a, b in trades + moves[:6]:
        yield _swapped(board, a, b)


def _swapped(board: Board, a: Cell, b: Cell) -> Board:
    def moved(piece: Piece) -> Piece:
        x, y = {a: b, b: a}.get((piece.x, piece.y), (piece.x, piece.y))
        return piece._replace(x=x, y=y)

    return replace(board, pieces=tuple(sorted(map(moved, board.pieces), key=READING_ORDER)))


def _recast(
    group: list[Proven], nouns: tuple[str, ...], rng: SeededRandom, split: str
) -> list[Proven] | None:
    """Trade nouns until every board falls in the split. What is proven does not depend on them."""
    free = [noun for noun in nouns if noun not in DEFAULT_COLOURS]
    for _ in range(500):
        names = dict(zip(free, rng.shuffled(free), strict=True))
        boards = [
            replace(board, pieces=tuple(p._replace(name=names.get(p.name, p.name)) for p in pieces))
            for board, pieces in ((proven.board, proven.board.pieces) for proven in group)
        ]
        if all(split_of(board) == split for board in boards):
            return [
                proven._replace(board=board, plan=plan_of(board, proven.moves) or proven.plan)
                for proven, board in zip(group, boards, strict=True)
            ]
    return None
