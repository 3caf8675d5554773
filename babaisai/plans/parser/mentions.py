"""The steps that a plain text mentions, and which of them belong together as one plan."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, cast

from babaisai.plans.plan import Plan, Step, Verb

_VERB = r"break|make|go[ _-]?to"
_INSIDE = r"[^\[\](){}<>]{1,120}"
_MENTION = re.compile(
    rf"""(?<![a-z])(?:
      (?P<verb>{_VERB})(?:
        \ {{0,8}}:?\ ?[\[({{<]{{1,2}}(?P<inside>{_INSIDE})[\])}}>]{{1,2}}
        (?:\ ?\((?!(?:or|alternatively|and|then)\b)[^()\n]{{1,200}}\))?  # a remark
        | :?\ (?P<bare>(?:[a-z0-9]{{1,20}}\ ){{0,4}}?[a-z0-9]{{1,20}})(?=\ ?(?:[,;.→|\n]|->|\Z))
        | \[  # never closed
      )
      | [a-z]{{2,12}}\[{_INSIDE}\]  # a step of no known kind
    )""",
    re.VERBOSE,
)
_OBJECT = re.compile(r"\{\s{0,40}\"[^{}]{1,600}\}")
JOINER = re.compile(
    r"(?:[\s,;.:&+|\"'$_=>\[\](){}\\•·→⇒➔➜⟶–—-]|\d|(?:long)?rightarrow|boxed"
    r"|\b(?:to|and|then|first|next|finally|step|text|plaintext|json)\b)*+"
)
_HEDGE = re.compile(r"[\s,;(\"'$]{0,20}(?:or\b|/|alternatively\b)[a-z ,:]{0,24}[\s\"'$]{0,8}")
_DOUBT = re.compile(
    r"\b(?:or|not|no|instead|but|wait|cannot|can't|fails?|impossible|alternatively)\b"
)
_DENIAL = re.compile(r"\b(?:not|cannot|can't|no need to) $")
_PROSE = re.compile(r" (?!then|and|by|to)[a-z]")
_ITEM = re.compile(r"^[ #|>_-]{0,9}(?:step (\d\d?)\b|(\d\d?) ?[.):|])", re.MULTILINE)
_BULLET = re.compile(r" ?([-•+#|])")
_ONWARD = re.compile(r"\W*(?:and )?(?:then|next|second|third|finally|lastly|after|once)\b")
_HEADING = re.compile(r"\b(?:plan|answer|solution)\W{0,4}(?::|is\b|$)", re.MULTILINE)
_SPELLINGS = {"gray": "grey"}
LONGEST_GAP = 400
_LONGEST_ITEM = 2_000  # of a list, with its explanation


class Mention(NamedTuple):
    start: int
    end: int
    step: Step | None  # None if it is of no known kind
    bare: bool  # without brackets, so it may be mere prose
    lead: str  # what stands before it on its line
    in_prose: bool  # a sentence goes on after it, and no number or bullet stands before it

    @property
    def is_goto(self) -> bool:
        return self.step is not None and self.step.verb == "goto"


@dataclass
class Chain:
    """Steps that follow one another in the text."""

    mentions: list[Mention]
    hedged: bool = False

    @property
    def first(self) -> Mention:
        return self.mentions[0]

    @property
    def last(self) -> Mention:
        return self.mentions[-1]

    @property
    def bare(self) -> bool:
        return all(mention.bare for mention in self.mentions)

    @property
    def steps(self) -> set[Step | None]:
        return {mention.step for mention in self.mentions}

    def plan(self) -> Plan | None:
        steps = tuple(mention.step for mention in self.mentions if mention.step)
        return None if self.hedged or len(steps) < len(self.mentions) else Plan(steps)


def with_steps_spelled(text: str) -> str:
    """With a JSON object such as {"action": "goto", "object": "key"} written as goto[key]."""

    def spelled(found: re.Match[str]) -> str:
        try:
            fields = {k: v for k, v in json.loads(found[0]).items() if isinstance(v, str)}
        except (ValueError, RecursionError):
            return found[0]
        for key, value in fields.items():
            if re.fullmatch(_VERB, key):
                return f"{key}[{value}]"
            if re.fullmatch(_VERB, value) or (key == "action" and value.isalpha()):
                colour = fields.get("colour") or fields.get("color") or ""
                others = [v for k, v in fields.items() if k != key and v != colour]
                short = [v for v in others if len(v.split()) <= 4 and not v.isdigit()]
                return f"{value}[{colour} {short[0] if short else ''}]"
        return found[0]

    return _OBJECT.sub(spelled, text)


def chains(text: str) -> list[Chain]:
    found: list[Chain] = []
    listing, item = 0, None  # the chain that a list has begun, and the step of its latest item
    previous = -1
    for mention in _mentions(text):
        is_item = previous < mention.start - len(mention.lead) and _is_item(mention)
        if item and _ITEM.match(item.lead) and re.match(r" [-•+] .*\w", mention.lead):
            is_item = False  # it is indented under a numbered one, which it explains
        previous = mention.start
        if found and _HEDGE.fullmatch(text, found[-1].last.end, mention.start):
            found[-1].hedged |= not mention.bare
        elif is_item and item and _is_next_item(text, item, found[listing], mention):
            del found[listing + 1 :]  # these were part of the last item's explanation
        elif not (found and _follows(text, found[-1], mention)):
            found.append(Chain([]))
        found[-1].mentions.append(mention)
        if is_item:
            listing, item = len(found) - 1, mention
    return [chain for chain in found if any(mention.step for mention in chain.mentions)]


def _mentions(text: str) -> Iterator[Mention]:
    for match in _MENTION.finditer(text):
        lead = text[max(0, match.start() - 200) : match.start()].rpartition("\n")[2]
        verb, bare = match["verb"], match["bare"]
        step = _step(verb, match["inside"] or bare or "") if verb else None
        if bare:
            stands_alone = re.search(r"(?:^|[,;:.)|→>•-])(?: ?(?:and|then)\b)* ?$", lead[-20:])
            if not (step and stands_alone and _is_well_formed(step)):
                continue
        in_prose = bool(_PROSE.match(text, match.end())) and not _is_listed(lead)
        yield Mention(match.start(), match.end(), step, bool(bare), lead, in_prose)


def _step(verb: str, inside: str) -> Step | None:
    words = [_SPELLINGS.get(word, word) for word in re.findall(r"[^\W_]+", inside)]
    if len(words) > 1 and words[0] in ("the", "a"):
        words = words[1:]
    if not words or "or" in words:
        return None
    return Step(cast(Verb, "goto" if verb.startswith("go") else verb), tuple(words))


def _is_well_formed(step: Step) -> bool:
    return len(step.words) <= 2 if step.verb == "goto" else step.words[-2:-1] == ("is",)


def _is_listed(lead: str) -> bool:
    return bool(_BULLET.match(lead) or _ITEM.match(lead))


def _is_item(mention: Mention) -> bool:
    """Whether the first step on a line is an item of a list, and not a word in a sentence."""
    labelled = mention.lead.rstrip().endswith(":") and len(mention.lead) < 60
    alone = JOINER.fullmatch(mention.lead) is not None
    return _is_listed(mention.lead) or ((labelled or alone) and not mention.in_prose)


def _is_next_item(text: str, item: Mention, chain: Chain, new: Mention) -> bool:
    """Whether a step goes on with a list, whose latest item begins with `item`."""
    last = chain.last
    if new.start - last.end > _LONGEST_ITEM or _HEADING.search(text, last.end, new.start):
        return False
    gap = text[last.end : new.start]
    numbers = [int(match[1] or match[2]) for match in _ITEM.finditer(text, last.end, new.start)]
    if last.is_goto:  # which ends most plans, so what follows must count on, and raise no doubt
        earlier = _ITEM.match(item.lead)
        counts_on = earlier and numbers[-1:] == [int(earlier[1] or earlier[2]) + 1]
        return bool(counts_on) and not (new.bare or _DOUBT.search(gap))
    if numbers and (numbers[-1] > 1 or _ITEM.match(new.lead)):
        return numbers[-1] > 1
    is_repeated = new.step in (item.step, chain.first.step)
    if is_repeated or _ITEM.match(item.lead) or _HEADING.search(item.lead):
        return False
    bullets = [(_BULLET.match(each.lead) or "  ")[1] for each in (item, new)]
    if bullets[0] != bullets[1]:
        return False
    return bullets[0] != " " or "\n#" in gap or not (new.bare or item.bare or _DOUBT.search(gap))


def _follows(text: str, chain: Chain, new: Mention) -> bool:
    """Whether a step goes on with those just before it, as in a sentence."""
    last = chain.last
    if new.start - last.end > LONGEST_GAP or _HEADING.search(text, last.end, new.start):
        return False
    gap = text[last.end : new.start]
    fresh = "\n" in gap or "." in gap
    if new.bare and (last.is_goto or new.step == last.step or (fresh and not last.bare)):
        return False
    if "\n" in gap and (_DENIAL.search(last.lead) or (_ITEM.match(last.lead) and new.in_prose)):
        return False
    starts_over = new.step == chain.first.step and ("\n\n" in gap or (fresh and last.is_goto))
    if starts_over or (last.is_goto and "boxed" in gap):
        return False  # the plan is given again
    if JOINER.fullmatch(gap):
        # After a goto, a new line or sentence is a remark, unless it reads as a further step.
        remark = re.match(r":? ?[a-z(–—-]", text[new.end : new.end + 3]) or text[new.end - 1] == ")"
        restarts = "\n\n" in gap or remark or last.bare
        return not (last.is_goto and fresh and restarts and not re.search(r"[2-9]", gap))
    if _DOUBT.search(gap) or (last.bare and fresh):
        return False
    if last.is_goto:  # a remark may stand between commas, but no sentence may end
        return bool(re.fullmatch(r"[^.\n]*[,;→>] ?(?:and |then )*", gap))
    if "\n" in gap:
        return bool(_ONWARD.match(new.lead)) and not _HEADING.search(last.lead)
    return not (_is_listed(last.lead) and re.match(r" ?[:|–—-]", gap))  # which would explain it
