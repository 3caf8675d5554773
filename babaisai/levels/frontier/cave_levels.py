"""Cave families: their file, and their levels, each solved by a search of all its positions."""

from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from babaisai.game import Board
from babaisai.game.pieces import Cell
from babaisai.game.words import DEFAULT_COLOURS
from babaisai.levels.family_file import Colours, FamilyFile, Nouns, Table, each_among
from babaisai.levels.frontier.cave import Cave, NoRoomError
from babaisai.levels.frontier.mechanisms import DECOYS, ENDINGS, GATES, Builder, Part
from babaisai.levels.level import Proven, into_split, new_board
from babaisai.levels.randomness import SeededRandom
from babaisai.plans import Plan, check, plan_of
from babaisai.plans.search.solver import Solver

# A board with more states is skipped. To change this, or how states are counted, changes levels.
_BUDGET = 100_000
_PLAYER_KEEPS_FIRST_NOUN = 0.7

Weights = dict[str, Annotated[PositiveInt, Field(le=1000)]]
Side = Annotated[int, Field(ge=7, le=40)]


class Member(Table):
    description: str = ""
    depth: int = Field(ge=1, le=12)
    size: tuple[Side, Side]
    decoys: int = Field(2, ge=0, le=8)
    pair: Literal["twins", "impossible"] | None = None


class CaveFile(FamilyFile):
    kind: Literal["cave"]
    max_steps: PositiveInt = 400
    nouns: Nouns
    colours: Colours
    gates: Annotated[Weights, each_among("part", GATES), Field(min_length=1)]
    endings: Annotated[Weights, each_among("part", ENDINGS), Field(min_length=1)]
    decoys: Annotated[Weights, each_among("part", DECOYS), Field(min_length=1)]
    families: dict[str, Member] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_words(self) -> Self:
        if not 6 <= len(set(self.nouns)) == len(self.nouns) <= 18:
            raise ValueError("give 6 to 18 nouns, all different")
        if len(self.colours) < 2 and "colour" in (*self.gates, *self.endings):
            raise ValueError("the part colour needs two or more colours")
        return self


@dataclass(frozen=True)
class Caves:
    """One family of a cave file."""

    file: CaveFile
    member: Member

    def attempt(self, rng: SeededRandom, split: str) -> list[Proven] | None:
        try:
            builder = self._build(rng)
            if not (first := self._solved(builder.cave.board())):
                return None
            group = [first]
            if self.member.pair == "twins":
                group.append(self._twin(builder, first))
            elif self.member.pair == "impossible":
                group.append(_unwinnable_look_alike(builder.cave, first.board))
        except NoRoomError:
            return None
        group = rng.shuffled(group)  # so that a board's place in its pair gives nothing away
        nouns = [noun for noun in self.file.nouns if noun not in DEFAULT_COLOURS]
        if not (found := into_split([proven.board for proven in group], split, nouns, rng, 500)):
            return None
        # What is proven does not depend on the nouns, but the plan names them.
        return [
            proven._replace(board=board, plan=plan_of(board, proven.moves) or proven.plan)
            for proven, board in zip(group, found[0], strict=True)
        ]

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
                cave = Cave(*self.member.size, rng)
                builder = Builder(cave, nouns.copy(), rng.shuffled(file.colours)[:2])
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

    def _twin(self, builder: Builder, first: Proven) -> Proven:
        """The board with one word moved, so that neither board's plan works on the other."""
        assert builder.fork
        cave, (word, slot) = builder.cave, builder.fork
        for cell in cave.rng.shuffled(cave.feeding(slot)):
            twin = cell not in cave.pieces and self._solved(_swapped(first.board, word, cell))
            if twin and all(
                check(a.board, b.plan).verdict == "invalid"
                for a, b in ((first, twin), (twin, first))
            ):
                return twin
        raise NoRoomError


def _pick(weights: dict[str, int], parts: dict[str, Part], most: int, rng: SeededRandom) -> Part:
    names = [name for name in sorted(weights) for _ in range(weights[name])]
    if not (choices := [parts[name] for name in names if parts[name].changes <= most]):
        raise NoRoomError
    return rng.pick(choices)


def _unwinnable_look_alike(cave: Cave, winnable: Board) -> Proven:
    """Two loose words trade places, so that just the same cells are filled; or one is moved."""
    trades = cave.rng.shuffled(list(combinations(cave.loose, 2)))
    moves = [(word, cell) for word, room in cave.loose.items() for cell in room]
    moves = cave.rng.shuffled([move for move in moves if move[1] not in cave.pieces])
    for a, b in trades + moves[:6]:
        board = _swapped(winnable, a, b)
        found = Solver(board).by_exhaustion(_BUDGET)
        if found and found.verdict == "unwinnable" and board.rules == winnable.rules:
            return Proven(board, Plan(()), "", True)
    raise NoRoomError


def _swapped(board: Board, a: Cell, b: Cell) -> Board:
    pieces = []
    for piece in board.pieces:
        x, y = {a: b, b: a}.get((piece.x, piece.y), (piece.x, piece.y))
        pieces.append(piece._replace(x=x, y=y))
    return new_board((board.width, board.height), pieces, board.blocks)
