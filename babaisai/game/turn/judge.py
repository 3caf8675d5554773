"""What the rules say of each unit, under conditions such as LONELY, ON and FEELING."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache
from typing import Any, TypeVar, cast

from babaisai.game.grammar import Condition, Rule
from babaisai.game.memory import Memory
from babaisai.game.pieces import OPPOSITE, STEPS, Cell, Frame, Piece
from babaisai.game.turn.rulebook import Rulebook
from babaisai.game.turn.space import Space
from babaisai.game.turn.units import OUTSIDE, Unit, ahead
from babaisai.game.words import DEFAULT_COLOURS, DIRECTIONS, GROUPS, LOCKS, POWERS

Question = TypeVar("Question", bound=Callable[..., Any])
Tally = dict[str, int]  # how many there are of each noun
Layer = tuple[Cell, bool]  # a cell, and whether what floats in it is meant, or what does not

_OFFSETS = {
    "on": [(0, 0)],
    "near": [(dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1)],
    "nextto": list(STEPS.values()),
}


def cached(question: Question) -> Question:
    """Keep a method's answers until the board changes. Callers share them, so never change one."""

    def answer(judge: "Judge", *arguments: Hashable) -> Any:
        key = question, arguments, judge._looking
        if key not in judge._answers or judge.book.depends_on_order:
            judge._answers[key] = question(judge, *arguments)
        return judge._answers[key]

    return cast("Question", answer)


