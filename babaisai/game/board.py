"""The board: an immutable position, and the moves that lead from one to the next."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import chain
from typing import Any

from babaisai.errors import UserError
from babaisai.game import core
from babaisai.game.grammar import Rule
from babaisai.game.limits import MAX_CHECKS, TooComplexError
from babaisai.game.memory import Memory
from babaisai.game.pieces import READING_ORDER, Cell, Frame, Piece, by_cell, spell
from babaisai.game.turn import phases
from babaisai.game.turn.world import World
from babaisai.game.word_rows import vocabulary
from babaisai.game.words import are_core

MOVES = frozenset("udlrw")
# Goes up whenever a correction changes how some board plays. A record without it had engine 1.
ENGINE = 2

_ASKING = threading.Lock()  # threads share boards, and a world caches its answers
_USE_FACING = frozenset({"move", "auto", "shift", "facing", "seeing", "fear"})


@dataclass(frozen=True, eq=False, repr=False)
class Board:
    """A position. Pieces that share a cell are listed from the bottom up.

    Two boards are equal when every cell holds the same stack and all later turns go the same way.
    """

    width: int
    height: int
    pieces: tuple[Piece, ...]
    blocks: frozenset[Cell] = frozenset()
    horizontal: bool = False  # rules read only rightwards
    seed: int = 0  # decides TELE's next choice
    winners: tuple[Piece, ...] = field(default=(), kw_only=True)  # what the game was won on
    too_complex: bool = field(default=False, kw_only=True)  # a limit has emptied the board
    notes: tuple[tuple[str, str], ...] = field(default=(), kw_only=True)  # other header lines
    memory: Memory = field(default=Memory(), kw_only=True)

    @property
    def won(self) -> bool:
        return bool(self.winners)

    @property
    def rules(self) -> tuple[Rule, ...]:
        """The rules that the words spell, each once, without the standing TEXT IS PUSH."""
        if self._core:
            return self._core.meaning.rules
        return tuple(dict.fromkeys(self._world.book.rules))

    def at(self, x: int, y: int) -> tuple[Piece, ...]:
        """The pieces in a cell, from the bottom up."""
        return tuple(self._cells.get((x, y), ()))

    def having(self, word: str) -> tuple[Piece, ...]:
        """The pieces that have a property, such as "you"."""
        if self._core is None:
            with _ASKING:
                return tuple([u.piece() for u in self._world.having(word) if u.is_piece])
        if word == "you":
            return tuple(self._core.yous)
        of = self._core.meaning.of
        return tuple([piece for piece in self.pieces if word in of(piece)])

    def play(self, moves: str) -> "Board":
        """The board after some moves: u, d, l, r, and w to wait. Moves after a win do nothing."""
        if not MOVES.issuperset(moves):
            moves = tidy_moves(moves)
        if self.winners or self.too_complex or not moves:
            return self
        try:
            return self._play_core(moves, self._core) if self._core else self._play(moves)
        except TooComplexError:
            return replace(self, pieces=(), seed=0, notes=(), memory=Memory(), too_complex=True)

    def milestones(self, moves: str) -> Iterator["Board"]:
        """The boards along some winning moves. Most boards on which no rule changed are skipped."""
        board, left = self, iter(moves)
        for move in left:
            if board._core and not board.won:
                board = board._play_core(chain(move, left), board._core, to_a_change=True)
            else:
                board = board.play(move)
            yield board

    def _play(self, moves: str) -> "Board":
        board = self
        for move in moves:
            if board._core:  # only core words are left
                board = board._play_core(move, board._core)
            else:
                world = World(self._frame, board.pieces, board.seed, board.memory, MAX_CHECKS)
                board = replace(board, notes=(), **phases.take_turn(world, move)._asdict())
            if board.won:
                break
        return board

    def _play_core(
        self, moves: Iterable[str], start: core.Position, to_a_change: bool = False
    ) -> "Board":
        position = start.copy()
        for move in moves:
            winners = position.take_turn(move)
            if winners or (to_a_change and position.meaning is not start.meaning):
                break
        # A frozen dataclass is slow to build, and would have to read its rules again.
        board = object.__new__(Board)
        vars(board).update(
            width=self.width,
            height=self.height,
            pieces=position.pieces(),
            blocks=self.blocks,
            horizontal=self.horizontal,
            seed=self.seed,
            winners=winners,
            _core=position,
        )
        return board

    @property
    def _frame(self) -> Frame:
        return Frame(self.width, self.height, self.blocks, self.horizontal)

    @cached_property
    def _core(self) -> core.Position | None:
        """None if the board has a word beyond the core."""
        if are_core([piece.name for piece in self.pieces]):
            return core.Position(self._frame, self.pieces)
        return None

    @cached_property
    def _world(self) -> World:
        """Answers questions about this board. A turn builds its own world, which it changes."""
        return World(self._frame, self.pieces, self.seed, self.memory)

    @cached_property
    def _cells(self) -> dict[Cell, list[Piece]]:
        return self._core.stacks if self._core else by_cell(self.pieces)

    @cached_property
    def _identity(self) -> tuple[object, ...]:
        pieces = tuple(sorted(self.pieces, key=READING_ORDER))
        frame = self.width, self.height, self.blocks, self.horizontal
        return pieces, frame, self.seed, self.memory, self.won, self.too_complex

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Board) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __str__(self) -> str:
        """The board in the level format."""
        header = list(self.notes)
        if self.horizontal:
            header.append(("rules", "horizontal"))
        if self.seed:
            header.append(("seed", str(self.seed)))
        lines = [f"{key}: {value}".rstrip() for key, value in header]
        lines += self.memory.lines()
        cells = by_cell(self.pieces)
        for y in range(self.height):
            row = []
            for x in range(self.width):
                stack = ["#"] if (x, y) in self.blocks else []
                stack += map(spell, cells.get((x, y), ()))
                row.append("+".join(stack) or ".")
            lines.append(" ".join(row))
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"parse_board({str(self)!r})"


def tidy_moves(moves: str) -> str:
    """Allow capitals, spaces and commas, and refuse all else."""
    moves = "".join(moves.lower().replace(",", " ").split())
    for move in moves:
        if move not in MOVES:
            raise UserError(f"Unknown move {move!r}. Use u, d, l, r, and w to wait.")
    return moves


def is_core(board: Board) -> bool:
    """Whether the compiled kernel can play a board."""
    words = [piece for piece in board.pieces if piece.word]
    return (
        are_core([piece.name for piece in board.pieces])
        and len({(word.x, word.y) for word in words}) == len(words)
        and board.blocks.isdisjoint([(piece.x, piece.y) for piece in board.pieces])
    )


def words_on(board: Board) -> set[str]:
    """The words on a board's tiles, and those that its letters could spell."""
    spellable = vocabulary({piece.name for piece in board.pieces}, board.memory.spellable)
    return {piece.name for piece in board.pieces if piece.word} | spellable


def facing_matters(board: Board) -> bool:
    """Whether any word on a board could make use of the way that a piece faces."""
    return not _USE_FACING.isdisjoint(words_on(board))
