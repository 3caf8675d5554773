"""The pieces whose facing a view must show with an arrow."""

from collections.abc import Collection

from babaisai.game import Board, Piece, facing_matters
from babaisai.game.board import words_on

_ANY_NOUN = frozenset({"all", "not"})


def facing_shown(board: Board) -> Collection[Piece]:
    """The pieces to mark. One that is not marked faces right, or its facing can never matter."""
    if not facing_matters(board):
        return ()
    words = words_on(board)
    any_noun = not words.isdisjoint(_ANY_NOUN)
    turned = {
        piece
        for piece in board.pieces
        if piece.facing != "r"
        and ("text" in words if piece.word else any_noun or piece.name in words)
    }
    return turned.union(*map(board.having, ("move", "auto", "shift")))
