"""Ladder levels: a row of choices, of which only the far end of the board tells the right ones.

The board and its plan come from the construction alone. The search only finds the moves and checks
the proof, so a better one draws the same levels.
"""

from dataclasses import dataclass, replace

from babaisai.errors import UserError
from babaisai.game import Board
from babaisai.levels.ladder.choices import KINDS, Draft
from babaisai.levels.ladder.floor_plan import pack
from babaisai.levels.ladder.ladder_file import LadderFile, Rung, nouns_needed
from babaisai.levels.level import Choice, Proven, split_of
from babaisai.levels.randomness import SeededRandom
from babaisai.plans import Plan, plan_of
from babaisai.plans.search.searcher import BUDGET, Goal, Searcher
from babaisai.plans.search.solver import Solver

_MOST_DRAFTS, _MOST_PACKINGS, _MOST_CASTS = 60, 8, 200
_PROOF_BUDGET = 128_000


@dataclass(frozen=True)
class Ladder:
    """One family of a ladder file."""

    file: LadderFile
    rung: Rung

    def attempt(self, rng: SeededRandom, split: str) -> list[Proven] | None:
        """Nouns trade parts until the board falls in the split."""
        draft, packed = self._packed(rng)
        free = self.file.nouns[1:]
        for _ in range(_MOST_CASTS):
            names = dict(zip(free, rng.shuffled(free), strict=True))
            pieces = (p._replace(name=names.get(p.name, p.name)) for p in packed.pieces)
            board = replace(packed, pieces=tuple(pieces))
            if split_of(board) == split:
                choices = tuple(choice.renamed(names) for choice in draft.choices)
                return [_proven(board, Plan(tuple(draft.steps)).renamed(names), choices)]
        return None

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
        lacking = max(0, nouns_needed(mix)[1] - len(self.file.nouns))
        nouns += rng.shuffled(self.file.more_nouns)[:lacking]
        while True:  # until the hand-over, if there is one, lies far enough from its toll
            draft = Draft(rng, self.rung.depth, player, nouns.copy())
            for name in rng.shuffled(mix):
                KINDS[name].build(draft)
            draft.finish()
            if all(choice.decided - choice.step >= self.rung.lookahead for choice in draft.choices):
                return draft


def _proven(board: Board, plan: Plan, choices: tuple[Choice, ...]) -> Proven:
    """A search of all positions proves the plan, unless there are very many choices."""
    solver = Solver(board, rivals=True)
    shortest = solver.by_exhaustion(_PROOF_BUDGET, plan.length)
    found = shortest or Searcher(board).find(Goal(plan.steps, "on goto", limit=0), BUDGET)
    if not found.moves or plan_of(board, found.moves) != plan:
        raise AssertionError(f"The search and the construction disagree on {plan}:\n{board}")
    return Proven(board, plan, found.moves, solver.unique, shortest is not None, choices)
