"""Which levels a trainer gets for a name: its families, from easy to hard, each in one split."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

from babaisai.errors import UserError, unknown
from babaisai.files import PathLike
from babaisai.levels import Level, draw, load_family
from babaisai.levels.family import expanded
from babaisai.levels.knots.bank import HELD_OUT
from babaisai.tasks.suites import Suite, load_suites

Names = PathLike | Iterable[PathLike]

_SPLITS = ("train", "test")


@dataclass(frozen=True)
class Supply:
    """The levels of one family in one split."""

    family: str
    split: str
    knots: int | None = None  # how many there are; other families never run out

    def draw(self, seed: int) -> tuple[Level, ...]:
        return draw(self.family, seed, split=self.split)

    @property
    def difficulty(self) -> tuple[bool, int]:
        """Families with no rung come first, then the ladder, then knots."""
        return bool(self.knots), load_family(self.family).rung or 0


def check_split(split: str | None) -> None:
    if split not in (None, *_SPLITS):
        raise unknown("split", str(split), _SPLITS)


def listed(names: Names) -> list[str]:
    return [str(name) for name in ([names] if isinstance(names, str | os.PathLike) else names)]


def families_of(names: Names) -> dict[str, Suite]:
    """A suite stands for the families that it tests. Each has the first suite that poses it."""
    found: dict[str, Suite] = {}
    for name in chain.from_iterable(map(expanded, listed(names))):
        for suite in load_suites(name):
            found |= {family: suite for family in suite.tests if family not in found}
    return found


def supplies_of(families: Iterable[str], split: str | None) -> dict[str, Supply]:
    """With no `split` they are for training, but for a test set, which comes with a warning."""
    every = {family: _supply(family, split) for family in families}
    found = {family: supply for family, supply in every.items() if supply.knots != 0}
    if empty := [family for family in every if family not in found]:
        problem = f"{empty[0]} has no knots in the {every[empty[0]].split} split. Mine more."
        if not found:
            raise UserError(problem)
        warnings.warn(problem, stacklevel=3)
    tests = (load_family(family).knots for family in found if found[family].split == "test")
    if split is None and (bank := next(tests, None)):
        warnings.warn(bank.not_for_training, stacklevel=3)
    return found


def _supply(family: str, split: str | None) -> Supply:
    if not (bank := load_family(family).knots):
        return Supply(family, split or "train")
    if bank.is_test_set and split == "train":
        raise UserError(bank.not_for_training)
    split = split or ("test" if bank.is_test_set else "train")
    if split == "test" and not bank.is_test_set:
        held_out = f"{bank.path}{HELD_OUT}:{load_family(family).name}"
        return Supply(held_out, split, len(bank) - len(bank.training_knots))
    return Supply(family, split, len(bank.knots_in(split)))
