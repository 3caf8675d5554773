"""Read the commands that a reply ends with. One that could mean two things has none."""

import re

from babaisai.errors import UserError
from babaisai.plans.parser import endings, offers_a_choice
from babaisai.play import parse_commands

MOST_READ = 20_000  # commands, after which the rest of a reply is left unread
_MOST_GROUPED = 200  # groups on a line, and commands in each

_MARKER = re.compile(
    r"\b(?:moves?|commands?)(?: ?\([\d,]{1,6}(?: [a-z ]{1,20})?\))?[\"' ]{0,3}:"
    r"(?! ?[\d,]{1,6}\W{0,3}$)|^#{1,4} (?:final )?moves$",
    re.MULTILINE,
)
_OTHER_MARKER = re.compile(r"\banswer[\"' ]{0,3}(?::|is\b)|\\boxed")
_LIST_ITEM = re.compile(r" ?(?:(?:step )?\d{1,4}(?: ?[-–] ?\d{1,4})?[.):]|[-•+]) ")
_ASIDE = re.compile(r"\W{0,3}(?:#|//).*| ?\([^()]*\)\W*$")  # a line that is only a remark
_LABEL = re.compile(rf"[^:]{{1,200}}:|{_ASIDE.pattern}")  # of a part of the list
_AFTERWORD = re.compile(r"\W*(?:expla|break ?down|verif|check|why|note|summar|total|altern|or\b)")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_SPELLED = {"once": "1", "twice": "2"} | {word: str(n) for n, word in enumerate(_NUMBERS, 1)}
_ARROWS = str.maketrans("↑↓←→", "udlr")
_COUNT = r"(?:[x×^] ?)?(\d{1,4})(?: ?(?:[x×]|times?|steps?|cells?|tiles?|spaces?|moves?)(?![a-z]))?"
# A sum after letters, as in "rrdl (4 moves)", or one that is too large for the last move alone.
_SUM = re.compile(
    r"(?:(?<=[udlrw]{2})|(?<=[udlrw]\d)|(?<=[udlrw]\d\d))\.? ?[(\[]\d{1,5}(?: steps| moves)?[)\]]"
    r"| ?\([\d,]{3,6} (?:steps|moves)\)"
)
_TOTAL = re.compile(r"[^(\d]+[ ,][^(\d]+ ?\(\d+ (?:steps|moves)\)\W*")
_GROUP = re.compile(r"[(\[]([^()\[\]]{1,200})[)\]](?: ?[x×^] ?)?(\d{1,3})\b")
_UNCLEAR = re.compile(r"[)\]] ?[x×^]? ?\d+\b|\d[x×][(\[]|\b\d+[(\[]|\w ?\.{3} ?[udlr]+\b")
_COUNTS_AFTER = re.compile(r"(?:[udlrw](?:[x×^]?\d{1,4}+)?)++")
_COUNTS_BEFORE = re.compile(r"(?:\d{0,4}+[udlrw])++")
_REMARK = re.compile(
    r"(?:(?<=[a-z\d\]}])|(?<=[.,;])(?= ?\(\w+ ))"
    r" ?(?:\(((?:[^()]|\([^()]*\))*+)\)|\[([^\[\]]*)\]|(?<= )(?:[–—#-]|//|<-|←) (.*))"
)
_DIRECTION = r"(?:up|down|left|right|[udlr]+)\b"
_LISTS_MORE = re.compile(rf"{_DIRECTION}\W*(?:$|x?\d|then\b|and\b|{_DIRECTION})")
_CHANGES_MOVES = re.compile(r"^(?:or|and|then)\b|\b(?:times|repeat|until|alternatively)\b")
_FILLER = re.compile(r"\\boxed|\b(?:move|go)\b|[$\"'\[\](){}<>!]")
_SEPARATOR = re.compile(r"\b(?:then|and)\b|->|\\(?:rightarrow|to)|[.,;→&|/]|(?<=\w)-(?=[udlr])")


def read_commands(reply: str) -> list[str] | None:
    """The commands after the last "Moves:", or on the last lines if there is no such marker."""
    for text, is_all in endings(reply):
        markers = list(_MARKER.finditer(text))
        if is_all and not markers:
            markers = list(_OTHER_MARKER.finditer(text))
        for marker in markers[:-3:-1]:
            if offers_a_choice(text, marker.start()):
                return None
            commands = _first_lines(text[marker.end() :])
            # A remark may follow the answer, as in "This takes 312 moves: first the rock, ...".
            if commands or not re.search(r"\d $", text[: marker.start()][-2:]):
                return commands
    return None if markers else _last_lines(text)


