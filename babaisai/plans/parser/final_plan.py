"""Find the final plan in a reply. An ambiguous reply has none."""

import re
from collections.abc import Mapping

from babaisai.errors import UserError
from babaisai.plans.parser.candidates import Candidate, candidates
from babaisai.plans.parser.markers import markers
from babaisai.plans.parser.markup import endings, offers_a_choice
from babaisai.plans.parser.opinions import REACH
from babaisai.plans.parser.spellings import with_steps_spelled
from babaisai.plans.plan import Plan

MAX_REPLY_CHARS = 20_000_000

_RETHINKING = re.compile(
    r"\b(?:wait|actually|correction|should be|wrong|mistake|second thoughts?)\b"
)
_AMENDING = re.compile(r"\b(?:correction|oops|forgot|left out|insert|replace|swap)\b")


def parse_plan(
    reply: str | None, renaming: Mapping[str, str] | None = None, *, whole: bool = True
) -> Plan | None:
    """The final plan of a reply, or None if it gives none or could mean two.

    `renaming` maps real words to the words that the model was shown. Unless a `whole` plan was
    asked for, a plan with no goto may be followed by talk of later steps.
    """
    if reply and len(reply) > MAX_REPLY_CHARS:
        raise UserError(f"The reply is over the limit of {MAX_REPLY_CHARS:,} characters.")
    plan = _read(reply or "", whole)
    if plan and renaming:
        return plan.renamed({shown: real for real, shown in renaming.items()})
    return plan


def _read(reply: str, whole: bool) -> Plan | None:
    """Most replies end in a plan that stands alone, and so need not be read from their start."""
    for ending, is_all in endings(reply):
        text = with_steps_spelled(ending)
        marked = list(markers(text, 0 if is_all else REACH))
        since = max((marker.start for marker in marked if marker.firm), default=0)
        if since and not is_all:
            marked = [marker for marker in marked if marker.start >= since]
            found = candidates(text, marked, whole, since)
            if found and found[0].is_firm and found[0].opinion.stands_alone:
                return _final(text, found, whole)
    if text.strip(" \n.\"'") == "none":
        return Plan(())
    found = candidates(text, marked, whole)
    # As in "Plan: I cannot tell", which takes back the plans before it.
    last = max((marker.end for marker in marked if marker.heading), default=0)
    is_taken_back = found and last > found[-1].end and re.search(r"\w", text[last:])
    return None if is_taken_back else _final(text, found, whole)


def _final(text: str, found: list[Candidate], whole: bool) -> Plan | None:
    found = _without_shortcuts(found)
    announced = [index for index, each in enumerate(found) if each.marker]
    if not announced:
        return _unannounced(found)
    index = max(announced, key=lambda index: (found[index].is_firm, index))
    if _has_rival(text, found[index:], whole):
        if found[-1].opinion.pick is not None:
            return _among_options(found)
        # Second thoughts may lead to a plan that is announced only in passing.
        is_revised = _RETHINKING.search(text, found[index].end, found[announced[-1]].start)
        index = announced[-1]
        if not is_revised or _has_rival(text, found[index:], whole):
            return None
    marker = found[index].marker
    is_hedged = marker and offers_a_choice(text, marker.start)
    return None if is_hedged else _among_options(found[: index + 1])


def _without_shortcuts(found: list[Candidate]) -> list[Candidate]:
    """Less those that the reply turns down while an earlier plan stands."""
    kept: list[Candidate] = []
    standing, given = None, set[Plan | None]()
    for each in found:
        is_aside = standing is not None and standing.is_firm > each.is_firm
        may_fall = standing and standing.is_firm >= each.is_firm and each.plan not in given
        if may_fall and each.opinion.is_rejected(is_aside):
            continue
        kept.append(each)
        if each.is_offered or each.is_firm:
            given |= {each.plan} - {None}
            standing = None if each.opinion.is_retracted else each
    return kept


def _unannounced(found: list[Candidate]) -> Plan | None:
    """The last steps that end in a goto, unless they only speak of the plan before them."""
    ends = [index for index, each in enumerate(found) if each.is_finished]
    if not ends:
        return found[-1].plan if found else None
    *earlier, chosen = found[: ends[-1] + 1]
    offered = next((each for each in reversed(earlier) if each.is_offered), None)
    if offered and not chosen.ends_line:
        return offered.plan if chosen.steps <= offered.steps else None
    # In running text, steps with no goto just before it may be the start of the plan.
    may_be_cut = earlier and not earlier[-1].is_finished and len(chosen.steps) == 1
    return None if may_be_cut and not chosen.begins_line else _among_options([*earlier, chosen])


def _among_options(found: list[Candidate]) -> Plan | None:
    """The last plan; or if that is one of several options, the one that the reply picks."""
    *earlier, last = found
    options = [each for each in earlier if each.is_finished and each.is_firm >= last.is_firm]
    options = [each for each in options if each.is_offered or each.opinion.number]
    is_picked = any(each.plan == last.plan for each in options) or last.is_revising
    if not options or (is_picked and not last.opinion.number) or not _is_option(options[-1], last):
        return last.plan
    by_number: dict[int | None, Candidate] = {0: last, 1: options[-1], 2: last}
    by_number |= {each.opinion.number: each for each in [*options, last] if each.opinion.number}
    picked = by_number.get(last.opinion.pick)
    return picked.plan if picked else None


def _is_option(other: Candidate, last: Candidate) -> bool:
    """Whether the last plan stands beside the one before it, and does not replace it."""
    if other.plan == last.plan or other.opinion.is_retracted:
        return False
    if last.opinion.is_undecided:
        return True
    if other.opinion.is_doubted or (last.start - other.end > REACH and not last.opinion.number):
        return False
    if other.opinion.announces_several:
        return True
    # A model that thinks aloud discusses a draft, tries another way, and ends with its answer.
    is_conclusion = last.is_firm and not (last.opinion.title or last.opinion.is_discussed)
    if is_conclusion and other.opinion.is_discussed:
        return False
    is_adjacent = not last.marker and len(re.findall("[a-z]+", last.opinion.before)) <= 1
    return last.opinion.is_alternative or is_adjacent


def _has_rival(text: str, found: list[Candidate], whole: bool) -> bool:
    """Whether the text goes on from the first plan to offer other steps, not just mention them."""
    chosen, *later = found
    if chosen.plan is None:
        return False
    rethinking = _RETHINKING.search(text, chosen.end)
    for each in later:
        if (each.steps and each.steps <= chosen.steps) or each.plan == chosen.plan:
            continue
        if not chosen.is_finished and (whole or text.find("\n", chosen.end, each.start) < 0):
            return True
        is_rethought = rethinking is not None and rethinking.start() < each.start
        is_alternative = each.is_finished and re.match(r"or\b", each.opinion.introduction)
        if each.is_offered or is_alternative or (is_rethought and each.ends_line):
            return True
        if _AMENDING.search(each.opinion.introduction):
            return True
    return False
