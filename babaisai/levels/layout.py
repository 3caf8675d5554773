"""Families that scatter a few pieces over a fixed board, as the paper's do."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from babaisai.errors import UserError, unknown
from babaisai.game import Board, Piece, is_core, parse_board
from babaisai.game.pieces import Cell
from babaisai.levels.certificate import certify
from babaisai.levels.family_file import Colours, FamilyFile, Nouns, Table
from babaisai.levels.level import Proven, new_board, split_of
from babaisai.levels.randomness import SeededRandom
from babaisai.plans import Plan, parse_plan

ROLES = ("goal", "other", "third", "fourth")
Cast = tuple[tuple[str, str], ...]  # the noun and colour of each role

_ROLE = re.compile(r"\$([A-Za-z]+)(?:_(COLOUR|colour))?")
_AREA = re.compile(r"(\d{1,3})(?:-(\d{1,3}))? *, *(\d{1,3})(?:-(\d{1,3}))?")
_STAND_INS: Cast = (("ball", "red"), ("key", "green"), ("door", "blue"), ("rock", "red"))


def _filled(text: str, cast: Cast, coloured: bool = True) -> str:
    """`$goal` is the object of a role, `$GOAL` its noun tile and `$GOAL_COLOUR` its colour tile."""

    def fill(match: re.Match[str]) -> str:
        role = match[1].lower()
        if role not in ROLES[: len(cast)]:
            raise unknown("role", role, ROLES[: len(cast)])
        noun, colour = cast[ROLES.index(role)]
        word = colour if match[2] else noun
        return word.upper() if match[1].isupper() else f"{word}:{colour}" if coloured else word

    return _ROLE.sub(fill, text)


# Most casts fill a text in the same way, so reading it has a cache of its own.
_parse_board = lru_cache(maxsize=1024)(parse_board)
_parse_plan = lru_cache(maxsize=1024)(parse_plan)


@lru_cache(maxsize=8192)
def _drawn(text: str, cast: Cast) -> Board:
    return _parse_board(_filled(text, cast), warn=False)  # a part has words without their objects


@lru_cache(maxsize=4096)
def _planned(text: str, cast: Cast) -> Plan | None:
    return _parse_plan(_filled(text, cast, coloured=False))


def _check_drawing(text: str) -> str:
    if not is_core(_drawn(text, _STAND_INS)):
        raise ValueError("a family may use only the core words, with one word to a cell")
    return text


def _check_plan(text: str) -> str:
    if not _planned(text, _STAND_INS):
        raise ValueError(f"{text!r} is not a plan. Write one like make[$goal is win], goto[$goal]")
    return text


Drawing = Annotated[str, AfterValidator(_check_drawing)]
Plans = Annotated[tuple[Annotated[str, AfterValidator(_check_plan)], ...], Field(min_length=1)]


class Put(Table):
    put: Drawing
    at: str


class Choice(Table):
    one_of: tuple[tuple[Put, ...], ...] = Field(min_length=1)


class Variant(Table):
    description: str = ""
    place: tuple[Put, ...] = ()
    plans: Plans | None = None


class Subset(Table):
    description: str = ""
    goal: Nouns


class LayoutFile(FamilyFile):
    name: str = Field(pattern=r"^[A-Za-z0-9][\w.#-]*$")
    kind: Literal["layout"] = "layout"
    description: str = ""
    board: Drawing
    nouns: Nouns = ("ball", "key", "door")
    colours: Colours = ("red", "green", "blue")
    nouns_repeat: bool = False
    plans: Plans
    areas: dict[str, str] = {}
    place: tuple[Put, ...] = ()
    choice: tuple[Choice, ...] = ()
    variants: dict[str, Variant] = {}
    subsets: dict[str, Subset] = {}

    @model_validator(mode="after")
    def _check_subsets(self) -> Self:
        for name, subset in self.subsets.items():
            if not set(subset.goal) <= set(self.nouns):
                raise ValueError(f"the goals of subset {name!r} must be among the nouns")
        return self

    def layouts(self) -> Iterator[tuple[str, str, "Layout"]]:
        """The name, description and layout of each variant in each subset."""
        for tag, subset in ({"": Subset(goal=self.nouns)} | self.subsets).items():
            for suffix, variant in ({"": Variant()} | self.variants).items():
                parts = self.description, variant.description, subset.description
                layout = Layout(self, variant, subset.goal)
                yield self.name + suffix + tag, " ".join(filter(None, parts)), layout

    def faults(self) -> Iterator[tuple[str, str]]:
        """The faults that involve several keys: the text at fault, and why."""
        puts = [*self.place, *(put for v in self.variants.values() for put in v.place)]
        puts += [put for choice in self.choice for option in choice.one_of for put in option]
        plans = [*self.plans, *(plan for v in self.variants.values() for plan in v.plans or ())]
        roles = ROLES[: len(Layout(self, Variant(), self.nouns).cast(SeededRandom()))]
        for text in self.board, *plans, *(put.put for put in puts):
            for match in _ROLE.finditer(text):
                if match[1].lower() not in roles:
                    yield match[0], f"there are too few nouns to have a {match[0]}. Add some."
        for put in puts:
            try:
                self.spots(put)
            except UserError as error:
                yield self.areas.get(put.at, put.at), f"{error}."

    def spots(self, put: Put) -> tuple[Cell, ...]:
        """Where the top left corner of what is put may lie."""
        board, part = _drawn(self.board, _STAND_INS), _drawn(put.put, _STAND_INS)
        room = board.width - part.width, board.height - part.height
        return _spots(self.areas.get(put.at, put.at), *room)


@lru_cache(maxsize=1024)
def _spots(area: str, right: int, bottom: int) -> tuple[Cell, ...]:
    cells: list[Cell] = []
    for part in area.split(";"):
        match = _AREA.fullmatch(part.strip())
        if not match:
            raise UserError(f"{area!r} is not an area. Name one of [areas], or write '1-4,2; 6,0'")
        x, y = int(match[1]), int(match[3])
        last_x, last_y = int(match[2] or x), int(match[4] or y)
        if not (x <= last_x <= right and y <= last_y <= bottom):
            raise UserError(f"{part.strip()!r} is off the board: stay within 0-{right},0-{bottom}")
        cells += [(i, j) for j in range(y, last_y + 1) for i in range(x, last_x + 1)]
    return tuple(dict.fromkeys(cells))


@dataclass(frozen=True, eq=False)
class Layout:
    """One family of a layout file."""

    file: LayoutFile
    variant: Variant
    goals: tuple[str, ...]

    @property
    def size(self) -> tuple[int, int]:
        board = _drawn(self.file.board, _STAND_INS)
        return board.width, board.height

    def attempt(
        self, rng: SeededRandom, split: str, cast: Cast | None = None
    ) -> list[Proven] | None:
        cast = cast or self.cast(rng)
        board = self.sample(rng, cast)
        proven = board and split_of(board) == split and certify(board, self.plans(cast))
        return [proven] if proven else None

    def cast(self, rng: SeededRandom) -> Cast:
        """An object for each role. With `nouns_repeat`, two may differ in colour alone."""
        looks = [(noun, colour) for noun in self.file.nouns for colour in self.file.colours]
        cast = [rng.pick([look for look in looks if look[0] in self.goals])]
        while len(cast) < len(ROLES):
            same = 2 if self.file.nouns_repeat else 1
            if not (looks := [look for look in looks if look[:same] != cast[-1][:same]]):
                break
            cast.append(rng.pick(looks))
        return tuple(cast)

    def plans(self, cast: Cast) -> list[Plan]:
        plans = (_planned(text, cast) for text in self.variant.plans or self.file.plans)
        return [plan for plan in plans if plan]

    def sample(self, rng: SeededRandom, cast: Cast) -> Board | None:
        """A board with each part on free cells; None if a part found no room."""
        base = _drawn(self.file.board, cast)
        options = tuple([rng.below(len(choice.one_of)) for choice in self.file.choice])
        pieces = list(base.pieces)
        taken = {(piece.x, piece.y) for piece in pieces} | base.blocks
        for spots, text in _puts(self, options):
            part = _drawn(text, cast).pieces
            barred = taken
            if len(part) != 1 or part[0][1:3] != (0, 0):  # all but a single piece
                barred = {(x - piece.x, y - piece.y) for x, y in taken for piece in part}
            if not (free := [spot for spot in spots if spot not in barred]):
                return None
            x, y = rng.pick(free)
            for name, right, down, is_word, colour, _ in part:
                pieces.append(Piece(name, x + right, y + down, is_word, colour))
                taken.add((x + right, y + down))
        return new_board((base.width, base.height), pieces, base.blocks)


@lru_cache(maxsize=4096)
def _puts(layout: Layout, options: tuple[int, ...]) -> list[tuple[tuple[Cell, ...], str]]:
    """The spots and the drawing of each part to put, given the option taken at each choice."""
    puts = [*layout.file.place, *layout.variant.place]
    for choice, option in zip(layout.file.choice, options, strict=True):
        puts += choice.one_of[option]
    # The part with the fewest spots goes first, so that it finds one free.
    return sorted([(layout.file.spots(put), put.put) for put in puts], key=lambda x: len(x[0]))
