"""The fields and checks that family files share, and the file of a renamed family."""

import re
from collections.abc import Collection
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from babaisai.errors import unknown
from babaisai.game.words import COLOURS, is_noun


def _check_noun(word: str) -> str:
    if not (re.fullmatch("[a-z]+", word) and is_noun(word)):
        raise ValueError(f"{word!r} is not a noun. Use a lower-case word such as 'ball'")
    return word


def each_among(kind: str, known: Collection[str]) -> AfterValidator:
    """Check the items of a list, or the keys of a table."""

    def check(names: Collection[str]) -> Collection[str]:
        for name in names:
            if name not in known:
                raise unknown(kind, name, known)
        return names

    return AfterValidator(check)


Nouns = Annotated[tuple[Annotated[str, AfterValidator(_check_noun)], ...], Field(min_length=1)]
Colours = Annotated[tuple[str, ...], Field(min_length=1), each_among("colour", COLOURS)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class FamilyFile(Table):
    version: int = Field(1, ge=1)


class RenamedFile(FamilyFile):
    """Another family's boards, with other names shown for the property words."""

    kind: Literal["renamed"]
    name: str
    description: str = ""
    of: str
    made_up: tuple[Annotated[str, Field(pattern="^[a-z]{2,6}$")], ...] = Field(min_length=5)
