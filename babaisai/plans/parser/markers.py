"""The words that announce an answer, such as "Plan:"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_MARKER = re.compile(
    r"(?P<name>plan|answer|solution|boxed)(?![a-z])"
    r"(?: \([^()\n]{1,50}\)|,? (?:grouped |room |step )?by (?:room|step)|,? in (?:full|order))?"
    r"(?P<sign>[_\"' ]{0,4}(?:is ?:?|:|=|>|\{|[–—-] )|[_ ]{0,4}$)",
    re.MULTILINE,
)
_REVISING = re.compile(
    r"\b(?:final|revised|correct(?:ed)?|updated|new|amended|fixed|improved|refined|adjusted"
    r"|modified|simplified|better|actual|real)\b"
)
_WHOLE = re.compile(r"\W{0,12}(?:(?:full|complete|whole|overall|combined) )?")


class Marker(NamedTuple):
    start: int
    end: int
    firm: bool  # a line that begins "Plan:" or a "final plan", and not a passing mention
    revising: bool  # such as "final plan", which puts an end to those before it
    heading: bool  # what follows it is the answer, even if that is no plan


def markers(text: str, since: int = 0) -> Iterator[Marker]:
    for match in _MARKER.finditer(text, since):
        lead = text[max(0, match.start() - 40) : match.start()].rpartition("\n")[2]
        if lead[-1:].isalpha():
            continue
        revising = _REVISING.search(" ".join(lead.split()[-2:])) is not None
        opens = _WHOLE.fullmatch(lead) is not None
        if match["sign"].strip("_ ") or opens or (revising and len(lead.split()) <= 3):
            is_plan = match["name"] == "plan" and (opens or revising)
            heading = is_plan and match["sign"].endswith(":")
            yield Marker(match.start(), match.end(), is_plan or revising, revising, heading)
