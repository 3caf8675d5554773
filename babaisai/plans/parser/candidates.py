"""The plans that a text gives, in order, each with the words around it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest

from babaisai.plans.parser.chains import LONGEST_GAP, Chain, chains
from babaisai.plans.parser.markers import Marker
from babaisai.plans.parser.mentions import JOINER, NUMBER, Mention
from babaisai.plans.parser.omissions import admits_to_gaps, leaves_out_steps, leaves_out_the_start
from babaisai.plans.parser.opinions import REACH, Opinion
from babaisai.plans.parser.roles import Role
from babaisai.plans.plan import Plan, Step

_NONE = re.compile(r"none\b[ _\"'$.)\]}]{0,8}(?=$|[(:,;.–—<-]|because|since)", re.MULTILINE)
_OR_NONE = re.compile(r"[\s,;(]{0,8}(?:or|otherwise|else)\W{1,4}none\b")
_LABEL = re.compile(r"(?:[:|]|(?:plan|answer|solution) is|boxed)[\W\d]{0,12}$")
_LINE_END = re.compile(r"(?: ?\([^()\n]{1,200}\))?[^\w\n]{0,20}$", re.MULTILINE)


@dataclass
class Candidate:
    start: int
    end: int
    plan: Plan | None  # None if it cannot be read
    marker: Marker | None
    steps: frozenset[Step | None] = frozenset()
    is_finished: bool = True  # it ends in a goto, or is "none"
    begins_line: bool = True  # or follows a label
    ends_line: bool = True  # in a list, a remark may follow
    opinion: Opinion = field(default_factory=Opinion)

    @property
    def is_firm(self) -> bool:
        return self.marker is not None and self.marker.firm

    @property
    def is_revising(self) -> bool:
        return self.marker is not None and self.marker.revising

    @property
    def is_offered(self) -> bool:
        """Whether it is put forward as a whole plan, and not merely spoken of."""
        return self.is_finished and (self.is_firm or (self.begins_line and self.ends_line))


def candidates(text: str, markers: list[Marker], whole: bool, since: int = 0) -> list[Candidate]:
    written = [
        _of_chain(text, chain, whole)
        for chain in chains(text, markers, whole, since)
        if chain.marker or not all(mention.bare for mention, _ in chain.counted)
    ]
    found: list[Candidate] = []
    for each in sorted([*written, *_nones(text, markers)], key=lambda each: each.start):
        if not found or each.start >= found[-1].end:  # a remark within a plan may say "none"
            found.append(each)
    ends, starts = [0, *(each.end for each in found)], [each.start for each in found[1:]]
    for each, previous, following in zip_longest(found, ends[:-1], starts):
        before = text[max(previous, each.start - REACH) : each.start]
        after = text[each.end : min(following or len(text), each.end + REACH)]
        each.opinion = Opinion(before, after, each.end + len(after) == following)
    return found


def _of_chain(text: str, chain: Chain, whole: bool) -> Candidate:
    kept = chain.steps()
    steps = [mention for mention, _ in kept]
    first, last, marker = steps[0], steps[-1], chain.marker
    is_clear = all(mention.step and role > Role.DOUBTED for mention, role in kept)
    is_clear &= not (chain.hedged or _OR_NONE.match(text, last.end))
    is_clear = is_clear and not _has_gaps(text, steps, whole)
    is_prose = first.is_subject or not chain.has_list
    if marker and marker.end <= first.line and is_prose and whole and not last.is_goto:
        marker = None  # it heads the reasoning, and the plan comes later
    is_list = len(steps) > 1 and (last.is_listed or not last.is_subject)
    begins_line = JOINER.fullmatch(first.lead) or _LABEL.search(first.lead[-40:])
    return Candidate(
        start=chain.first.start,
        end=last.end,
        plan=Plan(tuple(each.step for each in steps if each.step)) if is_clear else None,
        marker=marker,
        steps=frozenset(mention.step for mention in steps),
        is_finished=last.is_goto,
        begins_line=bool(begins_line) and not first.is_subject,
        ends_line=is_list or _LINE_END.match(text, last.end) is not None,
    )


def _has_gaps(text: str, steps: list[Mention], whole: bool) -> bool:
    """Whether steps are left out before, among or after these."""
    first, last = steps[0], steps[-1]
    gaps = {text[one.end : other.start] for one, other in pairwise(steps)}
    if whole and not last.is_goto:
        gaps.add(f"{text[last.end : last.end + LONGEST_GAP]}\n")
    return (
        leaves_out_the_start(text[max(0, first.start - 80) : first.start])
        or any(map(leaves_out_steps, gaps))
        or any(_skips_numbers(text, *pair) for pair in pairwise(steps))
        or admits_to_gaps(last.tail)
    )


def _skips_numbers(text: str, one: Mention, other: Mention) -> bool:
    """Whether a numbered list jumps, as from 2 to 15. A table's numbers may be those of rooms."""
    if one.number is None or other.number is None or "|" in other.lead:
        return False
    is_next_item = len(NUMBER.findall(text, one.end, other.start)) == 1
    return is_next_item and other.number > one.number + one.lead.count("[") + 2


def _nones(text: str, markers: list[Marker]) -> Iterator[Candidate]:
    for marker in markers:
        joiner = JOINER.match(text, marker.end, marker.end + LONGEST_GAP)
        if joiner and (none := _NONE.match(text, joiner.end())):
            is_hedged = re.match(r"\W{0,4}or\b", text[none.end() : none.end() + 8])
            yield Candidate(none.start(), none.end(), None if is_hedged else Plan(()), marker)
