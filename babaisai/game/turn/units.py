"""What a rule can be about: a piece, the EMPTY of one cell, or the LEVEL that holds them all."""

from babaisai.game.memory import NO_PAST
from babaisai.game.pieces import CLOCKWISE, STEPS, Cell, Piece, kind_of

OUTSIDE = (-9, -9)  # the level's own cell, which borders on no other


class Unit:
    """Rules know it by its `noun`. An EMPTY has no facing until something turns it."""

    __slots__ = ("cell", "colour", "facing", "gone", "name", "noun", "past", "word")

    def __init__(self, name: str, cell: Cell, word: bool, colour: str | None, facing: str) -> None:
        self.name, self.cell, self.word, self.colour, self.facing = name, cell, word, colour, facing
        self.noun = "text" if word else name
        self.gone = False
        self.past = NO_PAST

    @property
    def is_piece(self) -> bool:
        return self.noun != "empty" and self.cell != OUTSIDE

    @property
    def kind(self) -> str:
        return kind_of(self.piece())

    def piece(self) -> Piece:
        x, y = (0, 0) if self.cell is OUTSIDE else self.cell
        return Piece._make((self.name, x, y, self.word, self.colour, self.facing))


def ahead(cell: Cell, direction: str) -> Cell:
    dx, dy = STEPS[direction]
    return cell[0] + dx, cell[1] + dy


def turned(direction: str, quarters: int) -> str:
    """Clockwise."""
    return CLOCKWISE[(CLOCKWISE.index(direction) + quarters) % 4]
