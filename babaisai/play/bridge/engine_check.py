"""Play the same moves in the running game and in our engine, and report the first difference."""

import random
from collections import Counter

from babaisai import __version__
from babaisai.errors import UserError
from babaisai.game import Board
from babaisai.play.bridge.answers import Position
from babaisai.play.bridge.connection import Connection
from babaisai.play.observed_game import differences

_DRAWN_MOVES = 30


def check(connection: Connection, moves: str | None, seed: int) -> tuple[bool, str]:
    """Whether all went well, and the report. Without `moves`, some are drawn by `seed`."""
    with connection.held():
        start = connection.look()
        if start.won:
            raise UserError("The level is won already. Open another, or start it again.")
        if start.lacking:
            raise UserError(
                f"Our engine cannot play this level, as it lacks {', '.join(start.lacking)}. "
                "Open another. `babaisai mcp --game` can still play this one."
            )
        position, ours, played, found = start, start.board, "", []
        for move in moves or _draw_moves(start.board, seed):
            before = ours
            try:
                position = connection.send(move)
            except UserError as error:
                raise UserError(f"{error} Moves not taken back: {played or 'none'}.") from None
            ours, played = ours.play(move), played + move
            found = _compare(position, ours)
            if found or position.won:
                break
        fault = _take_back(connection, len(played), start)

    lines = [f"babaisai {__version__}, level {start.title!r}, from turn {start.turn}"]
    if found:
        lines += [f"The game and our engine differ after move {len(played)} of {played}:", *found]
        if _has_chance(before):
            lines.append("TELE chooses among three or more pads by chance, which may be the cause.")
        boards = {"At the start": start.board, "The game": position.board, "Our engine": ours}
        for heading, board in boards.items():
            lines += ["", f"{heading}:", str(board)]
        lines.append("")
    else:
        lines.append(f"The game and our engine agree on all {len(played)} moves: {played}")
    if fault and position.won:
        lines.append("The last move won the level, so the moves could not be taken back.")
    else:
        lines.append(fault or "The moves were taken back.")
    return not found and (position.won or not fault), "\n".join(lines)


def _draw_moves(board: Board, seed: int) -> str:
    """Moves that do not win, since the game leaves a level that is won."""
    rng, moves = random.Random(seed), ""
    while len(moves) < _DRAWN_MOVES:
        after = {move: board.play(move) for move in "udlrw"}
        safe = [move for move in after if not after[move].won]
        lively = [move for move in safe if after[move] != board and after[move].having("you")]
        if not safe:
            break
        moves += rng.choice(lively or safe)
        board = after[moves[-1]]
    if not moves:
        raise UserError("Every move would win this level. Open another, or give --moves.")
    return moves


def _compare(position: Position, ours: Board) -> list[str]:
    lines = [
        f"  column {x + 1}, row {y + 1}: the game has {real}, our engine has {own}"
        for (x, y), (real, own) in differences(position.board, ours).items()
    ]
    if position.won != ours.won:
        lines.append(f"  only {'the game' if position.won else 'our engine'} says that it is won")
    return lines


def _take_back(connection: Connection, count: int, start: Position) -> str | None:
    """What went wrong, if anything."""
    try:
        for left in reversed(range(count)):
            position = connection.send("undo", hurry=left > 0)
    except UserError as error:
        return f"The moves could not all be taken back. {error}"
    if differences(start.board, position.board):
        return f"Undo did not bring the first board back. The game now has:\n{position.board}"
    return None


def _has_chance(board: Board) -> bool:
    return max(Counter(pad.name for pad in board.having("tele")).values(), default=0) > 2
