"""A listing of a board's objects, their positions and its rules, and how a reply's is read."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby, product
from typing import NamedTuple

from babaisai.game import Board, colour_of
from babaisai.game.limits import MAX_SIDE
from babaisai.plans.parser import endings

Position = tuple[int, ...]  # column and row, from 1; empty if none is given

_HEADING = re.compile(r"\b(objects|rules)[\"' ]{0,3}:")
_BULLET = re.compile(r"\s*(?:[-•+]|\d{1,2}[.)]) ")
_REMARK = re.compile(r"\([^()]*\)")
_FILLERS = frozenset(
    {"a", "an", "the", "one", "two", "several", "many", "none", "x", "at", "from", "plain"}
    | {"position", "positions"}
)
_LONGEST_LIST = 150_000  # characters, which is room for every cell of the largest board

_NUMBERS = r"\d{1,3}(?: ?(?:[-–]|to|\.\.) ?\d{1,3})?"
_COLUMN, _ROW = r"(?:columns?|cols?|[cx])[ =:]{0,3}", r"(?:rows?|[ry])[ =:]{0,3}"
_ROW_FIRST = re.compile(rf"\b{_ROW}({_NUMBERS}), ?{_COLUMN}({_NUMBERS})\b")
_PAIR = re.compile(rf"(?:[(\[] ?)?\b(?:{_COLUMN})?({_NUMBERS}), ?(?:{_ROW})?({_NUMBERS})\b ?[)\]]?")
# Positions are first rewritten as @3/1 or @4/1-6, which has no comma or bracket to split a list at.
_LINE = re.compile(r"@(\d+)/(\d+) {0,4}(?:[-–—]|to|through|\.\.\.?) {0,4}@(\d+)/(\d+)")
_CELLS = re.compile(r"@(\d{1,3})(?:-(\d{1,3}))?/(\d{1,3})(?:-(\d{1,3}))?")


class Sighting(NamedTuple):
    name: str  # a noun, perhaps with a colour before it
    position: Position


@dataclass(frozen=True)
class Listing:
    objects: frozenset[Sighting]
    rules: frozenset[str]

    @property
    def offers_a_choice(self) -> bool:
        items = (*(each.name for each in self.objects), *self.rules)
        return any("or" in item.split() for item in items)

    def items(self) -> tuple[list[str], list[str]]:
        """Each kind of object with its positions, and each rule."""
        kinds = groupby(sorted(self.objects), lambda each: each.name)
        objects = [
            " ".join([name, *(str(each.position) for each in kind if each.position)])
            for name, kind in kinds
        ]
        return objects, sorted(self.rules)

    def without_positions(self) -> "Listing":
        return replace(self, objects=frozenset(Sighting(each.name, ()) for each in self.objects))

    def __str__(self) -> str:
        objects, rules = (", ".join(items) or "none" for items in self.items())
        return f"Objects: {objects}\nRules: {rules}"


def listing_of(board: Board, renaming: Mapping[str, str] | None = None) -> Listing:
    """The right answer, in the words that the tiles show."""
    objects = frozenset(
        Sighting(f"{colour_of(piece) or ''} {piece.name}".strip(), (piece.x + 1, piece.y + 1))
        for piece in board.pieces
        if not piece.word
    )
    return Listing(objects, frozenset(_renamed(str(rule), renaming or {}) for rule in board.rules))


def read_listing(reply: str, renaming: Mapping[str, str]) -> Listing | None:
    """The last Objects and Rules lists of a reply, in the real words."""
    for text, _ in endings(reply):
        starts = {match[1]: match.end() for match in _HEADING.finditer(text)}
        if len(starts) == 2:
            break
    else:
        return None
    real = {shown: word for word, shown in renaming.items()}
    rules = filter(None, map(_name, _items(_list_at(text, starts["rules"]))))
    objects = _sightings(_list_at(text, starts["objects"]))
    return Listing(frozenset(objects), frozenset(_renamed(rule, real) for rule in rules))


def _list_at(text: str, start: int) -> str:
    """What follows a heading: the rest of its line, and the lines that go on with the list."""
    section = _HEADING.split(text[start : start + _LONGEST_LIST], maxsplit=1)[0]
    first, *below = _with_positions_marked(section.replace("\\boxed", "")).strip().split("\n")
    one_to_a_line = section.lstrip(" ").startswith("\n") and not _BULLET.match(first)
    lines, after_blank = [first], False
    for line in below:
        is_short = len(_CELLS.sub("", line).replace(",", " ").split()) <= 4
        if not line.strip():
            after_blank = True
        elif (
            (_BULLET.match(line) and (_BULLET.match(first) or not after_blank))
            or (lines[-1].rstrip().endswith((",", "[")) and not after_blank)
            or (one_to_a_line and is_short and not (after_blank or line.endswith((".", "!", ":"))))
        ):
            lines.append(line)
        else:
            break
    return "\n".join(lines)


def _with_positions_marked(text: str) -> str:
    def marked(pair: re.Match[str]) -> str:
        return "@" + "/".join("-".join(re.findall(r"\d+", each)) for each in pair.groups())

    return _LINE.sub(r"@\1-\3/\2-\4", _PAIR.sub(marked, _ROW_FIRST.sub(r"\2, \1", text)))


def _items(listed: str) -> list[str]:
    """Of a remark in brackets, only the positions stay."""
    plain = _REMARK.sub(lambda remark: " ".join(re.findall(r"@[\d/-]+", remark[0])), listed)
    return re.split("[,;\n]", plain)


def _name(item: str) -> str:
    words = [word for word in re.findall(r"[^\W\d]+", item) if word not in _FILLERS]
    return " ".join(words).replace("gray", "grey").removeprefix("and ")


def _sightings(listed: str) -> Iterator[Sighting]:
    """Positions with no name of their own belong to the name before them."""
    name, spans = "", dict[str, set[tuple[str, ...]]]()
    for item in _items(listed):
        for part in re.split(r"\band\b", item):
            if name := _name(part) or name:
                spans.setdefault(name, set()).update(_CELLS.findall(part))
    for name, given in spans.items():
        positions = {cell for span in given for cell in _cells(*span)}
        yield from (Sighting(name, position) for position in positions or [()])


def _cells(left: str, right: str, top: str, bottom: str) -> list[Position]:
    """Every cell of a straight line that a board has room for, or else only the two ends."""
    xs, ys = sorted((int(left), int(right or left))), sorted((int(top), int(bottom or top)))
    if (xs[0] == xs[1] or ys[0] == ys[1]) and max(*xs, *ys) <= MAX_SIDE:
        return list(product(range(xs[0], xs[1] + 1), range(ys[0], ys[1] + 1)))
    return [(int(left), int(top)), (int(right or left), int(bottom or top))]


def _renamed(rule: str, renaming: Mapping[str, str]) -> str:
    return " ".join(renaming.get(word, word) for word in rule.split())
