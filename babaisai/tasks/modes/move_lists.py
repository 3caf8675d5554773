"""Read the commands that a reply ends with. One that could mean two things has none."""

import re

from babaisai.errors import UserError
from babaisai.plans.parser import endings, offers_a_choice
from babaisai.play import parse_commands

MAX_COMMANDS = 1_000  # in one reply

_MARKER = re.compile(r"\b(?:moves?|commands?)[\"' ]{0,3}:(?! ?\d{1,4}\W{0,3}$)", re.MULTILINE)
_OTHER_MARKER = re.compile(r"\banswer[\"' ]{0,3}(?::|is\b)|\\boxed")
_LIST_ITEM = re.compile(r" ?(?:(?:step )?\d{1,4}[.):]|[-•+]) ")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_SPELLED = {"once": "1", "twice": "2"} | {word: str(n) for n, word in enumerate(_NUMBERS, 1)}
_COUNT = r"(?:[x×] ?)?(\d{1,4})(?: ?(?:[x×]|times?|steps?|cells?|tiles?|spaces?|moves?)(?![a-z]))?"
_TOTAL = re.compile(r"[^(\d]+[ ,][^(\d]+ ?\(\d+ (?:steps|moves)\)\W*")
_REMARK = re.compile(r"(?<=[a-z\d\]}]) ?(?:\(([^()]*)\)|\[([^\[\]]*)\]|(?<= )(?:[–—#-]|//) (.*))")
_CHANGES_MOVES = re.compile(r"^(?:or|and|then)\b|\b(?:times|repeat|until|alternatively)\b")
_FILLER = re.compile(r"\\boxed|\b(?:move|go)\b|[$\"'\[\](){}<>!]")
_SEPARATOR = re.compile(r"\b(?:then|and)\b|->|\\(?:rightarrow|to)|[.,;→&]")


def read_commands(reply: str) -> list[str] | None:
    """The commands after the last "Moves:", or on the last lines if there is no such marker."""
    for text, is_all in endings(reply):
        markers = list(_MARKER.finditer(text))
        if is_all and not markers:
            markers = list(_OTHER_MARKER.finditer(text))
        if markers and offers_a_choice(text, markers[-1].start()):
            return None
        if markers:
            return _first_lines(text[markers[-1].end() :])
    return _last_lines(text)


def _first_lines(text: str) -> list[str] | None:
    """Up to the first line that is plainly something else."""
    commands: list[str] = []
    after_blank = False
    for line in text.split("\n"):
        listed = _LIST_ITEM.match(line)
        if not re.search(r"\w", line):
            after_blank |= not line.strip() and bool(commands)
            continue
        if after_blank and not (listed and _line(line)):
            break
        if not (more := _line(line)):
            first_word = re.findall(r"\w+", line)[0]
            goes_on = listed or first_word in ("or", "then") or _line(first_word)
            return None if goes_on else commands or None
        commands += more
        after_blank = False
        if len(commands) > MAX_COMMANDS:
            break
    return commands or None


def _last_lines(text: str) -> list[str] | None:
    commands: list[str] = []
    for line in reversed(text.strip().rpartition("\n\n")[2].split("\n")):
        if not (more := _line(line)):
            return None if _LIST_ITEM.match(line) or line.strip() == "or" else commands or None
        commands = more + commands
        if len(commands) > MAX_COMMANDS:
            break
    return commands


def _line(line: str) -> list[str] | None:
    """The commands on a line, or None if anything else is there but remarks."""
    listed = _LIST_ITEM.match(line)
    line = line[listed.end() if listed else 0 :].strip()
    if len(line) > 20 * MAX_COMMANDS:
        return None
    line = re.sub(r"[a-z]+", lambda word: _SPELLED.get(word[0], word[0]), line)
    # "right, up (2 moves)" may count the last move or all of them, and "(right, up) x2" a group.
    if _TOTAL.fullmatch(line[-200:]) or re.search(r"[)\]] ?[x×]? ?\d", line):
        return None
    commands: list[str] = []
    for item in _SEPARATOR.split(_REMARK.sub(_without_remark, line)):
        words = re.sub(_COUNT, r" \1 ", _FILLER.sub(" ", item)).split()
        try:
            commands += _repeated(words)
        except UserError:
            return None
        if len(commands) > MAX_COMMANDS:
            break
    return commands or None


def _without_remark(remark: re.Match[str]) -> str:
    """What is no remark stays, to be read or to leave the line unread."""
    inside = (remark[1] or remark[2] or remark[3] or "").strip()
    if re.fullmatch(_COUNT, inside):
        return f" {inside} "
    lists_more = remark[3] and re.match(r"(?:up|down|left|right|[udlr]+)\b", inside)
    return " ? " if lists_more or _CHANGES_MOVES.search(inside) else " "


def _repeated(words: list[str]) -> list[str]:
    """Counts may all follow their commands, as in "right 3 up 2", or all go before them."""
    if not any(map(str.isdecimal, words)):
        return parse_commands(words) if words else []
    shape = "".join("9" if word.isdecimal() else "c" for word in words)
    before, after = re.fullmatch("(?:9?c)+", shape), re.fullmatch("(?:c9?)+", shape)
    if bool(before) == bool(after):
        raise UserError("The counts could belong to either side.")
    commands: list[str] = []
    for index, word in enumerate(words):
        if not word.isdecimal():
            beside = index - 1 if before else index + 1
            counted = 0 <= beside < len(words) and words[beside].isdecimal()
            commands += parse_commands(word) * min(
                int(words[beside]) if counted else 1, MAX_COMMANDS + 1
            )
        if len(commands) > MAX_COMMANDS:
            break
    return commands
