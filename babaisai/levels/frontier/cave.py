"""Rooms, doors and rules, cut out of solid rock.

Nothing is cut next to anything else unless it is meant to be. So a rule set in a wall can move
only where it is given a way to, and a board has few enough positions to search them all.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from babaisai.game import Board, Piece
from babaisai.game.pieces import Cell
from babaisai.levels.level import new_board
from babaisai.levels.randomness import SeededRandom

Room = tuple[Cell, ...]

UP, DOWN, LEFT, RIGHT = (0, -1), (0, 1), (-1, 0), (1, 0)
_WAYS = UP, DOWN, LEFT, RIGHT
_ROOM_SIZES = (3, 3), (3, 3), (4, 3), (4, 3), (3, 4), (5, 3), (4, 4)
_CLOSET_SIZES = (1, 1), (2, 1), (1, 2), (2, 2)


class NoRoomError(Exception):
    """Something does not fit; start another cave."""


class Slot(NamedTuple):
    """The cell of a rule that a room opens onto, and the way into it."""

    cell: Cell
    way: Cell
    room: Room


def _on(cell: Cell, way: Cell, steps: int = 1) -> Cell:
    return cell[0] + steps * way[0], cell[1] + steps * way[1]


def _row(cell: Cell, place: int, length: int) -> list[Cell]:
    return [(cell[0] + i - place, cell[1]) for i in range(length)]


@dataclass
class Cave:
    width: int
    height: int
    rng: SeededRandom
    cut: set[Cell] = field(default_factory=set)
    pieces: dict[Cell, Piece] = field(default_factory=dict)
    loose: dict[Cell, Room] = field(default_factory=dict)  # the words that lie in rooms

    def board(self) -> Board:
        blocks = frozenset(product(range(self.width), range(self.height))) - self.cut
        return new_board((self.width, self.height), self.pieces.values(), blocks)

    def _fits(self, cells: Collection[Cell], touching: Collection[Cell] = ()) -> bool:
        for x, y in cells:
            if not (0 <= x < self.width and 0 <= y < self.height) or (x, y) in self.cut:
                return False
            for beside in (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1):
                if beside in self.cut and beside not in touching:
                    return False
        return True

    def _walls(self, room: Room, ways: Sequence[Cell]) -> list[tuple[Cell, Cell]]:
        walls = [(_on(cell, way), way) for cell in room for way in ways]
        return self.rng.shuffled([wall for wall in walls if wall[0] not in self.cut])

    def _write(self, cells: Sequence[Cell], words: Sequence[str], gap: int | None = None) -> None:
        self.cut.update(cells)
        for i, (cell, word) in enumerate(zip(cells, words, strict=True)):
            if i != gap:
                self.pieces[cell] = Piece(word, *cell, word=True)

    def _beyond(self, opening: Cell, way: Cell, sizes: Sequence[Cell]) -> Room | None:
        """A room that would fit just past an opening."""
        (x, y), (w, h) = _on(opening, way), self.rng.pick(sizes)
        left = {LEFT: x - w + 1, RIGHT: x}.get(way, x - self.rng.below(w))
        top = {UP: y - h + 1, DOWN: y}.get(way, y - self.rng.below(h))
        room = tuple(product(range(left, left + w), range(top, top + h)))
        return room if self._fits(room) else None

    def island(self) -> Room:
        """A room with no way in."""
        for _ in range(60):
            cell = self.rng.below(self.width), self.rng.below(self.height)
            if room := self._beyond(cell, self.rng.pick(_WAYS), _ROOM_SIZES):
                self.cut.update(room)
                return room
        raise NoRoomError

    def annex(self, room: Room, closet: bool = False) -> tuple[Room, Cell]:
        """A new room, and the doorway to it."""
        for door, way in self._walls(room, _WAYS) * 2:
            sizes = _CLOSET_SIZES if closet else _ROOM_SIZES
            if self._fits([door], room) and (annex := self._beyond(door, way, sizes)):
                self.cut.update((door, *annex))
                return annex, door
        raise NoRoomError

    def passage(self, room: Room, words: Sequence[str], place: int) -> Room:
        """A new room, which is entered by pushing one word of a rule into it."""
        for cell, way in self._walls(room, (UP, DOWN)) * 2:
            row, tunnel = _row(cell, place, len(words)), _on(cell, way)
            annex = self._fits([*row, tunnel], room) and self._beyond(tunnel, way, _ROOM_SIZES)
            if annex:
                self._write(row, words)
                self.cut.update((tunnel, *annex))
                return annex
        raise NoRoomError

    def rule(
        self,
        room: Room,
        words: Sequence[str],
        place: int,
        *,
        gap: bool = False,
        pocket: bool = False,
        behind: tuple[Sequence[str], int] | None = None,
    ) -> Slot:
        """Set a rule in a wall, so that the room opens onto the word at `place`.

        With `gap`, that word is missing. It can be pushed on only into a `pocket`, or into the
        gap of a rule `behind`; with neither, the rule is jammed.
        """
        ways = [UP, DOWN]
        if not (pocket or behind):
            ways += [RIGHT] * (place == 0) + [LEFT] * (place == len(words) - 1)
        for cell, way in self._walls(room, ways):
            row, back = _row(cell, place, len(words)), _on(cell, way)
            second = _row(back, behind[1], len(behind[0])) if behind else [back] * pocket
            if self._fits(row + second, room):
                self._write(row, words, place if gap else None)
                self.cut.update(second)
                if behind:
                    self._write(second, *behind)
                return Slot(cell, way, room)
        raise NoRoomError

    def bury(self, words: Sequence[str]) -> None:
        """Set a rule deep in the rock."""
        cells = list(product(range(self.width - len(words) + 1), range(self.height)))
        for cell in self.rng.shuffled([cell for cell in cells if cell not in self.cut]):
            if self._fits(row := _row(cell, 0, len(words))):
                return self._write(row, words)
        raise NoRoomError

    def feeding(self, slot: Slot) -> list[Cell]:
        """The cells of a slot's room from which a word could be pushed into it, nearest first."""
        cells = [_on(slot.cell, slot.way, -1)]
        for cell in cells:
            for way in _WAYS:
                last, pusher = _on(cell, way), _on(cell, way, 2)
                if last in slot.room and last not in cells and pusher in slot.room:
                    cells.append(last)
        return cells

    def stuck(self, slot: Slot) -> list[Cell]:
        feeding = self.feeding(slot)
        return [cell for cell in slot.room if cell not in feeding]

    def vacant(self, cells: Sequence[Cell]) -> Cell:
        if not (free := [cell for cell in cells if cell not in self.pieces]):
            raise NoRoomError
        return self.rng.pick(free)

    def drop(self, word: str, cells: Sequence[Cell], room: Room) -> Cell:
        cell = self.vacant(cells)
        self.pieces[cell], self.loose[cell] = Piece(word, *cell, word=True), room
        return cell

    def stand(self, noun: str, colour: str | None, cells: Sequence[Cell]) -> None:
        cell = self.vacant(cells)
        self.pieces[cell] = Piece(noun, *cell, colour=colour)
