"""Ladder families: their file, and levels whose choices are decided at the far end of the board.

The board and its plan come from the construction alone. The search only finds the moves and checks
the proof, so a better one draws the same levels.
"""

from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from babaisai.errors import UserError
from babaisai.game import Board
from babaisai.levels.family_file import FamilyFile, Nouns, Table, each_among
from babaisai.levels.ladder.choices import KINDS, Draft
from babaisai.levels.ladder.floor_plan import pack
from babaisai.levels.level import Choice, Proven, into_split
from babaisai.levels.randomness import SeededRandom
from babaisai.plans import Plan, plan_of
from babaisai.plans.search.searcher import BUDGET, Goal, Searcher
from babaisai.plans.search.solver import Solver

_MOST_DRAFTS, _MOST_PACKINGS, _MOST_CASTS = 60, 8, 200
_PROOF_BUDGET = 128_000
_MOST_NOUNS = 55  # the kinds of object that the kernel can tell apart

Side = Annotated[int, Field(ge=7, le=50)]
Count = Annotated[int, Field(ge=1, le=16)]


class Rung(Table):
    description: str = ""
    depth: int = Field(ge=2, le=48)
    choices: tuple[Count, Count]
    lookahead: int = Field(2, ge=1)
    size: tuple[Side, Side]


class LadderFile(FamilyFile):
    kind: Literal["ladder"]
    nouns: Nouns
    more_nouns: Nouns | tuple[()] = ()
    kinds: Annotated[tuple[str, ...], each_among("kind of choice", KINDS)] = tuple(KINDS)
    families: dict[str, Rung] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_rungs(self) -> Self:
        nouns = self.nouns + self.more_nouns
        if not len(set(nouns)) == len(nouns) <= _MOST_NOUNS:
            raise ValueError(f"give at most {_MOST_NOUNS} nouns, all different")
        for name, rung in self.families.items():
            if not self.mixes(rung):
                raise ValueError(
                    f"no mix of {rung.choices[0]} to {rung.choices[1]} choices gives {name} its "
                    f"{rung.depth} steps and a lookahead of {rung.lookahead}. Change those "
                    "numbers, or list more nouns or kinds"
                )
        return self

    def mixes(self, rung: Rung) -> list[tuple[str, ...]]:
        return _mixes(rung, frozenset(self.kinds), len(self.nouns), len(self.more_nouns))


@dataclass(frozen=True)
class Ladder:
    """One family of a ladder file."""

    file: LadderFile
    rung: Rung

    def attempt(self, rng: SeededRandom, split: str) -> list[Proven] | None:
        draft, packed = self._packed(rng)
        if not (found := into_split([packed], split, self.file.nouns[1:], rng, _MOST_CASTS)):
            return None
        (board,), names = found
        choices = tuple(choice.renamed(names) for choice in draft.choices)
        return [_proven(board, Plan(tuple(draft.steps)).renamed(names), choices)]

    def _packed(self, rng: SeededRandom) -> tuple[Draft, Board]:
        for _ in range(_MOST_DRAFTS):
            draft = self._draft(rng)
            # The same rooms get many tries, or those that are easy to fit would crowd out the rest.
            for _ in range(_MOST_PACKINGS):
                if board := pack(draft.rooms, self.rung.size, rng):
                    return draft, board
        raise UserError(
            f"The rooms of a ladder of depth {self.rung.depth} do not fit into a size of "
            f"{list(self.rung.size)}. Raise it in the family file: allow about 32 cells a step."
        )

    def _draft(self, rng: SeededRandom) -> Draft:
        mix = rng.pick(self.file.mixes(self.rung))
        player, *nouns = self.file.nouns
        lacking = max(0, _nouns_needed(mix)[1] - len(self.file.nouns))
        nouns += rng.shuffled(self.file.more_nouns)[:lacking]
        while True:  # until the hand-over, if there is one, lies far enough from its toll
            draft = Draft(rng, self.rung.depth, player, nouns.copy())
            for name in rng.shuffled(mix):
                KINDS[name].build(draft)
            draft.finish()
            if all(choice.decided - choice.step >= self.rung.lookahead for choice in draft.choices):
                return draft


def _nouns_needed(mix: tuple[str, ...]) -> tuple[int, int]:
    """How many for objects, with the player and the goal, and how many in all."""
    things = 2 + sum(KINDS[name].things for name in mix)
    shared = max(mix.count("scarce") - 1, 0)  # all scarce words are the same noun
    return things, things + sum(KINDS[name].words for name in mix) - shared


@cache
def _mixes(rung: Rung, names: frozenset[str], nouns: int, more: int) -> list[tuple[str, ...]]:
    ending = 2 if rung.depth > 2 else 1  # the steps that make something WIN and walk to it

    def fits(mix: tuple[str, ...]) -> bool:
        if sum(KINDS[name].steps for name in mix) + ending != rung.depth:
            return False
        things, in_all = _nouns_needed(mix)
        return (
            sum(KINDS[name].tolls for name in mix) + ending >= rung.lookahead
            # At best a hand-over makes step 2, and its toll is the last step before the ending.
            and ("hand-over" not in mix or rung.depth - ending - 2 >= rung.lookahead)
            and all(mix.count(name) == 1 for name in mix if KINDS[name].once)
            and things <= nouns
            and in_all <= nouns + more
        )

    counts = range(rung.choices[0], rung.choices[1] + 1)
    every = (mix for n in counts for mix in combinations_with_replacement(sorted(names), n))
    return list(filter(fits, every))


def _proven(board: Board, plan: Plan, choices: tuple[Choice, ...]) -> Proven:
    """A search of all positions proves the plan, unless there are very many choices."""
    solver = Solver(board, rivals=True)
    shortest = solver.by_exhaustion(_PROOF_BUDGET, plan.length)
    found = shortest or Searcher(board).find(Goal(plan.steps, "on goto", limit=0), BUDGET)
    if not found.moves or plan_of(board, found.moves) != plan:
        raise AssertionError(f"The search and the construction disagree on {plan}:\n{board}")
    return Proven(board, plan, found.moves, solver.unique, shortest is not None, choices)
