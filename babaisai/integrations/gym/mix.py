"""The families that an environment draws its levels from, and how often it draws each."""

import math
from bisect import bisect
from collections.abc import Mapping, Sequence
from itertools import accumulate
from numbers import Real
from pathlib import Path

import numpy as np

from babaisai.errors import UserError, unknown
from babaisai.integrations.gym.episodes import Start, shared_pool
from babaisai.levels import load_family

Families = str | Sequence[str] | Mapping[str, float]


class Mix:
    """Every board is padded to one `size`, which fits all the families, whatever their weights."""

    def __init__(self, families: Families, split: str, pool_size: int | None) -> None:
        self.tells_family = not isinstance(families, str | Path)
        names = list(map(str, families if self.tells_family else [families]))
        if not names:
            raise UserError("Give one or more families, such as ['goto_win', 'make_win'].")
        widths, heights = zip(*(load_family(name).size for name in names), strict=True)
        self.size: tuple[int, int] = max(widths), max(heights)
        self._pools = [shared_pool(name, split, pool_size, self.size) for name in names]
        self._names = names
        self.encode = self._pools[0].encode
        self.max_steps = max(pool.family.max_steps for pool in self._pools)
        self._totals = list(accumulate([1.0] * len(names)))
        if isinstance(families, Mapping):
            self.set_weights(families)

    def set_weights(self, weights: Mapping[str, float]) -> None:
        if not isinstance(weights, Mapping):
            raise UserError("Give the weights by family, as in {'goto_win': 1, 'make_win': 3}.")
        given = {str(name): weight for name, weight in weights.items()}
        for name, weight in given.items():
            if name not in self._names:
                raise unknown("family of this environment", name, self._names)
            if not (isinstance(weight, Real) and 0 <= float(weight) < math.inf):
                raise UserError(f"The weight of {name} must be 0 or more, not {weight!r}.")
        if not any(given.values()):
            raise UserError("No family has a weight above 0. Give one to at least one.")
        self._totals = list(accumulate(float(given.get(name, 0)) for name in self._names))

    def start(self, seed: int | None, random: np.random.Generator) -> Start:
        """With one family nothing is drawn, so its levels follow as in that family's own id."""
        several = len(self._pools) > 1
        place = bisect(self._totals, random.random() * self._totals[-1]) if several else 0
        return self._pools[place].start(seed, random)
