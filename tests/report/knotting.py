"""Scripted players of knots. Their replies and tokens are test inputs, never results."""

import random
from functools import cache

from babaisai import evaluate, families
from babaisai.levels import load_family
from babaisai.models import Reply, Usage
from babaisai.views import read_text_view


@cache
def knots():
    """The bank, by the places of each board's pieces."""
    banks = [load_family(name).source for name in families() if name.startswith("knot-")]
    return {_places(knot.board): knot for bank in banks for knot in bank.knots}


def _places(board):
    return board.blocks, frozenset((piece.x, piece.y, piece.name) for piece in board.pieces)


class Player:
    """It wins up to a rung, in 10 tokens for each push squared. Above that it moves at random."""

    def __init__(self, name, reach):
        self.name, self.reach = name, reach

    def complete(self, messages):
        knot = knots()[_places(read_text_view(messages[-1].text.split("```")[-2]))]
        moves = knot.moves
        if knot.rung > self.reach:
            moves = "".join(random.Random(moves).choices("udlr", k=len(moves) - 1))
        return Reply(f"Moves: {moves}", usage=Usage(input=1000, output=10 * knot.rung**2))


def take(out, *players, suite="knots", **flags):
    return evaluate(list(players), suite, out=out, quiet=True, price="1,10", **flags)
