"""Players that need no key. Each gets the board as a model does, and what the prompt says of it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice

from babaisai.cores import usable_cores
from babaisai.errors import UserError
from babaisai.evaluation.pending import Request
from babaisai.evaluation.progress import Display
from babaisai.evaluation.transports.transport import Job, Transport
from babaisai.game import Board, colour_of, is_core
from babaisai.levels.level import fingerprint_of
from babaisai.levels.randomness import SeededRandom
from babaisai.models import Picture, Reply
from babaisai.plans import Plan, check, guess_plan, solve
from babaisai.plans.plan import active_rules, goto_for
from babaisai.plans.search.searcher import BUDGET, Goal, Searcher
from babaisai.plans.search.wanderer import wander
from babaisai.runs.costs.ledger import Ledger
from babaisai.tasks.lessons import Facts
from babaisai.tasks.modes.mode import Mode, Planner
from babaisai.tasks.task import Task
from babaisai.views import read_picture, read_text_view

BUDGETS = {f"baseline/search-{budget}": budget for budget in (100, 1_000, 10_000)}
ONLY_IN_MOVES = ("baseline/random", *BUDGETS)
BASELINES = {
    "baseline/solver": "Reads the board back from its pixels, or its text, and searches.",
    "baseline/goto": "Reads the board and walks to the object of a win rule.",
    "baseline/copy": "Repeats the answer to the last example.",
    "baseline/rules-only": "Plans over the words on the board, wherever they lie.",
    "baseline/wander": "Takes a random rule change that leaves a YOU, and wins when it can.",
    "baseline/lookahead": "Wanders, but first looks two changes ahead for a win or a dead end.",
    "baseline/random": "Makes random moves, as many as are allowed.",
    **{name: f"Searches up to {budget:,} positions." for name, budget in BUDGETS.items()},
}

SIGHTS = {"baseline/wander": 0, "baseline/lookahead": 2}  # the changes that each looks ahead

_NO_PLAN = Plan(())


def usual_baselines(task: Task) -> list[str]:
    """Those that run when no model is named."""
    if task.suites[0].knots:
        return [*ONLY_IN_MOVES, "baseline/solver"]
    left_out = set() if any(suite.has_ladder for suite in task.suites) else {*SIGHTS}
    left_out |= set() if task.mode.has_full_rules else {*ONLY_IN_MOVES}
    return [name for name in BASELINES if name not in left_out]


@dataclass(frozen=True)
class Baselines(Transport):
    """Answers in rounds, with a thread for each core: the compiled search runs side by side."""

    free = True

    def run(self, jobs: Sequence[Job], ledger: Ledger, display: Display) -> None:
        for job in jobs:
            threads, answer = (
                self.concurrency(job),
                partial(baseline_reply, job.model_name, job.task.mode),
            )
            with ThreadPoolExecutor(threads) as pool:
                while requests := list(islice(job.pending.requests(), 4 * threads)):
                    for request, text in zip(requests, pool.map(answer, requests), strict=True):
                        job.folder.add_reply(request.place, Reply(text))

    def concurrency(self, job: Job) -> int:
        return job.settings.concurrency or min(usable_cores(), 8)


def baseline_reply(name: str, mode: Mode, request: Request) -> str:
    if request.facts is None:
        return BASELINES[name]
    if name == "baseline/copy":
        return request.facts.last_example or mode.giving_up
    shown = request.facts.grid or request.messages[-1].pictures[-1]
    try:
        return _answer(name, mode, shown, request.facts)
    except UserError as error:  # a picture too crowded to read, which a model may face too
        return f"{error}\n{mode.giving_up}"


@lru_cache(maxsize=4096)  # the generations of a level share the work
def _answer(name: str, mode: Mode, shown: str | Picture, facts: Facts) -> str:
    renaming, horizontal = dict(facts.renaming), facts.horizontal
    if isinstance(shown, str):
        board = read_text_view(shown, renaming, horizontal=horizontal)
    else:
        board = read_picture(shown.png, renaming, horizontal=horizontal, nouns=facts.names)
    return mode.baseline_answer(board, facts, _planner(name, facts))


def _planner(name: str, facts: Facts) -> Planner:
    if name == "baseline/random":
        return lambda board, _: (_NO_PLAN, _random_moves(board, facts.move_limit))
    if name in BUDGETS or (name == "baseline/solver" and facts.is_knot):
        return lambda board, _: (_NO_PLAN, _searched_moves(board, facts.is_knot, BUDGETS.get(name)))
    return _PLANNERS[name]


def _random_moves(board: Board, limit: int) -> str:
    rng = SeededRandom(fingerprint_of(board, "", {}))
    return "".join(rng.pick("udlr") for _ in range(limit))


def _searched_moves(board: Board, is_knot: bool, budget: int | None) -> str | None:
    if not is_knot:
        return Searcher(board).find(Goal(), budget or BUDGET).moves
    from babaisai.levels.knots.search import shortest_win  # which is slow to load

    return (shortest_win(board, budget) if budget else shortest_win(board)).moves


def _search(board: Board, may_give_up: bool) -> tuple[Plan, str | None]:
    if not is_core(board):
        # Only moves are asked for here, and a proof of the shortest is slow without the kernel.
        return _NO_PLAN, Searcher(board).find(Goal(), BUDGET).moves
    solution = solve(board)  # if undecided, it may still hold a plan that is not proven shortest
    return solution.plan or _NO_PLAN, solution.moves


def _walk(board: Board, may_give_up: bool) -> tuple[Plan, str | None]:
    players = board.having("you")
    others = [piece for piece in board.pieces if not piece.word and piece not in players]
    targets = board.having("win") or [p for p in others if p.name != "wall"][:1]
    rules = active_rules(board)
    for step in sorted({goto_for(p.name, colour_of(p), rules) for p in targets}):
        if not may_give_up or check(board, Plan((step,))).verdict == "valid":
            return Plan((step,)), None
    return _NO_PLAN, None


def _wander(sight: int) -> Planner:
    return lambda board, may_give_up: wander(board, sight)


_PLANNERS: dict[str, Planner] = {
    "baseline/solver": _search,
    "baseline/goto": _walk,
    "baseline/rules-only": lambda board, may_give_up: (guess_plan(board), None),
    **{name: _wander(sight) for name, sight in SIGHTS.items()},
}
