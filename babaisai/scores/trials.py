"""The trials of some runs as a table. Each is scored from its stored replies by its mode."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, repeat
from typing import Any

import pandas as pd

from babaisai.cores import usable_cores
from babaisai.models import Reply, Usage
from babaisai.models.keys import HIDDEN, without_addresses
from babaisai.plans.parser import part
from babaisai.runs.contents import Trial
from babaisai.runs.costs.tariff import total
from babaisai.runs.run import Folders, Run, load_runs
from babaisai.scores.causes.diagnosis import diagnose
from babaisai.scores.columns import COLUMNS, TOKENS, family_columns
from babaisai.scores.missing import missing_column, pair_name
from babaisai.scores.units import SPENT, correct_by_pair
from babaisai.tasks.modes.mode import Mode, Score
from babaisai.tasks.modes.registry import mode_of_run
from babaisai.tasks.records import LevelRecord, digest

_BATCH = 200  # how many trials' texts are in memory before they are packed into columns


def load_results(folder: Folders) -> pd.DataFrame:
    """A row for each trial of every run in or below a folder, or several folders.

    A request that failed is a row with the status `error` and no scores. The columns are
    described in docs/reference/run-format.md.
    """
    return table_of(load_runs(folder))


def table_of(runs: list[Run], texts: bool = True, causes: bool = True) -> pd.DataFrame:
    """Without `texts`, replies and reasoning are left out. To leave out `causes` saves searches."""
    parts = [_run_table(run, texts, causes) for run in runs if run.trials]
    return pd.concat(parts or [_table([], COLUMNS)], ignore_index=True)


def _run_table(run: Run, texts: bool, causes: bool) -> pd.DataFrame:
    constants = run_columns(run)
    varying = COLUMNS.keys() - constants.keys()
    batches = (run.trials[start : start + _BATCH] for start in range(0, len(run.trials), _BATCH))
    row = partial(_row, run, mode_of_run(run.settings), texts=texts, causes=causes)
    table = pd.concat([_table(_rows(batch, row), varying) for batch in batches], ignore_index=True)
    table["correct"] = correct_by_pair(table)  # which changes only twins, in suites with pairs
    # A right twin fails by the other's mistake.
    of_pair = table.groupby(["pair", "generation"])["cause"].transform("first")
    table["cause"] = table["cause"].fillna(of_pair).where(table["correct"].notna())
    table["missing"] = pd.Series(missing_column(run), dtype=COLUMNS["missing"])
    # The trials share evenly what was spent on study turns, lost attempts and unfinished episodes.
    spent = token_columns(run.usage) | {"cost": run.cost}
    for name in SPENT:
        rest = None if spent[name] is None else max(0, spent[name] - table[name].sum())
        constants[f"overhead_{name}"] = None if rest is None else rest / len(table)
    for name, value in constants.items():
        table[name] = pd.Series([value] * len(table), dtype=COLUMNS[name])
    return table[list(COLUMNS)]


def _rows(trials: Sequence[Trial], row: Callable[[Trial], dict[str, Any]]) -> list[dict[str, Any]]:
    # The generations of a level stay in one thread, so that a plan they share is checked once.
    levels = [list(level) for _, level in groupby(trials, lambda trial: trial.question.id)]
    with ThreadPoolExecutor(min(usable_cores(), 8)) as pool:
        return list(chain.from_iterable(pool.map(lambda level: list(map(row, level)), levels)))


def _row(run: Run, mode: Mode, trial: Trial, texts: bool, causes: bool) -> dict[str, Any]:
    question, level = trial.question, trial.question.test
    replies = trial.replies if texts else (trial.stored[-1].read(),)
    last = replies[-1]
    headline = mode.headline or run.suites[question.suite].headline
    if trial.failed:
        error = last.error and without_addresses(last.error, run.settings.get("endpoint"))
        score = Score("error", reason=error)
    else:
        score = mode.score(level, last, headline, trial.episode)
    status, cut = last.status, sum(turn.start.status == "truncated" for turn in trial.stored)
    if cut and score.outcome == "lost" and trial.episode and trial.episode.ending == "turns":
        score = _lost_with_cut_replies(score, cut, len(trial.stored))
        status = "truncated" if score.outcome == "truncated" else status
    seconds = [reply.start.seconds for reply in trial.stored if reply.start.seconds is not None]
    return {
        **vars(score),
        **{name: getattr(question, name) for name in ("suite", "family", "seed", "level")},
        "pair": pair_name(question.suite, question.family, question.seed, question.pair),
        "generation": trial.generation,
        "status": status,
        "headline": headline,
        **floor_columns(mode, level, run.settings.get("max_turns")),
        **family_columns(run, question.suite, question.family),
        **{name: getattr(level, name) for name in ("unique", "pushes")},
        "renaming": json.dumps(level.renaming) if level.renaming else None,
        **(_texts(trial, replies, mode) if texts else {}),
        **(vars(diagnose(mode, trial, score)) if causes and score.correct is False else {}),
        "turns": len(trial.stored) if trial.episode else None,
        "truncated_turns": cut if trial.episode else None,
        **token_columns(total(reply.start.usage for reply in trial.stored)),
        "cost": run.tariff.of_replies(trial.stored),
        "seconds": sum(seconds) if seconds else None,
        "finish_reason": last.finish_reason,
        "model_version": last.model_version,
    }


def _lost_with_cut_replies(score: Score, cut: int, turns: int) -> Score:
    """If half of an episode's replies were cut off, it ran out of tokens and not of turns."""
    reason = f"{cut} of its {turns} replies were cut off. Raise --max-tokens."
    if 2 * cut >= turns:
        return replace(score, outcome="truncated", reason=reason)
    return replace(score, reason=f"{score.reason} {reason}")


