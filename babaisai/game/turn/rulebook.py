"""What rules imply, with ALL, GROUP, NOT X and MIMIC spelled out noun by noun."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from babaisai.game.grammar import Rule
from babaisai.game.limits import MAX_RULES, Budget
from babaisai.game.words import GROUPS, POWERS, PROPERTIES

_STANDING = (Rule("text", "push"), Rule("level", "stop"))


class Rulebook:
    """Rules filed by the noun that they cover. A word tile's noun is "text"."""

    def __init__(self, rules: tuple[Rule, ...], nouns: frozenset[str]) -> None:
        self.rules = rules
        self._budget = Budget(MAX_RULES, "rules")
        self.relations = {condition.relation for rule in rules for condition in rule.conditions}
        self.nouns = sorted(nouns)  # what ALL stands for
        self._joins = [rule for rule in rules if rule.verb == "is" and rule.target in GROUPS]
        self._sets: dict[str, list[str]] = {"all": self.nouns, **{group: [] for group in GROUPS}}
        for group in GROUPS:
            self._sets[group] = sorted({rule.subject for rule in self._joining(group)})
        # For IS and a property, then for a verb and a noun: subject -> target -> rule -> times.
        self.properties: dict[str, dict[str, dict[Rule, int]]] = {}
        self.targets: dict[str, dict[str, dict[str, dict[Rule, int]]]] = {}
        self.holders: dict[str, set[str]] = {}  # the nouns that may have each property
        singles = [single for rule in (*_STANDING, *rules) for single in self._each_subject(rule)]
        for rule, times in Counter([*singles, *self._mimicked(singles)]).items():
            self._file(rule, times)
        # Through BROKEN, FEELING or POWERED, SEEING can depend on itself. Answers then depend on
        # the order of the questions, so they cannot be shared.
        circular = "broken" in self.holders or not self.relations.isdisjoint(("feeling", *POWERS))
        self.depends_on_order = circular and "seeing" in self.relations
        # An outright X IS X is common, and saves asking every wall each turn what it becomes.
        for noun, targets in list(self.targets.get("is", {}).items()):
            own = targets.get(noun, {})
            if Rule(noun, noun) in own and not any(rule.negated for rule in own):
                del self.targets["is"][noun]

    def nouns_with(self, *words: str) -> set[str]:
        """The nouns that may have any of some properties."""
        return {noun for word in words for noun in self.holders.get(word, ())}

    def is_always(self, noun: str, word: str) -> bool:
        """Whether all of a noun have a property, wherever they are."""
        rules = self.properties.get(noun, {}).get(word)
        return bool(rules and list(rules) == [Rule(noun, word)] and "broken" not in self.holders)

    def meaning_of(self, word: str, negated: bool = False) -> Sequence[str]:
        """The nouns that a subject, a target or the noun of a condition stands for."""
        plain = self._sets.get(word, [word])
        if not negated:
            return plain
        if word == "all":
            return ("text", "empty")
        return sorted(set(self.nouns).difference(plain))

    def _each_subject(self, rule: Rule, within: tuple[str, ...] = ()) -> list[Rule]:
        if rule.subject in GROUPS and not rule.not_subject:
            singles = [_lend(rule, member) for member in self._joining(rule.subject, within)]
        else:
            nouns = self.meaning_of(rule.subject, rule.not_subject)
            singles = [rule._replace(subject=noun, not_subject=False) for noun in nouns]
        self._budget.spend(len(singles) or 1)
        return singles

    def _joining(self, group: str, within: tuple[str, ...] = ()) -> list[Rule]:
        """The rules that put a noun in a group. Groups may hold each other, but not themselves."""
        if group in within:
            return []
        rules = [rule for rule in self._joins if rule.target == group]
        return _unbarred([one for r in rules for one in self._each_subject(r, (*within, group))])

    def _mimicked(self, rules: list[Rule]) -> Iterator[Rule]:
        mimics = []
        about: dict[str, list[Rule]] = {}
        for rule in rules:
            about.setdefault(rule.subject, []).append(rule)
            if rule.verb == "mimic":
                self._budget.spend(len(nouns := self.meaning_of(rule.target)))
                mimics += [rule._replace(target=noun) for noun in nouns if noun != rule.subject]
        for mimic in _unbarred(mimics):
            self._budget.spend(len(lent := about.get(mimic.target, [])))
            yield from (_lend(rule, mimic) for rule in lent)

    def _file(self, rule: Rule, times: int) -> None:
        verb, subject, target = rule.verb, rule.subject, rule.target
        nouns: Sequence[str] = ()
        if verb == "write":  # a transformation into a word, which is filed in capitals
            verb, nouns = "is", [target.upper()]
        elif target in PROPERTIES:
            self.properties.setdefault(subject, {}).setdefault(target, {})[rule] = times
            self.holders.setdefault(target, set()).add(subject)
            nouns = [target] if target == "revert" else ()  # also a transformation
        elif not (verb == "is" and target in GROUPS):
            nouns = self.meaning_of(target)
        self._budget.spend(len(nouns))
        for noun in nouns:
            targets = self.targets.setdefault(verb, {}).setdefault(subject, {})
            targets.setdefault(noun, {})[rule] = times


def _lend(rule: Rule, link: Rule) -> Rule:
    """Copy a rule to a group's member or a mimic, adding the conditions on which it is one."""
    further = [condition for condition in link.conditions if condition not in rule.conditions]
    return rule._replace(
        subject=link.subject,
        colour=rule.colour or link.colour,
        conditions=(*rule.conditions, *further),
    )


def _unbarred(rules: list[Rule]) -> list[Rule]:
    """The plain rules that no unconditional NOT cancels."""
    barred = {(rule.subject, rule.target) for rule in rules if rule.negated and not rule.conditions}
    return [r for r in rules if not r.negated and (r.subject, r.target) not in barred]


rulebook = lru_cache(maxsize=1024)(Rulebook)
