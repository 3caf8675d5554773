"""Play an episode's stored replies again to recover its turns, and hold them to its result."""

from collections.abc import Iterator, Sequence
from copy import copy

from babaisai.models import Reply
from babaisai.play import Game
from babaisai.tasks.modes.interactive import InteractiveMode, Turn
from babaisai.tasks.modes.mode import EpisodeResult
from babaisai.tasks.records import LevelRecord, board_of

_NOTHING_DONE = ("unread", "too-many", "invalid", "undecided")
_OTHERWISE = "That was so when the run was made. This version would treat the reply differently."


class ReplayError(Exception):
    """The replies no longer lead to the stored result, as after a change in how they are read."""


def replay(
    mode: InteractiveMode,
    level: LevelRecord,
    replies: Sequence[Reply],
    stored: EpisodeResult | None,
) -> Iterator[Turn]:
    """A turn for each reply. They are proven only once the last has come with no `ReplayError`.

    An episode that a failed request broke off has no stored result to be held to.
    """
    game = Game(board_of(level.board))
    if stored is None:
        for reply in replies:
            yield Turn("error") if reply.status == "error" else mode.take_turn(game, level, reply)
        return
    if len(replies) != len(stored.events):
        raise ReplayError
    for reply, event in zip(replies, stored.events, strict=True):
        # What did nothing then must do nothing now, though a better reader may make sense of it.
        if event in _NOTHING_DONE:
            turn = mode.take_turn(copy(game), level, reply)
        else:
            turn = mode.take_turn(game, level, reply, stored.moves[game.turns :])
        if turn.event == event:
            yield turn
        elif event in _NOTHING_DONE:
            yield Turn(event, reason=_OTHERWISE)
        else:
            raise ReplayError
    if (game.moves, game.actions, game.won) != (stored.moves, stored.moves_made, stored.won):
        raise ReplayError
