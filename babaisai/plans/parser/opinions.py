"""What a reply says of a plan that it gives: that it fails, or that it is one of several."""

import re
from dataclasses import dataclass
from functools import cached_property

from babaisai.plans.parser.chains import is_under_a_room

REACH = 1_000  # characters before and after a plan

# Plans that are turned down.
_EARLIER = (
    r"(?:first|original|earlier|previous|initial|longer|long|main|full)"
    r" (?:plan|answer|one|solution|route|way)"
)
_KEEPS_EARLIER = re.compile(
    r"\b(?:(?:keep|stick\w* (?:with|to)|stay\w* with|go\w* (?:with|back to)|stand by)"
    r" (?:the|my) (?:first|original|earlier|previous|initial)\b(?! (?!plan|answer|one|solution))"
    r"|(?:first|original|earlier|previous|initial) (?:plan|answer|solution)(?: above)?"
    r" (?:still )?(?:stands|remains|holds|stays|is (?:still )?(?:final|my|correct|right)))"
)
_KEEPS = re.compile(
    r"\b(?:(?:plan|answer|one) (?:given )?above|as (?:given|stated|above)|above plan"
    rf"|ignore (?:it|th)|{_EARLIER}"
    r"|(?:plan|answer) (?:still |is )?(?:stands|stays|remains|unchanged))"
)
_SHORTCUT = re.compile(
    r"\b(?:short ?cut|short(?:er)?|quicker|faster|simpler|simplified|cheaper|direct"
    r"|tempt\w+|naive\w*|(?:what|how) about|what if|why not|whether|alternative|obvious"
    r"|for example|would (?:be|do)|considered|at first|one (?:might|could|may))\b"
)
_TENTATIVE = re.compile(
    rf"{_SHORTCUT.pattern}|\b(?:might|may|maybe|perhaps|could|would|consider|candidate|looks?"
    r"|seems|suppose|idea|tried|try|also|another|or|just|simply|fails)\b|\?|'d\b"
)
_FAILURE = (
    r"(?:fails?|failed|(?:does|do|will|would|can|did|wo) ?(?:not|n't|'t) (?:work|win|exist)"
    r"|(?:impossible|not possible)(?! to (?:do|win|shorten|be))|invalid|illegal|dead end|trap"
    r"|wrong|incorrect|no good|ruled? (?:\w+ )?out|reject\w*|discard\w*|loses)\b"
)
_FAILS_ITSELF = re.compile(
    r"[^\w✗✘❌]*+(?:(?:but|however|wait|hmm|actually|unfortunately)\W+)*(?:no[,.:;!–—]|nope|[✗✘❌]"
    r"|(?:(?:that|this|my) (?:plan|one|route|shortcut|option)|that|this|it|which) ?"
    rf"(?:(?:is|'s|was|would|will|be|also|a) ){{0,3}}{_FAILURE}|{_FAILURE}[.!])"
    rf"|[^\w\n]*+(?:(?:is|was|would|will|be|also|a|the) ){{0,3}}{_FAILURE}"
)
_OBJECTION = re.compile(
    rf"\b(?:{_FAILURE}|(?:blocked|stuck|unreachable|out of reach|isn't|is not"
    r"|(?:cannot|can't) be|but|however|though|unfortunately|sadly|except|alas)\b)"
)
_NEGATION = re.compile(
    r"\b(?:not|no|never|nothing|cannot|\w+n't|kills?|die|closed|sealed|walled|needs|requires)\b"
)
_APPROVAL = re.compile(
    r"\b(?:(?<!only )works|is (?:indeed |also )?(?:better|valid|correct|minimal|shorter)"
    r"|not sure|unsure|(?:cannot|can't|not) (?:find|see|do|be (?:short|done in|beat|improv))\w*"
    rf"|(?:not|n't) need|(?:the|my) {_EARLIER} (?:fails|is not|is wrong|was|does|cannot|had))\b"
)
_WARNING = re.compile(
    r"\W*(?:wrong|rejected|invalid|incorrect|discarded|avoid:|not this|(?:do not|don't) (?:use|do))"
)
_AS_FAILED = re.compile(rf"(?!\W*(?:if|should|in case)\b).*\b(?:{_FAILURE}|[cw]ould have)")
_MENDING = re.compile(
    r"\b(?:so|therefore|thus|hence|instead|should|correct|fix\w*|need\w*|must|again|here is|yes"
    r"|actually|found|(?:that|this|above)(?: plan)? (?:is|was|fails|does))\b"
)
_RETRACTION = re.compile(
    r"\b(?:oops|mistake|i (?:forgot|missed|misread|left out|was wrong)|is not minimal)\b"
)

