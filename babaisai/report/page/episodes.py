"""An episode as the page shows it: what came of each turn, and an animation of all its commands."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from babaisai.models import Reply
from babaisai.play import Game
from babaisai.report.page.animations import Animations
from babaisai.report.wording import count
from babaisai.runs.contents import Trial
from babaisai.tasks.modes.interactive import InteractiveMode, Turn
from babaisai.tasks.modes.mode import UNANSWERED
from babaisai.tasks.modes.replay import ReplayError, replay
from babaisai.tasks.records import board_of

EVENTS = {
    "done": "carried out",
    "won": "won the level",
    "quit": "gave up",
    "moves": "its last move was used",
    "stuck": "nothing is YOU any more",
    "unread": "no answer could be read, so nothing changed",
    "too-many": "too much for one reply, so nothing changed",
    "invalid": "the step cannot be done, so nothing changed",
    "undecided": "no way to do the step was found, so nothing changed",
    "truncated": "the reply was cut off, so nothing changed",
    "refused": "the model refused, so nothing changed",
    "error": "the request failed",
}
_DIRECTIONS = {"u": "up", "d": "down", "l": "left", "r": "right", "w": "idle"}
# The budget counts moves drawn. A search costs as much as 100, and playing a move a tenth of one.
_SEARCH, _PLAYED_PER_DRAWN = 100, 10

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


@dataclass
class Episodes:
    animations: Animations
    _searched: set[tuple[object, ...]] = field(default_factory=set)

    def show(
        self, mode: InteractiveMode, trial: Trial, replies: Sequence[Reply], renaming: str | None
    ) -> ShownEpisode:
        """A turn has no facts and no span if the replay fails, or the page's budget is spent."""
        turns = _as_stored(trial)
        try:
            played = self._replay(mode, trial, replies)
        except ReplayError:
            return ShownEpisode(turns, differs=True)
        board = trial.question.test.board
        commands = [command for turn in played or () for command in turn.commands]
        if played is None or self.animations.animation(board, renaming, commands) is None:
            return ShownEpisode(turns)

        game, start, shown = Game(board_of(board)), 0, []
        for (number, *_), reply, turn in zip(turns, replies, played, strict=True):
            end = start + len(turn.commands)
            event = reply.status if reply.status in UNANSWERED else turn.event
            shown.append(ShownTurn(number, event, _follow(game, turn), (start, end)))
            start = end
        return ShownEpisode(shown, commands)

    def _replay(
        self, mode: InteractiveMode, trial: Trial, replies: Sequence[Reply]
    ) -> list[Turn] | None:
        """None if the page's budget runs out."""
        if not self.animations.spend(len(replies)):
            return None
        level, played = trial.question.test, []
        commands: tuple[str, ...] = ()
        for turn in replay(mode, level, replies, trial.episode):
            work = len(turn.commands) // _PLAYED_PER_DRAWN
            search = level.board, commands, turn.step
            if turn.step and search not in self._searched:  # the mode remembers the others
                self._searched.add(search)
                work += _SEARCH
            if not self.animations.spend(work):
                return None
            played.append(turn)
            commands += turn.commands
        return played


def _as_stored(trial: Trial) -> list[ShownTurn]:
    """What the run folder says of each turn, with no replay."""
    events = dict(enumerate(trial.episode.events)) if trial.episode else {}
    turns = []
    for stored in trial.stored:
        index, status = getattr(stored.place, "turn", 0), stored.start.status
        turns.append(
            ShownTurn(index + 1, events.get(index, "") if status == "answered" else status)
        )
    return turns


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
