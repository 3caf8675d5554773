"""A run's texts as they may be published: without keys, addresses and paths, and not too long."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace

from babaisai.errors import UserError
from babaisai.evaluation.submissions.format import MAX_REPLY
from babaisai.models import PROVIDERS, Reply
from babaisai.models.keys import HIDDEN, without_addresses, without_keys
from babaisai.plans.parser.run_on import own_answer
from babaisai.play import Game
from babaisai.tasks.modes.interactive import InteractiveMode
from babaisai.tasks.modes.mode import Mode
from babaisai.tasks.records import LevelRecord, board_of

_CUT = "[...]\n"
_TOKEN = re.compile(r"[\w.~+/=-]{12,}")  # long enough to be a key
_HOST = re.compile(
    r"\b(?:\d{1,3}(?:\.\d{1,3}){3}|localhost"
    r"|(?:[\w-]{1,63}\.){1,9}(?:com|net|org|edu|io|ai|cloud|internal|local|lan|corp|example)"
    r"|(?:[\w-]{1,63}\.){1,9}[a-z]{2,20}(?=:\d{2,5}\b))(?::\d+)?\b"
)
_HOME = re.compile(r"(?:(?<![\w/])/(?:home|Users|root)/|\b[A-Z]:\\)[^\s'\"]+")
_PROVIDER = re.compile(f"(?:(?:{'|'.join(PROVIDERS)})/)?")
# A name has at most an owner and a model.
_IS_PATH = re.compile(r"[/\\~.]|[A-Za-z]:[/\\]|arn:|[\w.:-]+(?:[/\\][\w.:-]+){2}")
_INNER_PATH = re.compile(r"(?<=[ =@(:])/[\w.-]+/[^ )]*")


def public_text(text: str, endpoint: str | None) -> str:
    text = _TOKEN.sub(lambda token: without_keys(token[0]), without_addresses(text, endpoint))
    return _HOME.sub(HIDDEN, _HOST.sub(HIDDEN, text))


def public_name(name: str, endpoint: str | None) -> str:
    """Of a model, on one line. A server may name a model by its path, of which the end stays."""
    name = "".join(each if each.isprintable() else " " for each in name)
    rest = _PROVIDER.sub("", name, count=1)
    end = re.split(r"[/\\]", rest.rstrip("/\\"))[-1] if _IS_PATH.match(rest) else rest
    public = name.removesuffix(rest) + _INNER_PATH.sub(HIDDEN, public_text(end, endpoint))
    return public[:200].strip() or HIDDEN


def public_replies(
    replies: Sequence[Reply], level: LevelRecord, mode: Mode, length: int, endpoint: str | None
) -> Iterator[str]:
    """For each turn, the first form of its text that the mode reads just as it reads the whole."""
    game = Game(board_of(level.board))

    def reading(reply: Reply, game: Game) -> object:
        if isinstance(mode, InteractiveMode):
            return mode.take_turn(game, level, reply)
        return mode.score(level, reply, "valid")

    for reply in replies:
        before, whole = copy(game), reading(reply, game)
        for form in _forms(reply.text, length):
            text = public_text(form, endpoint)
            if len(text) <= MAX_REPLY and reading(replace(reply, text=text), copy(before)) == whole:
                yield text
                break
        else:
            raise UserError(
                f"A reply to {level.family} would be read otherwise without its keys and "
                f"addresses, or at the limit of {MAX_REPLY:,} characters."
            )


def _forms(text: str, length: int) -> Iterator[str]:
    """Its end, then each stretch of its answer from the last, then longer ones, and then all."""
    while length < min(len(text), MAX_REPLY // 2):
        yield _CUT + text[-length:]
        answer = own_answer(text)
        for end in range(len(answer), -1, -length // 2):
            yield _CUT + answer[max(0, end - length) : end] + f"\n{_CUT}" * (end < len(answer))
        length *= 3
    yield text
