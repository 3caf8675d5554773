"""Search for a plan's moves: briefly, then along routes, and only then with the whole budget."""

from dataclasses import replace

from babaisai.plans.relaxed.relaxation import Outlook, TooWideError
from babaisai.plans.relaxed.routes import Route, Router
from babaisai.plans.search.searcher import Found, Goal, Searcher

_SHORT_SEARCH = 8_000
# A router with a radius refutes more, but has many more cases to go through, so it gets few turns.
_RADIUS_BY_TURN = (0, 2, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0)
_EFFORT_BY_RADIUS = {0: 100_000, 2: 5_000, 3: 10_000}


def decide(searcher: Searcher, goal: Goal, budget: int, outlook: Outlook) -> Found:
    """As `Searcher.find`, but quick also where many loose tiles have no bearing on the answer."""
    if not searcher.packed or budget <= _SHORT_SEARCH:
        return searcher.find(goal, budget, outlook)
    found = searcher.find(goal, _SHORT_SEARCH, outlook)
    if found.finished:
        return found
    return _by_routes(searcher, goal, budget, outlook) or searcher.find(goal, budget, outlook)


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
