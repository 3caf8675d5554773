"""Find the final plan in a reply. An ambiguous reply has none."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from babaisai.errors import UserError
from babaisai.plans.parser import endings, offers_a_choice
from babaisai.plans.parser.mentions import JOINER, LONGEST_GAP, Chain, chains, with_steps_spelled
from babaisai.plans.plan import Plan

MAX_REPLY_CHARS = 20_000_000

_MARKER = re.compile(
    r"(?P<name>plan|answer|solution|boxed)(?![a-z])(?: \([^()\n]{1,30}\))?"
    r"(?P<sign>[_\"' ]{0,4}(?:is ?:?|:|=|>|\{|[–—-] )|[_ ]{0,4}$)",
    re.MULTILINE,
)
_REVISING = re.compile(
    r"\b(?:final|revised|correct(?:ed)?|updated|new|amended|fixed|improved|refined|adjusted"
    r"|modified|simplified|better|actual|real)\b"
)
_LABEL = re.compile(r"(?::|(?:plan|answer|solution) is|boxed)[\W\d]{0,12}$")
_LINE_START = re.compile(r"\W{0,12}")
_RETHINKING = re.compile(
    r"\b(?:wait|actually|correction|should be|wrong|mistake|second thoughts?)\b"
)
_ONE_OF_SEVERAL = re.compile(r"\b(?:option|plan|alternative|possibility) ?[b-d2-9]\b|alternativ")
_NONE = re.compile(r"none\b[ _\"'$.)\]}]{0,8}(?:$|[(:,;.–—<-]|because|since)", re.MULTILINE)
_OR_NONE = re.compile(r"[\s,;(]{0,8}(?:or|otherwise|else)\W{1,4}none\b")
_LINE_END = re.compile(r"[^\w\n]{0,20}$", re.MULTILINE)


class _Marker(NamedTuple):
    """Words that announce an answer."""

    start: int
    end: int
    firm: bool  # a line that begins "Plan:" or a "final plan", and not a passing mention
    heading: bool  # what follows it is the answer, even if that is no plan


class _Reading(NamedTuple):
    plan: Plan | None
    end: int  # in the text


def parse_plan(
    reply: str | None, renaming: Mapping[str, str] | None = None, *, whole: bool = True
) -> Plan | None:
    """The final plan of a reply, or None if it gives none or could mean two.

    `renaming` maps real words to the words that the model was shown. Unless a `whole` plan was
    asked for, a plan with no goto may be followed by talk of later steps.
    """
    if reply and len(reply) > MAX_REPLY_CHARS:
        raise UserError(f"The reply is over the limit of {MAX_REPLY_CHARS:,} characters.")
    plan = None
    for text, is_all in endings(reply or ""):
        answer = _Answer(with_steps_spelled(text), whole)
        if reading := answer.announced(firm=True):
            plan = reading.plan
            break
        if is_all:
            reading = answer.announced(firm=False)
            plan = reading.plan if reading else answer.unannounced()
    if plan and renaming:
        return plan.renamed({shown: real for real, shown in renaming.items()})
    return plan


class _Answer:
    def __init__(self, text: str, whole: bool) -> None:
        self._text, self._whole = text, whole
        self._chains = chains(text)
        self._starts = [chain.first.start for chain in self._chains]
        self._markers = list(_markers(text))

    def announced(self, firm: bool) -> _Reading | None:
        """What the last marker of this kind announces; None if none announces anything."""
        for marker in reversed(self._markers):
            if marker.firm != firm or not (reading := self._after(marker)):
                continue
            if offers_a_choice(self._text, marker.start):
                return reading._replace(plan=None)
            if not self._has_rival(reading):
                return reading
            # Second thoughts may lead to a plan that is announced only in passing.
            later = self.announced(firm=False) if firm else None
            is_revised = later and _RETHINKING.search(self._text, reading.end, later.end)
            return later if is_revised else reading._replace(plan=None)
        return None

    def unannounced(self, since: int = 0) -> Plan | None:
        """The last steps that end in a goto, unless they only speak of the plan before them."""
        if self._text.strip(" \n.\"'") == "none":
            return Plan(())
        written = [chain for chain in self._chains[since:] if not chain.bare]
        ends = [index for index, chain in enumerate(written) if chain.last.is_goto]
        if not ends:
            return written[-1].plan() if written else None
        *earlier, chosen = written[: ends[-1] + 1]
        if _ONE_OF_SEVERAL.search(chosen.first.lead):
            return None
        offered = next(filter(self._is_offered, reversed(earlier)), None)
        if offered and not self._ends_its_line(chosen):
            return offered.plan() if chosen.steps <= offered.steps else None
        # In running text, steps with no goto just before it may be the start of the plan.
        may_be_cut = earlier and not earlier[-1].last.is_goto and len(chosen.mentions) == 1
        return None if may_be_cut and not JOINER.fullmatch(chosen.first.lead) else chosen.plan()

    def _start_after(self, marker: _Marker) -> int:
        joiner = JOINER.match(self._text, marker.end, marker.end + LONGEST_GAP)
        return joiner.end() if joiner else marker.end

    def _after(self, marker: _Marker) -> _Reading | None:
        text, position = self._text, self._start_after(marker)
        if none := _NONE.match(text, position):
            hedged = re.match(r"\W{0,4}or\b", text[none.end() - 1 : none.end() + 8])
            return _Reading(None if hedged else Plan(()), none.end())
        after = bisect_left(self._starts, marker.end)
        line_end = position + len(text[position : position + LONGEST_GAP].partition("\n")[0])
        if chain := self._chains[after] if after < len(self._chains) else None:
            on_line = marker.heading and chain.first.start < line_end
            if chain.first.start <= position or on_line:
                return _Reading(chain.plan(), chain.last.end)
        if marker.heading and line_end > position:
            return _Reading(self.unannounced(after), len(text))
        return None

    def _has_rival(self, reading: _Reading) -> bool:
        """Whether the text goes on to offer other steps, and does not merely mention them."""
        plan, text = reading.plan, self._text
        if plan is None:
            return False
        if _OR_NONE.match(text, reading.end):
            return True
        later = (marker for marker in self._markers if marker.start >= reading.end)
        if plan.steps and any(_NONE.match(text, self._start_after(marker)) for marker in later):
            return True
        unfinished = plan.steps and plan.steps[-1].verb != "goto"
        rethinking = _RETHINKING.search(text, reading.end)
        for chain in self._chains[bisect_left(self._starts, reading.end) :]:
            if chain.bare or chain.steps.issubset(plan.steps):
                continue
            if unfinished and (self._whole or text.find("\n", reading.end, chain.first.start) < 0):
                return True
            rethought = rethinking is not None and rethinking.start() < chain.first.start
            if self._is_offered(chain) or (rethought and self._ends_its_line(chain)):
                return True
        return False

    def _is_offered(self, chain: Chain) -> bool:
        """Whether a whole plan has lines to itself, or follows a label."""
        lead = chain.first.lead
        begins = JOINER.fullmatch(lead) or _LABEL.search(lead)
        return bool(begins) and chain.last.is_goto and self._ends_its_line(chain)

    def _ends_its_line(self, chain: Chain) -> bool:
        """Whether the line ends after the last step. In a list, a remark may follow it."""
        is_list = len(chain.mentions) > 1 and not chain.last.in_prose
        return is_list or _LINE_END.match(self._text, chain.last.end) is not None


def _markers(text: str) -> Iterator[_Marker]:
    for match in _MARKER.finditer(text):
        lead = text[max(0, match.start() - 40) : match.start()].rpartition("\n")[2]
        if lead[-1:].isalpha():
            continue
        revising = _REVISING.search(" ".join(lead.split()[-2:])) is not None
        opens = _LINE_START.fullmatch(lead) is not None
        if match["sign"].strip("_ ") or opens or (revising and len(lead.split()) <= 3):
            is_plan = match["name"] == "plan" and (opens or revising)
            heading = is_plan and match["sign"].endswith(":")
            yield _Marker(match.start(), match.end(), is_plan or revising, heading)
