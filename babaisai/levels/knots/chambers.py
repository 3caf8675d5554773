"""Knots above rung 96: a row of chambers, through all of which one word has to be carried.

A whole board is too slow to anneal, but lengths add. So a knot grows from its end: each step takes
the word away from the chambers that are done, and anneals a new one whose job is to bring it.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from babaisai.files import read_shipped_toml, shipped
from babaisai.game import parse_board
from babaisai.levels.knots.annealer import Aim, Annealer, Flaw
from babaisai.levels.knots.certificate import TOLERANCE
from babaisai.levels.knots.graph import Graph
from babaisai.levels.knots.kernel import BLOCK, NOUN, ROOM
from babaisai.levels.knots.tiles import Tiles, tiles_of
from babaisai.levels.randomness import SeededRandom

_SIDE, _WHOLE_SIDE = 11, 16
_NOUNS = ("baba", "keke", "rock", "flag")
_SHARED_WORD = NOUN + _NOUNS.index("keke")
_WORD_BITS = np.array([1, 2, 4, 8], np.uint8)
_PUSHES_OF_A_CHAMBER = 48  # until all four are in use
_THROUGH_A_DOOR = 3  # pushes, which the plans of both of its chambers count
# What is left of a chamber multiplies the positions of all later ones, by the ways to leave it.
_MOST_EXITS, _MOST_POSITIONS = 3, 400_000


@dataclass(frozen=True)
class Chamber:
    """As `envs/families/knots/chambers.toml` describes it."""

    plan: str
    corner: list[int]
    keeps: list[int]
    share: int
    words: str
    loose: str
    way_in: list[int] | None = None
    way_out: list[int] | None = None

    def aim(self, pushes: int, rng: SeededRandom) -> Aim:
        cells = [cell for cell, token in enumerate(self.plan.split()) if token == "?"]
        bare, loose = _tiles(self.plan.replace("?", ".")), _row(self.loose)

        def first() -> Tiles:
            tiles = bare.copy()
            tiles[cells] = [rng.pick((0, 0, BLOCK)) for _ in cells]
            tiles[rng.shuffled(cells)[: len(loose)]] = loose
            return tiles

        bag = [0] * 15 + [BLOCK] * 11 + _row(self.words) * 2
        return Aim(pushes, 0.5 if pushes <= 56 else 0.2, _SIDE, cells, bag, first, self._flaws)

    def _flaws(self, graph: Graph) -> Iterator[Flaw]:
        """A plan takes it that no other word crosses a door, and that baba can go ahead alone."""
        for x, y in filter(None, (self.way_in, self.way_out)):
            words = graph.planes_at(y * _SIDE + x)[:, :4] @ _WORD_BITS
            if ((words != 0) & (words != _SHARED_WORD)).any():
                yield Flaw(math.inf, False)
        if self.way_out:
            exits, door = graph.count_wins(), self.way_out[1] * _SIDE + self.way_out[0]
            yield Flaw(3 * math.log2(exits), exits <= _MOST_EXITS)
            can_go_ahead = any(graph.room(node) >> door & 1 for node in graph.shortest_win()[0])
            yield Flaw(6 * (not can_go_ahead), can_go_ahead)
            yield Flaw(math.log2(1 + int(graph.planes_at(door)[:, ROOM].sum()) / 30), True)


def grow(rung: int, rng: SeededRandom) -> Tiles:
    """A board of 16 columns whose shortest win is long enough for the rung."""
    chambers = _chambers()[-math.ceil(rung / _PUSHES_OF_A_CHAMBER) :]
    graph = Graph(_WHOLE_SIDE, _MOST_POSITIONS)
    least = math.ceil((1 - TOLERANCE) * rung)
    done: list[tuple[Chamber, Tiles]] = []
    pushes = 0
    while chambers:
        *others, chamber = chambers
        share = chamber.share / sum(each.share for each in chambers)
        wanted, needed = max(round(share * (rung - pushes)), 32), max(share * (least - pushes), 24)
        draft = Annealer(chamber.aim(wanted + _THROUGH_A_DOOR, rng), rng).run()
        # It may add more than its own length, if the word has to come back to it to be turned.
        if not draft or draft.pushes < 0.7 * needed:
            continue
        whole = _assembled([(chamber, draft.tiles), *done])
        graph.start_from(whole.ravel())
        graph.explore(_MOST_POSITIONS // 2 ** len(others))
        if graph.exhausted and graph.until_win:
            graph.measure()
            if graph.pushes - pushes >= needed:
                chambers, done, pushes = others, [(chamber, draft.tiles), *done], graph.pushes
    return whole[(whole != BLOCK).any(axis=1)]


def _assembled(chambers: Sequence[tuple[Chamber, Tiles]]) -> Tiles:
    """The first chamber keeps all of its plan, with baba and the word that waits for it."""
    whole = np.full((_WHOLE_SIDE, _WHOLE_SIDE), BLOCK, np.uint8)
    for number, (chamber, tiles) in enumerate(chambers):
        placed, (x, y) = np.full_like(whole, BLOCK), chamber.corner
        placed[y : y + _SIDE, x : x + _SIDE] = tiles.reshape(_SIDE, _SIDE)
        left, top, right, bottom = chamber.keeps if number else (0, 0, _WHOLE_SIDE, _WHOLE_SIDE)
        whole[top:bottom, left:right] = placed[top:bottom, left:right]
    return whole


def _tiles(text: str) -> Tiles:
    return tiles_of(parse_board(text, warn=False), _NOUNS)


def _row(text: str) -> list[int]:
    return _tiles(text)[: len(text.split())].tolist()


@cache
def _chambers() -> list[Chamber]:
    file = read_shipped_toml(shipped("envs", "families", "knots", "chambers.toml"))
    return [Chamber(**chamber) for chamber in file["chambers"]]
