"""An answer as plain lower-case text, without its Markdown, LaTeX and tags."""

import re
import unicodedata
from collections.abc import Iterator

from babaisai.plans.parser.answer import ANSWER
from babaisai.plans.parser.marks import marks
from babaisai.plans.parser.run_on import own_answer

_ENDINGS = (1_500, 15_000)  # characters
_SIGNS = str.maketrans("【】〔〕、。‐‑“”‘’│\r", "[][],.--\"\"''|\n", "\ufeff\u200b")
_TYPESETTING = re.compile(
    r"\\(?:(?:text[a-z]{0,4}|math[a-z]{2,3}|operatorname)\{([^{}]{0,200})\}"
    r"|(?:begin|end)\{[a-z*]{1,12}\}(?:\{[lcr|]{1,9}\})?"
    r"|q?quad|left(?![a-z])|right(?![a-z])|[,;! ])"
)
_HTML = re.compile(r"</?(?:b|i|em|strong|code|pre|p|span|ol|ul)>")
_LINE_END = re.compile(r"<(?:/?li|br ?/?)>")
_ROW = re.compile(r"\|.*")  # of a table, whose cells may have line breaks
_STRUCK = re.compile(r"~~[^~\n]{1,500}~~")
_HEADINGS = ("plan", "moves", "commands", "objects", "rules")
_OR = re.compile(r"\b(?:or|alternative(?:ly)?)\W{0,12}\Z")


def endings(reply: str) -> Iterator[tuple[str, bool]]:
    """A reply's answer in plain text, and whether that is all of it.

    Ever longer endings come before the whole, as the ending is usually enough.
    """
    answer = own_answer(reply)
    for length in _ENDINGS:
        if len(answer) > 2 * length:
            yield _plain(f"x{answer[-length:]}"), False  # so that the cut starts no line or word
    yield _plain(answer), True


def offers_a_choice(text: str, position: int) -> bool:
    """Whether the answer that starts here is offered beside an earlier one."""
    return bool(_OR.search(text, max(0, position - 30), position))


def _plain(answer: str) -> str:
    text = answer.replace("\r\n", "\n")
    # Normalising a long run of combining marks is quadratic, so go character by character.
    for character in set(re.findall(r"[^\n -~]", text)):
        folded = unicodedata.normalize("NFKC", character).translate(_SIGNS)
        text = text.replace(character, folded) if folded != character else text
    text = _ROW.sub(lambda row: _LINE_END.sub("; ", row[0]), text.lower())
    text = _LINE_END.sub("\n", _HTML.sub(" ", _STRUCK.sub("", text)))
    text = re.sub(r"```[a-z]{0,12}\n", "\n", _without_tags(text))
    text = _TYPESETTING.sub(lambda match: match[1] or " ", text.replace("\\\\", "\n"))
    text = re.sub(r"\\(?=[\[\](){}_])", "", text.replace("\\n", "\n"))
    text = re.sub(r"\n([ \t]{0,8})\* ", r"\n\1- ", text).replace("*", "").replace("`", "")
    return re.sub("  +", " ", text.replace("\t", " "))


def _without_tags(text: str) -> str:
    """A tag that names what it holds becomes a heading."""
    found = list(marks(text))
    closed = {mark.name for mark in found if mark.closes}
    pieces: list[str] = []
    position = 0
    for mark in found:
        if mark.name == "box" and mark.shape == "token":
            instead = "}" if mark.closes else "\\boxed{"
        elif mark.closes:
            instead = "\n\n"
        elif mark.name in closed or (mark.shape == "tag" and ANSWER.search(mark.name)):
            heading = "final answer" if ANSWER.search(mark.name) else mark.name
            instead = f"\n{heading}:\n" if heading in (*_HEADINGS, "final answer") else "\n"
        elif mark.shape == "tag" and mark.end == len(text):
            if text[: mark.start].rstrip().endswith((":", ",")):
                continue
            instead = ""  # a token that the server let through
        else:
            continue
        pieces += text[position : mark.start], instead
        position = mark.end
    return "".join([*pieces, text[position:]])
