"""Follow a plan through the relaxed game case by case, to refute it or to find routes for it."""

from collections import Counter, defaultdict
from collections.abc import Generator, Hashable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from babaisai.game import Board
from babaisai.plans.plan import Step
from babaisai.plans.relaxed.cases import PinnedExits, Pins, Push
from babaisai.plans.relaxed.reach import Reach, Stage, begin, names, shift, union
from babaisai.plans.relaxed.relaxation import Relaxation


class Stop(NamedTuple):
    """A cell for a word to head for, while from `first` to `last` steps are done."""

    first: int
    last: int
    word: str
    cell: int


Route = tuple[Stop, ...]


class Leg(NamedTuple):
    """A stage on a route, and the move that led to it."""

    stage: Stage
    done: int
    spare: int  # how many more changes may go unlisted
    pins: Pins
    lying: tuple[int, ...]  # the cell where each tile was last pinned


class Router(Relaxation):
    """It goes depth first, the likeliest case first, so that a route is soon found.

    Within `radius` of an object that a goto names, it follows tiles push by push. A tile that
    stands in the way there cannot be taken to be out of the way.
    """

    def __init__(
        self, board: Board, steps: tuple[Step, ...], wins: bool, radius: int, effort: int
    ) -> None:
        super().__init__(board, effort)
        # The tiles' order decides which route comes first, and so the moves of stored episodes.
        terrain, self.start = begin(board, by_name=False)
        self.terrain = replace(terrain, final=("defeat", "win"))
        self.steps, self.wins = steps, wins
        self.furthest = 0  # the most steps that might be done
        self._watched = self._near_gotos(radius) if radius else 0
        self._used = Counter[Hashable]()  # by earlier routes: (tile, its move) and (step, tile)
        # The reach of each stage that has been followed, as `_bits` gives it.
        self._followed = defaultdict[Hashable, list[int]](list)

    def next_route(self, unlisted: int, tidy: bool = False) -> Route | None:
        """A way to do the steps that is unlike those before; None if they cannot be done.

        Up to `unlisted` changes may go unlisted. A `tidy` route leaves other tiles where they are.
        """
        path = [Leg(self.start, 0, unlisted, {}, self.start.tiles)]
        choices = [self._onward(path[0])]
        while path and path[-1].done < len(self.steps):
            if leg := next(choices[-1], None):
                path.append(leg)
                choices.append(self._onward(leg))
                self.furthest = max(self.furthest, leg.done)
            else:
                del path[-1], choices[-1]
        if not path:
            # A stage may have been passed over for one on an earlier route: that is no proof.
            return () if self.furthest == len(self.steps) else None
        for choice in choices:
            choice.close()
        for before, leg in pairwise(path):
            self._used.update([*leg.pins.items(), *((before.done, tile) for tile in leg.pins)])
        return self._stops(path, tidy)

    def _stops(self, path: list[Leg], tidy: bool) -> Route:
        """Where the tiles of each change lie just before it."""
        stops, since, words = [], dict[int, int](), self.terrain.words
        for before, leg in pairwise(path):
            for tile, (cell, _) in leg.pins.items() if leg.done > before.done else ():
                stops.append(Stop(since.get(tile, 0), before.done, words[tile], _number(cell)))
                since[tile] = before.done + 1
        for tile, cell in enumerate(self.start.tiles):
            if tidy and not any(tile in leg.pins for leg in path):
                stops.append(Stop(0, len(self.steps), words[tile], _number(cell)))
        return tuple(stops)

    def _near_gotos(self, radius: int) -> int:
        cells = union(
            group.maybe
            for group in self.start.objects
            for verb, words in self.steps
            if verb == "goto" and names(words, group.kind)
        )
        for _ in range(radius):
            cells |= union(shift(cells, d) for d in self.terrain.directions) & self.terrain.floor
        return cells

    def _onward(self, leg: Leg) -> Generator[Leg, None, None]:
        """The legs that might come next."""
        self._spend(10)
        stage, exits = leg.stage, PinnedExits(self.terrain, leg.stage, self._watched)
        reach, winning = exits.reach, union(group.surely for group in stage.having("win"))
        won = exits.plain and stage is not self.start and not stage.movers() & ~winning
        if self._arrives(leg, reach, won):
            yield leg._replace(done=leg.done + 1, pins={})
        if won:
            return
        if not exits.plain:
            yield from self._moves(leg, exits)
            return
        key, bits = self._bits(leg.done, Stage(stage.rules, reach.tiles, reach.objects))
        self._followed[key].append(bits)
        try:
            yield from self._moves(leg, exits)
        except GeneratorExit:  # it lies on a route, so the next route may pass through it too
            self._followed[key].remove(bits)
            raise

    def _arrives(self, leg: Leg, reach: Reach, won: bool) -> bool:
        """Whether the next step is a goto that might be done within the stage."""
        stage, step = leg.stage, self.steps[leg.done]
        if step.verb != "goto":
            return False
        if self.wins and leg.done == len(self.steps) - 1:
            you = stage.movers() if won else reach.you | union(reach.entered)
            return reach._replace(you=you).might_goto(stage.rules, step.words, wins=True)
        if stage is self.start and self._starts_on(step):
            return True
        return not won and reach.might_goto(stage.rules, step.words, wins=False)

    def _moves(self, leg: Leg, exits: PinnedExits) -> Iterator[Leg]:
        """The legs that begin with a change of rules, or with the push of a held tile."""
        groups = list(exits.move.groups_doing(self.steps, leg.done, leg.spare))
        if exits.held:
            groups.append((leg.done, ()))
        for done, changes in groups:
            self._spend(5)
            if not (after := exits.after(changes)):
                continue
            spare = leg.spare - len(changes) + done - leg.done
            if not exits.plain:
                yield Leg(after[0], done, spare, {}, leg.lying)
                continue
            for push in sorted(exits.pushes(changes), key=partial(self._difficulty, leg)):
                for case, pins in exits.cases(push, after[0], partial(self._is_new, done)):
                    lying = (pins[t][1] if t in pins else c for t, c in enumerate(leg.lying))
                    yield Leg(case, done, spare, pins, tuple(lying))

    def _is_new(self, done: int, stage: Stage) -> bool:
        """False if all its boards are within the reach of a stage that has been followed."""
        self._spend()
        if stage.movers() & union(stage.tiles):  # what was followed had no word on the mover
            return True
        key, bits = self._bits(done, stage)
        return all(bits & known != bits for known in self._followed[key])

    def _bits(self, done: int, stage: Stage) -> tuple[Hashable, int]:
        """Of two stages with the same key, one covers the other if it has all the other's bits."""
        objects, floor, bits = sorted(stage.objects), self.terrain.floor, 0
        sets = [cells for group in objects for cells in (group.maybe, floor & ~group.surely)]
        for cells in *stage.tiles, *sets:
            bits = bits << floor.bit_length() | cells
        return (done, stage.rules, *((group.kind, group.most) for group in objects)), bits

    def _difficulty(self, leg: Leg, push: Push) -> int:
        """A guess at the work of setting up a push, plus a penalty if earlier routes used it."""
        pins = push.pins.items()
        fetching = sum(self._distance(leg.lying[tile], old) for tile, (old, _) in pins)
        gap = min(self._distance(push.end, old) for _, (old, new) in pins if old != new)
        repeats = sum(self._used[tile, move] + self._used[leg.done, tile] for tile, move in pins)
        return fetching + 6 * gap + 3 * repeats

    def _distance(self, a: int, b: int) -> int:
        (y, x), (v, u) = (divmod(_number(cell), self.terrain.directions[2]) for cell in (a, b))
        return abs(y - v) + abs(x - u)


def _number(cell: int) -> int:
    return cell.bit_length() - 1
