"""Check a plan, or its next steps: by bookkeeping, then in the relaxed game, then by search."""

from dataclasses import dataclass, replace
from typing import Literal

from babaisai.errors import UserError
from babaisai.game import Board, is_core
from babaisai.plans.parser.final_plan import parse_plan
from babaisai.plans.plan import Plan, Step, length_if_carried_out, opening_of
from babaisai.plans.relaxed.relaxation import Outlook, Relaxation, TooWideError
from babaisai.plans.relaxed.routes import Route, Router
from babaisai.plans.search.inventory import FailureKind, Fault, faults, shout
from babaisai.plans.search.searcher import BUDGET, Found, Goal, Searcher, require_budget
from babaisai.plans.search.solver import solve

_EFFORT = 2_000
_MAX_STEPS = 200
_SHORT_SEARCH = 8_000
# A router with a radius refutes more, but has many more cases to go through, so it gets few turns.
_RADIUS_BY_TURN = (0, 2, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0)
_EFFORT_BY_RADIUS = {0: 100_000, 2: 5_000, 3: 10_000}


@dataclass(frozen=True)
class Check:
    """`valid` comes with moves and their count of rule changes, `invalid` with a kind."""

    verdict: Literal["valid", "invalid", "undecided"]
    moves: str | None = None
    reason: str = ""
    kind: FailureKind | None = None
    length: int | None = None
    step: int = 0  # of which an `invalid` plan's reason tells, counted from 0


def check(board: Board, plan: Plan | str, budget: int = BUDGET) -> Check:
    """Whether some moves change the rules just as the plan lists, and win on its last object.

    `budget` counts states, so a verdict is the same on every machine.
    """
    require_budget(budget)
    plan = as_plan(plan)
    if not plan.steps:
        return _check_none(board, budget)
    searcher = Searcher(board)
    result, outlook = attempt(searcher, Goal(plan.steps, "on goto"), budget)
    if (moves := result.moves) is None:
        return result
    length = _replayed_length(board, plan, moves)
    if length > plan.length + outlook.unlisted:
        # These moves break a rule in passing that other moves might spare.
        while leaner := _find_leaner(searcher, plan, length - plan.length - 1, budget):
            moves, length = leaner, _replayed_length(board, plan, leaner)
    return Check("valid", moves, "These moves carry out the plan and win.", length=length)


def carry_out(board: Board, plan: Plan | str, budget: int = BUDGET) -> Check:
    """Moves that do just these steps, and leave a win if they can. A last goto wins if it can."""
    steps = as_plan(plan).steps
    if not steps:
        return Check("invalid", reason="`none` is not a step.", kind="wrong-edit")
    searcher = Searcher(board)
    if steps[-1].verb == "goto":
        winning, _ = attempt(searcher, Goal(steps, "on goto"), budget)
        if winning.moves is not None:
            return winning
    quickest, _ = attempt(searcher, Goal(steps, "at once"), budget)
    if quickest.moves is None:
        return quickest
    # Staying on a shortest plan comes first, as another way to do its step may lengthen the rest.
    best = solve(board, budget)
    if moves := opening_of(board, steps, best.moves or ""):
        return replace(quickest, moves=moves)
    if best.verdict == "unwinnable" or solve(board.play(quickest.moves), budget).moves is not None:
        return quickest
    onward = searcher.find(Goal(steps, "on any win"), budget).moves
    return replace(quickest, moves=opening_of(board, steps, onward or "") or quickest.moves)


def as_plan(plan: Plan | str | None) -> Plan:
    parsed = plan if isinstance(plan, Plan) else parse_plan(plan)
    if parsed is None:
        raise UserError("No plan found. Write one like: make[key is win], goto[key]")
    return parsed


