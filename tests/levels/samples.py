"""Levels that several tests look at. Some take seconds to certify, so each is drawn once."""

from functools import cache

from babaisai.levels import draw


@cache
def _draw(family, seed, split):
    return draw(family, seed, split=split)


def sample(family, seed, split="test"):
    """The level of a seed, or its pair of levels."""
    return _draw(family, seed, split)
