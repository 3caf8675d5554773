"""The adaptive test: which rungs to ask next, given the results so far.

It climbs by every second rung while it wins, and then asks most near a rough horizon. That rough
horizon only steers: a report fits its own. The arithmetic is exact, so every machine chooses alike.
A person has time for few knots, and so gets them in rounds of one.
docs/explanation/adaptive.md has the simulation behind these constants.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import accumulate

DEFAULT_TRIALS = 100
DEFAULT_TRIALS_FOR_PEOPLE = 16
_FEW = 4  # trials on each rung of the climb
_FIRST_RUNGS = 3  # of the climb, which are cheap enough to ask at once
_CLIMB_IF = Fraction(1, 5)  # the chance that the horizon is above every rung that was asked
_BELOW, _ABOVE = 3, 2  # a rung further from the horizon than these factors tells too little
_HORIZONS = sorted({2 * 9**step // 8**step for step in range(52)})  # the candidates, 2 to 812
_GENTLE, _STEEP = 3, 12  # the odds of a win fall with this power of the pushes

Results = Mapping[int, Sequence[bool]]


def next_round(available: Mapping[int, int], results: Results, trials: int) -> dict[int, int]:
    """How many more trials to ask on each rung, or nothing if the test is over.

    No knot is asked twice, as it would count once. So the test ends before it has `trials` trials
    if it runs out of knots near the horizon, as it does for a player who wins everything.
    """
    rungs = sorted(available)
    asked = Counter({rung: len(own) for rung, own in results.items() if own})
    left = trials - asked.total()
    if not asked:
        weights = dict.fromkeys(rungs[::2][:_FIRST_RUNGS], 1)
        size = _FEW * len(weights)
    elif max(asked) < rungs[-1] and _horizon(rungs, results, 1 - _CLIMB_IF) > max(asked):
        weights, size = {[rung for rung in rungs if rung > max(asked)][:2][-1]: 1}, _FEW
    else:
        horizon = _horizon(rungs, results, Fraction(1, 2))
        near = (rung for rung in rungs if horizon / _BELOW <= rung <= horizon * _ABOVE)
        weights = {rung: _worth(_chance(rung, horizon, _GENTLE)) for rung in near}
        # A third of the trials improves the aim, and the next round then asks all the rest.
        size = trials // 3 if 3 * left > 2 * trials else left
    chosen: Counter[int] = Counter()
    for _ in range(min(size or 1, left)):
        unspent = [rung for rung in weights if asked[rung] < available[rung]]
        if not unspent:
            break
        rung = max(unspent, key=lambda rung: Fraction(weights[rung], asked[rung] + 1))
        asked[rung] += 1
        chosen[rung] += 1
    return dict(sorted(chosen.items()))


def next_knot(available: Mapping[int, int], results: Results, trials: int) -> dict[int, int]:
    """A round of one trial, as near the horizon as the wins so far allow.

    The test begins with the two lowest rungs, and ends only when it has `trials` or every knot.
    """
    rungs, asked = sorted(available), sum(map(len, results.values()))
    unspent = [rung for rung in rungs if len(results.get(rung, ())) < available[rung]]
    if asked >= trials or not unspent:
        return {}
    if asked < 2:
        return {next((rung for rung in unspent if not results.get(rung)), unspent[0]): 1}
    longest_won = max((rung for rung, own in results.items() if any(own)), default=0)
    near = [rung for rung in rungs if rung <= _ABOVE * longest_won] or rungs[:1]
    aim = min(_horizon(near, results, Fraction(1, 2)), near[-1])
    return {min(unspent, key=lambda rung: Fraction(max(rung, aim), min(rung, aim))): 1}


def _horizon(rungs: Sequence[int], results: Results, share: Fraction) -> int:
    """The horizon that has this share of the likelihood at or below it."""
    least, most = rungs[0] / _ABOVE, rungs[-1] * _BELOW  # so that some rung is near it
    horizons = [horizon for horizon in _HORIZONS if least <= horizon <= most]
    likelihoods = (
        sum(_likelihood(results, horizon, power) for power in (_GENTLE, _STEEP))
        for horizon in horizons
    )
    totals = list(accumulate(likelihoods))
    return horizons[bisect_left(totals, share * totals[-1])]


def _likelihood(results: Results, horizon: int, power: int) -> int:
    rungs = ((_chance(rung, horizon, power), sum(own), len(own)) for rung, own in results.items())
    return math.prod(win**won * (100 - win) ** (asked - won) for win, won, asked in rungs)


def _chance(rung: int, horizon: int, power: int) -> int:
    """Of a win, in per cent: 50 at the horizon, 90 far below it for lapses, and 2 far above."""
    return int(max(2, 90 * 5 * horizon**power // (5 * horizon**power + 4 * rung**power)))


def _worth(chance: int) -> int:
    """A trial tells most where it could go either way."""
    return (chance * (100 - chance)) ** 3
