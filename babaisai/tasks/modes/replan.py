"""Step by step: each reply is the next step of a plan, which a search carries out."""

from dataclasses import replace
from functools import lru_cache

from babaisai.game import Board
from babaisai.plans import Plan, carry_out
from babaisai.plans.plan import opening_of, turns
from babaisai.plans.search.inventory import faults
from babaisai.play import Game
from babaisai.tasks.lessons import Facts
from babaisai.tasks.modes.causes import Cause, cause_of_step
from babaisai.tasks.modes.interactive import InteractiveMode, Turn, execute
from babaisai.tasks.modes.mode import Planner, read_plan
from babaisai.tasks.records import LevelRecord

_carry_out = lru_cache(maxsize=4096)(carry_out)


class ReplanMode(InteractiveMode):
    name = "replan"
    title = "step by step"
    answer = "plan"
    answered_at_once = False
    endings = ("won", "quit", "stuck")  # as there is no undo

    def baseline_answer(self, board: Board, facts: Facts, planner: Planner) -> str:
        """The first step; with its make, if one push does both."""
        plan, moves = planner(board, True)
        changes = next((changes for _, changes in turns(board, moves or "") if changes), [])
        both = len(changes) > 1 and changes[-1].verb == "make"
        step = Plan((changes[0], changes[-1]) if both else plan.steps[:1])
        return f"Plan: {step.renamed(dict(facts.renaming))}"

    def can_read(self, reply: str) -> bool:
        return read_plan(reply, whole=False) is not None

    def act(self, game: Game, level: LevelRecord, reply: str, ahead: str) -> Turn:
        plan = read_plan(reply, level, whole=False)
        if plan is None:
            return Turn("unread")
        verbs = sorted(step.verb for step in plan.steps)
        if not verbs:
            return Turn("quit")
        if len(verbs) > 1 and verbs != ["break", "make"]:
            reason = f"The reply has {len(verbs)} steps. It may have one, or a break with a make."
            return Turn("too-many", reason=reason)
        if ahead and verbs != ["goto"] and (moves := opening_of(game.board, plan.steps, ahead)):
            return replace(execute(game, [moves]), step=str(plan))  # which spares the search
        result = _carry_out(game.board, plan)
        cause = result.kind and cause_of_step(plan.steps[result.step], result.kind)
        if verbs == ["goto"] and faults(game.board, plan.steps, wins=True):
            cause = Cause.NO_RULE  # as its object is not WIN
        if result.verdict != "valid":
            return Turn(result.verdict, step=str(plan), reason=result.reason, cause=cause)
        turn = execute(game, [result.moves]) if result.moves else Turn("done")
        return replace(turn, step=str(plan), cause=cause)
