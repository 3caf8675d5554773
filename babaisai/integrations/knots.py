"""Knots for trainers: a mined file is theirs to train on, and the bank is the test set."""

from babaisai.levels.family import load_family
from babaisai.levels.knots.bank import Bank

MINE_SOME = "For knots to train on, run: babaisai mine --pushes 8 --count 1000 --out FILE.jsonl"


def knots_of(family: str) -> Bank | None:
    source = load_family(family).source
    return source if isinstance(source, Bank) else None


def is_test_set(family: str) -> bool:
    knots = knots_of(family)
    return knots is not None and knots.path is None


def keep_for_tests(family: str) -> str:
    """What a trainer is told of a rung of the bank."""
    return f"{load_family(family).name} is part of the test set, so do not train on it. {MINE_SOME}"
