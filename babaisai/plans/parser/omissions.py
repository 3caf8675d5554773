"""Words that stand in place of steps, such as "and so on"."""

import re

from babaisai.plans.parser.mentions import GROUP, ITEM

_DOTS = re.compile(
    r"(?:(?<![a-z.\]])|(?<=then))\.\.|[⋮⋯]|\\[lcv]?dots|(?<![.\w] )\. \. \.(?! [.\w])"
    r"|\b(?:etc|et cetera|and so (?:on|forth)|and the rest|omitted|for brevity|not shown|todo)\b"
)
_LIKEWISE = re.compile(
    r"\b(?:repeat\w*|continu(?:e|ing)|proceed|carry on|keep going|go on|likewise|similar\w*|same"
    r"|ditto|so on|skip\w*|analog\w+|pattern|as (?:above|before)|in turn|one by one)\b"
)
_PART = r"(?:room|gate|step|change|push|rule|door|stage|choice|break|make|one)"
_TO_THE_END = r"\buntil (?:\w+ ){0,3}(?:last|final|end|done)\b"
_OTHERS = re.compile(
    r"\b(?:(?:other|remaining|all|next|more|further|middle|intermediate|subsequent|similar|later"
    rf"|\d+) (?:\w+ ){{0,2}}{_PART}e?s|(?:each|every|per) (?:\w+ ){{0,2}}{_PART}"
    rf"|{_PART}s \d+ ?(?:[-–]|to|through) ?\d+|the (?:rest|others)|rest of)\b"
)
_OPENING = re.compile(r"[^\w.⋮⋯\\]*+(?:\d{1,3}[.)] ?[(\[]?)?(?:(?:and|then|do|the|just) )*+")
_REMARK = re.compile(r" ?(?:[:|#(\[–—-]|\.(?!\.)|//|, (?:which|so|as|since|because)\b)")
_CLAUSE = re.compile(r" (?:which|so|as|since|because|to|(?!repeat|continu|remain)\w+ing)\b(?! on)")
_SIBLING = re.compile(r"(?:[-•+]|\d{1,3}[.)]|step \d{1,3}:) ")
_EARLIER = re.compile(
    r"\b(?:(?:steps|changes|plan|same|all|as) (?:\w+ )?(?:above|before)"
    r"|(?:previous|earlier|above) steps)[^:]{0,20}(?:,|then|followed by|plus|\+) $"
)
_CONFESSION = re.compile(r"\bsteps\b.{0,50}\b(?:left out|omitted|not (?:shown|listed))")


def leaves_out_steps(gap: str) -> bool:
    """Whether the text between two steps stands for further ones."""
    rest, *lines = gap.split("\n")
    if not lines:
        outside = re.sub(r"^ ?\([^()]*\)", "", rest)
        items = [item for item in re.split("[,;→]|->", outside)[1:] if not _CLAUSE.match(item)]
        is_remark = _REMARK.match(outside) and not items
        return (
            _in_remark(rest) or any(map(_in_item, items)) or (not is_remark and _in_line(outside))
        )
    *between, lead = lines
    if (_in_remark if _REMARK.match(rest) else _in_line)(rest) or _in_remark(lead, only_dots=True):
        return True
    for line in between:
        # An item may be the heading of the next step, unless that is an item of the same kind.
        is_sibling = _SIBLING.match(line) and _SIBLING.match(lead) and not re.search("[a-z]:", lead)
        is_item = is_sibling or (GROUP.match(line) and GROUP.search(lead))
        is_remark = line.startswith(" ") and not ITEM.match(line)
        if (_in_remark if is_remark else _in_item if is_item else _in_line)(line):
            return True
    return False


def leaves_out_the_start(lead: str) -> bool:
    """Whether the text before a plan's first step stands for earlier ones."""
    return bool(_EARLIER.search(lead) or re.search(r"(?:^|:)\W*(?:\.\.\.|⋮)\W*(?:then )?$", lead))


def admits_to_gaps(tail: str) -> bool:
    return _CONFESSION.search(tail) is not None


def _in_remark(remark: str, only_dots: bool = False) -> bool:
    """A remark on a step may say "etc." or "the same" of other things, but hardly starts so."""
    opening = _OPENING.match(remark)
    start = opening.end() if opening else 0
    if _DOTS.match(remark, start) or re.match("so (?:on|forth)", remark[start:]):
        return True
    is_for_others = re.search(
        rf"\b(?:for|in|with) (?:the )?{_OTHERS.pattern}|{_TO_THE_END}", remark
    )
    return not only_dots and bool(_LIKEWISE.match(remark, start) and is_for_others)


def _in_item(item: str) -> bool:
    """An item with no step, in a list of steps, need only speak of others, or say "the same"."""
    is_vague = _OTHERS.search(item) or _LIKEWISE.search(item.replace("same push", ""))
    is_label = re.search(r"(?::|\)|\bto|\bso|\bwe) $", item)  # of the step that follows
    return _in_line(item) or bool(is_vague and not is_label and "no " not in item)


def _in_line(line: str) -> bool:
    is_heading = re.search(r":\W*$", line[-20:]) and not re.search(
        r"\b(?:end|finally|then)\b", line
    )
    is_vague = _LIKEWISE.search(line) and _OTHERS.search(line)
    return bool(_DOTS.search(line) or (is_vague and not is_heading))
