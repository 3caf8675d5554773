"""Replay recorded solutions on their levels, to see how true to the real game we are."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from babaisai.errors import UserError, printable
from babaisai.files import PathLike, read_text
from babaisai.game.board import Board
from babaisai.game.level_files import LevelFile, load_levels

MAX_MOVES = 100_000
MAX_SOLUTION_BYTES = 1_000_000

_RUN = re.compile(r"([udlrwxz])([0-9]{0,6})|(.)")
# From best to worst. A level with several solutions gets the best outcome of any.
OUTCOMES = ("won", "failed", "unsupported", "unreadable", "unmatched")


@dataclass(frozen=True)
class Replay:
    """How one level fared."""

    title: str
    outcome: str
    detail: str = ""
    unsupported: tuple[str, ...] = ()


def parse_solution(text: str, source: PathLike) -> str:
    """Moves from `U D L R W`, where a number repeats a move, `Z` restarts and `X` leaves."""
    moves = ""
    for number, line in enumerate(text.lower().split("\n"), start=1):
        for letter, count, stray in _RUN.findall(re.sub(r"#.*|[\s,-]", "", line)):
            if stray:
                raise UserError(
                    f"{source}, line {number}: {stray!r} is not a move. Use U, D, L, R and W."
                )
            if letter == "x":
                return moves
            moves = "" if letter == "z" else moves + letter * int(count or 1)
            if len(moves) > MAX_MOVES:
                raise UserError(f"{source} is over the limit of {MAX_MOVES:,} moves.")
    return moves


def replay(levels_path: PathLike, solutions_path: PathLike | None = None) -> list[Replay]:
    """Replay a folder of solutions or, with none, those that the level files themselves hold."""
    levels = load_levels(levels_path)
    if solutions_path is None:
        if not any(level.solution for level in levels):
            raise UserError(f"No level in {levels_path} holds a solution. Name a folder of them.")
        return [_try(x, x.solution or "") for x in levels if x.solution or x.board is None]
    known: dict[str, list[LevelFile]] = {}
    for level in levels:
        for key in {_key(level.name), _key(level.title)}:
            known.setdefault(key, []).append(level)
    attempts: dict[str, list[Replay]] = {}
    for path in _solution_files(Path(solutions_path)):
        title = next((title for title in _titles(path.stem) if _key(title) in known), path.stem)
        attempts.setdefault(_key(title), []).extend(_try_file(path, known.get(_key(title), [])))
    return [min(tries, key=lambda one: OUTCOMES.index(one.outcome)) for tries in attempts.values()]


def summarise(replays: list[Replay]) -> str:
    counts = Counter(one.outcome for one in replays)
    lines = [f"{counts['won']} of {len(replays)} levels win on the last move of a solution."]
    if words := Counter(word for one in replays for word in one.unsupported):
        listed = ", ".join(f"{word} ({count})" for word, count in words.most_common())
        lines.append(f"Unsupported words: {listed}")
    for outcome in OUTCOMES[1:]:
        if counts[outcome]:
            lines += ["", f"{outcome.capitalize()} ({counts[outcome]}):"]
            lines += [f"  {one.title}: {one.detail}" for one in replays if one.outcome == outcome]
    return printable("\n".join(lines))


def _solution_files(path: Path) -> list[Path]:
    if not path.is_dir():
        read_text(path, MAX_SOLUTION_BYTES)  # a wrong path is an error, not a failed level
        return [path]
    files = [f for f in path.glob("*") if f.suffix.lower() in (".txt", ".moves") and f.is_file()]
    if not files:
        raise UserError(f"No solutions in {path}. Expected a .txt file for each level.")
    return sorted(files)


def _titles(stem: str) -> Iterator[str]:
    """What a file's name may call its level: all of it, or a part of `Level 3, Title, 38`."""
    parts = stem.split(", ")
    for start in (0, 1):
        for end in range(len(parts), start, -1):
            yield ", ".join(parts[start:end])


def _key(title: str) -> str:
    """File names cannot hold a question mark, so the public solutions write (q)."""
    return re.sub(r"[^\w?]|_", "", title.lower().replace("(q)", "?")) or title


def _try_file(path: Path, levels: list[LevelFile]) -> list[Replay]:
    """Several levels can share a title."""
    if not levels:
        return [Replay(path.stem, "unmatched", "no level has this name or title")]
    try:
        moves = parse_solution(read_text(path, MAX_SOLUTION_BYTES), path)
    except UserError as error:
        return [Replay(levels[0].title, "unreadable", str(error))]
    return [_try(level, moves) for level in levels]


def _try(level: LevelFile, moves: str) -> Replay:
    if level.unsupported:
        return Replay(level.title, "unsupported", ", ".join(level.unsupported), level.unsupported)
    if level.board is None:
        return Replay(level.title, "unreadable", level.problem or "")
    won_at = winning_move(level.board, moves)
    if won_at == len(moves):
        return Replay(level.title, "won")
    detail = f"won on move {won_at} of {len(moves)}" if won_at else f"no win in {len(moves)} moves"
    return Replay(level.title, "failed", detail)


def winning_move(board: Board, moves: str) -> int | None:
    """The number of the move that wins, counting from 1."""
    for number, move in enumerate(moves, start=1):
        board = board.play(move)
        if board.won:
            return number
    return None
