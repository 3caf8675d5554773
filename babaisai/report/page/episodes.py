"""An episode as the page shows it: what came of each turn, and all its commands."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from babaisai.models import Reply
from babaisai.play import Game
from babaisai.report.wording import count
from babaisai.runs.contents import Trial
from babaisai.tasks.modes.interactive import InteractiveMode, Turn
from babaisai.tasks.modes.replay import ReplayError, replay
from babaisai.tasks.records import board_of

EVENTS = {
    "done": "carried out",
    "won": "won the level",
    "quit": "gave up",
    "moves": "its last move was used",
    "stuck": "nothing is YOU any more",
    "unread": "no answer could be read, so nothing changed",
    "blocked": "the walk is blocked, so nothing changed",
    "there": "it was there already, so nothing changed",
    "too-many": "too much for one reply, so nothing changed",
    "invalid": "the step cannot be done, so nothing changed",
    "undecided": "no way to do the step was found, so nothing changed",
    "truncated": "the reply was cut off, so nothing changed",
    "refused": "the model refused, so nothing changed",
    "error": "the request failed",
}
_DIRECTIONS = {"u": "up", "d": "down", "l": "left", "r": "right", "w": "idle"}

Facts = tuple[tuple[str, str], ...]


class ShownTurn(NamedTuple):
    number: int
    event: str
    facts: Facts = ()
    span: tuple[int, int] | None = None  # where its commands start and end in the animation


class ShownEpisode(NamedTuple):
    turns: list[ShownTurn]
    commands: Sequence[str] = ()
    differs: bool = False  # whether a replay contradicts the stored result


def show_episode(mode: InteractiveMode, trial: Trial, replies: Sequence[Reply]) -> ShownEpisode:
    level = trial.question.test
    try:
        played = list(replay(mode, level, replies, trial.episode))
    except ReplayError:
        return ShownEpisode(list(_as_stored(mode, trial)), differs=True)
    game, commands, shown = Game(board_of(level.board)), list[str](), []
    for number, (reply, turn) in enumerate(zip(replies, played, strict=True), start=1):
        span = len(commands), len(commands) + len(turn.commands)
        shown.append(ShownTurn(number, mode.event_of(reply, turn.event), _follow(game, turn), span))
        commands += turn.commands
    return ShownEpisode(shown, commands)


def _as_stored(mode: InteractiveMode, trial: Trial) -> Iterator[ShownTurn]:
    """What the run folder says of each turn, with no replay."""
    events = dict(enumerate(trial.episode.events)) if trial.episode else {}
    for stored in trial.stored:
        index = getattr(stored.place, "turn", 0)
        yield ShownTurn(index + 1, mode.event_of(stored.start, events.get(index, "")))


def _follow(game: Game, turn: Turn) -> Facts:
    """Play a turn's commands, and say what they did."""
    rules, undone = game.board.rules, game.actions - game.turns
    if turn.commands:
        game.execute(turn.commands)
    undone = game.actions - game.turns - undone
    facts = {
        "Step": turn.step,
        "Reason": turn.reason,
        "Moves": _spelled(turn.commands),
        "Taken back": count(undone, "move") if undone else None,
        "Rules ended": ", ".join(str(rule) for rule in rules if rule not in game.board.rules),
        "Rules made": ", ".join(str(rule) for rule in game.board.rules if rule not in rules),
    }
    return tuple((name, text) for name, text in facts.items() if text)


def _spelled(commands: Sequence[str]) -> str:
    repeats = ((_DIRECTIONS.get(name, name), len(list(same))) for name, same in groupby(commands))
    return ", ".join(f"{name} ×{times}" if times > 1 else name for name, times in repeats)