def _texts(trial: Trial, replies: Sequence[Reply], mode: Mode) -> dict[str, str | None]:
    """The `reply` and `reasoning` columns. For an episode they hold all of its turns."""
    thoughts = [part(reply.text, reply.reasoning).reasoning for reply in replies]
    if not mode.interactive:
        return {"reply": replies[-1].text, "reasoning": thoughts[-1] or None}
    events = chain(trial.episode.events if trial.episode else (), repeat(""))
    turns = (
        f"[turn {number}: {mode.event_of(reply, event) or reply.status}]\n{reply.text}"
        for number, (reply, event) in enumerate(zip(replies, events, strict=False), start=1)
    )
    reasoning = (f"[turn {n}]\n{text}" for n, text in enumerate(thoughts, start=1) if text)
    return {"reply": "\n\n".join(turns), "reasoning": "\n\n".join(reasoning) or None}


def run_columns(run: Run) -> dict[str, Any]:
    """The columns that describe a run, from which its label is made."""
    endpoint = run.settings.get("endpoint")
    return {
        **{name: run.settings[name] for name in ("model", "mode", "view", "shots", "study")},
        "run": run.name,
        "folder": str(run.folder),
        "private": run.private,
        "track": run.track,
        "prompt": run.prompt,
        "model_label": run.label,
        "settings": json.dumps(public_settings(run)),
        "server": digest(endpoint) if endpoint else None,
        "partial": run.partial,
        "participant": run.settings.get("parameters", {}).get("participant"),
    }


def floor_columns(mode: Mode, level: LevelRecord, turns: int | None) -> dict[str, Any]:
    """The columns from which a floor is found. Blind players make moves where there is a limit."""
    steps = level.reference.steps if level.reference else ()
    return {
        "mode": mode.name,
        "board": level.board,
        "fingerprint": level.fingerprint,
        "depth": level.rung or len(steps) or None,
        "reference": mode.reference(level),
        "reference_moves": level.moves,
        "best_moves": len(level.moves) if level.moves else None,
        "choices": _choices(level),
        "move_limit": mode.most_moves(level, turns),
    }


def _choices(level: LevelRecord) -> str | None:
    return json.dumps(list(map(vars, level.choices))) if level.choices else None


def token_columns(usage: Usage | None) -> dict[str, Any]:
    return {f"{kind}_tokens": getattr(usage, kind, None) for kind in TOKENS}


def public_settings(run: Run) -> dict[str, Any]:
    """The settings as a flat dict, without the address of anyone's own server."""
    flat = _flatten({name: value for name, value in run.settings.items() if name != "endpoint"})
    return {name: HIDDEN if "://" in str(value) else value for name, value in flat.items()}


def _flatten(settings: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= _flatten(value) if isinstance(value, Mapping) else {key: value}
    return flat


def _table(rows: list[dict[str, Any]], names: Iterable[str]) -> pd.DataFrame:
    return pd.DataFrame(
        {name: pd.Series([row.get(name) for row in rows], dtype=COLUMNS[name]) for name in names}
    )
