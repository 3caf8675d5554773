"""On small random boards, the kernel is the game, and no relaxation refutes a valid plan."""

import random
from collections import Counter

import numpy as np

from babaisai import check, parse_plan, solve
from babaisai.plans.relaxed.relaxation import Relaxation
from babaisai.plans.relaxed.routes import Router
from babaisai.plans.search import checker, kernel
from babaisai.plans.search.arrays import pack
from babaisai.plans.search.searcher import Goal, find_in_game
from babaisai.plans.search.solver import Solver
from tests.plans.brute_force import Graph, contents, random_board, random_room
from tests.support import FULL

BOARDS = range(6000 if FULL else 150)


def test_the_kernel_plays_as_the_game_does():
    wins = 0
    for seed in range(4 * len(BOARDS)):
        board, rng = random_board(seed), random.Random(seed)
        packed = pack(board)
        grid, laws, scratch = packed.grid.copy(), packed.empty_laws(), np.zeros_like(packed.grid)
        setting = grid, packed.stride, packed.vertical, packed.table, laws
        kernel.read_rules(*setting)
        for move in rng.choices("udlrw", k=25):
            board = board.play(move)
            won = kernel.step(*setting, scratch, kernel.MOVES.index(move))
            if board.too_complex:
                break
            assert (packed.pieces(grid), bool(won)) == (contents(board), board.won), seed
            if won:
                wins += 1
                break
    assert wins > 100


def test_check_and_solve_agree_with_brute_force():
    seen = Counter()
    for seed in BOARDS:
        board, rng = random_board(seed), random.Random(seed)
        graph = Graph(board)
        if graph.too_large:
            continue
        seen[solved_rightly(board, graph)] += 1
        for steps in {tuple(graph.random_plan(rng)) for _ in range(12)}:
            plan = parse_plan(", ".join(f"{verb}[{text}]" for verb, text in steps))
            length, result = graph.length(steps), check(board, plan)
            expected = "invalid" if length is None else "valid"
            assert (result.verdict, result.length) == (expected, length), f"{board}\n{plan}"
            seen[expected, plan.length > 0] += 1
            if length is not None:
                routed_rightly(board, plan, length, random.Random(seed))
            if seed % 5 == 0:
                slow = find_in_game(board, Goal(plan.steps, "on goto"), 10**6)
                assert (slow.moves is None) == (length is None), f"{board}\n{plan}"
    assert len(seen) == 7 and min(seen.values()) >= 5, seen


def solved_rightly(board, graph):
    best, ways = graph.shortest()
    solution = solve(board)
    if best is None:
        assert solution.verdict == "unwinnable", str(board)
        return "unwinnable"
    assert (solution.verdict, solution.plan.length) == ("solved", best), str(board)
    assert board.play(solution.moves).won

    relaxation = Relaxation(board, 10**5)
    assert not relaxation.hopeless(), str(board)
    if best <= 3:
        candidates = relaxation.candidates(best)
        listed = {tuple((v, " ".join(w)) for v, w in plan.steps[:-1]) for plan in candidates}
        assert {history for history, _ in ways} <= listed, str(board)
    for prove in (Solver.by_exhaustion, Solver.by_candidates):
        solver = Solver(board, rivals=True)
        if proven := prove(solver, 10**5):
            assert proven.plan.length == best, str(board)
            assert not solver.unique or len({history for history, _ in ways}) == 1, str(board)
    return "by walking" if best == 0 else "by changes"


def test_detours_agree_with_brute_force_when_routes_decide_them(monkeypatch):
    """A short search decides all small boards, so here it is cut to a few states."""
    monkeypatch.setattr(checker, "_SHORT_SEARCH", 20)
    seen = Counter()
    for seed in range(6000 if FULL else 40):
        board = random_room(seed) if seed % 3 else random_board(seed)
        graph, rng = Graph(board, most=2500 if FULL else 1000), random.Random(seed)
        for _ in range(0 if graph.too_large else 8):
            steps = graph.random_detour(rng)
            plan = parse_plan(", ".join(f"{verb}[{text}]" for verb, text in steps))
            length, result = graph.length(steps), check(board, plan)
            expected = "invalid" if length is None else "valid"
            assert (result.verdict, result.length) == (expected, length), f"{board}\n{plan}"
            routed = routed_rightly(board, plan, length, rng)
            seen[expected, routed, Relaxation(board, 10**5).follow(plan.steps).possible] += 1
    assert seen["valid", True, True] > 20 and seen["invalid", False, True], seen


def routed_rightly(board, plan, length, rng):
    """A valid plan has a route with no more unlisted changes than it needs, as has its opening."""
    radius, unlisted = rng.choice([0, 1, 3]), 99 if length is None else length - plan.length
    route = Router(board, plan.steps, True, radius, 10**6).next_route(unlisted)
    if length is not None:
        opening = Router(board, plan.steps[:-1], False, radius, 10**6).next_route(unlisted)
        assert route is not None and opening is not None, f"{board}\n{plan}"
    return route is not None
