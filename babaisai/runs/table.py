"""The trials of some runs as a table, scored from their stored replies."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, groupby, repeat
from typing import Any

import pandas as pd

from babaisai.cores import usable_cores
from babaisai.modes import find_mode
from babaisai.modes.mode import Score, pair_score
from babaisai.runs.contents import Trial
from babaisai.runs.reading import Folders, Run, cost_of, load_runs, usage_of

TOKENS = ("input", "cached", "output", "reasoning")
_TEXT, _FLAG, _COUNT = "str", "boolean", "Int64"
COLUMNS = {
    "model": _TEXT,
    "run": _TEXT,
    "suite": _TEXT,
    "family": _TEXT,
    "seed": "int64",
    "level": "int64",
    "generation": "int64",
    "status": _TEXT,
    "reference": _TEXT,
    "plan": _TEXT,
    "exact": _FLAG,
    "verdict": _TEXT,
    "valid": _FLAG,
    "minimal": _FLAG,
    "correct": _FLAG,
    "headline": _TEXT,
    "outcome": _TEXT,
    "reason": _TEXT,
    "moves": _TEXT,
    "reference_moves": _TEXT,
    "reply": _TEXT,
    "board": _TEXT,
    "fingerprint": _TEXT,
    "pair": _TEXT,
    "depth": _COUNT,
    "unique": "bool",
    "renaming": _TEXT,
    "private": "bool",
    "mode": _TEXT,
    "view": _TEXT,
    "shots": "int64",
    "study": "bool",
    "won": _FLAG,
    "turns": _COUNT,
    "moves_made": _COUNT,
    "best_moves": _COUNT,
    **{f"{kind}_tokens": _COUNT for kind in TOKENS},
    "cost": "Float64",
    "finish_reason": _TEXT,
    "model_version": _TEXT,
    "folder": _TEXT,
}


def load_results(folder: Folders) -> pd.DataFrame:
    """A row for each trial of every run in or below a folder, or several folders.

    A request that failed is a row with the status `error` and no scores. The columns are
    described in docs/run-format.md.
    """
    return table_of(load_runs(folder))


def table_of(runs: list[Run]) -> pd.DataFrame:
    rows = [row for run in runs for row in _rows(run)]
    return pd.DataFrame(
        {name: pd.Series([row[name] for row in rows], dtype=kind) for name, kind in COLUMNS.items()}
    )


def _rows(run: Run) -> list[dict[str, Any]]:
    # The generations of a level stay in one thread, so that a plan they share is checked once.
    levels = [list(trials) for _, trials in groupby(run.trials, lambda trial: trial.question.id)]
    with ThreadPoolExecutor(min(usable_cores(), 8)) as pool:
        scored = pool.map(lambda trials: [_row(run, trial) for trial in trials], levels)
        rows = [row for level in scored for row in level]
    pairs: dict[tuple[str, int], list[dict[str, Any]]] = {}
    for row in rows:
        if row["pair"]:
            pairs.setdefault((row["pair"], row["generation"]), []).append(row)
    for twins in pairs.values():
        correct = pair_score([row["correct"] for row in twins])
        for row in twins:
            row["correct"] = correct
    return rows


def _row(run: Run, trial: Trial) -> dict[str, Any]:
    question, level, last = trial.question, trial.question.test, trial.replies[-1]
    mode = find_mode(run.settings["mode"])
    headline = mode.headline or run.suites[question.suite].headline
    if trial.failed:
        score = Score("error", reason=last.error)
    else:
        score = mode.score(level, last, headline, trial.episode)
    steps = level.reference.steps if level.reference else ()
    usage = usage_of(trial.replies)
    pair = f"{question.suite}/{question.family}/{question.seed}/{question.pair}"
    return {
        **vars(score),
        **{name: run.settings[name] for name in ("model", "mode", "view", "shots", "study")},
        "run": run.name,
        "folder": str(run.folder),
        "private": run.private,
        **{name: getattr(question, name) for name in ("suite", "family", "seed", "level")},
        "pair": None if question.pair is None else pair,
        "generation": trial.generation,
        "status": last.status,
        "headline": headline,
        "reference": mode.reference(level),
        "reference_moves": level.moves,
        "best_moves": len(level.moves) if level.moves else None,
        "depth": len(steps) or None,
        **{name: getattr(level, name) for name in ("board", "fingerprint", "unique")},
        "renaming": json.dumps(level.renaming) if level.renaming else None,
        "reply": _transcript(trial) if mode.interactive else last.text,
        "turns": len(trial.replies) if trial.episode else None,
        **{f"{kind}_tokens": getattr(usage, kind, None) for kind in TOKENS},
        "cost": cost_of(trial.replies, run.price),
        "finish_reason": last.finish_reason,
        "model_version": last.model_version,
    }


def _transcript(trial: Trial) -> str:
    events = chain(trial.episode.events if trial.episode else (), repeat(""))
    return "\n\n".join(
        f"[turn {number}: {next(events) or reply.status}]\n{reply.text}"
        for number, reply in enumerate(trial.replies, start=1)
    )