class Judge(Space):
    """It keeps some answers, so whatever changes the units or the rules must call `_forget`."""

    book: Rulebook

    def __init__(self, frame: Frame, pieces: Iterable[Piece], memory: Memory, limit: float) -> None:
        super().__init__(frame, pieces, memory, limit)
        self.version = 0  # goes up with each change that a rule could notice
        self._idle = False
        self._answers: dict[Hashable, Any] = {}
        self._settled: dict[Hashable, bool] = {}
        self._open: dict[Hashable, bool] = {}  # answers found on the way to another
        self._looking = False

    def count(self, unit: Unit, word: str) -> int:
        """How many rules give a unit a property. One NOT beats them all."""
        rules = self.book.properties.get(unit.noun)
        return self._upheld(unit, rules[word]) if rules and word in rules else 0

    def has(self, unit: Unit, word: str) -> bool:
        return self.count(unit, word) > 0

    def having(self, word: str) -> list[Unit]:
        nouns = self.book.holders.get(word)
        return [unit for unit in self.named(nouns) if self.count(unit, word)] if nouns else []

    def subjects(self, verb: str) -> list[Unit]:
        """The units of which a rule may say a verb with a noun."""
        nouns = self.book.targets.get(verb)
        return self.named(nouns) if nouns else []

    def targets(self, unit: Unit, verb: str) -> Tally:
        """The nouns that a unit IS, HAS, can EAT and so on, and how many rules say each."""
        if not (targets := self.book.targets.get(verb, {}).get(unit.noun)):
            return {}
        self.checks.spend(len(targets))
        found = {noun: self._upheld(unit, rules) for noun, rules in sorted(targets.items())}
        return {noun: times for noun, times in found.items() if times}

    def is_itself(self, unit: Unit, negated: bool = False) -> bool:
        """X IS X or, if `negated`, X IS NOT X."""
        rules = self.book.targets["is"][unit.noun].get(unit.noun, ())
        own = (rule for rule in rules if (rule.target, rule.negated) == (unit.noun, negated))
        return any(self._covers(rule, unit) for rule in own)

    def is_weak(self, unit: Unit) -> bool:
        return self.has(unit, "weak") and not self.has(unit, "safe")

    def is_free(self, unit: Unit, direction: str) -> bool:
        """Whether a unit could leave its cell: it is not STILL, LOCKED that way, or held."""
        pinned = self.has(unit, "still") or self.has(unit, LOCKS[direction])
        return not (pinned or self.holders(unit))

    @cached
    def is_solid_at(self, cell: Cell) -> bool:
        return any(self.has(u, word) for u in self.at(cell) for word in ("stop", "push", "pull"))

    def floats(self, unit: Unit) -> bool:
        return "float" in self.book.holders and self.has(unit, "float")

    def layer(self, unit: Unit) -> Layer:
        return unit.cell, self.floats(unit)

    @cached
    def in_layer(self, layer: Layer, word: str = "") -> list[Unit]:
        """The units that touch in a cell, or those with a property. The level touches all."""
        cell, floats = layer
        units = [*self.units, self.level] if cell == OUTSIDE else self.at(cell)
        return [u for u in units if self.floats(u) == floats and (not word or self.has(u, word))]

    def touching(self, unit: Unit, word: str = "") -> list[Unit]:
        """All in a unit's cell that floats as it does, itself included."""
        return self.in_layer(self.layer(unit), word)

    def meeting(self, unit: Unit, word: str = "") -> list[Unit]:
        """What a unit touches, and the level too."""
        units, level = self.touching(unit, word), self.level
        if self.floats(unit) == self.floats(level) and (not word or self.has(level, word)):
            return [*units, level]
        return units

    def holders(self, unit: Unit) -> list[Unit]:
        """The HOLD objects that grip a unit. They have no grip on each other."""
        if "hold" not in self.book.holders or self.has(unit, "hold"):
            return []
        return self.meeting(unit, "hold")

    def heading(self, unit: Unit, direction: str) -> str:
        return OPPOSITE[direction] if self.has(unit, "reverse") else direction

    @cached
    def having_at(self, cell: Cell, word: str) -> list[Unit]:
        return [unit for unit in self.at(cell) if self.has(unit, word)]

    @cached
    def names_at(self, cell: Cell) -> set[tuple[str, str]]:
        """The noun and the name of each unit in a cell. They differ for a word."""
        return {(unit.noun, unit.name) for unit in self.at(cell)}

    def _upheld(self, unit: Unit, rules: dict[Rule, int]) -> int:
        total, denied = 0, False
        for rule, times in rules.items():
            if self._covers(rule, unit):
                total += times
                denied |= rule.negated
        return 0 if denied else total

    def _covers(self, rule: Rule, unit: Unit) -> bool:
        if rule.colour and rule.colour != (unit.colour or DEFAULT_COLOURS.get(unit.noun)):
            return False
        if "broken" in self.book.holders and rule.target != "broken" and self._is_broken(unit):
            return False
        return not rule.conditions or self._meets(unit, rule.conditions)

    def _is_broken(self, unit: Unit) -> bool:
        return self._settle((unit, "broken"), lambda: self.has(unit, "broken"))

    def _forget(self) -> None:
        self._settled, self._answers = {}, {}
        self.version += 1

    def _meets(self, unit: Unit, conditions: tuple[Condition, ...]) -> bool:
        self.checks.spend(len(conditions))
        taken: dict[str, Tally] = {}  # one object cannot meet two terms of a relation
        for condition, times in _narrowest_first(conditions):
            relation, noun, negated, _ = condition
            if not noun or relation == "feeling" or noun in DIRECTIONS:
                met = self._is_so(unit, condition)
            elif relation == "without":
                met = not self._take(unit, condition, times, {})
            else:
                used = {} if negated else taken.setdefault(relation, {})
                met = self._take(unit, condition, times, used)
            if met == negated:
                return False
        return True

    def _settle(self, question: Hashable, answer: Callable[[], bool]) -> bool:
        """Answer a question that may lead back to itself, where it then counts as no."""
        if question in self._settled:
            return self._settled[question]
        if question not in self._open:
            outermost = not self._open
            self._open[question] = False
            self._open[question] = answer()
            if outermost:
                self._settled[question], self._open = self._open[question], {}
                return self._settled[question]
        return self._open[question]

    def _is_so(self, unit: Unit, condition: Condition) -> bool:
        """The conditions that name no noun."""
        relation, word, _, not_word = condition
        if relation == "idle":
            return self._idle
        if relation == "lonely":
            others = self.units if unit is self.level else self.stacks.get(unit.cell, ())
            return all(other is unit for other in others)
        if relation in POWERS:
            return self._settle(relation, lambda: self._is_powered(POWERS[relation]))
        if relation == "feeling":
            return self._settle((unit, word), lambda: self.has(unit, word)) != not_word
        return (unit.facing == DIRECTIONS[word]) != not_word

    def _is_powered(self, word: str) -> bool:
        """Asked anew after every change, so one piece with an outright rule settles it."""
        nouns = (noun for noun in self.book.holders.get(word, ()) if self.by_noun[noun])
        return any(self.book.is_always(noun, word) for noun in nouns) or bool(self.having(word))

    def _take(self, unit: Unit, condition: Condition, times: int, used: Tally) -> bool:
        """Use up what a term asks for, if it is there. ON ROCK AND ROCK asks for two rocks."""
        nouns, own = self._around(unit, condition.relation)
        wanted = self.book.meaning_of(condition.noun, condition.not_noun)
        self.checks.spend(len(wanted))
        spare = {n: nouns.get(n, 0) - used.get(n, 0) - (own and n == unit.noun) for n in wanted}
        if condition.noun == "all" and not condition.not_noun:
            return all(number > 0 or noun == unit.noun for noun, number in spare.items())
        for noun, number in spare.items():
            if number > 0 and times:
                used[noun] = used.get(noun, 0) + min(times, number)
                times -= min(times, number)
        return times == 0

    def _around(self, unit: Unit, relation: str) -> tuple[Tally, bool]:
        """The nouns in a relation to a unit, and whether it is counted among them itself."""
        close = relation in ("on", "near")
        if unit is self.level:  # it is on and near all that it holds
            return self._census() if close or relation == "without" else {}, False
        if relation == "without":
            return self._census(), True
        if relation in _OFFSETS:
            present = not unit.gone if unit.is_piece else not self.stacks.get(unit.cell)
            return self._nearby(unit.cell, relation), close and present
        if relation in ("above", "below"):
            return self._beyond(unit.cell, "d" if relation == "above" else "u", False), False
        if relation == "facing" and unit.facing:
            return self.nouns_at(ahead(unit.cell, unit.facing)), False
        if relation == "seeing" and unit.facing and not self._looking:
            return self._beyond(unit.cell, unit.facing, True), False
        return {}, False

    @cached
    def _census(self) -> Tally:
        self.checks.spend(len(self.by_noun))
        census = {noun: len(units) for noun, units in self.by_noun.items()}
        return census | {"empty": self.empty_count}

    @cached
    def nouns_at(self, cell: Cell) -> Tally:
        return self._tally([cell], {})

    @cached
    def _nearby(self, cell: Cell, relation: str) -> Tally:
        cells = [(cell[0] + dx, cell[1] + dy) for dx, dy in _OFFSETS[relation]]
        return self._tally(cells, {} if relation == "nextto" else {"level": 1})

    @cached
    def _beyond(self, cell: Cell, direction: str, seeing: bool) -> Tally:
        """The nouns from the next cell to the edge or, for SEEING, to the first solid thing."""
        cell = ahead(cell, direction)
        if not (self.is_open(cell) if seeing else 0 <= cell[1] < self.frame.height):
            return {}
        if seeing:
            self._looking = True  # what is solid only while SEEING does not block the view
            blocked = self.is_solid_at(cell)
            self._looking = False
            if blocked:
                return self.nouns_at(cell)
        return self._tally([cell], self._beyond(cell, direction, seeing).copy())

    def _tally(self, cells: list[Cell], nouns: Tally) -> Tally:
        for cell in cells:
            for unit in self.at(cell):
                nouns[unit.noun] = nouns.get(unit.noun, 0) + 1
        return nouns


@lru_cache(maxsize=1024)
def _narrowest_first(conditions: tuple[Condition, ...]) -> list[tuple[Condition, int]]:
    counted = Counter(conditions).items()
    return sorted(counted, key=lambda item: (item[0].not_noun, item[0].noun in GROUPS))