# Options, and the choice among them.
_NUMBERS = {
    **dict.fromkeys(("a", "1", "one", "first", "former"), 1),
    **dict.fromkeys(("b", "2", "two", "second", "latter"), 2),
    **dict.fromkeys(("c", "3", "three", "third"), 3),
    **dict.fromkeys(("d", "4", "four", "fourth"), 4),
}
_KIND = (
    r"(?:option|plan|alternative|possibility|approach|candidate|reading|interpretation|variant"
    r"|version|solution|route|case|scenario|path|strategy|way|guess|answer|choice)"
)
_NAME = rf"(?:{_KIND} #?([a-d1-4]|one|two|three)\b|(first|second|third) {_KIND}\b)"
_TITLE = re.compile(
    rf"^[\W\d]{{0,8}}(?:(?:final )?plan \()?{_NAME} ?(?:[:()|.–—,-]|$)"
    r"|^\W{0,3}([a-d])[):|.] ?(?:plan: ?)?\Z|^([1-4])[.)] plan: ?\Z",
    re.MULTILINE,
)
_REFERENCE = (
    rf"(?:{_NAME}|(first|second|former|latter)(?: one\b|(?=[.,]| is ))|\b([a-d])(?=[.,]| it))"
)
_PICK = re.compile(
    r"\b(?:choose|chose|pick|select|go(?:ing)? with|prefer|recommend|submit|take|use|so"
    rf"|(?:answer|choice)(?: is|:)) (?:the )?{_REFERENCE}(?! (?:fails|is (?:not|wrong)|does))"
    rf"|\b{_REFERENCE} is (?:the |my )?(?:short|better|best|answer|final|correct|right|prefer)"
)
_PICKS_ITSELF = re.compile(r"\W*this (?:\w+ )?is (?:the |my )?(?:short|better|best|answer|final)")
_ALTERNATIVE = re.compile(
    r"\W*(?:or\b|otherwise|else\b|failing that|(?:plan \()?alternat|plan \(if|another\b"
    r"|a second|fall-?back|backup|equally|(?:it|we|you|one|this) (?:\w+ )?also\b|also\b"
    r"|.*\b(?:as well|too):"
    r"|(?:but )?(?:if|in case|assuming|should)\b(?!.*\b(?:we get|gives)).*[:,]\W*$)"
)
_UNDECIDED = re.compile(
    r"\b(?:either (?:one |plan |option |of \w+ )?"
    r"(?:could|would|should|may|might|will|works?|is|wins)"
    r"|both (?:plans |options |of \w+ )?(?:work|win|are|seem|look|could|should|would)"
    r"|one of (?:these|them|the two|the following)|your (?:pick|choice)|whichever"
    r"|pick (?:one|either)|up to you"
    r"|(?:cannot|can't|unable to|not sure|unsure|n't \w+|not know) (?:\w+ )?(?:which|between)"
    r"|(?:cannot|can't) (?:decide|choose|tell\.)|no reason to prefer|leave the choice|toss-up|50.50"
    r"|equally (?:good|likely|short|valid|plausible))"
)
_SEVERAL = re.compile(rf"\b(?:two|three|both) (?:\w+ ){{0,2}}(?:{_KIND}e?s|possibilities)\b")