def attempt(searcher: Searcher, goal: Goal, budget: int) -> tuple[Check, Outlook]:
    """Moves that reach the goal, or why there are none; and what the relaxed game said."""
    board, steps, wins = searcher.board, goal.steps, goal.ending == "on goto"
    if len(steps) > _MAX_STEPS:
        reason = f"A plan of more than {_MAX_STEPS} steps is not searched."
        return Check("undecided", reason=reason), Outlook()
    on_paper = faults(board, steps, wins)
    if certain := next((fault for fault in on_paper if fault.certain), None):
        return _invalid(steps, certain), Outlook()
    outlook = _outlook(board, steps, wins)
    found = _search(searcher, goal, budget, outlook) if outlook.possible else None
    if found and found.moves is not None:
        return Check("valid", found.moves, "These moves carry out the step."), outlook
    if found and not found.finished:
        reason = f"The search spent its budget, after {found.states:,} states."
        return Check("undecided", reason=reason), outlook
    done = min((found or outlook).furthest, len(steps) - 1)
    fault = next((fault for fault in on_paper if fault.step <= done), None)
    return _invalid(steps, fault or _obstacle(board, steps, done, found)), outlook


def _outlook(
    board: Board, steps: tuple[Step, ...], wins: bool, exact: bool = False, barriers: bool = True
) -> Outlook:
    try:
        if is_core(board):
            return Relaxation(board, _EFFORT, barriers).follow(steps, wins, exact)
    except TooWideError:
        pass
    return Outlook(possible=True, furthest=len(steps))


def _search(searcher: Searcher, goal: Goal, budget: int, outlook: Outlook) -> Found:
    """Search briefly, then along routes, and only then with the whole budget."""
    if searcher.packed and budget > _SHORT_SEARCH:
        brief = searcher.find(goal, _SHORT_SEARCH, outlook)
        if found := brief if brief.finished else _by_routes(searcher, goal, budget, outlook):
            return found
    return searcher.find(goal, budget, outlook)


def _by_routes(searcher: Searcher, goal: Goal, budget: int, outlook: Outlook) -> Found | None:
    """A route may be impossible in the real game, so each gets only a short search."""
    routers = {
        radius: Router(searcher.board, goal.steps, goal.ending == "on goto", radius, effort)
        for radius, effort in _EFFORT_BY_RADIUS.items()
    }
    tried = set[Route]()
    for turn, radius in enumerate(_RADIUS_BY_TURN[: budget // _SHORT_SEARCH]):
        router = routers[radius]
        try:
            route = router.next_route(goal.limit, tidy=turn % 2 == 1)
        except TooWideError:
            route = ()
        if route is None:
            return Found(None, True, 0, router.furthest)
        if route not in tried:
            tried.add(route)
            found = searcher.find(replace(goal, route=route), _SHORT_SEARCH, outlook)
            if found.moves is not None:
                return found
    return None


def _find_leaner(searcher: Searcher, plan: Plan, limit: int, budget: int) -> str | None:
    """Moves for the plan that make at most `limit` changes that it does not list."""
    if limit < 0:
        return None
    outlook = _outlook(searcher.board, plan.steps, wins=True, exact=limit == 0)
    if not outlook.possible or outlook.unlisted > limit:
        return None
    goal = Goal(plan.steps, "on goto", limit)
    return _search(searcher, goal, max(1, budget // 16), outlook).moves


def _replayed_length(board: Board, plan: Plan, moves: str) -> int:
    length = length_if_carried_out(board, plan, moves)
    if length is None:
        raise AssertionError(f"The search and the game disagree on {moves!r} for {plan}:\n{board}")
    return length


def _obstacle(board: Board, steps: tuple[Step, ...], done: int, found: Found | None) -> Fault:
    """Why the next step cannot be done, after the `done` that can."""
    verb, words = steps[done]
    states = found.states if found else 0
    proof = f"; the search ran out of states after {states:,}" if states else ""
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
    return Check("invalid", reason=reason, kind=fault.kind, step=fault.step)


def _check_none(board: Board, budget: int) -> Check:
    solution = solve(board, budget)
    if solution.verdict == "unwinnable":
        return Check("valid", "", solution.reason, length=0)
    if solution.plan:
        return Check("invalid", reason=f"The board can be won: {solution.plan}.", kind="winnable")
    return Check("undecided", reason=solution.reason)
