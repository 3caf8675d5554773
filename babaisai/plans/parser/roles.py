"""Whether a step that follows others is a step of their plan, or is only named in a remark."""

import re
from enum import IntEnum

from babaisai.plans.parser.mentions import COMMA, GROUP, ITEM, JOINER, Mention


class Role(IntEnum):
    """A step that is mentioned twice counts where its role is the higher."""

    REMARK = 0  # it does not count
    DOUBTED = 1  # the plan cannot be read, unless it has this step elsewhere
    NAMED = 2  # a sentence tells of it
    LEADING = 3  # the same, but it comes first on its line or straight after another
    LISTED = 4  # it stands by itself


ONWARD = re.compile(r"\W*(?:and )?(?:then|next|second|third|finally|lastly|after|once)\b")
_LABEL_END = re.compile(r"(?:[:|→=>\])–—]| -|\b[a-z]\.)[\W\d]*$")
_PREPOSITION = re.compile(r"\b(?:before|after|for|with|without|once|until|since|because) $")
_IN_BRACKETS = re.compile(r"\((?:[^()]|\([^()]*\))*+\)|\[[^\[\]]*\]")
_SET_OFF = re.compile(r"[ \"']?(?:[:|#(\[–—]|//|--? |<-|←|(?:[→⇒]|[-=]>) [a-z(])")
_SEPARATOR = re.compile(r"[,;→>|] ?(?:and |then )*$")
_THEN = re.compile(r"\b(?:then|next|followed by|after (?:that|which)|finally)\W{0,3}(?:do )?$")
_AS_WELL = re.compile(
    r"\b(?:also|then|same (?:push|move|time)|simultaneously)[,:]?"
    r"(?: (?:we|it|this|that|do|does|gives|forms|causes|triggers|makes|means|get))*:? $"
)
_LEADS_TO = re.compile(r"\b(?:and|lets?|allows?|so|causes?|causing|triggers?|gives|giving|forms)\b")
_SUPPOSING = re.compile(
    r"\b(?:would|could|might|if|alternative|tempting|trap|decoy|wrong|dead end|avoid|beware"
    r"|other (?:push|option|choice|way|side)|opposite|otherwise|fatal|mistake)\b"
)
_DOUBT = re.compile(
    r"\b(?:or|not|no|instead|but|wait|cannot|can't|fails?|impossible|without"
    r"|leave|skip|ignore|forget|resist)\b"
)
_REMARK_LABEL = re.compile(
    r"\W*(?:why|note|nb|reason|remark|comment|trap|warning|caution|careful|tip|wrong|decoy"
    r"|explanation|alternative|requires|enables|needs|depends on)\b[\w ]{0,12}:"
)


def opening_role(mention: Mention) -> Role:
    """That of the first step on a line, taken by itself."""
    if _is_bare_item(mention) or _LABEL_END.search(mention.lead[-30:]):
        return Role.LISTED if mention.is_listed or not mention.is_subject else Role.LEADING
    return Role.NAMED if _PREPOSITION.search(mention.lead[-10:]) else Role.LEADING


def role_on_line(last: Mention, role: Role, gap: str, new: Mention) -> Role:
    """That of a step which comes `gap` after the `last` one that counts, whose role is `role`."""
    if COMMA.fullmatch(gap):
        return max(role, Role.LEADING)
    gap = _IN_BRACKETS.sub(" ", gap)
    is_in_brackets = gap.count("(") > gap.count(")") or gap.strip() == "["
    if JOINER.fullmatch(gap) and not (new.is_subject or re.fullmatch(r" ?[(\[]", gap)):
        return Role.LEADING if _SET_OFF.match(gap) and _THEN.search(gap) else Role.LISTED
    if GROUP.search(new.sentence) and _LABEL_END.search(new.sentence[-30:]) and not is_in_brackets:
        return Role.REMARK if _SUPPOSING.search(new.sentence) else Role.LISTED
    is_item = last.is_listed or _is_bare_item(last)
    has_dash = _SET_OFF.match(gap) or (is_item and re.search(r"\. | [–—#-] ", gap))
    if is_in_brackets or (has_dash and (is_item or role == Role.LISTED)):
        return _role_in_remark(is_item or is_in_brackets, new)
    if not new.is_subject and (_SEPARATOR.search(gap[-30:]) or _THEN.search(gap[-30:])):
        return Role.DOUBTED if _is_doubted(new) else Role.LISTED
    if is_item and (role == Role.LISTED or (new.is_subject and ";" in gap)):
        is_step = _LEADS_TO.search(new.sentence) and not (new.is_subject or new.is_goto)
        is_step = (is_step or _AS_WELL.search(gap[-60:])) and not _is_doubted(new)
        return Role.NAMED if is_step and not _is_supposed(new) else Role.REMARK
    if _is_supposed(new):
        return Role.REMARK if is_item or new.is_subject else Role.DOUBTED
    return Role.DOUBTED if _is_doubted(new) else Role.NAMED


def _role_in_remark(ends_with_line: bool, new: Mention) -> Role:
    """After a dash or the like. In a plan on one line, a comma ends the remark."""
    end = new.clause[-60:]
    is_next = _AS_WELL.search(end) or _THEN.search(end) or _SEPARATOR.search(end)
    if not is_next or new.is_subject:
        return Role.REMARK
    if _is_supposed(new):
        return Role.REMARK if ends_with_line else Role.DOUBTED
    return Role.REMARK if new.is_goto and ends_with_line else Role.NAMED


def role_below(last: Mention, between: list[str], new: Mention) -> Role:
    """That of the first step on a line, with these lines between it and the `last` that counts."""
    role = opening_role(new)
    if new.number is None and _REMARK_LABEL.match(new.lead):
        return Role.REMARK
    if role == Role.LISTED and GROUP.search(new.lead):
        return role
    has_heading = any(
        line[:1].strip() and (ITEM.match(line) or GROUP.search(line)) for line in between
    )
    if _is_under(last, new) and not has_heading:
        if _is_bare_item(new) and not new.is_subject:
            return Role.LEADING if re.search("[a-z]{3}", new.lead) else role
        return _role_in_remark(True, new) if _AS_WELL.search(new.lead[-60:]) else Role.REMARK
    # How deep a line is indented is not known, so a sentence among nested items may be under one.
    may_be_under = new.lead.startswith(" ") and new.number is None and not _is_bare_item(new)
    if role == Role.LISTED or (new.is_listed and not (may_be_under and _is_bare_item(last))):
        return role
    if _is_supposed(new):
        return Role.REMARK
    is_next = has_heading or ONWARD.match(new.lead) or GROUP.search(new.lead)
    return role if is_next else Role.DOUBTED


def _is_under(item: Mention, new: Mention) -> bool:
    """Whether a line is indented or quoted under an item, as its explanation is."""
    if new.number is not None or not new.lead.startswith((" ", ">", "(")):
        return False
    return item.lead[:1] != new.lead[:1] or item.bullet != new.bullet


def _is_bare_item(mention: Mention) -> bool:
    """Whether no words stand before a step on its line."""
    item = ITEM.match(mention.lead)
    return JOINER.fullmatch(mention.lead, item.end() if item else 0) is not None


def _is_supposed(mention: Mention) -> bool:
    rest = re.split(r"[.;\[]", mention.tail, maxsplit=1)[0]
    return _SUPPOSING.search(f"{mention.sentence} {rest}") is not None


def _is_doubted(mention: Mention) -> bool:
    return _DOUBT.search(_IN_BRACKETS.sub(" ", mention.sentence)) is not None
