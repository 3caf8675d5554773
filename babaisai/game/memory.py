"""What a board holds that its pieces do not show. Only a few of the later words need any."""

from collections.abc import Iterator
from typing import NamedTuple

from babaisai.game.pieces import Piece, spell

Place = tuple[int, int, int]  # x, y, and the height in that cell's stack


class Past(NamedTuple):
    """What one piece remembers."""

    origin: str = ""  # what REVERT makes of it: a noun, or a word in capitals
    trail: tuple[Piece, ...] = ()  # how it began each turn, the latest first
    rewound: int = 0  # for how many turns it has been BACK


NO_PAST = Past()


class Memory(NamedTuple):
    pasts: tuple[tuple[Place, Past], ...] = ()
    level_facing: str = "d"
    spellable: frozenset[str] | None = None  # the words that letters can spell, if not all

    def lines(self) -> Iterator[str]:
        """As headers of the level format."""
        if self.spellable is not None:
            yield " ".join(["letters spell:", *sorted(self.spellable)])
        if self.level_facing != "d":
            yield f"level faces: {self.level_facing}"
        for (x, y, height), past in self.pasts:
            trail = " ".join(f"{piece.x},{piece.y},{spell(piece)}" for piece in past.trail)
            for key, value in (("was", past.origin), ("trail", trail), ("back", past.rewound)):
                if value:
                    yield f"piece {x},{y},{height} {key}: {value}"
