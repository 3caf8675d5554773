"""The family files of the frontier suite."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveInt, model_validator

from babaisai.errors import unknown
from babaisai.levels.family_file import Colours, FamilyFile, Nouns, Table
from babaisai.levels.frontier.mechanisms import DECOYS, ENDINGS, GATES, Part


def _among(parts: dict[str, Part]) -> AfterValidator:
    def check(weights: dict[str, int]) -> dict[str, int]:
        for name in weights.keys() - parts.keys():
            raise unknown("part", name, parts)
        return weights

    return AfterValidator(check)


Weights = dict[str, Annotated[PositiveInt, Field(le=1000)]]
Side = Annotated[int, Field(ge=7, le=40)]


class Member(Table):
    description: str = ""
    depth: int = Field(ge=1, le=12)
    size: tuple[Side, Side]
    decoys: int = Field(2, ge=0, le=8)
    pair: Literal["twins", "impossible"] | None = None


class CaveFile(FamilyFile):
    kind: Literal["cave"]
    max_steps: PositiveInt = 400
    nouns: Nouns
    colours: Colours = Field(min_length=2)
    gates: Annotated[Weights, _among(GATES), Field(min_length=1)]
    endings: Annotated[Weights, _among(ENDINGS), Field(min_length=1)]
    decoys: Annotated[Weights, _among(DECOYS), Field(min_length=1)]
    families: dict[str, Member] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_nouns(self) -> Self:
        if not 6 <= len(set(self.nouns)) == len(self.nouns) <= 18:
            raise ValueError("give 6 to 18 nouns, all different")
        return self


class RenamedFile(FamilyFile):
    kind: Literal["renamed"]
    name: str
    description: str = ""
    of: str
    made_up: tuple[Annotated[str, Field(pattern="^[a-z]{2,6}$")], ...] = Field(min_length=5)
