"""The rows of words that a line of tiles can spell, as tiles may be stacked and letters join up."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from babaisai.game.limits import MAX_READINGS, TooComplexError
from babaisai.game.words import COLOURS, COMMON_NOUNS, KEYWORDS, is_letter

Line = tuple[tuple[str, ...], ...]  # the names in each cell

_USUAL = COMMON_NOUNS | KEYWORDS.difference(COLOURS)
_TOO_MANY = f"a line of stacked words with more than {MAX_READINGS:,} readings"


class Word(NamedTuple):
    text: str
    start: int
    heights: tuple[int, ...]  # which tile it takes from each of its cells

    @property
    def end(self) -> int:
        return self.start + len(self.heights)


def vocabulary(names: set[str], allowed: frozenset[str] | None) -> frozenset[str]:
    """The words that the letters among some pieces' names could spell."""
    letters = set("".join(name[1:-1] for name in names if is_letter(name)))
    if not letters:
        return frozenset()
    return frozenset(filter(letters.issuperset, _USUAL | names if allowed is None else allowed))


def readings(line: Line, spellable: frozenset[str]) -> Iterator[tuple[Word, ...]]:
    """Every row of words, one right after another, that could not be longer at either end."""
    starting = [list(_words_at(line, start, spellable)) for start in range(len(line))] + [[]]
    ends = {word.end for words in starting for word in words}
    firsts = [word for words in starting for word in words if word.start not in ends]
    rows: list[tuple[Word, ...]] = [(word,) for word in reversed(firsts)]
    count = 0
    while rows:
        row = rows.pop()
        if following := starting[row[-1].end]:
            rows += [(*row, word) for word in reversed(following)]
        elif (count := count + 1) > MAX_READINGS:
            raise TooComplexError(_TOO_MANY)
        else:
            yield row


def _words_at(line: Line, start: int, spellable: frozenset[str]) -> Iterator[Word]:
    yield from (
        Word(name, start, (i,)) for i, name in enumerate(line[start]) if not is_letter(name)
    )
    stems = [Word("", start, ())]
    for stack in line[start:]:
        longer = (
            Word(stem.text + name[1:-1], start, (*stem.heights, height))
            for stem in stems
            for height, name in enumerate(stack)
            if is_letter(name)
        )
        stems = [stem for stem in longer if stem.text in _beginnings(spellable)]
        if not stems:
            return
        if len(stems) > MAX_READINGS:
            raise TooComplexError(_TOO_MANY)
        yield from (stem for stem in stems if len(stem.heights) > 1 and stem.text in spellable)


@lru_cache(maxsize=16)
def _beginnings(words: frozenset[str]) -> set[str]:
    return {word[:end] for word in words for end in range(len(word) + 1)}
