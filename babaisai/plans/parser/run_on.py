"""A model that does not stop after its answer may invent the next question, and answer that."""

import re
from bisect import bisect_left

from babaisai.plans.parser.answer import part

_NEXT_TURN = re.compile(
    r"<(?i:[|｜]?\w{0,9}start\w{0,12}[|｜]?>\s?(?:user|human|system)\b"
    r"|\|im_start\|>assistant|[|｜](?:user|human|user_token|end_?of_?text)[|｜]>|/s>(?:<s>)?\s{0,2}\[inst\])"
)
_PUZZLE = r"(?:board|puzzle|level|problem|example|question|task|grid|test\ case|test|exercise)"
_TITLE_END = r"[ *_=\]>-]{0,8}(?:[:.(]|(?<= )\?|\r?$)"
_QUESTION = re.compile(
    rf"""\n[ \#*_=>?\[<-]{{0,12}}+(?:
      (?P<example>{_PUZZLE}\ \#?\d{{1,4}}){_TITLE_END}
      | (?P<role>user|human|instruction|input|prompt|inst(?=\]))[*_]{{0,2}}(?:[:\]]|\r?$)
      | (?:question|q)[*_]{{0,2}}:(?=\W{{0,4}}$|.{{0,80}}(?:board|puzzle|the\ plan))
      | (?:(?:now|next|ok|okay|great)[,.!]?\ )?
        (?:here(?:\ is|['?]s|\ are)|let(?:['?]s|\ us)\ \w{{2,9}}(?:\ (?:at|on\ to|to))?
           |consider|solve|try|for|on\ to|moving\ on\ to)
        \ (?:a\ new|another|the\ next|one\ more|a\ second|\d{{1,3}}|an(?=\ example,))
        \ (?:{_PUZZLE}|one[:.])
      | let(?:['?]s|\ us)\ (?:do|try|solve)\ (?:one\ more|another)[:.!]
      | (?:work\ out\ its\ plan|apply\ your\ algorithm\ to\ it),\ step\ by\ step
      | (?P<title>(?:new|next|another)\ {_PUZZLE}|board|puzzle|example|task){_TITLE_END}
      | (?P<grid>(?<=\]\n\n)```\w{{0,9}}\n(?=[^`\[]{{0,2000}}is\ you))
    )""",
    re.VERBOSE | re.MULTILINE,
)
_INLINE_EXAMPLE = re.compile(r"\] (?=example \d{1,4}:)")
_LABEL = re.compile(
    r"\bplan(?:[*_ ]{0,3}:| is\b)|^\W{0,12}(?:(?:final )?(?:plan|answer)\W{0,3}$"
    r"|(?:(?:final )?answer|moves|objects)[*_ ]{0,3}:"
    r"|(?:(?:break|make)\[[a-z ]{1,60}\], )++goto\[)",
    re.MULTILINE,
)
_CONTENT = re.compile(r"(?:goto|make|break) ?[\[({]|:\W{0,4}(?:none|up|down|left|right)\b|rules:")
_CHECKING = re.compile(r"\b(?:wait|hmm|check|verify|compare|recall|simulate)\b[^\n.]*\W*\Z")
_SECOND_THOUGHTS = re.compile(r"\b(?:wait|hmm|actually|wrong|fails|instead|but|cannot|after)\b")
_REVISED = re.compile(
    r"\b(?:(?:revised|corrected|updated) (?:plan|answer|moves)|my (?:plan|mistake))"
)


def own_answer(reply: str) -> str:
    """A reply's answer, up to where the model starts to speak for the user."""
    turn = _NEXT_TURN.search(reply)
    answer = (turn and part(reply[: turn.start()]).answer) or part(reply).answer
    return answer[: _invented_question(answer)]


def _invented_question(answer: str) -> int | None:
    """Where it starts. A reply may also go through the real examples before it answers."""
    # In ASCII, with "?" for all else, it keeps its length and is quick to put in lower case.
    text = f"\n{answer}".encode("ascii", "replace").lower().decode()
    text = _INLINE_EXAMPLE.sub("]\n", text)
    if not (questions := list(_QUESTION.finditer(text))):
        return None
    labels = [label.start() for label in _LABEL.finditer(text)]
    revised = max((found.start() for found in _REVISED.finditer(text)), default=0)
    for before, question in zip([None, *questions], questions, strict=False):
        start, end = before.end() if before else 0, question.start()
        answers = labels[bisect_left(labels, start) : bisect_left(labels, end)]
        if before and before["example"]:
            answers = answers[1:]  # the first is that example's
        if answers and (question["role"] or end > revised) and _is_own(text, answers[-1], question):
            return end
    return None


def _is_own(text: str, label: int, question: re.Match[str]) -> bool:
    """Whether the label starts the model's own answer, and the question is no check of that."""
    end = question.start()
    if not question["example"] and "example" in text[max(0, label - 60) : label]:
        return False
    if question["title"] or question["grid"]:  # which may show what the answer does to the board
        following = _LABEL.split(text[end : end + 3_000], maxsplit=1)[0]
        if "goto" not in text[label:end] or _SECOND_THOUGHTS.search(following):
            return False
    return bool(_CONTENT.search(text, label, end)) and not _CHECKING.search(text, end - 200, end)
