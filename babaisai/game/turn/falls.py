"""FALL, in each of its directions."""

from bisect import bisect_left, bisect_right

from babaisai.game.pieces import OPPOSITE, STEPS, Cell
from babaisai.game.turn.steps import Step
from babaisai.game.turn.units import Unit, ahead
from babaisai.game.turn.world import World
from babaisai.game.words import FALLS, LOCKS

Key = tuple[int, ...]  # a cell with its lane first, so that a lane's cells sort together


def fall(world: World) -> None:
    """Drop pieces, the foremost first, until all have come to rest. Opposite directions cancel."""
    for _ in range(max(world.frame.width, world.frame.height)):
        fell = False
        for direction, word in FALLS.items():
            if not (units := world.having(word)):
                continue
            (dx, dy), against = STEPS[direction], FALLS[OPPOSITE[direction]]
            obstacles = Obstacles(world, vertical=dx == 0)
            for unit in sorted(units, key=lambda u: -dx * u.cell[0] - dy * u.cell[1]):
                if unit.is_piece and world.count(unit, word) > world.count(unit, against):
                    fell |= _drop(world, unit, world.heading(unit, direction), obstacles)
        if not fell:
            return


class Obstacles:
    """The cells where something might happen to a falling piece. It can skip all the others."""

    def __init__(self, world: World, vertical: bool) -> None:
        self.world, book = world, world.book
        self.order = 1 if vertical else -1  # makes a cell a key
        self.length = world.frame.height if vertical else world.frame.width
        self.for_phantoms = frozenset(book.nouns_with("weak", "hold"))
        solid = book.nouns_with("stop", "push", "pull", "open", "shut")
        self.for_others = self.for_phantoms.union(solid, *book.targets.get("eat", {}).values())
        self.holding = book.nouns_with("hold")
        # A condition could make a piece STILL or LOCKED in any cell.
        self.fickle = book.nouns_with("still", *LOCKS.values()) if book.relations else set()
        self.cells: dict[frozenset[str] | None, list[Key]] = {}  # by the nouns in them, or any

    def skip(self, unit: Unit, direction: str) -> bool:
        """Put a piece just before the next obstacle, and say whether that moved it."""
        world, start = self.world, unit.cell
        nouns = self.for_phantoms if world.book.is_always(unit.noun, "phantom") else self.for_others
        if "empty" in nouns or "level" in self.holding or unit.noun in self.fickle:
            return False
        holds = unit.noun in self.holding  # so it may pick up anything, and must have no load
        if (holds and len(world.stacks[start]) > 1) or not world.is_free(unit, direction):
            return False
        cells = self._cells(None if holds else nouns)
        lane, place = key = start[:: self.order]
        if direction in "dr":
            index = bisect_right(cells, key)
            end = min([(lane, self.length), *cells[index : index + 1]])[1] - 1
        else:
            index = bisect_left(cells, key)
            end = max([(lane, -1), *cells[index - 1 : index]])[1] + 1
        if end != place:
            world.place(unit, (lane, end) if self.order == 1 else (end, lane))
            self.update(start, unit.cell, moved=unit.noun)
        return end != place

    def update(self, *changed: Cell, moved: str = "") -> None:
        for nouns, cells in self.cells.items():
            if nouns is None or not moved or moved in nouns:
                for cell in changed:
                    key = cell[:: self.order]
                    span = slice(bisect_left(cells, key), bisect_right(cells, key))
                    stack = self.world.stacks.get(cell, ())
                    found = any(nouns is None or unit.noun in nouns for unit in stack)
                    cells[span] = [key] if found or not self.world.is_open(cell) else []

    def _cells(self, nouns: frozenset[str] | None) -> list[Key]:
        if nouns not in self.cells:
            world = self.world
            units = world.units if nouns is None else [u for n in nouns for u in world.by_noun[n]]
            cells = world.frame.blocks.union(unit.cell for unit in units)
            world.checks.spend(len(cells))
            self.cells[nouns] = sorted([cell[:: self.order] for cell in cells])
        return self.cells[nouns]


def _drop(world: World, unit: Unit, direction: str, obstacles: Obstacles) -> bool:
    """Go as far as is free, without pushing or turning, and break what is WEAK on the way."""
    fell = False
    while not unit.gone and world.is_open(ahead(unit.cell, direction)):
        if obstacles.skip(unit, direction):
            fell = True
            continue
        start, step = unit.cell, Step(world)
        way = step.look(unit, direction)
        if not way.is_open:
            break
        fell = True
        step.enter(unit, direction, way)
        step.finish()
        weak = [u for u in world.touching(unit, "weak") if u is not unit and world.is_weak(u)]
        if weak and not unit.gone and step.look(unit, direction).is_open:
            world.destroy(weak)
        obstacles.update(start, ahead(start, direction))
    return fell
