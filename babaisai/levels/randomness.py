"""Random choices that are the same on every machine and in every release."""

import hashlib
import random
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")


class SeededRandom:
    """A stream of choices of its own for each key.

    Python promises that only `random()` keeps its sequence, so everything is made from that.
    """

    def __init__(self, *key: str | int) -> None:
        digest = hashlib.sha256("\0".join(map(str, key)).encode()).digest()
        self.fraction = random.Random(int.from_bytes(digest)).random

    def below(self, n: int) -> int:
        return int(self.fraction() * n)

    def between(self, low: int, high: int) -> int:
        return low + self.below(high - low + 1)

    def pick(self, items: Sequence[T]) -> T:
        return items[self.below(len(items))]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        left = list(items)
        return [left.pop(self.below(len(left))) for _ in items]


@lru_cache(maxsize=16)
def stretched(salt: str) -> str:
    """A slow hash of the salt: anyone who has seen a private board can test guesses at it."""
    secret = salt.encode(errors="surrogatepass")
    return salt and hashlib.scrypt(secret, salt=b"babaisai", n=2**14, r=8, p=1).hex()
