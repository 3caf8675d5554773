"""A task's reward, from the run that its server stored. A level that was not played is lost."""

import json
import math
from pathlib import Path
from typing import Self

import pandas as pd
from pydantic import BaseModel, ValidationError

from babaisai.errors import UserError
from babaisai.files import read_bytes
from babaisai.runs.run import Run, load_runs
from babaisai.scores.adaptive import next_round
from babaisai.scores.curve import Curve, fit
from babaisai.scores.floors import floor_of
from babaisai.scores.horizon import blind_horizon, climbs
from babaisai.scores.trials import table_of
from babaisai.scores.units import estimate_of, units_of
from babaisai.tasks.suites import Rung
from babaisai.tasks.task import Task


class Terms(BaseModel):
    """What a task asks, as its verifier reads it from `task.json`."""

    mode: str
    sizes: dict[str, int]  # for each suite, its levels; or the most, if it is adaptive
    rungs: tuple[Rung, ...] = ()  # of an adaptive test

    @classmethod
    def of(cls, run: Run, task: Task) -> Self:
        rungs = task.adaptive.knots if task.adaptive else ()
        return cls(mode=run.settings["mode"], sizes=_sizes(run), rungs=rungs)


def reward_json(runs: Path, task: Path) -> str:
    try:
        terms = Terms.model_validate_json(read_bytes(task))
    except ValidationError:
        raise UserError(f"{task} is not a task's tests/task.json. Check the path.") from None
    found = load_runs(runs)
    if [(run.settings["mode"], _sizes(run)) for run in found] != [(terms.mode, terms.sizes)]:
        raise UserError(f"{runs} must hold one run, of this task. Give the server's folder.")
    return json.dumps(figures_of(found[0], terms) | {"error": 0})


def figures_of(run: Run, terms: Terms) -> dict[str, float]:
    """Only finite numbers, as Harbor takes no others."""
    if not run.trials:
        return {"reward": 0, "played": 0}
    units = units_of(table_of([run], texts=False, causes=False).assign(label=run.name))
    # A gap is neither played nor won, so nothing is left open about it.
    units = units.assign(correct_at_most=units["correct"])
    if terms.rungs:
        figures = _of_adaptive_test(units, terms)
    else:
        score = estimate_of(units, "correct")
        shares = score.mean, score.low, score.high, floor_of(units).score
        figures = _named("reward", *(share / 100 for share in shares))
        if len(ladders := list(climbs(units).values())) == 1:
            figures |= _horizon(fit(ladders[0]["depth"], ladders[0]["score"]), ladders[0])
    figures["played"] = len(run.trials)
    return {name: round(value, 6) for name, value in figures.items() if math.isfinite(value)}


def _of_adaptive_test(units: pd.DataFrame, terms: Terms) -> dict[str, float]:
    """A test that was left is taken to its end, as if each further knot had been given up."""
    results = {
        rung.pushes: (units["correct"][units["family"] == rung.family] == 1).tolist()
        for rung in terms.rungs
    }
    available = {rung.pushes: rung.knots for rung in terms.rungs}
    while more := next_round(available, results, sum(terms.sizes.values())):
        for pushes, count in more.items():
            results[pushes] += [False] * count
    lengths = [pushes for pushes, own in results.items() for _ in own]
    curve = fit(lengths, [won for own in results.values() for won in own])
    horizons = _horizon(curve, units.assign(distinct=units["fingerprint"]))
    # The scale runs past the rungs, as a horizon on one means that half of its knots are lost.
    least, most = min(available) / 2, max(available) * 2
    clipped = (min(max(length, least), most) for length in horizons.values())
    rewards = (math.log(length / least, most / least) for length in clipped)
    return _named("reward", *rewards) | horizons


def _horizon(curve: Curve, units: pd.DataFrame) -> dict[str, float]:
    return _named("horizon", curve.horizon, *curve.interval(), blind_horizon(units))


def _named(name: str, value: float, low: float, high: float, floor: float) -> dict[str, float]:
    return {name: value, f"{name}_low": low, f"{name}_high": high, f"{name}_floor": floor}


def _sizes(run: Run) -> dict[str, int]:
    return {
        name: suite.trials or sum(test.trials for test in suite.tests.values())
        for name, suite in run.suites.items()
    }
