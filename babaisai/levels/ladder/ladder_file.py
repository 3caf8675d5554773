"""The family file of a ladder, and the mixes of choices that each of its rungs allows."""

from functools import cache
from itertools import combinations_with_replacement
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from babaisai.errors import unknown
from babaisai.levels.family_file import FamilyFile, Nouns, Table
from babaisai.levels.ladder.choices import KINDS

_MOST_NOUNS = 55  # the kinds of object that the kernel can tell apart


def _check_kind(name: str) -> str:
    if name not in KINDS:
        raise unknown("kind of choice", name, KINDS)
    return name


Side = Annotated[int, Field(ge=7, le=50)]
Count = Annotated[int, Field(ge=1, le=16)]


class Rung(Table):
    description: str = ""
    depth: int = Field(ge=2, le=48)
    choices: tuple[Count, Count]
    lookahead: int = Field(2, ge=1)
    size: tuple[Side, Side]


class LadderFile(FamilyFile):
    kind: Literal["ladder"]
    nouns: Nouns
    more_nouns: Nouns | tuple[()] = ()
    kinds: tuple[Annotated[str, AfterValidator(_check_kind)], ...] = tuple(KINDS)
    families: dict[str, Rung] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_rungs(self) -> Self:
        nouns = self.nouns + self.more_nouns
        if not len(set(nouns)) == len(nouns) <= _MOST_NOUNS:
            raise ValueError(f"give at most {_MOST_NOUNS} nouns, all different")
        for name, rung in self.families.items():
            if not self.mixes(rung):
                raise ValueError(
                    f"no mix of {rung.choices[0]} to {rung.choices[1]} choices gives {name} its "
                    f"{rung.depth} steps and a lookahead of {rung.lookahead}. Change those "
                    "numbers, or list more nouns or kinds"
                )
        return self

    def mixes(self, rung: Rung) -> list[tuple[str, ...]]:
        return _mixes(rung, frozenset(self.kinds), len(self.nouns), len(self.more_nouns))


def nouns_needed(mix: tuple[str, ...]) -> tuple[int, int]:
    """For objects, with the player and the goal; and in all. Scarce words share one noun."""
    things = 2 + sum(KINDS[name].things for name in mix)
    return things, things + sum(KINDS[name].words for name in mix) - max(mix.count("scarce") - 1, 0)


@cache
def _mixes(rung: Rung, names: frozenset[str], nouns: int, more: int) -> list[tuple[str, ...]]:
    ending = 2 if rung.depth > 2 else 1  # the steps that make something WIN and walk to it

    def fits(mix: tuple[str, ...]) -> bool:
        if sum(KINDS[name].steps for name in mix) + ending != rung.depth:
            return False
        things, in_all = nouns_needed(mix)
        return (
            sum(KINDS[name].tolls for name in mix) + ending >= rung.lookahead
            # At best a hand-over makes step 2, and its toll is the last step before the ending.
            and ("hand-over" not in mix or rung.depth - ending - 2 >= rung.lookahead)
            and all(mix.count(name) == 1 for name in mix if KINDS[name].once)
            and things <= nouns
            and in_all <= nouns + more
        )

    counts = range(rung.choices[0], rung.choices[1] + 1)
    every = (mix for n in counts for mix in combinations_with_replacement(sorted(names), n))
    return list(filter(fits, every))
