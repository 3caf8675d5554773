"""Which words and sprites a prompt has to explain, and what it says of each."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from babaisai.files import wording
from babaisai.game import Board
from babaisai.game.words import COLOURS, CORE_PROPERTIES, KEYWORDS
from babaisai.views import describe_sprite

# Always explained, so that the instructions give no hint of what lies on a test board.
_PAPER = ("you", "win", "stop", "baba", "ball", "key", "door", "wall")
_PLAIN = frozenset(("is", *COLOURS))  # the instructions themselves cover these


@dataclass(frozen=True)
class Glossary:
    names: frozenset[str]

    @classmethod
    def standing(cls, everything: bool) -> "Glossary":
        drawn = set(wording("sprites")) - {"*"}
        return cls(frozenset((*CORE_PROPERTIES, *drawn) if everything else _PAPER))

    @classmethod
    def of(cls, boards: Iterable[Board]) -> "Glossary":
        """Nouns on tiles count too, as a rule can bring their objects about."""
        return cls(frozenset(piece.name for board in boards for piece in board.pieces) - _PLAIN)

    def __or__(self, other: "Glossary") -> "Glossary":
        return Glossary(self.names | other.names)

    def __sub__(self, other: "Glossary") -> "Glossary":
        return Glossary(self.names - other.names)

    def variables(self, renaming: Mapping[str, str]) -> dict[str, Any]:
        """`words` and `sprites` for a template, in the words that the tiles show."""

        def shown(match: re.Match[str]) -> str:
            return renaming.get(match[0].lower(), match[0]).upper()

        meanings = wording("words")
        words = [
            (renaming.get(name, name), re.sub(r"\b[A-Z]{2,}\b", shown, meanings[name]))
            for name in self.names & KEYWORDS
        ]
        sprites = [(name, describe_sprite(name)) for name in self.names - KEYWORDS]
        return {"words": sorted(words), "sprites": sorted(sprites)}
