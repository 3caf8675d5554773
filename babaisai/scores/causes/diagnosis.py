"""The cause of one failed trial. In an episode, a mistake that was mended does not count."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from babaisai.game import Board
from babaisai.game.board import MOVES
from babaisai.play import Game
from babaisai.runs.contents import Trial
from babaisai.tasks.modes.causes import (
    PLAIN_CAUSES,
    Cause,
    Diagnosis,
    dead_end,
    harmful_bump,
    share_before,
)
from babaisai.tasks.modes.interactive import InteractiveMode, Turn
from babaisai.tasks.modes.mode import Mode, Score
from babaisai.tasks.modes.replay import ReplayError, replay
from babaisai.tasks.records import LevelRecord, board_of

_NOT_OF_PLAY = (Cause.UNREAD, Cause.CUT_OFF, Cause.REFUSAL, Cause.MISREAD)


class _Stretch(NamedTuple):
    """Moves that a player made in one go, with no look at the board and no taking back."""

    turn: int
    sent: int  # how many commands came before it
    standing: str  # the moves that led to its board
    board: Board
    moves: str


def diagnose(mode: Mode, trial: Trial, score: Score) -> Diagnosis:
    level = trial.question.test
    if isinstance(mode, InteractiveMode):
        found = _of_episode(mode, trial)
    else:
        found = mode.diagnose(level, score)
    if level.plan == "none" and found.cause not in _NOT_OF_PLAY:  # where any try must fail somehow
        return replace(found, cause=Cause.UNWINNABLE, dead_end_at=None)
    return found


def _of_episode(mode: InteractiveMode, trial: Trial) -> Diagnosis:
    """A dead end that was never taken back; or else what wasted its turns; or else its ending."""
    level, replies, result = trial.question.test, trial.replies, trial.episode
    assert result
    try:
        turns = list(replay(mode, level, replies, result))
    except ReplayError:
        turns = [Turn(event) for event in result.events]
    stretches = list(_stretches(level, turns))
    if level.plan != "none" and (fatal := dead_end(level, result.moves)):
        early = share_before(fatal, len(level.moves or ""))
        for stretch in reversed(stretches):
            if 0 < (move := fatal - len(stretch.standing)) <= len(stretch.moves):
                here = Diagnosis(Cause.DEAD_END, stretch.turn, stretch.sent + move, early)
                return _bump(level, stretch, move) or here
        return Diagnosis(Cause.DEAD_END, dead_end_at=early)

    wasted = {each.turn: bump for each in reversed(stretches) if (bump := _bump(level, each))}
    for number, (reply, turn) in enumerate(zip(replies, turns, strict=False), start=1):
        if cause := turn.cause or PLAIN_CAUSES.get(mode.event_of(reply, turn.event)):
            wasted[number] = Diagnosis(cause, number)
    last, gave_up = len(turns), result.ending == "quit"
    is_stuck = last - 1 in wasted and (gave_up or last in wasted)
    if is_stuck or 2 * len(wasted) >= last:
        in_order = [wasted[number] for number in sorted(wasted)]
        counts = Counter(each.cause for each in in_order)
        return max(in_order, key=lambda each: counts[each.cause])
    if gave_up:
        return Diagnosis(Cause.GAVE_UP, last)
    steps = sum(len(each.moves.replace("w", "")) for each in stretches)
    return Diagnosis(Cause.WANDERING if 2 * steps > level.move_limit else Cause.SHORT)


def _stretches(level: LevelRecord, turns: Sequence[Turn]) -> Iterator[_Stretch]:
    game, sent = Game(board_of(level.board)), 0
    for number, turn in enumerate(turns, start=1):
        for are_moves, run in groupby(turn.commands, MOVES.__contains__):
            commands = list(run)
            if are_moves:
                yield _Stretch(number, sent, game.moves, game.board, "".join(commands))
            game.execute(commands)
            sent += len(commands)


def _bump(level: LevelRecord, stretch: _Stretch, fatal: int | None = None) -> Diagnosis | None:
    known = level.moves or ""
    ahead = known.removeprefix(stretch.standing) if known.startswith(stretch.standing) else ""
    move = harmful_bump(stretch.board, stretch.moves, ahead, fatal)
    return Diagnosis(Cause.SOLID, stretch.turn, stretch.sent + move) if move else None
