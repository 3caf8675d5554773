"""The perception probe: list a board's objects and active rules, which shows whether it is seen."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from babaisai.game import Board, colour_of
from babaisai.game.words import COLOURS, DEFAULT_COLOURS
from babaisai.models import Reply
from babaisai.plans.parser import endings
from babaisai.tasks.lessons import Facts
from babaisai.tasks.modes.mode import UNANSWERED, EpisodeResult, Mode, Planner, Score
from babaisai.tasks.records import LevelRecord, board_of

_HEADING = re.compile(r"\b(objects|rules)[\"' ]{0,3}:")
_BULLET = re.compile(r"\s*(?:[-•+]|\d{1,2}[.)]) ")
_FILLERS = frozenset(("a", "an", "the", "one", "two", "several", "many", "none", "x"))
_LONGEST_LIST = 5_000


class ProbeMode(Mode):
    name = "probe"
    title = "perception probe"
    measures: ClassVar = {"right": "read right"}
    headline = "right"
    answer = "objects"

    def example_answer(self, level: LevelRecord) -> str:
        return str(listing_of(board_of(level.board), level.renaming))

    def baseline_answer(self, board: Board, facts: Facts, planner: Planner) -> str:
        return str(listing_of(board, dict(facts.renaming)))

    def can_read(self, reply: str) -> bool:
        listing = read_listing(reply, {})
        return listing is not None and not listing.offers_a_choice

    def reference(self, level: LevelRecord) -> str:
        return str(listing_of(board_of(level.board)))

    def score(
        self, level: LevelRecord, reply: Reply, headline: str, result: EpisodeResult | None = None
    ) -> Score:
        if reply.status in UNANSWERED:
            return Score(reply.status, False, reason=UNANSWERED[reply.status])
        listing = read_listing(reply.text, level.renaming)
        if listing is None:
            reason = "The reply lacks an Objects line or a Rules line."
            return Score("unparsed", False, reason=reason)
        if listing.offers_a_choice:
            return Score("unparsed", False, reason="The reply offers a choice.")
        if reason := faults(listing, board_of(level.board)):
            return Score("wrong", False, str(listing), reason=reason)
        return Score("right", True, str(listing))


@dataclass(frozen=True)
class Listing:
    objects: tuple[str, ...]
    rules: tuple[str, ...]

    @property
    def offers_a_choice(self) -> bool:
        return any("or" in item.split() for item in self.objects + self.rules)

    def __str__(self) -> str:
        objects, rules = (", ".join(items) or "none" for items in (self.objects, self.rules))
        return f"Objects: {objects}\nRules: {rules}"


def listing_of(board: Board, renaming: Mapping[str, str] | None = None) -> Listing:
    """The right answer, in the words that the tiles show."""
    objects = {f"{colour_of(p) or ''} {p.name}".strip() for p in board.pieces if not p.word}
    rules = {_renamed(str(rule), renaming or {}) for rule in board.rules}
    return Listing(tuple(sorted(objects)), tuple(sorted(rules)))


def read_listing(reply: str, renaming: Mapping[str, str]) -> Listing | None:
    """The last Objects and Rules lists of a reply, in the real words."""
    for text, _ in endings(reply):
        starts = {match[1]: match.end() for match in _HEADING.finditer(text)}
        if len(starts) == 2:
            break
    else:
        return None
    real = {shown: word for word, shown in renaming.items()}
    objects = {name for item in _items(text, starts["objects"]) for name in item.split(" and ")}
    rules = {_renamed(rule, real) for rule in _items(text, starts["rules"])}
    return Listing(tuple(sorted(objects)), tuple(sorted(rules)))


def faults(listing: Listing, board: Board) -> str:
    """What the listing misses and invents; empty if it is right."""
    truth = listing_of(board)
    matched = {(a, b) for a in listing.objects for b in truth.objects if _describes(a, b)}
    missed = set(truth.objects) - {true for _, true in matched}
    invented = set(listing.objects) - {given for given, _ in matched}
    found = (
        ("Missed", missed | set(truth.rules) - set(listing.rules)),
        ("Not there", invented | set(listing.rules) - set(truth.rules)),
    )
    return " ".join(f"{kind}: {', '.join(sorted(items))}." for kind, items in found if items)


def _items(text: str, start: int) -> list[str]:
    """What follows a heading: the rest of its line, and the lines that go on with the list."""
    section = _HEADING.split(text[start : start + _LONGEST_LIST], maxsplit=1)[0]
    first, *below = section.replace("\\boxed", "").strip().split("\n")
    one_to_a_line = section.lstrip(" ").startswith("\n") and not _BULLET.match(first)
    listed, after_blank = first, False
    for line in below:
        is_short = len(line.split()) <= 4 and not (after_blank or line.endswith((".", "!", ":")))
        if not line.strip():
            after_blank = True
        elif (
            (_BULLET.match(line) and (_BULLET.match(first) or not after_blank))
            or (listed.rstrip().endswith((",", "[")) and not after_blank)
            or (one_to_a_line and is_short)
        ):
            listed += f"\n{line}"
        else:
            break
    items = re.split("[,;\n]", re.sub(r"\([^()]*\)", "", listed))
    words = ([w for w in re.findall(r"[^\W\d]+", item) if w not in _FILLERS] for item in items)
    names = (" ".join(item).replace("gray", "grey").removeprefix("and ") for item in words)
    return [name for name in names if name]


def _describes(given: str, true: str) -> bool:
    """A colour must be named where the text view names one, and must not be a wrong one."""
    colour, _, noun = true.rpartition(" ")
    words = given.split()
    colours = [word for word in words if word in COLOURS]
    nouns = [word for word in words if word not in COLOURS]
    if nouns not in ([noun], [f"{noun}s"], [f"{noun}es"]):
        return False
    return (
        not colour or colours == [colour] or (not colours and colour == DEFAULT_COLOURS.get(noun))
    )


def _renamed(rule: str, renaming: Mapping[str, str]) -> str:
    return " ".join(renaming.get(word, word) for word in rule.split())
