"""Steps in JSON objects and in tables, written as in a plan."""

import json
import re
from itertools import chain, repeat

VERB = r"break|make|go[ _-]?to"

_MOST_COLUMNS = 32
_OBJECT = re.compile(r"\{\s{0,40}\"[^{}]{1,600}\}")
_TABLE = re.compile(r"^[^|\n]*+\|.*+\n[ :|]{0,4}-[ :|-]*+(?:\n[^|\n]*+\|.*)+", re.MULTILINE)
_STEP = re.compile(rf"(?:{VERB}) ?[\[({{]")
_SPLIT_STEP = re.compile(rf"\| ?({VERB}) ?\| ?([a-z][a-z ]{{0,60}}?) ?(?=\||$)")
_REMARKS = (
    r"\b(?:why|note|remark|reason|comment|expla|purpose|rationale|avoid|trap|wrong|reject|tempt"
    r"|bad|decoy|alternative|instead|not\b|don't|depend|requir|prereq|needs|enabl|unlock"
    r"|after\b|before\b)"
)
_FIELD_OF_REMARKS = re.compile(rf'"{_REMARKS}\w{{0,20}}": ?"(?:(?!plan)[^"\n]){{0,600}}"')


def with_steps_spelled(text: str) -> str:
    text = _FIELD_OF_REMARKS.sub("", _OBJECT.sub(_object_as_step, text))
    return _TABLE.sub(_table_of_steps, text) if "|" in text else text


def _object_as_step(found: re.Match[str]) -> str:
    """Such as {"action": "goto", "object": "key"}."""
    try:
        fields = {k: v for k, v in json.loads(found[0]).items() if isinstance(v, str)}
    except (ValueError, RecursionError):
        return found[0]
    for key, value in fields.items():
        if re.fullmatch(VERB, key):
            return f"{key}[{value}]"
        if re.fullmatch(VERB, value) or (key == "action" and value.isalpha()):
            colour = fields.get("colour") or fields.get("color") or ""
            others = [v for k, v in fields.items() if k != key and v != colour]
            short = [v for v in others if len(v.split()) <= 4 and not v.isdigit()]
            return f"{value}[{colour} {short[0] if short else ''}]"
    return found[0]


def _table_of_steps(table: re.Match[str]) -> str:
    """In reading order, and without steps in columns of remarks if another column has steps."""
    header, rule, *lines = table[0].split("\n")
    names = [name.strip()[:60] for name in _cells(header)]
    rows = [_cells(_SPLIT_STEP.sub(r"| \1[\2] |", line)) for line in lines]
    kept = [list(map(_cell, chain(names, repeat("")), row)) for row in rows]
    rows = kept if any(_STEP.search(cell) for row in kept for cell in row) else rows
    if width := _width_side_by_side(names):
        rows = [row[left : left + width] for left in range(0, len(names), width) for row in rows]
    return "\n".join([header, rule, *(f"|{'|'.join(row)}|" for row in rows)])


def _cells(line: str) -> list[str]:
    return line.strip().removeprefix("|").removesuffix("|").split("|")


def _cell(column: str, text: str) -> str:
    if _STEP.search(text):
        return "" if re.search(_REMARKS, column) else text
    is_rule = re.fullmatch(VERB, column) and re.fullmatch(r" ?(?:[a-z]+ ){1,2}is [a-z]+ ?", text)
    return f" {column}[{text}] " if is_rule else text


def _width_side_by_side(names: list[str]) -> int | None:
    """That of each part, if the table has a column for each room, or the same columns twice."""
    half = len(names) // 2
    if len(names) > _MOST_COLUMNS or not names[0]:
        return None
    if all(re.match(r"room \w", name) for name in names):
        return 1
    return half if names[:half] == names[half:] else None
