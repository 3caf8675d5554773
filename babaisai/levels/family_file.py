"""What all family files have in common."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from babaisai.errors import unknown
from babaisai.game.words import COLOURS, is_noun


def _check_noun(word: str) -> str:
    if not (re.fullmatch("[a-z]+", word) and is_noun(word)):
        raise ValueError(f"{word!r} is not a noun. Use a lower-case word such as 'ball'")
    return word


def _check_colour(word: str) -> str:
    if word not in COLOURS:
        raise unknown("colour", word, COLOURS)
    return word


Nouns = Annotated[tuple[Annotated[str, AfterValidator(_check_noun)], ...], Field(min_length=1)]
Colours = Annotated[tuple[Annotated[str, AfterValidator(_check_colour)], ...], Field(min_length=1)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class FamilyFile(Table):
    version: int = Field(1, ge=1)
