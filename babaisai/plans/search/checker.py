"""Decide whether a plan is valid: by bookkeeping, then in the relaxed game, then by search."""

from dataclasses import dataclass, replace
from typing import Literal

from babaisai.errors import UserError
from babaisai.game import Board, is_core
from babaisai.plans.parser.final_plan import parse_plan
from babaisai.plans.plan import Plan, Step, length_if_carried_out
from babaisai.plans.relaxed.relaxation import Outlook, Relaxation, TooWideError
from babaisai.plans.search.inventory import FailureKind, Fault, faults, final_fault, shout
from babaisai.plans.search.plan_moves import decide
from babaisai.plans.search.searcher import BUDGET, Found, Goal, Searcher, require_budget
from babaisai.plans.search.solver import solve

_EFFORT = 2_000
_MAX_STEPS = 200


@dataclass(frozen=True)
class Check:
    """`valid` comes with moves and their count of rule changes, `invalid` with a kind."""

    verdict: Literal["valid", "invalid", "undecided"]
    moves: str | None = None
    reason: str = ""
    kind: FailureKind | None = None
    length: int | None = None


def check(board: Board, plan: Plan | str, budget: int = BUDGET) -> Check:
    """Whether some moves change the rules just as the plan lists, and win on its last object.

    `budget` counts states, so a verdict is the same on every machine.
    """
    require_budget(budget)
    plan = as_plan(plan)
    if not plan.steps:
        return _check_none(board, budget)
    goal = Goal(plan.steps, "on goto")
    searcher, outlook, found = attempt(board, goal, budget)
    if isinstance(found, Check):
        return found
    moves, length = found, _replayed_length(board, plan, found)
    if length > plan.length + outlook.unlisted:
        # These moves break a rule in passing that other moves might spare.
        leaner = replace(goal, limit=length - plan.length - 1)
        while leaner.limit >= 0 and (other := _find_leaner(board, searcher, leaner, budget)):
            moves, length = other, _replayed_length(board, plan, other)
            leaner = replace(goal, limit=length - plan.length - 1)
    return Check("valid", moves, "These moves carry out the plan and win.", length=length)


def as_plan(plan: Plan | str | None) -> Plan:
    parsed = plan if isinstance(plan, Plan) else parse_plan(plan)
    if parsed is None:
        raise UserError("No plan found. Write one like: make[key is win], goto[key]")
    return parsed


def attempt(board: Board, goal: Goal, budget: int) -> tuple[Searcher, Outlook, str | Check]:
    """Moves that reach the goal, or the verdict that there are none."""
    searcher, steps, wins = Searcher(board), goal.steps, goal.ending == "on goto"
    if len(steps) > _MAX_STEPS:
        reason = f"A plan of more than {_MAX_STEPS} steps is not searched."
        return searcher, Outlook(), Check("undecided", reason=reason)
    on_paper = faults(board, steps) + (final_fault(board, steps) if wins else [])
    if any(fault.certain for fault in on_paper):
        return searcher, Outlook(), _invalid(steps, next(f for f in on_paper if f.certain))
    outlook = _outlook(board, steps, wins)
    found = decide(searcher, goal, budget, outlook) if outlook.possible else None
    if found and found.moves is not None:
        return searcher, outlook, found.moves
    if found and not found.finished:
        reason = f"The search spent its budget, after {found.states:,} states."
        return searcher, outlook, Check("undecided", reason=reason)
    done = min((found or outlook).furthest, len(steps) - 1)
    fault = next((fault for fault in on_paper if fault.step <= done), None)
    return searcher, outlook, _invalid(steps, fault or _obstacle(board, steps, done, found))


def _outlook(
    board: Board, steps: tuple[Step, ...], wins: bool, exact: bool = False, barriers: bool = True
) -> Outlook:
    try:
        if is_core(board):
            return Relaxation(board, _EFFORT, barriers).follow(steps, wins, exact)
    except TooWideError:
        pass
    return Outlook(possible=True, furthest=len(steps))


def _find_leaner(board: Board, searcher: Searcher, goal: Goal, budget: int) -> str | None:
    outlook = _outlook(board, goal.steps, wins=True, exact=goal.limit == 0)
    possible = outlook.possible and outlook.unlisted <= goal.limit
    return decide(searcher, goal, max(1, budget // 16), outlook).moves if possible else None


def _replayed_length(board: Board, plan: Plan, moves: str) -> int:
    length = length_if_carried_out(board, plan, moves)
    if length is None:
        raise AssertionError(f"The search and the game disagree on {moves!r} for {plan}:\n{board}")
    return length


def _obstacle(board: Board, steps: tuple[Step, ...], done: int, found: Found | None) -> Fault:
    """Why the step after those that can be done cannot."""
    verb, words = steps[done]
    proof = (
        f"; the search ran out of states after {found.states:,}" if found and found.states else ""
    )
    if verb == "goto":
        reason = f"no YOU can get onto the {' '.join(words)}"
        reason += " and win" if done == len(steps) - 1 else " without winning"
        return Fault("blocked", f"{reason}, with the rules as they then stand{proof}", done)
    if not board.having("you"):
        return Fault("blocked", "nothing is YOU", done)
    if not found and _outlook(board, steps[: done + 1], False, barriers=False).possible:
        return Fault("blocked", f"the way to the words of {shout(words)} is blocked", done)
    how = "into line" if verb == "make" else "apart"
    aside = ", or not without changing another rule" if found else ""
    reason = f"the tiles of {shout(words)} cannot be pushed {how}{aside}{proof}"
    return Fault("unpushable", reason, done)


def _invalid(steps: tuple[Step, ...], fault: Fault) -> Check:
    reason = f"Step {fault.step + 1}, {steps[fault.step]}: {fault.reason}."
    return Check("invalid", reason=reason, kind=fault.kind)


def _check_none(board: Board, budget: int) -> Check:
    solution = solve(board, budget)
    if solution.verdict == "unwinnable":
        return Check("valid", "", solution.reason, length=0)
    if solution.plan:
        return Check("invalid", reason=f"The board can be won: {solution.plan}.", kind="winnable")
    return Check("undecided", reason=solution.reason)
