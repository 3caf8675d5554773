"""The steps that a plain text mentions, each with what stands around it on its line."""

import re
from collections.abc import Iterator
from typing import NamedTuple, cast

from babaisai.plans.parser.spellings import VERB
from babaisai.plans.plan import Step, Verb

_INSIDE = r"[^\[\](){}<>]{1,120}"
_MENTION = re.compile(
    rf"""(?<![a-z])(?:
      (?P<verb>{VERB})(?:
        \ {{0,8}}:?[ \n]?[\[({{<]{{1,2}}(?P<inside>{_INSIDE})[\])}}>]{{1,2}}
        | :?\ (?P<bare>(?:[a-z0-9]{{1,20}}\ ){{0,4}}?[a-z0-9]{{1,20}})(?=\ ?(?:[,;.→|\n]|->|\Z))
        | \[  # never closed
      )
      | [a-z]{{2,12}}\[{_INSIDE}\]  # a step of no known kind
    )""",
    re.VERBOSE,
)
# What may stand between two steps and say nothing.
JOINER = re.compile(
    r"(?:[^\w?/#]|[\d_]|(?:long)?rightarrow|boxed"
    r"|\b(?:to|and|then|first|next|finally|step|text|plaintext|json)\b)*+"
)
COMMA = re.compile(r"(?:[ ,→]|->|\b(?:and|then|or)\b)*+")
GROUP = re.compile(
    r"(?<![a-z])(?:(?:room|gate|phase|stage|part|section|area|chamber|corridor|zone|leg|choice)s?"
    r"[ _#]{0,2}(?:\d|[a-z]\b|one|two|three|four|five|six|seven|eight|nine|ten)"
    r"|(?:first|second|third|[a-z]{3,7}th|next|last|final) (?:room|gate|phase|stage|chamber)"
    r"|continued)"
)
NUMBER = re.compile(r"^[ #|>_(-]{0,9}(?:step (\d{1,3})\b|(\d{1,3}) ?[.):|])", re.MULTILINE)
# A bullet, a row of a table, or the number or letter of an item.
ITEM = re.compile(
    r" ?(?:[^\w\s(\[{\"'>$\\]+ ?|(?:step )?\(?\d[\d.]{0,5}[a-z]?[.):| ]"
    r"|\(?(?:[a-z]|[ivx]{2,4})[.)] )"
)
_DENIED = re.compile(
    r"(?:\b(?:not|never|cannot|\w{2,6}n't|no need|(?P<contrast>instead of|than|unlike|opposed to)"
    r"|avoid(?:ing|s)?|beware|reject(?:ed)?|ruled? out)"
    r"(?: (?:want|need|have|do|use|try|choose|take|doing|to|of|the|yet|just|simply)){0,3}"
    r"|\b(?:avoid|rejected|never):|[❌✗✘🚫])[ (]{0,2}$"
)
_FAILS = re.compile(
    r" (?:fails|cannot|can't|(?:would|will) (?:fail|trap|kill|lose|be (?:wrong|fatal))"
    r"|is (?:not? |a trap|wrong|impossible|unnecessary|useless)|(?:does not|doesn't|won't) work)"
)
_SUBJECT = re.compile(
    r" (?!(?:then|and|by|to|but|instead|rather|so|because|which|with|via|using|followed|or)\b)[a-z]"
)
_STANDS_ALONE = re.compile(r"(?:^|[,;:.)|→>•-])(?: ?(?:and|then)\b)* ?$")
_LONGEST_LEAD = 500
_SPELLINGS = {"gray": "grey"}


class Mention(NamedTuple):
    start: int
    end: int
    step: Step | None  # None if it is of no known kind
    bare: bool  # without brackets, so it may be mere prose
    line: int  # where its line starts
    lead: str  # what stands before it on its line
    clause: str  # the part of that which comes after any other step
    tail: str  # the start of what follows it on its line

    @property
    def is_goto(self) -> bool:
        return self.step is not None and self.step.verb == "goto"

    @property
    def is_subject(self) -> bool:
        """Whether a sentence goes on to say something of it."""
        return _SUBJECT.match(self.tail) is not None

    @property
    def sentence(self) -> str:
        """The part of its clause that is in the same sentence."""
        return self.clause.rpartition(". ")[2]

    @property
    def bullet(self) -> str:
        """What makes its line an item of a list, with 1 for any number or letter."""
        item = ITEM.match(self.lead)
        return re.sub(r"\w+", "1", item[0].strip()) if item else ""

    @property
    def is_listed(self) -> bool:
        return ITEM.match(self.lead) is not None

    @property
    def number(self) -> int | None:
        found = NUMBER.match(self.lead)
        return int(found[1] or found[2]) if found else None


def mentions(text: str, since: int = 0) -> Iterator[Mention]:
    """All but those that are denied, as in "not make[key is win]"."""
    line_with_a_step, is_denying = -1, False
    for mention in _all_mentions(text, since):
        if denial := _DENIED.search(mention.clause[-50:]):
            # "Not a, b" denies both, but "a, not b, c" and "instead of a, b" deny one.
            is_denying = not denial["contrast"] and line_with_a_step != mention.line
            continue
        is_denying &= mention.clause != mention.lead and bool(COMMA.fullmatch(mention.clause))
        # After a goto, "fails" speaks of a whole plan.
        if not is_denying and (mention.is_goto or not _FAILS.match(mention.tail)):
            line_with_a_step = mention.line
            yield mention


def _all_mentions(text: str, since: int) -> Iterator[Mention]:
    previous = line = searched = 0
    for match in _MENTION.finditer(text, since):
        start, end = match.span()
        line, searched = max(line, text.rfind("\n", searched, start) + 1), start
        lead = text[max(line, start - _LONGEST_LEAD) : start]
        verb, bare = match["verb"], match["bare"]
        step = _step(verb, match["inside"] or bare or "") if verb else None
        if bare and not (step and _STANDS_ALONE.search(lead[-20:]) and _is_well_formed(step)):
            continue
        clause = text[max(start - len(lead), previous) : start]
        tail = text[end : end + 100].partition("\n")[0]
        yield Mention(start, end, step, bool(bare), line, lead, clause, tail)
        previous = end


def _step(verb: str, inside: str) -> Step | None:
    words = [_SPELLINGS.get(word, word) for word in re.findall(r"[^\W_]+", inside)]
    if len(words) > 1 and words[0] in ("the", "a"):
        words = words[1:]
    if not words or "or" in words:
        return None
    return Step(cast(Verb, "goto" if verb.startswith("go") else verb), tuple(words))


def _is_well_formed(step: Step) -> bool:
    return len(step.words) <= 2 if step.verb == "goto" else step.words[-2:-1] == ("is",)