def _first_lines(text: str) -> list[str] | None:
    """Up to the first line that is plainly something else."""
    commands: list[str] = []
    # Only a list that starts below its marker may have labelled parts.
    labels = _ASIDE if re.search(r"\w", text.partition("\n")[0]) else _LABEL
    after_blank = is_labelled = False
    for line in text.split("\n"):
        if not re.search(r"[\w↑↓←→]", line):
            after_blank |= not line.strip() and bool(commands)
            continue
        more = _line(line)
        if not more and (label := labels.match(line)):
            if commands and (_AFTERWORD.match(label[0]) or (after_blank and not is_labelled)):
                break
            is_labelled = True
            if "repeat" in label[0]:
                return None
            if not re.search(r"\w", line[label.end() :]):
                continue
            more = _line(line[label.end() :])
        if not more:
            first_word, *others = re.findall(r"\w+", line) or [""]
            goes_on = _LIST_ITEM.match(line) or first_word in ("or", "then") or _line(first_word)
            is_cut = goes_on and not (after_blank and others)
            return None if is_cut else commands or None
        commands += more
        after_blank = False
        if len(commands) > MOST_READ:
            break
    return commands or None


def _last_lines(text: str) -> list[str] | None:
    commands: list[str] = []
    for line in reversed(text.strip().split("\n")):
        if commands and not line.strip():
            continue
        if not (more := _line(line)):
            return None if _LIST_ITEM.match(line) or line.strip() == "or" else commands or None
        commands = more + commands
        if len(commands) > MOST_READ:
            break
    return commands


def _line(line: str) -> list[str] | None:
    """The commands on a line, or None if anything else is there but remarks."""
    listed = _LIST_ITEM.match(line)
    line = line[listed.end() if listed else 0 :].strip()[: 10 * MOST_READ]
    if not re.search("[a-z]", line):
        line = line.translate(_ARROWS)
    line = re.sub(r"[a-z]+", lambda word: _SPELLED.get(word[0], word[0]), line)
    line = _GROUP.sub(_written_out, _SUM.sub(" ", line), _MOST_GROUPED)
    # "right, up (2 moves)" may count the last move or all of them.
    if _TOTAL.fullmatch(line[-200:]) or _UNCLEAR.search(line):
        return None
    commands: list[str] = []
    for item in _SEPARATOR.split(_REMARK.sub(_without_remark, line)):
        try:
            commands += _commands_in(_FILLER.sub(" ", item))
        except UserError:
            return None
        if len(commands) > MOST_READ:
            break
    return commands or None


def _written_out(group: re.Match[str]) -> str:
    """A group such as "(rd)x3". One that holds anything else is left as it is."""
    inside = _line(group[1]) or []
    is_fair = 0 < len(inside) * int(group[2]) <= _MOST_GROUPED
    return f" {' '.join(inside * int(group[2]))} " if is_fair else group[0]


def _without_remark(remark: re.Match[str]) -> str:
    """What is no remark stays, to be read or to leave the line unread."""
    inside = (remark[1] or remark[2] or remark[3] or "").strip()
    if re.fullmatch(_COUNT, inside):
        return f" {inside} "
    lists_more = remark[3] and _LISTS_MORE.match(inside)
    return " ? " if lists_more or _CHANGES_MOVES.search(inside) else " "


def _commands_in(item: str) -> list[str]:
    """A count that touches a letter is that letter's alone, as in "r3ul2" or "3ru2l"."""
    words = item.split()
    if all(map(_COUNTS_AFTER.fullmatch, words)):
        counted = re.findall(r"([udlrw])[x×^]?(\d*)", item)
    elif all(map(_COUNTS_BEFORE.fullmatch, words)):
        counted = [(move, count) for count, move in re.findall(r"(\d*)([udlrw])", item)]
    else:
        counted = _counted(re.sub(_COUNT, r" \1 ", item).split())
    commands: list[str] = []
    for word, count in counted:
        commands += parse_commands(word) * min(int(count or 1), MOST_READ // len(word) + 1)
        if len(commands) > MOST_READ:
            break
    return commands


def _counted(words: list[str]) -> list[tuple[str, str]]:
    """Counts may all follow their commands, as in "right 3 up 2", or all go before them."""
    shape = "".join("9" if word.isdecimal() else "c" for word in words)
    before, after = re.fullmatch("(?:9?c)+", shape), re.fullmatch("(?:c9?)+", shape)
    if "9" in shape and bool(before) == bool(after):
        raise UserError("The counts could belong to either side.")
    beside = ["", *words] if before else [*words[1:], ""]
    pairs = zip(words, beside, strict=False)
    return [(word, count * count.isdecimal()) for word, count in pairs if not word.isdecimal()]
