"""Which of the steps in a text belong together as one plan."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field

from babaisai.plans.parser.markers import Marker
from babaisai.plans.parser.mentions import COMMA, GROUP, JOINER, NUMBER, Mention, mentions
from babaisai.plans.parser.roles import ONWARD, Role, opening_role, role_below, role_on_line
from babaisai.plans.plan import Step

LONGEST_GAP = 400  # characters between two steps in running text
_LONGEST_ITEM = 5_000  # of a list, with its explanation

_HEDGE = re.compile(
    r"[\s,;(\"'$•-]{0,20}(?:or\b|/(?![/ ]\w)|/ |alternatively\b)[a-z ,:]{0,24}[\s\"'$•-]{0,8}"
)
_STARTS_OVER = re.compile(
    r"(?:\n|[.!?] )\W{0,4}(?:wait[,.!:]|actually,|hm+\b|no[,.!:]|oops|correction|scratch that"
    r"|on second thought|let(?: me|'s) (?:re|try|start))"
)
_CONCLUSION = re.compile(
    r"\b(?:so|thus|therefore|hence|together|overall|final|steps|sequence|answer|solution|plan"
    r"|instead)\b"
)
_HEADING = re.compile(rf"^#|^step \d|{GROUP.pattern}", re.MULTILINE)


@dataclass
class Chain:
    """Steps that follow one another in the text, each with its role among them."""

    marker: Marker | None  # that announces it
    latest: Mention  # even if it is in a remark
    counted: list[tuple[Mention, Role]] = field(default_factory=list)  # all that are not
    seen: set[Step | None] = field(default_factory=set)
    has_list: bool = False
    hedged: bool = False

    @property
    def first(self) -> Mention:
        return self.counted[0][0]

    @property
    def last(self) -> Mention:
        return self.counted[-1][0]

    def add(self, mention: Mention, role: Role) -> None:
        self.latest = mention
        if role > Role.REMARK:
            self.counted.append((mention, role))
            self.seen.add(mention.step)
            self.has_list |= role == Role.LISTED or mention.is_listed

    def is_begun_again_by(self, mention: Mention) -> bool:
        """A plan may well have its first step twice, if it undoes it in between."""
        step = mention.step
        undoing = step and Step("make" if step.verb == "break" else "break", step.words)
        return step == self.first.step and undoing not in self.seen

    def steps(self) -> list[tuple[Mention, Role]]:
        """Less those that only speak of a step which the chain has elsewhere."""
        best: dict[Step | None, tuple[Mention, Role]] = {}
        for mention, role in self.counted:
            if mention.step not in best or role > best[mention.step][1]:
                best[mention.step] = mention, role
        # A sentence that names a step before it is listed weighs it against the others there.
        weighing = {
            mention.line
            for mention, _ in self.counted
            if best[mention.step][0].line > mention.line
            and best[mention.step][1] == Role.LISTED
            and not mention.is_listed
        } - {mention.line for mention, role in self.counted if role == Role.LISTED}
        kept = [
            (mention, role)
            for mention, role in self.counted
            if role == Role.LISTED
            or (best[mention.step][0] is mention and mention.line not in weighing)
        ]
        # As in "3. make[key is win], so that we can goto[key]".
        if self.latest.is_goto and self.latest.line == self.last.line and not kept[-1][0].is_goto:
            kept.append((self.latest, Role.NAMED))
        return kept


def chains(text: str, markers: list[Marker], whole: bool, since: int = 0) -> list[Chain]:
    """Unless a `whole` plan was asked for, what follows a step is less readily joined to it."""
    found: list[Chain] = []
    ends = [marker.end for marker in markers]
    for new in mentions(text, since):
        start = found[-1].latest.end if found else since
        passed = markers[bisect_left(ends, start) : bisect_left(ends, new.start + 1)]
        marker = _announcing(text, passed, new)
        role = _role_in(text, found[-1], marker, new, whole) if found else None
        if role is None:
            found.append(Chain(marker, new))
            role = opening_role(new)
        found[-1].add(new, role)
    return [chain for chain in found if any(chain.seen)]


def is_under_a_room(before: str) -> bool:
    """Whether the text before a marker has a heading such as "Room 2"."""
    return any(GROUP.search(line[:25]) for line in before[-LONGEST_GAP:].split("\n")[1:])


def _announcing(text: str, passed: list[Marker], new: Mention) -> Marker | None:
    """The marker just before a step; or a heading, under which other words may come first."""
    near = [marker for marker in passed[-4:] if new.start - marker.end <= _LONGEST_ITEM]
    for marker in sorted(near, key=lambda marker: (marker.firm, marker.end), reverse=True):
        gap = text[marker.end : new.start]
        if JOINER.fullmatch(gap) or (marker.heading and "\n" not in gap.lstrip()):
            return marker
        is_heading = marker.heading or (marker.firm and gap.lstrip(" ").startswith("\n"))
        if is_heading and (new.is_listed or opening_role(new) == Role.LISTED):
            return marker
    return None


def _role_in(
    text: str, chain: Chain, marker: Marker | None, new: Mention, whole: bool
) -> Role | None:
    """None if the step begins a chain of its own."""
    (last, role), latest = chain.counted[-1], chain.latest
    if new.start - last.end > _LONGEST_ITEM:
        return None
    gap = text[last.end : new.start]
    is_done = _is_done(chain, gap, new)
    is_warning = "else" in gap and new.is_subject and last.is_listed  # "or else x would fail"
    if _HEDGE.fullmatch(gap) and not (is_warning or (is_done and "\n" in gap)):
        chain.hedged |= not new.bare
        return role
    if marker and not _is_next_part(text, chain, marker, new):
        return None
    if new.line == latest.line != last.line:  # the line began with a remark
        return Role.REMARK
    if latest != last and last.is_listed and COMMA.fullmatch(text, latest.end, new.start):
        return Role.REMARK
    if "\n" not in gap:
        return _role_on_same_line(chain, gap, new, is_done)
    if is_done:
        return _role_after_goto(chain, gap, new)
    if chain.marker and not (whole or JOINER.fullmatch(gap) or (last.is_listed and new.is_listed)):
        return None
    return _role_on_later_line(chain, gap, new)


def _is_done(chain: Chain, gap: str, new: Mention) -> bool:
    """Whether the chain has come to its goto, and does not merely look ahead to it."""
    last, role = chain.counted[-1]
    if not last.is_goto or role == Role.LISTED:
        return last.is_goto
    is_same_list = last.is_listed and last.bullet == new.bullet and "\n\n" not in gap
    is_in_list = is_same_list or (role == Role.DOUBTED and chain.has_list)
    return not is_in_list and ("\n" in gap or "." in gap)


def _role_on_same_line(chain: Chain, gap: str, new: Mention, is_done: bool) -> Role | None:
    last, role = chain.counted[-1]
    is_new_sentence = "." in gap and not last.is_listed
    if len(gap) > LONGEST_GAP and not last.is_listed:
        return None
    if new.bare and (last.is_goto or new.step == last.step or ("." in gap and not last.bare)):
        return None
    if is_new_sentence and (last.bare or _STARTS_OVER.search(gap)):
        return None
    found = role_on_line(last, role, gap, new)
    if not is_done or (found == Role.REMARK and not is_new_sentence):
        return found
    is_given_again = "boxed" in gap or ("." in gap and new.step in chain.seen)
    is_joined = JOINER.fullmatch(gap) or "." not in gap
    return found if found >= Role.LEADING and is_joined and not is_given_again else None


def _role_after_goto(chain: Chain, gap: str, new: Mention) -> Role | None:
    """A goto ends most plans, so a further step must plainly belong to the same list."""
    last, role = chain.counted[-1]
    if new.bare or last.bare or new.step == chain.first.step:
        return None
    is_whole_line = len(chain.counted) > 1 and chain.first.line == last.line
    if is_whole_line and role == Role.LISTED and not last.tail.startswith(","):
        return None
    if _counts_on(last, gap, new):
        return opening_role(new)
    has_remark = re.match(r":? ?[a-z(–—-]", new.tail)
    return Role.LISTED if JOINER.fullmatch(gap) and not ("\n\n" in gap or has_remark) else None


def _role_on_later_line(chain: Chain, gap: str, new: Mention) -> Role | None:
    last, (rest, *between, _) = chain.last, gap.split("\n")
    role = role_below(last, between, new)
    if role == Role.LISTED and chain.is_begun_again_by(new):
        is_weighed = not chain.has_list and chain.marker and GROUP.search(chain.first.lead)
        return role if is_weighed or (_counts_on(last, gap, new) and not new.tail) else None
    if _counts_on(last, gap, new):
        return role
    if (
        new.bare
        and not (last.bare and JOINER.fullmatch(gap))
        and not last.bullet == new.bullet != ""
    ):
        return Role.REMARK if chain.has_list and chain.marker and not last.bare else None
    has_heading = _HEADING.search(gap, len(rest)) is not None
    if _STARTS_OVER.search(gap, len(rest)) and not (chain.marker and has_heading):
        return None
    if chain.marker and chain.marker.firm and (chain.has_list or has_heading):
        return role
    return _role_with_no_marker(chain, gap, role, new)


def _role_with_no_marker(chain: Chain, gap: str, role: Role, new: Mention) -> Role | None:
    """The steps so far may be mere thoughts about a plan that starts here."""
    between = [line for line in gap.split("\n")[1:-1] if line.strip()]
    if between and _CONCLUSION.search(between[-1]) and not GROUP.search(between[-1]):
        return None
    if _HEADING.search(gap.partition("\n")[2]) or ONWARD.match(new.lead) or role < Role.NAMED:
        return role
    if JOINER.fullmatch(gap) and not ("\n\n" in gap and (new.number == 1 or not chain.has_list)):
        return role
    if not chain.has_list or chain.last.bullet != new.bullet:
        return None
    return Role.DOUBTED if any(re.fullmatch(r"\S.*[.!?]", line) for line in between) else role


def _counts_on(last: Mention, gap: str, new: Mention) -> bool:
    """Whether the two steps are in items of a list whose numbers follow one another."""
    numbers = [int(one or other) for one, other in NUMBER.findall(gap.partition("\n")[2])]
    return last.number is not None and numbers[-1:] == [last.number + 1]


def _is_next_part(text: str, chain: Chain, marker: Marker, new: Mention) -> bool:
    """Whether each room has a marker of its own, and this one announces the next room's steps."""
    if not chain.marker or chain.last.is_goto or marker.revising or new.step in chain.seen:
        return False
    return is_under_a_room(text[chain.last.end : marker.end])
