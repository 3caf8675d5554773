"""Which words and sprites a prompt has to explain, and what it says of each."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from babaisai.files import wording
from babaisai.game import Board
from babaisai.game.board import words_on
from babaisai.game.words import COLOURS, CORE_PROPERTIES, KEYWORDS, is_letter
from babaisai.views import describe_sprite

_PAPER = ("you", "win", "stop", "baba", "ball", "key", "door", "wall")
_PLAIN = frozenset(("is", *COLOURS))  # the instructions themselves cover these


def standing_names(everything: bool) -> frozenset[str]:
    """The names that are always explained, so that a prompt gives no hint of the test board."""
    drawn = set(wording("sprites")) - {"*"}
    return frozenset((*CORE_PROPERTIES, *drawn) if everything else _PAPER)


def names_on(boards: Iterable[Board]) -> frozenset[str]:
    """The objects and words on some boards, with the words that their letters could spell."""
    found: set[str] = set()
    for board in boards:
        found |= words_on(board) | {piece.name for piece in board.pieces}
    return frozenset(found) - _PLAIN


def glossary(names: frozenset[str], renaming: Mapping[str, str]) -> dict[str, Any]:
    """`words` and `sprites` for a template, in the words that the tiles show."""

    def shown(match: re.Match[str]) -> str:
        return renaming.get(match[0].lower(), match[0]).upper()

    words = [
        (renaming.get(name, name), re.sub(r"\b[A-Z]{2,}\b", shown, wording("words")[name]))
        for name in names & KEYWORDS
    ]
    letters = set(filter(is_letter, names))
    if letters:
        words.append((min(letters), wording("game_rules")["topics"]["letters"].strip()))
    sprites = [(name, describe_sprite(name)) for name in names - KEYWORDS - letters]
    return {"words": sorted(words), "sprites": sorted(sprites)}
