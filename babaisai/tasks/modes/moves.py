"""All the moves at once: one reply gives the whole way to the win, which is then played."""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, takewhile
from typing import ClassVar

from babaisai.errors import UserError
from babaisai.game import Board, is_core
from babaisai.game.board import MOVES
from babaisai.models import Reply
from babaisai.plans import check, solve
from babaisai.tasks.lessons import Facts
from babaisai.tasks.modes.causes import (
    Cause,
    Diagnosis,
    dead_end,
    fatal_move,
    harmful_bump,
    share_before,
)
from babaisai.tasks.modes.mode import UNANSWERED, EpisodeResult, Mode, Planner, Score
from babaisai.tasks.modes.move_lists import read_commands
from babaisai.tasks.records import LevelRecord, board_of

_NONE = re.compile(r"(moves\W{1,12})none\b", re.IGNORECASE)
_WALKING_BUDGET = 20_000  # for the moves of a baseline's plan; only the solver may search for long


class AnsweredInMoves(Mode):
    """What this mode shares with the one in which a model moves turn by turn."""

    answer = "moves"
    takes_moves = True

    def example_answer(self, level: LevelRecord) -> str:
        return f"Moves: {level.moves}" if level.moves else self.giving_up

    def baseline_answer(self, board: Board, facts: Facts, planner: Planner) -> str:
        plan, moves = planner(board, False)
        if plan.steps and moves is None:
            moves = check(board, plan, _WALKING_BUDGET).moves
        return f"Moves: {moves}" if moves else self.giving_up

    def prepare(self, level: LevelRecord) -> LevelRecord:
        """A file that comes with no solution gets one from a search, which sets its limit."""
        if level.moves or not is_core(board := board_of(level.board)):
            return level
        solution = solve(board)
        if solution.verdict == "unwinnable" and not self.interactive:
            raise UserError("a search found it unwinnable.")
        return level.model_copy(update={"moves": solution.moves})


class MovesMode(AnsweredInMoves):
    name = "moves"
    title = "all moves at once"
    measures: ClassVar = {"won": "won", "moves_over_best": "moves / best known"}
    headline = "won"
    shots = 0
    has_full_rules = True
    giving_up = "Moves: none"

    def can_read(self, reply: str) -> bool:
        return _commands(reply) is not None

    def score(
        self, level: LevelRecord, reply: Reply, headline: str, result: EpisodeResult | None = None
    ) -> Score:
        score = _played(level, reply)
        is_lost = score.outcome in ("stopped-short", "out-of-moves")
        if is_lost and score.moves and (fatal := fatal_move(level.board, score.moves)):
            reason = f"No win is left after move {fatal:,} of {len(score.moves):,}."
            return replace(score, outcome="fatal-move", reason=reason, fatal_move=fatal)
        return score

    def diagnose(self, level: LevelRecord, score: Score) -> Diagnosis:
        if score.moves is None or score.outcome == "gave-up":
            return super().diagnose(level, score)
        fatal, reference = dead_end(level, score.moves), level.moves or ""
        if bump := harmful_bump(board_of(level.board), score.moves, reference, fatal):
            return Diagnosis(Cause.SOLID, cause_move=bump)
        if fatal:
            early = share_before(fatal, len(reference))
            return Diagnosis(Cause.DEAD_END, cause_move=fatal, dead_end_at=early)
        return Diagnosis(Cause.WANDERING if score.outcome == "out-of-moves" else Cause.SHORT)

    def reward(self, level: LevelRecord, reply: Reply) -> float:
        return float(bool(_played(level, reply).correct))  # which needs no search


def _commands(reply: str) -> list[str] | None:
    return read_commands(_NONE.sub(r"\1quit", reply))


def _played(level: LevelRecord, reply: Reply) -> Score:
    """The moves end at the limit, or before an undo or a restart, so that neither can gain."""
    if reply.status in UNANSWERED:
        return Score(reply.status, False, reason=UNANSWERED[reply.status], won=False)
    if (commands := _commands(reply.text)) is None:
        return Score("unparsed", False, reason="No moves could be read from the reply.", won=False)
    given = "".join(takewhile(MOVES.__contains__, commands))
    moves = given[: level.move_limit]
    if made := _winning_move(level.board, moves):
        return Score("won", True, moves=moves[:made], won=True, moves_made=made)

    if commands == ["quit"] and level.plan == "none":
        outcome, reason = "gave-up-rightly", "The board is proven unwinnable."
    elif commands == ["quit"]:
        outcome, reason = "gave-up", "The model gave up."
    elif level.plan == "none":
        outcome, reason = "lost", "The board is proven unwinnable, and the reply does not say so."
    elif len(moves) == level.move_limit:
        outcome, reason = "out-of-moves", f"It had not won by the limit of {len(moves):,} moves."
    else:
        outcome, reason = "stopped-short", f"Its moves end after {len(moves):,}, with no win."
        if refused := {*commands[len(given) :][:1]} - {"quit"}:
            reason += f" The {refused.pop()} that follows them is not allowed."
    is_right = outcome == "gave-up-rightly"
    return Score(outcome, is_right, reason=reason, moves=moves, won=False, moves_made=len(moves))


@lru_cache(maxsize=4096)
def _winning_move(text: str, moves: str) -> int | None:
    """Its number. It is usually the last, and many moves are played faster at once."""
    board = board_of(text)
    if not (before := board.play(moves[:-1])).won:
        return len(moves) if before.play(moves[-1:]).won else None
    return sum(not each.won for each in accumulate(moves, Board.play, initial=board))
