"""The limits on a board's size, and on the work that its rules can cause."""

MAX_SIDE = 100
MAX_PIECES = 10_000
MAX_STACK = 500
MAX_READINGS = 1_000  # of one line of stacked words
MAX_WORDS = 200_000  # in all readings of all lines
MAX_RULES = 200_000  # counted again for each noun that ALL, NOT, GROUP or MIMIC stands for
MAX_CHECKS = 1_000_000  # of a cell, a piece or a condition, in one turn
MAX_STEPS = 64  # that repeated rules can give one piece in a turn
MAX_TRAIL = 500  # turns that a piece remembers for BACK


class TooComplexError(Exception):
    """A limit was passed. As in the real game, the turn that does so empties the board."""


class Budget:
    """Counts something, and raises `TooComplexError` once there is too much of it."""

    def __init__(self, limit: float, what: str) -> None:
        self.limit, self.what, self.spent = limit, what, 0

    def spend(self, amount: int) -> None:
        self.spent += amount
        if self.spent > self.limit:
            raise TooComplexError(f"more than {self.limit:,} {self.what}")
