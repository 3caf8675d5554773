"""The adaptive test: which rungs to ask next, given the results so far.

It uses whole numbers only, so that every machine makes the same choice.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate

DEFAULT_TRIALS = 100
_FEW = 4


def next_round(
    available: Mapping[int, int], results: Mapping[int, Sequence[bool]], trials: int
) -> dict[int, int]:
    """How many more trials to ask on each rung, or nothing if the test is over."""
    rungs = sorted(available)
    asked = {rung: len(results.get(rung, ())) for rung in rungs}
    left = trials - sum(asked.values())
    reached = [rung for rung in rungs if asked[rung]]
    if not reached:
        wanted, size = rungs[:5:2], 3 * _FEW
    elif reached[-1] < rungs[-1] and any(results[reached[-1]]):
        wanted, size = [rungs[min(rungs.index(reached[-1]) + 2, len(rungs) - 1)]], _FEW
    else:
        leads = [0, *accumulate(2 * sum(results.get(r, ())) - asked[r] for r in rungs)]
        edge = leads.index(max(leads))
        wanted, size = rungs[max(0, edge - 2) : edge + 2], trials * 2 // 5 + 1
    chosen: dict[int, int] = {}
    for rung in wanted * size:
        if sum(chosen.values()) < min(size, left) and asked[rung] < available[rung]:
            chosen[rung] = chosen.get(rung, 0) + 1
            asked[rung] += 1
    return chosen
