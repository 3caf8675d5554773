"""Explain the game, its words and its sprites, from the texts in `prompts/`."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from babaisai.errors import unknown
from babaisai.files import wording
from babaisai.game import Board
from babaisai.game.board import words_on
from babaisai.game.words import (
    COLOURS,
    COMMON_NOUNS,
    CORE_PROPERTIES,
    KEYWORDS,
    UNSUPPORTED,
    is_letter,
)
from babaisai.views import describe_sprite

_PAPER = ("you", "win", "stop", "baba", "ball", "key", "door", "wall")
_PLAIN = frozenset(("is", *COLOURS))  # the instructions themselves cover these


def meaning(word: str) -> str:
    """What one of the game's own words does."""
    return " ".join(wording("words")[word].split())


def shown_rules(board: Board, renaming: Mapping[str, str]) -> list[str]:
    """The active rules, in the words that the board shows."""
    sentences = (str(rule).split() for rule in board.rules)
    return [" ".join(renaming.get(word, word) for word in words) for words in sentences]


def explain(topic: str, nouns: frozenset[str] = frozenset()) -> str:
    """A topic or a word. `nouns` are further names to know, such as those of a level's objects."""
    texts = wording("game_rules")
    topic = topic.strip().lower().removeprefix("text_") or "basic"
    topic = "letters" if is_letter(topic) else topic
    if topic in texts["topics"]:  # TURN is a word as well
        word = f"\n\n{topic.upper()}: {meaning(topic)}" if topic in KEYWORDS else ""
        return texts["topics"][topic].strip() + word
    if topic == "words":
        return "\n".join(f"{word.upper()}: {meaning(word)}" for word in sorted(KEYWORDS))
    if topic in UNSUPPORTED:
        return texts["unsupported"].format(word=topic.upper())
    if topic in KEYWORDS:
        return f"{topic.upper()}: {meaning(topic)}"
    if topic in COMMON_NOUNS | nouns:
        return texts["noun"].format(word=topic.upper(), noun=topic, look=describe_sprite(topic))
    raise unknown("topic", topic, [*texts["topics"], "words", *sorted(KEYWORDS | COMMON_NOUNS)])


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
