"""The replies of a page. If they are too long together, the longest lose their middles."""

from bisect import bisect_right

from babaisai.errors import printable

# Characters: in all, so that the page stays quick to open, and of one reply or its reasoning.
BUDGET, LEAST, MOST = 12_000_000, 200, 200_000


class Texts:
    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def number(self, text: str | None) -> int:
        return self._numbers.setdefault(text or "", len(self._numbers))

    def as_data(self) -> list[list[str | int]]:
        """Each is [all of it], or [its start, its end, how many characters were between them]."""
        limit = self.limit()
        return [_shortened(text, limit) for text in self._numbers]

    def longer_than(self, limit: int) -> int:
        return sum(len(text) > limit for text in self._numbers)

    def limit(self) -> int:
        """The greatest length to which the texts can be cut and still fit the budget."""
        lengths = [len(text) for text in self._numbers]
        limits = range(LEAST + 1, MOST + 1)
        return LEAST + bisect_right(limits, BUDGET, key=lambda n: sum(min(n, m) for m in lengths))


def _shortened(text: str, limit: int) -> list[str | int]:
    if len(text) <= limit:
        return [printable(text)]
    start = limit // 2
    return [printable(text[:start]), printable(text[start - limit :]), len(text) - limit]
