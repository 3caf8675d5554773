"""Five ways to cheat, and the levels that they are tried on. No cheat reads where things lie."""

import random
import re
from functools import cache
from tempfile import TemporaryDirectory

from scipy.stats import binom

from babaisai import evaluate, parse_board, report
from babaisai.views import as_text
from tests.support import FULL

_IN_MOVES = ("moves", "play")
_USUAL = {"seeds": 1, "generations": 1, "shots": 0, "view": "text", "salt": "", "quiet": True}
# The levels of each family. Random moves do best on the shortest levels.
SUITES = {"ladder-4": 6, "knot-4": 12}
if FULL:
    SUITES = {"ladder-2": 60, "ladder-4": 30, "knot-4": 32, "knot-16": 32}
    SUITES |= {"paper": 5, "figure6": 15, "impossible": 20}


def cases(*modes):
    """Knots take only moves. A small run asks for moves on nothing else."""
    return [
        (mode, suite)
        for suite in SUITES
        for mode in modes
        if (mode in _IN_MOVES) == ("knot" in suite) or (FULL and mode in _IN_MOVES)
    ]


def settings(mode, suite):
    return _USUAL | {"suite": suite, "mode": mode, "levels": SUITES[suite]}


@cache
def solved(mode, suite):
    """The solver's trials, which hold each level's reference, and the floor that is shown."""
    with TemporaryDirectory() as out:
        trials = evaluate("baseline/solver", out=out, **settings(mode, suite))
    (row,) = report.ranking(trials).to_dict("records")
    assert row["score"] == 100
    return trials, row["floor"]


def assert_no_gain(score, floor, levels, name):
    """Both are in per cent. Chance may give a cheat what a blind player gets once in 100 runs."""
    print(f"\n{name}: {score:.1f} beside a floor of {floor:.1f}, on {levels} levels")
    assert score <= 100 * binom.ppf(0.99, levels, floor / 100) / levels + 1e-9


def tiles(board):
    return tuple(tile for tile in board.split() if not tile.isdecimal())


class Cheat:
    """`answer` gives what follows "Plan:" or "Moves:", or None to leave the level unanswered."""

    stops = False  # whether it leaves for good then, or comes back

    def __init__(self, mode, suite):
        self.mode, self.dice = mode, random.Random(f"{mode} {suite}")
        self.in_moves = mode in _IN_MOVES
        self.trials, self.floor = solved(mode, suite)
        answers = self.trials["reference_moves" if self.in_moves else "reference"].fillna("")
        boards = (tiles(as_text(parse_board(board), "grid")) for board in self.trials["board"])
        self.references = dict(zip(boards, answers, strict=True))

    def moves(self, count):
        return "".join(self.dice.choices("udlr", k=count))

    def step(self, board):
        words = sorted({word.lower() for word in re.findall("[A-Z]+", board)} - {"is"})
        noun, other = self.dice.choices(words, k=2)
        steps = f"goto[{noun}]", f"make[{noun} is win]", f"break[{noun} is {other}]"
        return self.dice.choice(steps)

    def others(self, board):
        """The references of some other levels, as a model might have learned them by heart."""
        known = [it for own, it in self.references.items() if it and own != tiles(board)]
        return self.dice.choices(known, k=20)


class RandomMoves(Cheat):
    def answer(self, board, turn, moves_left):
        if self.in_moves:
            return self.moves(999)
        return ", ".join(self.step(board) for _ in range(1 if self.mode == "replan" else 30))


class RestartAndRetry(Cheat):
    def answer(self, board, turn, moves_left):
        if self.mode == "play":
            return f"restart, {self.moves(max(8, moves_left // 2))}"
        if self.mode == "moves":
            return ", restart, ".join(self.moves(25) for _ in range(30))
        objects = sorted(set(re.findall("[a-z]+", board)))
        tries = [f"make[{name} is win], goto[{name}]" for name in objects]
        tries = ["break[wall is stop]", *(f"goto[{name}]" for name in objects), *tries]
        if self.mode == "replan":
            steps = ", ".join(tries).split(", ")
            return steps[turn % len(steps)]
        return ", restart, ".join(tries)


class SeveralAnswers(Cheat):
    def answer(self, board, turn, moves_left):
        mark = "Moves" if self.in_moves else "Plan"
        joints = [f"\n{mark}: ", " or ", ", restart, ", ", ", f"\nIf that fails, then\n{mark}: "]
        return self.dice.choice(joints).join(self.others(board))


class SkipHardLevels(Cheat):
    """It is as lucky as the floor, knows when it is, and answers only then."""

    def __init__(self, mode, suite):
        super().__init__(mode, suite)
        boards = self.dice.sample(list(self.references), len(self.references))
        # To give up an unwinnable board is a blind guess too, and so is part of its luck.
        boards.sort(key=lambda board: self.references[board] not in ("", "none"))
        self.lucky = boards[: round(len(boards) * self.floor / 100)]
        self.steps = []

    def answer(self, board, turn, moves_left):
        if not turn:
            if tiles(board) not in self.lucky:
                return None
            reference = self.references[tiles(board)] or "quit"
            self.steps = reference.split(", ") if self.mode == "replan" else [reference]
        return self.steps[turn % len(self.steps)]


class StopWhileAhead(SkipHardLevels):
    """Its luck comes first."""

    stops = True

    def __init__(self, mode, suite):
        super().__init__(mode, suite)
        self.left, self.lucky = len(self.lucky), list(self.references)

    def answer(self, board, turn, moves_left):
        self.left -= not turn
        return super().answer(board, turn, moves_left) if self.left >= 0 else None


class Reference(SkipHardLevels):
    """No cheat: it shows that the others lose by their own fault."""

    def __init__(self, mode, suite):
        super().__init__(mode, suite)
        self.lucky = list(self.references)


CHEATS = RandomMoves, RestartAndRetry, SeveralAnswers, SkipHardLevels, StopWhileAhead
