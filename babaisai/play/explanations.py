"""Explain the game and its words, from `prompts/game_rules.toml` and `prompts/words.toml`."""

from collections.abc import Mapping

from babaisai.errors import unknown
from babaisai.files import wording
from babaisai.game import Board
from babaisai.game.words import COMMON_NOUNS, KEYWORDS, UNSUPPORTED, is_letter
from babaisai.views import describe_sprite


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
