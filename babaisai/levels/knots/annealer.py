"""Anneal a board towards a long shortest win, a tile or two at a time.

Every choice comes from one seeded stream and every budget counts positions, so a run is the same on
any machine. A change to anything here changes what `babaisai mine` finds, though not the bank.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from babaisai.levels.knots.graph import Graph
from babaisai.levels.knots.kernel import START
from babaisai.levels.knots.knot import count_fresh
from babaisai.levels.knots.tiles import Tiles
from babaisai.levels.randomness import SeededRandom

_HEAT = 2.0  # in pushes: a change that loses so many is taken about one time in three
_POSITIONS_OF_A_PUSH = 50  # the most; a larger graph makes every later step dearer
_COST_OF_A_BOARD = 50  # in positions: the work around its search
# A run may search so many positions, and so many more for each push by which it passes the average.
_BUDGET, _REWARD = 6_000_000, 3_000_000


class Flaw(NamedTuple):
    cost: float  # in pushes
    allowed: bool  # in a finished board


@dataclass(frozen=True)
class Aim:
    pushes: int
    # On a push that repeats a loop, or only goes straight on, as those take little thought. The
    # longest wins cannot be had without many of them.
    discount: float
    side: int
    cells: Sequence[int]  # that may change
    bag: Sequence[int]  # of tiles to put there
    first: Callable[[], Tiles]  # a random board to begin with, which may have no win
    flaws: Callable[[Graph], Iterable[Flaw]]
    changes: int = 0  # of the rules that a win needs, if any position may become the start


class Draft(NamedTuple):
    tiles: Tiles
    worth: float  # its pushes, less its flaws
    pushes: int
    positions: int
    finished: bool


class Annealer:
    """Many short runs beat one long one, so a run lasts only as long as its best board earns."""

    def __init__(self, aim: Aim, rng: SeededRandom) -> None:
        self._aim, self._rng, self._free = aim, rng, frozenset(aim.cells)
        self._graph = Graph(aim.side, _most_positions(2 * aim.pushes))
        self.searched = 0  # positions
        self._boards = 0

    def run(self) -> Draft | None:
        """The finished board that came nearest to the aim."""
        average = 38 - 22 * self._aim.discount  # the worth that a run reaches, as measured
        now, best, record = None, None, average
        while not now:
            now = self._judge(self._aim.first(), _most_positions(0), -math.inf, 0)
        while not (best and best.pushes == self._aim.pushes):
            spent = self.searched + _COST_OF_A_BOARD * self._boards
            left = 1 - spent / (_BUDGET + _REWARD * (record - average))
            if left <= 0:
                break
            bar = now.worth + _HEAT * (1 + 2 * left) / 3 * math.log(1 - self._rng.fraction())
            tiles = self._changed(now.tiles)
            if tiles.tobytes() != now.tiles.tobytes():
                most = min(
                    2 * now.positions + 300, _most_positions(min(now.pushes, self._aim.pushes))
                )
                now = self._judge(tiles, max(most, now.positions), bar, now.pushes * 7 // 10) or now
            record = max(record, now.worth)
            if now.finished and (best.pushes if best else 0) < now.pushes <= self._aim.pushes:
                best = now
        return best

    def _changed(self, tiles: Tiles) -> Tiles:
        aim, rng, tiles = self._aim, self._rng, tiles.copy()
        for _ in range(rng.pick((1, 1, 2))):
            cell = rng.pick(aim.cells)
            if rng.below(2):
                tiles[cell] = rng.pick(aim.bag)
                continue
            near = cell + rng.pick((1, -1, aim.side, -aim.side))
            other = near if near in self._free and rng.below(2) else rng.pick(aim.cells)
            tiles[cell], tiles[other] = tiles[other], tiles[cell]
        return tiles

    def _judge(self, tiles: Tiles, most: int, bar: float, shortest: int) -> Draft | None:
        """None unless the board has at most so many positions, and is worth more than the bar."""
        aim, graph = self._aim, self._graph
        self._boards += 1
        if not graph.start_from(tiles):
            return None
        graph.explore(most, shortest)
        self.searched += graph.size
        if not (graph.exhausted and graph.until_win):
            return None
        graph.measure()
        freedom = math.log2(graph.size / 2_000)  # a cramped board has no longer way to fall back on
        if aim.changes and (start := graph.furthest(aim.pushes, aim.changes)) != START:
            hopeful = graph.pushes_from(start) + freedom > bar
            return self._judge(graph.tiles(start), most, bar, 0) if hopeful else None

        pushes = graph.pushes
        worth = aim.pushes - abs(pushes - aim.pushes) - 1.5 * graph.joint + freedom
        if worth <= bar:
            return None
        actions = graph.shortest_win()[1]
        fresh, onward = count_fresh(actions), (-8 * aim.side, 8, 8 * aim.side, -8, 0)
        straight = sum(b - a == onward[b % 8] for a, b in pairwise(actions))
        worth -= aim.discount * (pushes - fresh + straight) + 2 * max(0, 0.55 * pushes - fresh)
        finished = 2 * fresh >= pushes >= 10 * graph.joint
        for cost, allowed in aim.flaws(graph):
            worth, finished = worth - cost, finished and allowed
            if worth <= bar:
                return None
        return Draft(tiles, worth, pushes, graph.size, finished) if worth > bar else None


def _most_positions(pushes: int) -> int:
    return 300 + _POSITIONS_OF_A_PUSH * max(pushes, 10)
