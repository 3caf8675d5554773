"""Split a reply into its reasoning, which is never scored or sent back, and its answer."""

import re
from collections import Counter
from typing import NamedTuple

from babaisai.plans.parser.marks import Mark, marks

_THINKING = re.compile("think|thought|思考|思维")
_REASONING = re.compile(r"reason|analy|scratch|reflect|deliberat|monolog|rationale|\b(inner|cot)\b")
ANSWER = re.compile("answer|final|response|solution|result|output")
# Other tags that never hold reasoning: parts of an answer, and HTML.
_CONTENT = re.compile(
    r"plan|moves?|commands?|objects|rules|steps?\d*|box|json|text|markdown"
    r"|[a-z]\d?|br|em|ol|ul|li|td|th|tr|div|pre|code|span|table|strong|center|html|body"
)
_RUN_TOGETHER = re.compile(r"\s{0,9}(?:(analysis)(?=[\w\"'])|final(?=[A-Z]))")
_WORD = re.compile(r"\w")


class Parted(NamedTuple):
    reasoning: str
    answer: str  # empty if the reasoning never ends


def part(text: str, reasoning: str | None = None) -> Parted:
    """`reasoning` is what the provider gave in a field of its own."""
    found = list(marks(text))
    thoughts: list[str] = []
    said: list[str] = []
    position, opener, nested = 0, None, set()
    if channel := _RUN_TOGETHER.match(text):
        position = channel.end()
        opener = Mark(0, position, "channel", "analysis", False) if channel[1] else None
    unknown = _unknown_reasoning(text, found)
    for mark in found:
        reasons = _is_reasoning(mark) or mark.name == unknown
        if not reasons and (mark.shape in ("tag", "bracket") or mark.name == "box"):
            continue  # the model's own markup
        (thoughts if opener else said).append(text[position : mark.start])
        position = mark.end
        if reasons and not mark.closes:
            opener = opener or mark
            nested |= {mark.name} - {opener.name}
        elif opener:
            if _ends(opener, mark) or (reasons and mark.name not in nested):
                opener, nested = None, set()
                thoughts.append("\n")
                said.append("\n")
        elif reasons or _starts_answer(mark):  # a template often opens the reasoning itself
            thoughts += [*said, "\n"]
            said = []
        else:
            said.append("\n" if mark.closes else " ")
    (thoughts if opener else said).append(text[position:])
    if opener:  # it never ends, so whatever was said before it may be a draft
        thoughts, said = [*said, *thoughts], []
    sources = (reasoning or "").strip(), "".join(thoughts).strip()
    return Parted("\n\n".join(filter(None, sources)), "".join(said).strip())


def _is_reasoning(mark: Mark) -> bool:
    if mark.shape == "channel":
        return not ANSWER.search(mark.name)
    # In square brackets, the other words are as often a heading.
    return bool(_THINKING.search(mark.name)) or (
        mark.shape != "bracket" and bool(_REASONING.search(mark.name))
    )


def _starts_answer(mark: Mark) -> bool:
    return not mark.closes and bool(ANSWER.search(mark.name))


def _ends(opener: Mark, mark: Mark) -> bool:
    """Whether a special token ends the reasoning, though it does not name it."""
    return _starts_answer(mark) or (mark.closes and mark.name in ("", opener.shape))


def _unknown_reasoning(text: str, found: list[Mark]) -> str | None:
    """The name of an unknown mark, if its position shows that it encloses reasoning."""
    strangers = [
        mark
        for mark in found
        if mark.name and not (ANSWER.search(mark.name) or _CONTENT.fullmatch(mark.name))
    ]
    opened = Counter(mark.name for mark in strangers if not mark.closes)
    for mark, after in zip(strangers, [*strangers[1:], None], strict=False):
        # A closing mark, with an answer after it, and no opening one but at the very start.
        first = strangers[0]
        leads = first.name == mark.name and not first.closes and _is_first(text, first)
        fits = opened[mark.name] == 1 and leads
        fits |= not opened[mark.name] and (mark.shape != "token" or mark.name == "channel")
        if mark.closes and fits:
            stop = after.start if after and not after.closes else len(text)
            return mark.name if _WORD.search(text, mark.end, stop) else None
    if strangers and (first := strangers[0]).shape == "tag" and _is_first(text, first):
        closed = any(mark.closes and mark.name == first.name for mark in strangers)
        return None if closed or text[first.end : first.end + 1] == " " else first.name
    return None


def _is_first(text: str, mark: Mark) -> bool:
    return mark.start < 20 and not text[: mark.start].strip()
