"""The tags and special tokens in a reply, known by their shape. Each maker has its own names."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

_MARK = re.compile(
    r"""
    <[|｜]channel[|｜]?>\ ?(?P<channel>[a-z]{1,20})
    | <\|\w{1,20}\|>(?P<role>think|answer)\n
    | assistant(?P<run_together>analysis|commentary|final)  # channels, their tokens skipped
    | (?: <[|｜](?P<token>/?[\w▁:.\ -]{1,60})[|｜]?> | \[\|(?P<boxed_token>/?\w{1,60})\|\] )
      (?:(?:assistant|model)\b)?
    | <(?P<token_end>\w{1,60})[|｜]>
    | [<◁‹«《⟨](?P<tag>/?[^\W\d][\w:.-]{0,60})(?:\ [\w-]{1,20}=[^<>\n]{1,80})?\ ?[>▷›»》⟩]
    | [\[【](?P<bracket>/?[^\W\d]{2,30}|[A-Z]{3,9}(?:\ [A-Z]{2,12}){1,3})[\]】]
    """,
    re.VERBOSE,
)
# Searching for where a mark might be is many times quicker than trying it everywhere.
_STARTS = {start: re.compile(start) for start in (*"<◁‹«《⟨【", "assistant")}
_STARTS["["] = re.compile(r"\[(?!(?<=[a-z]\[)[a-z])")
_VERB = re.compile(r"\b(?:go.?to|make|break) ?[<\[]?\Z", re.IGNORECASE)
_OPENING = frozenset(("begin", "start", "prefix", "open"))
_CLOSING = frozenset(("end", "suffix", "close"))
_TOKEN_NAME = re.compile(r"/?(?:s|(?:\w+:)?(?:[be]o[st]|pad|unk)|(?:unused|special_|extra_id_)\d+)")

Shape = Literal["channel", "token", "tag", "bracket"]


class Mark(NamedTuple):
    start: int
    end: int
    shape: Shape
    name: str  # in lower case, without the words for beginning and ending
    closes: bool


def marks(text: str) -> Iterator[Mark]:
    """Such as <think>, [/THINK], ◁think▷, <|im_end|>, <|begin_of_box|> and <|channel|>final."""
    patterns = [pattern for start, pattern in _STARTS.items() if start in text]
    starts = [found.start() for pattern in patterns for found in pattern.finditer(text)]
    end = 0
    for start in sorted(starts):
        if start >= end and (found := _MARK.match(text, start)):
            end = found.end()
            if not _VERB.search(text, max(0, start - 9), start):  # goto[box] holds no mark
                yield _mark(found)


def _mark(found: re.Match[str]) -> Mark:
    form = found.lastgroup or ""
    spelled = found[form].lower()
    words = re.findall(r"[^\W_▁]+", spelled)
    ends = _OPENING.union(_CLOSING).intersection(words)
    name = " ".join(word for word in words if word not in ends and word != "of")
    closes = spelled.startswith("/") or form == "token_end" or bool(ends & _CLOSING)
    # A model may write <plan> or [NOTE] itself, but only a chat template writes "begin" or "end".
    is_token = _TOKEN_NAME.fullmatch(spelled) or (ends and (name or form == "tag"))
    shape: Shape = "token"
    if form in ("channel", "role", "run_together"):
        shape = "channel"
    elif form in ("tag", "bracket") and not is_token:
        shape = "tag" if form == "tag" else "bracket"
    return Mark(found.start(), found.end(), shape, name, closes)
