"""A board in the middle of a turn: its rules as they stand, and the ways in which it can change."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from babaisai.game.grammar import read_rules
from babaisai.game.limits import MAX_PIECES, MAX_STACK, TooComplexError
from babaisai.game.memory import NO_PAST, Memory, Past
from babaisai.game.pieces import Cell, Frame, Piece
from babaisai.game.turn.judge import Judge
from babaisai.game.turn.rulebook import rulebook
from babaisai.game.turn.units import Unit
from babaisai.game.word_rows import vocabulary
from babaisai.game.words import is_noun

_MAX_REREADINGS = 20  # WORD rules can switch each other on and off for ever
_read_rules = lru_cache(maxsize=256)(read_rules)  # most turns move no word


class World(Judge):
    sayable: set[str]  # the words that are on the board, or that its letters could spell

    def __init__(
        self,
        frame: Frame,
        pieces: Iterable[Piece],
        seed: int,
        memory: Memory,
        limit: float = math.inf,
    ) -> None:
        super().__init__(frame, pieces, memory, limit)
        self.seed = seed
        self.spellable = memory.spellable
        self.newborn: set[Unit] = set()
        self.early_winners: list[Unit] = []  # what has won before the end of the turn
        self._stale = True
        self.read_rules()

    def read_rules(self) -> None:
        """Read the words, then again with the objects that are WORD, until nothing changes."""
        if not self._stale and "word" not in self.book.holders:
            return
        self._stale = False
        tiles = [unit.piece() for unit in self.by_noun["text"]]
        names = {unit.name for unit in self.units}
        spellable = vocabulary(names, self.spellable)
        self.sayable = names | spellable
        objects: list[Piece] = []
        for _ in range(_MAX_REREADINGS):
            rules = _read_rules((*tiles, *objects), self.frame.horizontal, spellable)
            self.book = rulebook(rules, frozenset(filter(is_noun, names)))
            self._forget()
            found = [u.piece() for u in self.having("word") if u.is_piece and not u.word]
            if found == objects:
                break
            objects = found

    def set_idle(self, idle: bool) -> None:
        self._idle = idle
        self._forget()

    def face(self, unit: Unit, direction: str) -> None:
        if direction != unit.facing and not self.book.relations.isdisjoint(("facing", "seeing")):
            self._forget()
        unit.facing, self._settled = direction, {}

    def place(self, unit: Unit, cell: Cell) -> None:
        if unit.is_piece and not unit.gone:
            self._pick_up(unit)
            unit.cell = cell
            self._put_down(unit)
            self._stale |= unit.word
            self._forget()

    def create(
        self, kind: str, source: Unit, cell: Cell, colour: str | None = None, past: Past = NO_PAST
    ) -> None:
        """Add a noun, a word in capitals, or "text" for the source's word, facing as it does."""
        self.checks.spend(1)
        if kind == "empty" or self.level.gone:
            return
        name, word = (source.name, True) if kind == "text" else (kind.lower(), kind != kind.lower())
        unit = Unit(name, cell, word, colour, source.facing or "r")
        unit.past = past
        self.units[unit], self.by_noun[unit.noun][unit] = next(self._serials), None
        self.newborn.add(unit)
        self._put_down(unit)
        if len(self.units) > 2 * MAX_PIECES or len(self.stacks[cell]) > 2 * MAX_STACK:
            raise TooComplexError  # the limits proper apply to what is left after the turn
        self._stale = True
        self._forget()

    def remove(self, units: list[Unit]) -> None:
        """If the level is among them, everything goes."""
        if self.level in units:
            units, self.level.gone = list(self.units), True
        for unit in units:
            if unit.is_piece and not unit.gone:
                unit.gone = self._stale = True
                del self.units[unit], self.by_noun[unit.noun][unit]
                self._pick_up(unit)
                self._forget()

    def destroy(self, units: Iterable[Unit]) -> None:
        """Remove the units that are not SAFE, which leave what they HAVE."""
        doomed = [u for u in dict.fromkeys(units) if not u.gone and not self.has(u, "safe")]
        if not doomed:
            return
        left = {unit: self.targets(unit, "has") for unit in doomed}
        self.remove(doomed)
        for unit, nouns in left.items():
            for noun in Counter(nouns).elements() if nouns else ():
                self.create(noun, unit, unit.cell)

    def choose(self, count: int) -> int:
        """A number below `count`, the same on every machine. Only a real choice moves the seed."""
        if count == 1:
            return 0
        self.seed = int.from_bytes(hashlib.sha256(b"%d" % self.seed).digest()[:4], "big")
        return self.seed % count
