"""The compiled rules and search, held to `game/`."""

import random
from dataclasses import replace

import numpy as np
import pytest

from babaisai import generate, parse_board
from babaisai.game import Board, Piece
from babaisai.levels.knots import kernel
from babaisai.levels.knots.search import explored, fatal_move, random_wins, shortest_win
from babaisai.levels.knots.tiles import board_from, fits, nouns_of
from tests.levels.knots.plain_search import layout, plain_search
from tests.support import FULL

NOUNS = ("baba", "keke", "rock", "flag")
TARGETS = ("you", "win", "stop", "push", "defeat", "push", "stop", *NOUNS)


def random_board(rng, side, room):
    """A crowded room, with stacks and many rules, in any corner of a square of blocks."""
    left, top = rng.choice((0, side - room)), rng.choice((0, side - room))
    cells = [(left + x, top + y) for x in range(room) for y in range(room)]
    words = {}
    for target in (*rng.choices(TARGETS, k=rng.randrange(room)), "win", "you"):
        (x, y), (dx, dy) = rng.choice(cells), rng.choice(((1, 0), (0, 1)))
        for n, word in enumerate((rng.choice(NOUNS), "is", target), -1):
            words[x + n * dx, y + n * dy] = word
    floor = {cell for cell in cells if cell in words or rng.random() > 0.15}
    pieces = {Piece(word, *cell, word=True) for cell, word in words.items() if cell in floor}
    pieces |= {
        Piece(rng.choice(NOUNS), *rng.choice(sorted(floor))) for _ in range(rng.randrange(2, 8))
    }
    blocks = {(x, y) for x in range(side) for y in range(side)} - floor
    return Board(side, side, tuple(sorted(pieces)), frozenset(blocks))


def random_boards(count, side, room):
    rng = random.Random(side)
    while count:
        board = random_board(rng, side, room)
        if fits(board) and board.having("you"):
            count -= 1
            yield board


def layouts_of(graph, node, nouns):
    """A position's board, with YOU in each cell of its room."""
    board = board_from(graph.tiles(node).reshape(graph.side, graph.side), nouns)
    cells = [cell for cell in range(graph.side**2) if graph.room(node) >> cell & 1]
    if not cells:
        return {None: board}
    (you,) = board.having("you")
    others = tuple(piece for piece in board.pieces if piece != you)
    moved = {cell: you._replace(x=cell % graph.side, y=cell // graph.side) for cell in cells}
    return {cell: replace(board, pieces=(*others, piece)) for cell, piece in moved.items()}


def is_over(board):
    """Nothing is YOU, and nothing will change any more."""
    return not board.having("you") and layout(board.play("w")) == layout(board)


@pytest.mark.parametrize("side", [8, 11, 16] if FULL else [8, 16])
def test_every_push_does_what_the_game_does(side):
    seen = set()
    for board in random_boards(5_000 if FULL else 60 if side == 8 else 15, side, room=6):
        graph, nouns = explored(board, 8), nouns_of(board)
        pushes = graph._edges[: graph._nodes[graph.size + 1, kernel.FIRST_OUT]]
        for source, target, _, action in pushes.tolist():
            cell = None if action & kernel.IS_JOINT else action % kernel.IS_JOINT // 8
            before = layouts_of(graph, source, nouns)[cell]
            after = before.play(kernel.MOVES[action % 8])
            assert after.won == (target == kernel.WON), (before, action % 8)
            assert bool(action & kernel.IS_CHANGE) == ({*before.rules} != {*after.rules})
            if not after.won:
                assert layout(after) in map(layout, layouts_of(graph, target, nouns).values())
            seen |= {(after.won, cell is None, before.rules != after.rules)}
    assert len(seen) >= 4


@pytest.mark.parametrize("side", [8, 11, 16] if FULL else [8])
def test_the_search_finds_every_position_and_the_fewest_pushes(side):
    wins = 0
    for board in random_boards(3_000 if FULL else 120, side, room=4):
        if not (plain := plain_search(board, 400)):
            continue
        graph, (fewest, reached) = explored(board, 5_000), plain
        assert graph.exhausted and (graph.pushes or None) == fewest, board
        listed = {
            layout(each)
            for node in range(1, graph.size + 1)
            for each in layouts_of(graph, node, nouns_of(board)).values()
        }
        assert listed <= reached
        for missing in reached - listed:
            assert is_over(replace(board, pieces=tuple(Piece(*each) for each in missing))), board
        wins += fewest is not None
    assert wins >= 5


@pytest.mark.parametrize(
    "family", ["knot-4", "knot-6", "knot-8", "knot-12", "knot-16"][: 5 if FULL else 2]
)
def test_a_plain_search_agrees_on_the_low_rungs(family):
    for seed in range(32 if FULL else 2):
        level = generate(family, seed)
        assert plain_search(level.board, 10**6)[0] == level.pushes


def test_a_win_may_lead_through_a_turn_with_nothing_you():
    """Baba becomes a rock and then a keke, which is YOU and WIN."""
    board = parse_board(
        "baba BABA . IS ROCK\nROCK IS KEKE IS YOU\nKEKE IS WIN # #\nBABA IS YOU # #"
    )
    assert shortest_win(board)[:2] == ("rw", 2) and not board.play("r").having("you")


def test_the_fatal_move_is_the_first_after_which_no_win_is_left():
    level, rng = generate("knot-8", 0), random.Random(0)
    assert fatal_move(level.board, level.moves) is fatal_move(level.board, level.moves[:-1]) is None
    tries = ("".join(rng.choices("udlr", k=300)) for _ in range(50))
    moves, fatal = next((m, n) for m in tries if (n := fatal_move(level.board, m)))
    assert plain_search(level.board.play(moves[: fatal - 1]), 10**6)[0]
    assert plain_search(level.board.play(moves[:fatal]), 10**6)[0] is None


def test_a_search_keeps_to_its_budget():
    board = generate("knot-16", 0).board
    whole = shortest_win(board)
    assert shortest_win(board, whole.positions).pushes == whole.pushes
    assert shortest_win(board, whole.positions - 1) == (None, 0, whole.positions - 1, False)


def test_random_wins_are_those_of_the_game():
    board, rng = parse_board("BABA IS YOU . .\nFLAG IS WIN . .\nbaba . . . flag"), random.Random(0)
    played = [board.play("".join(rng.choices("udlr", k=30))).won for _ in range(1_000)]
    assert 0.1 < np.mean(played) == pytest.approx(random_wins(board, 30, 20_000), abs=0.05)
