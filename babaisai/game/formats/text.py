"""Our level format: `key: value` lines, then a line of cells for each row."""

import difflib
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace

from babaisai.errors import UserError, unknown
from babaisai.game import words
from babaisai.game.board import Board
from babaisai.game.limits import MAX_SIDE, MAX_TRAIL, TooComplexError
from babaisai.game.memory import NO_PAST, Memory, Past, Place
from babaisai.game.pieces import STEPS, Piece, by_cell, check_limits, kind_of

MAX_NAME = 32

_HEADER = re.compile(r"([^\W\d][\w-]*)[ \t]*:(?:\s+(.*))?")
# Our own keys need no space after the colon, but seed:red is an object.
_TIGHT_HEADER = re.compile(
    rf"(rules|seed|title|solution)[ \t]*:(?!(?:{'|'.join(words.COLOURS)})\b)(.*)", re.IGNORECASE
)
# These keys contain a space, so a free note can never be mistaken for one.
_MEMORY = re.compile(
    r"(?:letters\s+(spell)|level\s+(faces)|piece\s+(\d{1,3}),(\d{1,3}),(\d{1,3})\s+(was|trail|back))"
    r"\s*:\s*(.*)",
    re.IGNORECASE,
)
_STATE = re.compile(r"(\d{1,3}),(\d{1,3}),(.+)")
_NAME = re.compile(r"\w[\w-]*")
_LETTERS = re.compile(r"\([a-z0-9]{1,8}\)")

Line = tuple[int, str]  # with its number
Row = tuple[int, list[list[str]]]  # a line's number, and the tokens in each cell from the bottom up


