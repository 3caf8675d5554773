"""Read the rules that words spell.

    sentence  = [NOT* prefix {AND NOT* prefix}] subject {AND subject}
                [condition {AND condition}] predicate {AND predicate}
    subject   = NOT* [colour] noun
    condition = NOT* relation term {AND term}
    predicate = verb term {AND term}
    term      = NOT* word

A sentence gives one rule for each subject and target. Words that do not fit are skipped.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import product
from typing import NamedTuple

from babaisai.game.limits import MAX_WORDS, Budget
from babaisai.game.pieces import Cell, Piece
from babaisai.game.word_rows import Line, readings
from babaisai.game.words import (
    COLOURS,
    DIRECTIONS,
    PREFIXES,
    PROPERTIES,
    RELATIONS,
    SPECIAL_NOUNS,
    VERBS,
    is_letter,
    is_noun,
)

_VERBS = frozenset(VERBS)


class Condition(NamedTuple):
    """A prefix, or a relation to a noun: NOT ON ROCK is `negated`, ON NOT ROCK `not_noun`."""

    relation: str
    noun: str = ""
    negated: bool = False
    not_noun: bool = False

    def __str__(self) -> str:
        return _spell("not" * self.negated, self.relation, "not" * self.not_noun, self.noun)


class Rule(NamedTuple):
    """One subject and one target: X IS NOT Y is `negated`, NOT X IS Y `not_subject`."""

    subject: str
    target: str
    colour: str | None = None
    verb: str = "is"
    negated: bool = False
    not_subject: bool = False
    conditions: tuple[Condition, ...] = ()

    def __str__(self) -> str:
        before = " and ".join(str(condition) for condition in self.conditions if not condition.noun)
        after = " and ".join(str(condition) for condition in self.conditions if condition.noun)
        subject = _spell(before, "not" * self.not_subject, self.colour, self.subject, after)
        return _spell(subject, self.verb, "not" * self.negated, self.target)


def _spell(*words: str | None) -> str:
    return " ".join(filter(None, words))


def read_rules(
    words: Iterable[Piece], horizontal: bool, spellable: frozenset[str] = frozenset()
) -> tuple[Rule, ...]:
    """The rules that some words spell, rows first. A rule spelled twice is listed twice."""
    cells: dict[Cell, tuple[str, ...]] = {}
    verbs = set()
    for name, x, y, _, _, _ in words:
        cells[x, y] = (*cells[x, y], name) if (x, y) in cells else (name,)
        if name in _VERBS or (spellable and is_letter(name)):
            verbs.add((y, x))
    rules: list[Rule] = []
    budget = Budget(MAX_WORDS, "words and rules in all readings of its lines")
    for dx, dy in ((1, 0),) if horizontal else ((1, 0), (0, 1)):
        seen = set()
        for y, x in sorted(verbs):
            if (x, y) in seen:
                continue
            while (x - dx, y - dy) in cells:
                x, y = x - dx, y - dy
            line = []
            while (x, y) in cells:
                line.append(cells[x, y])
                seen.add((x, y))
                x, y = x + dx, y + dy
            if len(line) > 2:
                found, cost = _read_line(tuple(line), spellable)
                budget.spend(cost)
                rules += found
    return tuple(rules)


@lru_cache(maxsize=4096)
def _read_line(line: Line, spellable: frozenset[str]) -> tuple[tuple[Rule, ...], int]:
    """The rules in every combination of stacked words, and how many words and rules were read.

    A rule counts once for each set of tiles.
    """
    found, cost = {}, 0
    for row in readings(line, spellable):
        rules = list(_scan(tuple(word.text for word in row)))
        for rule, positions in rules:
            found[rule, tuple(row[position] for position in positions)] = rule
        if (cost := cost + len(row) + len(rules)) > MAX_WORDS:
            break
    return tuple(found.values()), cost


def _scan(words: tuple[str, ...]) -> Iterator[tuple[Rule, tuple[int, int, int]]]:
    """Each rule in a row of words, with the positions of its subject, verb and target."""
    start = 0
    while start < len(words) - 2:
        parser = _Parser(words, start)
        found = list(parser.sentence())
        yield from found
        # The last target may also be the subject of the next sentence.
        start = found[-1][1][2] if found else max(parser.after_subjects, start + 1)
        while not found and words[start - 1 : start + 1] == ("not", "not"):
            start += 1  # one NOT fewer would not make a sentence either


class _Term(NamedTuple):
    word: str
    negated: bool
    position: int
    colour: str | None


def _names_things(word: str) -> bool:
    return is_noun(word) or word in SPECIAL_NOUNS


# What may follow a verb or a relation, besides a noun. Only a property may follow FEELING.
_ALSO_AFTER = {"is": (*PROPERTIES, *COLOURS), "write": PROPERTIES, "facing": tuple(DIRECTIONS)}


def _may_follow(head: str, word: str) -> bool:
    if head == "feeling":
        return word in PROPERTIES
    return _names_things(word) or word in _ALSO_AFTER.get(head, ())


class _Parser:
    """Recursive descent. A method that finds nothing leaves the position where it was."""

    def __init__(self, words: tuple[str, ...], start: int) -> None:
        self.words = (*words, "")
        self.position = start
        self.after_subjects = start  # a sentence that fails would fail from anywhere before this

    def sentence(self) -> Iterator[tuple[Rule, tuple[int, int, int]]]:
        prefixes = self.terms(PREFIXES.__contains__)
        conditions = [Condition(prefix.word, negated=prefix.negated) for prefix in prefixes]
        subjects = self.terms(_names_things, coloured=True)
        self.after_subjects = self.position
        for relation, noun in self.phrases(RELATIONS):
            conditions.append(Condition(relation.word, noun.word, relation.negated, noun.negated))
        for (verb, target), subject in product(self.phrases(VERBS), subjects):
            if target.word not in COLOURS:  # a colour may stand in a list, but does nothing
                rule = Rule(
                    subject.word,
                    target.word,
                    subject.colour,
                    verb.word,
                    target.negated,
                    subject.negated,
                    tuple(conditions),
                )
                yield rule, (subject.position, verb.position, target.position)

    def phrases(self, heads: tuple[str, ...]) -> list[tuple[_Term, _Term]]:
        """Conditions or predicates joined by AND, as pairs of a head word and one of its terms."""
        found: list[tuple[_Term, _Term]] = []
        end = self.position
        while not found or self.take("and"):
            head = self.term(heads.__contains__)
            if head is None or (head.word in VERBS and self.words[head.position] == "not"):
                break
            if not (terms := self.terms(partial(_may_follow, head.word))):
                break
            found += [(head, term) for term in terms]
            end = self.position
        self.position = end
        return found

    def terms(self, fits: Callable[[str], bool], coloured: bool = False) -> list[_Term]:
        found: list[_Term] = []
        end = self.position
        while (not found or self.take("and")) and (term := self.term(fits, coloured)):
            found.append(term)
            end = self.position
        self.position = end  # gives back a dangling AND
        return found

    def term(self, fits: Callable[[str], bool], coloured: bool = False) -> _Term | None:
        start, negated = self.position, False
        while self.take("not"):
            negated = not negated
        colour = self.take(*COLOURS) if coloured else None
        word = self.words[self.position]
        if word and fits(word):
            self.position += 1
            return _Term(word, negated, start, colour)
        self.position = start
        return None

    def take(self, *choices: str) -> str | None:
        word = self.words[self.position]
        if word not in choices:
            return None
        self.position += 1
        return word