@dataclass(frozen=True)
class Opinion:
    """The text on either side of a plan, as far as the plans beside it."""

    before: str = ""
    after: str = ""
    meets_next: bool = False  # whether `after` runs up to another plan

    @cached_property
    def introduction(self) -> str:
        """The line that leads up to the plan, without a label such as "Plan:"."""
        text = re.sub(r"(?:^|\n|(?<=: ))[^\w\n]*(?:plan:)?[\W\d]*\Z", "", self.before[-300:])
        return text.rstrip().rpartition("\n")[2]

    @cached_property
    def title(self) -> str:
        """The last sentence of that, if it leads straight on to the plan."""
        is_closed = self.introduction.endswith((".", "!"))
        return "" if is_closed else self.introduction.rpartition(". ")[2]

    @cached_property
    def verdict(self) -> str:
        """What follows the plan, without the words that lead up to the next."""
        if not self.meets_next:
            return self.after
        text = self.after
        if title := _TITLE.search(text):
            return text[: title.start()]
        return text[: max(text.rfind(". "), text.rfind(".\n"), text.find("\n"), 0) + 1]

    @cached_property
    def number(self) -> int | None:
        """Its number among several options, if it has a title such as "Option B"."""
        titles = list(_TITLE.finditer(self.before))
        return _number_in(titles[-1]) if titles else None

    @property
    def is_retracted(self) -> bool:
        return bool(_FAILS_ITSELF.match(self.verdict) or _RETRACTION.search(self.verdict))

    @property
    def is_doubted(self) -> bool:
        return _OBJECTION.search(self.verdict) is not None

    @property
    def is_discussed(self) -> bool:
        return re.search("[a-z]{2}", self.verdict) is not None

    def is_rejected(self, is_aside: bool = False) -> bool:
        """Whether it is given only to be turned down.

        Less is needed for an aside, which lacks the "Plan:" that an earlier plan has.
        """
        if _FAILS_ITSELF.match(self.verdict) or _KEEPS_EARLIER.search(self.after):
            return True
        if _MENDING.search(self.title):
            return False
        if _WARNING.match(self.title) or (is_aside and _AS_FAILED.match(self.title)):
            return True
        verdict = self.verdict[:300]
        if _APPROVAL.search(verdict) or self.is_undecided:
            return False
        is_objected_to = _OBJECTION.search(verdict) or _KEEPS.search(self.after)
        if not is_aside:
            return bool(is_objected_to and _SHORTCUT.search(self.title))
        is_denied = _NEGATION.search(verdict) and not self.is_alternative
        is_tried = (is_objected_to or is_denied) and _TENTATIVE.search(self.before[-300:])
        return bool(is_tried or _KEEPS.search(self.after))

    @property
    def is_alternative(self) -> bool:
        return bool(self.number or any(map(_ALTERNATIVE.match, (self.introduction, self.title))))

    @property
    def is_undecided(self) -> bool:
        return _UNDECIDED.search(self.after) is not None

    @property
    def announces_several(self) -> bool:
        return bool(_UNDECIDED.search(self.before[-300:]) or _SEVERAL.search(self.introduction))

    @property
    def pick(self) -> int | None:
        """The number of the option that is chosen after it; 0 for this one."""
        picks = {_number_in(found) for found in _PICK.finditer(self.after)}
        picks |= {0} if _PICKS_ITSELF.match(self.after) else set()
        return picks.pop() if len(picks) == 1 else None

    @property
    def stands_alone(self) -> bool:
        """Whether the plan means the same, whatever plans came before it."""
        follows_several = _SEVERAL.search(self.before) or _UNDECIDED.search(self.before)
        is_one_of_several = follows_several or self.is_alternative or self.is_undecided
        return not (is_one_of_several or self.is_rejected() or is_under_a_room(self.before))


def _number_in(name: re.Match[str]) -> int:
    return _NUMBERS[name[name.lastindex or 0]]
