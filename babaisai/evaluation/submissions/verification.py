"""Check a submission: that its test was whole, and that its replies bear out its summary."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from babaisai.errors import UserError
from babaisai.evaluation.submissions.folder import (
    fault_in,
    read_lines,
    read_summary,
    submission_folders,
)
from babaisai.evaluation.submissions.format import SUMMARY, Overhead, Parameters, Summary
from babaisai.evaluation.submissions.replay import (
    Turns,
    record_of,
    replayed,
    tasks_of,
    turns_by_trial,
    versions_in,
)
from babaisai.evaluation.submissions.rounds import check_rounds
from babaisai.evaluation.submissions.summary import scores_by_trial, summary_of
from babaisai.evaluation.transports.baselines import BASELINES
from babaisai.models import FREE, Usage
from babaisai.runs.folder_names import Identity
from babaisai.runs.run import Run
from babaisai.runs.tracks import track_for
from babaisai.scores.trials import table_of

CANNOT_SHOW = (
    "Verifying cannot show that the named model wrote the replies, that it had no tools, that its "
    "tokens and cost are true, or that this was its only try."
)
# Machines round differently. A horizon lies on a grid, so that can move it by a step of 0.7%.
_TOLERANCE, _TOLERANCE_OF_HORIZONS = 1e-6, 0.0075
_MOST_NAMED = 5  # fields that differ


@dataclass(frozen=True)
class Submission:
    folder: Path
    summary: Summary
    run: Run  # as it was played again
    trials: pd.DataFrame  # without their texts and causes


class EarlierVersionError(UserError):
    """A submission of its time, which this release cannot check."""


def verify_all(top: Path, earlier: dict[str, Summary] | None = None) -> list[Submission]:
    """Those in or below a folder. Given `earlier`, those of earlier versions go there unchecked."""
    passed, faults = [], []
    for folder in submission_folders(top):
        name = top.resolve().name if folder == top else folder.relative_to(top).as_posix()
        try:
            found = verify(folder)
            passed.append(replace(found, run=replace(found.run, name=name)))
        except UserError as error:
            if earlier is not None and isinstance(error, EarlierVersionError):
                earlier[name] = read_summary(folder)
            else:
                faults.append(f"{folder}: {error}".replace("\n", "\\n"))
    if faults and len(faults) + len(passed) > 1:
        faults.insert(0, f"{len(faults):,} of {len(faults) + len(passed):,} submissions fail.")
    if faults:
        raise UserError("\n  ".join(faults))
    return passed


def verify(folder: Path) -> Submission:
    """The cheap checks come first. A UserError names the first trial or field that is wrong."""
    stated, lines = read_summary(folder), read_lines(folder)
    _check_player(stated)
    tasks = tasks_of(stated)
    record = record_of(stated, tasks)
    _check_versions(stated, versions_in(record))
    for line in lines:
        if line.hash != line.fresh_hash():
            raise UserError(f"The {line.trial} was edited: turn {line.turn} does not fit its hash.")
        if line.cost is not None and not stated.listed:
            raise UserError(f"The {line.trial} has a cost of its own, but listed is false.")
    turns = turns_by_trial(lines, record)
    run = replayed(stated, tasks, record, turns, folder)
    trials = table_of([run], texts=False, causes=False)
    _check_scores(turns, trials)
    for name, asked in stated.asked.items():
        if asked.rounds:
            check_rounds(run, name, asked)
    try:
        found = summary_of(stated, run, trials)
    except ValidationError as error:  # a sum that is out of all bounds
        raise UserError(f"{SUMMARY}: {fault_in(error)}") from None
    _check_summary(stated, found)
    return Submission(folder, found, run, trials)


def _check_player(stated: Summary) -> None:
    """Only our baselines have no track, and their replies are made again."""
    if stated.is_baseline or stated.name.startswith("baseline/"):
        if stated.model not in BASELINES or stated.name != stated.model:
            raise UserError("model, name: only our baselines are named baseline/..., in both.")
        plain = {"parameters": Parameters(), "model_versions": (), "price": FREE, "listed": False}
        for name, value in (plain | {"overhead": Overhead(usage=Usage(), cost=0)}).items():
            if getattr(stated, name) != value:
                raise UserError(f"{name} is not that of a baseline.")
    player = Identity({"model": stated.model}, track=stated.track, is_known=stated.is_baseline)
    if (track := track_for(player, None)) != stated.track:
        raise UserError(
            f"track is {_shown(stated.track)}, where {stated.model} has {_shown(track)}."
        )


def _check_versions(stated: Summary, versions: dict[str, str]) -> None:
    others = {name: it.version for name, it in stated.asked.items() if it.version != versions[name]}
    for name, version in others.items():
        is_earlier = all(_is_earlier(own, versions[suite]) for suite, own in others.items())
        raise (EarlierVersionError if is_earlier else UserError)(
            f"asked.{name}.version is {version}, and this release of babaisai checks version "
            f"{versions[name]}. Submit the run again, or verify with the release that wrote it."
        )


def _is_earlier(version: str, ours: str) -> bool:
    if not re.fullmatch(r"[1-9][0-9]*(\.[1-9][0-9]*){2}", version):
        return False
    return all(int(a) <= int(b) for a, b in zip(version.split("."), ours.split("."), strict=True))


def _check_scores(turns: Turns, trials: pd.DataFrame) -> None:
    for place, score in scores_by_trial(trials).items():
        for line in turns[place]:
            due = score if line is turns[place][-1] else dict.fromkeys(score)
            if differences := list(_differences(line.model_dump(include={*score}), due)):
                raise UserError(f"The {place}, turn {line.turn}: {'; '.join(differences)}.")


def _check_summary(stated: Summary, found: Summary) -> None:
    one, other = (each.model_dump(mode="json", exclude={"hash"}) for each in (stated, found))
    if differences := list(_differences(one, other)):
        more = f"; and {len(rest):,} more" if (rest := differences[_MOST_NAMED:]) else ""
        raise UserError(f"{SUMMARY}: {'; '.join(differences[:_MOST_NAMED])}{more}.")
    if stated.hash != stated.fresh_hash():
        raise UserError(
            f"{SUMMARY}: hash does not fit, so the model, track, price or another field was "
            "edited. Only name, notes and link may be. Submit the run again."
        )


def _differences(stated: Any, found: Any, field: str = "") -> Iterator[str]:
    if isinstance(stated, dict) and isinstance(found, dict):
        for name in stated | found:
            yield from _differences(stated.get(name), found.get(name), f"{field}.{name}")
        return
    tolerance = _TOLERANCE_OF_HORIZONS if field.startswith(".horizons.") else _TOLERANCE
    are_floats = isinstance(stated, float) and isinstance(found, float)
    if stated != found and not (
        are_floats and math.isclose(stated, found, rel_tol=tolerance, abs_tol=1e-8)
    ):
        yield f"{field[1:]} is {_shown(stated)}, but the replies give {_shown(found)}"


def _shown(value: Any) -> str:
    return f"{json.dumps(value):.60}"
