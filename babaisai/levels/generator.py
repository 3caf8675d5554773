"""Draw a level: the same one for a family, seed and index, everywhere and for good."""

import operator
from dataclasses import replace
from functools import partial

from babaisai.errors import UserError, unknown
from babaisai.files import PathLike
from babaisai.game.words import CORE_PROPERTIES
from babaisai.levels.family import load_family
from babaisai.levels.family_file import RenamedFile
from babaisai.levels.knots.bank import Bank
from babaisai.levels.layout import Layout
from babaisai.levels.level import SPLITS, Level
from babaisai.levels.randomness import SeededRandom, stretched

_MOST_TRIES = 3_000


def generate(
    family: PathLike, seed: int = 0, index: int = 0, *, split: str = "test", salt: str = ""
) -> Level:
    """A certified level. For the level of a suite's trial, use `babaisai show --suite`."""
    return draw(family, seed, index, split=split, salt=salt)[0]


def draw(
    family: PathLike,
    seed: int,
    index: int = 0,
    *,
    split: str = "test",
    salt: str = "",
    cast: str = "",
) -> tuple[Level, ...]:
    """One level, or two that belong together. Families that share a `cast` share their objects."""
    if split not in SPLITS:
        raise unknown("split", split, SPLITS)
    try:
        seed, index = operator.index(seed), operator.index(index)
    except TypeError:
        raise UserError("The seed and the index must be whole numbers, such as 0.") from None
    found = load_family(family)
    name, version, source = found.name, found.version, found.source
    if isinstance(source, RenamedFile):
        # The renaming depends only on the seed, as its examples and tests share a prompt.
        renaming = _renaming(source, SeededRandom(name, version, seed, stretched(salt)))
        levels = draw(source.of, seed, index, split=split, salt=salt, cast=cast)
        return tuple(replace(x, family=name, version=version, renaming=renaming) for x in levels)

    key = split, seed, index, stretched(salt)
    if isinstance(source, Bank):
        disguise = SeededRandom(name, *key[1:]) if salt else None
        return (Level(name, version, seed, **source.draw(seed + index, split, disguise)._asdict()),)

    attempt = partial(source.attempt, SeededRandom(name, version, *key), split)
    if cast and isinstance(source, Layout):
        attempt = partial(attempt, source.cast(SeededRandom(cast, *key)))
    for _ in range(_MOST_TRIES):
        if group := attempt():
            return tuple(Level(name, version, seed, **proven._asdict()) for proven in group)
    raise UserError(
        f"None of {_MOST_TRIES:,} boards of {name} made a fair level in the {split} split. Check "
        "that its plan is the only shortest way to win, and that its pieces have room to vary."
    )


def _renaming(file: RenamedFile, rng: SeededRandom) -> dict[str, str]:
    """The property words swapped among themselves, or made up. None keeps its own name."""
    words = rng.pick((CORE_PROPERTIES, file.made_up))
    while True:
        renaming = dict(zip(CORE_PROPERTIES, rng.shuffled(words), strict=False))
        if all(real != shown for real, shown in renaming.items()):
            return renaming
