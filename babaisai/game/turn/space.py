"""Where the units are, filed by cell and by noun."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import count

from babaisai.game.limits import Budget
from babaisai.game.memory import Memory
from babaisai.game.pieces import READING_ORDER, Cell, Frame, Piece
from babaisai.game.turn.units import OUTSIDE, Unit


class Space:
    def __init__(self, frame: Frame, pieces: Iterable[Piece], memory: Memory, limit: float) -> None:
        self.frame = frame
        self.checks = Budget(limit, "checks in a turn")
        self.level = Unit("level", OUTSIDE, False, None, memory.level_facing)
        self.units: dict[Unit, int] = {}  # each with a serial number
        self.by_noun: defaultdict[str, dict[Unit, None]] = defaultdict(dict)
        self.stacks: dict[Cell, list[Unit]] = {}
        self._serials = count()
        self._empties: dict[Cell, Unit] = {}
        # Reading order, so that equal boards play alike however their pieces were listed.
        for name, x, y, word, colour, facing in sorted(pieces, key=READING_ORDER):
            unit = Unit(name, (x, y), word, colour, facing)
            self.units[unit], self.by_noun[unit.noun][unit] = next(self._serials), None
            self.stacks.setdefault(unit.cell, []).append(unit)
        self.empty_count = frame.width * frame.height - len(frame.blocks.union(self.stacks))
        for (x, y, height), past in memory.pasts:
            self.stacks[x, y][height].past = past

    def pieces(self) -> tuple[Piece, ...]:
        return tuple([unit.piece() for stack in self.stacks.values() for unit in stack])

    def is_open(self, cell: Cell) -> bool:
        width, height, blocks, _ = self.frame
        return 0 <= cell[0] < width and 0 <= cell[1] < height and cell not in blocks

    def open_cells(self) -> list[Cell]:
        width, height, blocks, _ = self.frame
        self.checks.spend(width * height)
        return [(x, y) for y in range(height) for x in range(width) if (x, y) not in blocks]

    def at(self, cell: Cell) -> Sequence[Unit]:
        """What is in a cell: its pieces, or else its EMPTY."""
        stack = self.stacks.get(cell)
        self.checks.spend(len(stack) if stack else 1)
        if stack:
            return stack
        if not self.is_open(cell):
            return ()
        if cell not in self._empties:
            self._empties[cell] = Unit("empty", cell, False, None, "")
        return (self._empties[cell],)

    def named(self, nouns: Collection[str]) -> list[Unit]:
        units = [unit for noun in nouns for unit in self.by_noun[noun]]
        units.sort(key=self.units.__getitem__)
        self.checks.spend(len(units))
        if "empty" in nouns:
            units += [self.at(cell)[0] for cell in self.open_cells() if not self.stacks.get(cell)]
        return [*units, self.level] if "level" in nouns else units

    def _put_down(self, unit: Unit) -> None:
        stack = self.stacks.setdefault(unit.cell, [])
        self.empty_count -= not stack and self.is_open(unit.cell)
        stack.append(unit)

    def _pick_up(self, unit: Unit) -> None:
        stack = self.stacks[unit.cell]
        stack.remove(unit)
        self.empty_count += not stack and self.is_open(unit.cell)