class UnsupportedWordError(UserError):
    """A level needs words that we do not implement."""

    def __init__(self, message: str, unsupported: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.words = tuple(unsupported)


def parse_text(lines: list[Line], source: str) -> tuple[Board, list[int]]:
    """The board in some numbered lines, none of them blank, and the line of each of its rows."""
    remembered = {number: match for number, line in lines if (match := _MEMORY.match(line))}
    header, rows = _split_header([line for line in lines if line[0] not in remembered], source)
    if not rows:
        raise UserError(f"{source} has no rows. Write a line of cells for each row of the board.")
    width = len(rows[0][1].split())
    check_size(width, len(rows), source)
    board = read_rows(_cells(rows, width, source), width, source)
    horizontal, seed = header.pop("rules", "") == "horizontal", int(header.pop("seed", 0))
    memory = _read_memory(remembered, board, source) if remembered else board.memory
    board = replace(
        board, horizontal=horizontal, seed=seed, notes=tuple(header.items()), memory=memory
    )
    return board, [number for number, _ in rows]


def _cells(rows: list[Line], width: int, source: str) -> Iterator[Row]:
    for number, row in rows:
        if len(cells := row.split()) != width:
            raise UserError(
                f"{source}, line {number}: this row has {len(cells)} cells, but the first has "
                f"{width}. Put spaces between cells, and . for an empty one."
            )
        yield number, [[] if cell == "." else cell.split("+") for cell in cells]


def read_rows(rows: Iterable[Row], width: int, source: str) -> Board:
    pieces, blocks = [], set()
    for y, (number, cells) in enumerate(rows):
        where = f"{source}, line {number}"
        for x, stack in enumerate(cells):
            for token in stack:
                if token == "#":
                    blocks.add((x, y))
                else:
                    pieces.append(read_piece(token, x, y, where))
    return Board(width, y + 1, tuple(pieces), frozenset(blocks))


def _split_header(lines: list[Line], source: str) -> tuple[dict[str, str], list[Line]]:
    header: dict[str, str] = {}
    for index, (number, line) in enumerate(lines):
        match = _HEADER.fullmatch(line) or _TIGHT_HEADER.fullmatch(line)
        if not match:
            return header, lines[index:]
        key, value = match[1].lower(), match[2] or ""
        where = f"{source}, line {number}"
        if key in header:
            raise UserError(f"{where}: {key} is given twice. Remove one.")
        if key == "rules":
            value = value.lower()
            if value not in ("horizontal", "both"):
                raise UserError(f"{where}: {unknown('rules', value, ('horizontal', 'both'))}")
        elif key == "seed":
            if not re.fullmatch("[0-9]{1,18}", value):
                raise UserError(f"{where}: seed must be a whole number, such as 0.")
        elif value.lower() == "horizontal" or difflib.get_close_matches(key, ["rules"], cutoff=0.8):
            # Any other key is a free note, but this slip would silently change the game.
            raise UserError(f"{where}: unknown key {key[:MAX_NAME]!r}. Did you mean 'rules'?")
        elif value.split(" ")[0] in words.COLOURS and key in words.COMMON_NOUNS:
            raise UserError(f"{where}: write a colour with no space before it, as in key:blue.")
        header[key] = value
    return header, []


def _read_memory(lines: dict[int, re.Match[str]], board: Board, source: str) -> Memory:
    memory, stacks = Memory(), by_cell(board.pieces)
    pasts: dict[Place, Past] = {}
    for number, match in lines.items():
        where = f"{source}, line {number}"
        spell, faces, x, y, height, part, value = match.groups()
        if spell:
            spelled = [read_piece(word.upper(), 0, 0, where).name for word in value.split()]
            memory = memory._replace(spellable=frozenset(spelled))
        elif faces:
            if value not in STEPS:
                raise UserError(f"{where}: the level faces u, d, l or r.")
            memory = memory._replace(level_facing=value)
        else:
            place = int(x), int(y), int(height)
            if len(stacks.get(place[:2], ())) <= place[2]:
                raise UserError(f"{where}: there is no piece {x},{y},{height}. Remove the line.")
            pasts[place] = _read_past(pasts.get(place, NO_PAST), part.lower(), value, board, where)
    return memory._replace(pasts=tuple(sorted(pasts.items())))


def _read_past(past: Past, part: str, value: str, board: Board, where: str) -> Past:
    fault = UserError(f"{where}: cannot read {value[:60]!r} as a piece's past. Remove the line.")
    if part == "was":
        return past._replace(origin=kind_of(read_piece(value, 0, 0, where)))
    if part == "back":
        if not re.fullmatch("[0-9]{1,4}", value):
            raise fault
        return past._replace(rewound=int(value))
    trail = []
    for state in value.split()[:MAX_TRAIL]:
        if not (match := _STATE.fullmatch(state)):
            raise fault
        x, y = int(match[1]), int(match[2])
        if x >= board.width or y >= board.height or (x, y) in board.blocks:
            raise fault
        trail.append(read_piece(match[3], x, y, where))
    return past._replace(trail=tuple(trail))


def read_piece(token: str, x: int, y: int, where: str) -> Piece:
    body, turned, facing = token.partition("@")
    name, coloured, colour = body.partition(":")
    facing, colour = facing.lower(), colour.lower().replace("gray", "grey")
    if turned and facing not in STEPS:
        raise UserError(f"{where}: {token[:60]!r} must end in @u, @d, @l or @r.")
    if coloured and colour not in words.COLOURS:
        raise UserError(f"{where}: {unknown('colour', colour, words.COLOURS)}")
    if is_letter_name(name.lower()):
        return Piece(name.lower(), x, y, True, colour or None, facing or "r")
    if not is_name(name.lower()):
        raise UserError(
            f"{where}: cannot read {token[:60]!r}. A cell is ., #, or names of up to {MAX_NAME} "
            "letters joined by +, as in rock+FLAG or key:blue@u."
        )
    if name not in (name.lower(), name.lower().upper()):
        raise UserError(
            f"{where}: write {name.upper()} for the word or {name.lower()} for the object."
        )
    piece = Piece(name.lower(), x, y, name.isupper(), colour or None, facing or "r")
    word = name.upper()
    if piece.word and piece.name in words.UNSUPPORTED:
        raise UnsupportedWordError(
            f"{where}: {word} is a word of the real game that is not supported. Remove it.", [word]
        )
    if not piece.word and not words.can_name_object(name):
        raise UserError(
            f"{where}: {name} is a reserved word, so it cannot name an object. "
            f"Write {word} for the word."
        )
    return piece


def is_name(name: str) -> bool:
    """Whether a name can be written in both cases, as an object and as a word."""
    has_cases = name.islower() and name.upper().isupper() and name.upper().lower() == name
    return has_cases and len(name) <= MAX_NAME and _NAME.fullmatch(name) is not None


def is_letter_name(name: str) -> bool:
    return _LETTERS.fullmatch(name) is not None


def check_size(width: int, height: int, source: str) -> None:
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise UserError(
            f"{source}: the board is {width}×{height}, but the limit is 1 to {MAX_SIDE} cells a "
            "side. Is it the right file?"
        )


def check_board(board: Board, source: str) -> None:
    try:
        check_limits(board.pieces)
        _ = board.rules
    except TooComplexError as error:
        raise UserError(f"{source} is over the limit, with {error}. Remove some.") from None


def warn_of_typos(board: Board, source: str, line_numbers: list[int]) -> None:
    objects = {piece.name for piece in board.pieces if not piece.word}
    known = words.KEYWORDS | words.COMMON_NOUNS | objects
    strange = {
        piece.name: piece.y
        for piece in reversed(board.pieces)
        if piece.name not in known and not words.is_letter(piece.name)
    }
    for name in list(reversed(strange))[:5]:
        nearest = difflib.get_close_matches(name, sorted(known), n=1, cutoff=0.6)
        hint = f"Did you mean {nearest[0].upper()}?" if nearest else "It is read as a noun."
        if len(name) == 1:
            hint += f" For a letter tile, write ({name.upper()})."
        warnings.warn(
            f"{source}, line {line_numbers[strange[name]]}: {name.upper()} is neither a known "
            f"word nor an object on the board. {hint}",
            stacklevel=3,
        )
