"""Runs in the shared format of Every Eval Ever. See docs/reference/every-eval-ever.md."""

import hashlib
import json
import math
import re
import time
import uuid
import warnings
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from babaisai import __version__
from babaisai.errors import UserError
from babaisai.evaluation.submissions.texts import public_name, public_text
from babaisai.files import rewrite
from babaisai.levels.names import shipped_name
from babaisai.models.keys import HIDDEN
from babaisai.report import wording
from babaisai.report.page.browser import run_keys
from babaisai.report.summary import Summary
from babaisai.runs.contents import Trial
from babaisai.runs.format import read_run_record
from babaisai.runs.run import Run
from babaisai.scores.averages import ALL, Record
from babaisai.scores.horizon import horizons_of
from babaisai.scores.trials import public_settings
from babaisai.scores.units import SPENT
from babaisai.tasks.modes.registry import find_mode
from babaisai.tasks.records import digest
from babaisai.tasks.suites import is_shipped

_SCHEMA, _COLLECTION, _UNKNOWN = "0.3.0", "babaisai", "unknown"
_MAKERS = ("openai", "google", "anthropic")  # which host only their own models
_RESERVED = re.compile(r"data|unknown|(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_SAMPLING = ("temperature", "top_p", "max_tokens")
_OUR_WORDS = ("mode", "view", "prompt", "reasoning_effort", "image_detail")
_SIZES = ("trials", "levels", "seeds", "people", "failed", "missing", "partial")
_OF_TRIAL = ("family", "seed", "level", "generation", "participant", "pair", "outcome", "cause")


def write_every_eval_ever(summary: Summary, folder: Path) -> list[Path]:
    """A record for each run, or for a whole study of people. It replaces that run's last one."""
    keys, written = run_keys(summary.stored), []
    labels = summary.trials.groupby("folder")["label"].first()
    entries: dict[object, list[Run]] = {}
    for run in summary.stored:
        if label := labels.get(str(run.folder)):
            is_pooled = "participant" in run.settings.get("parameters", {})
            entries.setdefault(label if is_pooled else run.folder, []).append(run)
    for runs in entries.values():
        first = runs[0]
        key = digest(keys[str(first.folder)], next(iter(first.suites)), first.private)
        name = str(uuid.UUID(hashlib.sha256(key.encode()).hexdigest()[:32], version=4))
        files = _files(summary, runs, labels[str(first.folder)], name)
        try:
            for old in folder.glob(f"data/{_COLLECTION}/*/*/{name}*"):
                old.unlink()
            for place, text in files.items():
                (folder / place).parent.mkdir(parents=True, exist_ok=True)
                rewrite(folder / place, text)
                written.append(folder / place)
        except OSError as error:
            raise UserError(f"Cannot write in {folder}: {error.strerror}. Name another.") from None
    if not written:
        raise UserError("No run has a score to export yet. Finish one with `babaisai eval`.")
    return written


def _files(summary: Summary, runs: list[Run], label: str, name: str) -> dict[str, str]:
    """The texts of one record, by their paths."""
    first, model = runs[0], _model(runs[0])
    results = list(_results(summary, first, label))
    if not results:
        warnings.warn(f"{first.name} has no score yet, so it is not exported.", stacklevel=3)
        return {}
    place = f"data/{_COLLECTION}/{model['id'].replace(':', '_')}/{name}"
    shared = {"schema_version": _SCHEMA, "evaluation_id": f"{_COLLECTION}/{model['id']}/{name}"}
    record = shared | {
        "evaluation_timestamp": first.created,
        "retrieved_timestamp": str(int(time.time())),
        "source_metadata": {
            "source_name": "Baba Is AI",
            "source_type": "evaluation_run",
            "source_organization_name": _UNKNOWN,
            "evaluator_relationship": "other",  # the format has no word for unknown here
        },
        "eval_library": {"name": "babaisai", "version": __version__},
        "model_info": model,
        "evaluation_results": results,
    }
    files = {}
    if all(map(_is_public, runs)):
        # A trial points to its suite's first result, which is the score if there is one.
        ids = {r["source_data"]["dataset_name"]: r for r in reversed(results)}
        samples = [
            shared | {"model_id": model["id"]} | _sample(run, trial, row, ids[row["suite"]])
            for run in runs
            for trial, row in zip(run.trials, _rows(summary.trials, run), strict=True)
            if row["suite"] in ids
        ]
        path = f"{place}_samples.jsonl"
        files[path] = "".join(json.dumps(sample, allow_nan=False) + "\n" for sample in samples)
        listed = {"format": "jsonl", "file_path": path, "total_rows": len(samples)}
        record["detailed_evaluation_results"] = listed
    return files | {f"{place}.json": json.dumps(record, indent=1, allow_nan=False) + "\n"}


def _is_public(run: Run) -> bool:
    """Whether it has no salt, and only our own suites and families."""
    return not read_run_record(run.folder).salt_check and all(
        is_shipped(name)
        and not isinstance(suite.version, str)
        and all(map(shipped_name, [*suite.examples, *suite.tests]))
        and all(isinstance(test.version, int) for test in suite.tests.values())
        for name, suite in run.suites.items()
    )


def _model(run: Run) -> Record:
    """A prefix such as openai/ names an API, and the maker only if its own server answered."""
    endpoint = run.settings.get("endpoint")
    name = public_name(run.model, endpoint)
    prefix, _, rest = name.rpartition("/")
    api = run.model.partition("/")[0].removesuffix("-responses")
    was_sent = any(trial.stored[-1].payment.attempts for trial in run.trials)
    is_hosted = api in _MAKERS and was_sent and not endpoint
    developer, deployment = _UNKNOWN, _UNKNOWN
    if run.track is None:
        developer, deployment, rest = _COLLECTION, "self_deployed", name.replace("/", "-")
    elif is_hosted:
        developer, deployment = api, "externally_managed"
    elif "/" in prefix:  # as in openai/Qwen/Qwen3-32B
        developer = prefix.rpartition("/")[2]
    home = "unattributed" if developer == _UNKNOWN else _folder_name(developer)
    details = {"deployment_type": deployment, "model_availability": _UNKNOWN}
    if run.label and run.model != "human":  # a person's label is their name
        details["label"] = public_name(run.label, endpoint)
    return {
        "name": name,
        "id": f"{home}/{_folder_name(rest)}",
        "developer": developer,
        "additional_details": details,
    }


def _folder_name(name: str) -> str:
    """One that any system allows. A name that had to change gets a hash, which keeps it apart."""
    plain = re.sub(r"[^A-Za-z0-9._:-]+", "-", name)[:80].strip(".-")
    if plain and plain == name and not _RESERVED.fullmatch(name):
        return name
    return f"{plain.replace('.', '-') or 'model'}-{digest(name)[:8]}"


def _results(summary: Summary, run: Run, label: str) -> Iterator[Record]:
    """The score and the horizon of each suite, where it has them."""
    scores, config, is_public = summary.scores, _config(run), _is_public(run)
    rows = scores[(scores["label"] == label) & (scores["family"] == ALL)]
    for row in rows[rows["suite"].isin(list(run.suites))].to_dict("records"):
        suite, units = row["suite"], summary.units
        units = units[(units["label"] == label) & (units["suite"] == suite)]
        test = {"suite_version": run.suite_versions[suite], "mode": row["mode"]}
        test |= {"track": run.track or "baseline", "public": is_public}
        spent = {name: units[name].sum(skipna=False) for name in SPENT}
        if run.track and not run.usage:  # people and agents are stored as free
            spent["cost"] = math.nan
        facts = {name: row[name] for name in _SIZES}
        facts |= {k: _UNKNOWN if math.isnan(v) else f"{v:.10g}" for k, v in spent.items()}
        found = [] if math.isnan(row["mean"]) else [_score(row)]
        for metric, score in [*found, *map(_horizon, horizons_of(units).to_dict("records"))]:
            metric |= {"lower_is_better": False, "score_type": "continuous", "min_score": 0}
            yield {
                "evaluation_result_id": f"{suite}/{metric['metric_id']}",
                "evaluation_name": wording.marked_label(row | {"label": suite}),
                "source_data": {"dataset_name": suite, "source_type": "other"},
                "metric_config": metric | {"metric_parameters": test},
                "score_details": score | {"details": _texts(score["details"] | facts)},
                "generation_config": config,
            }


def _config(run: Run) -> Record:
    """Text in --extra-body may name a machine or an account, so only our own words are shown."""
    settings = {
        name: value if isinstance(value, int | float) or name in _OUR_WORDS else HIDDEN
        for name, value in public_settings(run).items()
        if name not in ("model", "participant") and value is not None
    }
    sampling = {name: settings[name] for name in _SAMPLING if settings.get(name, HIDDEN) != HIDDEN}
    return {"generation_args": sampling, "additional_details": _texts(settings)}


def _score(row: Record) -> tuple[Record, Record]:
    measure = wording.measure_name(row["headline"], paired=row["pairs"] > 0)
    metric: Record = {"metric_id": f"babaisai.{row['headline']}", "metric_name": measure}
    metric |= {"metric_kind": "accuracy", "metric_unit": "percent", "max_score": 100}
    details = {name: round(row[name], 4) for name in ("floor", "at_most")}
    return metric, {"score": row["mean"], "details": details, **_uncertainty(row)}


def _horizon(row: Record) -> tuple[Record, Record]:
    """A horizon beyond the rungs that were played is only a bound, which is another metric."""
    lowest, highest = row["rungs"]
    name, score = "horizon", {"score": row["horizon"], **_uncertainty(row)}
    if row["horizon"] > highest:
        name, score = "horizon at least", {"score": highest}
    elif row["horizon"] < lowest:
        name, score = "horizon at most", {"score": lowest}
    metric = {
        "metric_id": f"babaisai.{name.replace(' ', '_')}",
        "metric_name": name,
        "evaluation_description": f"The horizon is {wording.HORIZONS[row['unit']]}.",
        "metric_unit": row["unit"],
        "max_score": "Infinity",
    }
    details = {
        "horizon": wording.horizon_of(row),
        "interval": wording.horizon_interval(row),
        "floor": wording.highest_floor([row]),
        "scale": row["scale"],
    }
    return metric, score | {"details": details}


def _uncertainty(row: Record) -> Record:
    """The format cannot hold an interval with an open end."""
    interval = {"lower": row["low"], "upper": row["high"], "confidence_level": 0.95}
    return {"uncertainty": {"confidence_interval": interval}} if row["high"] < math.inf else {}


def _rows(trials: pd.DataFrame, run: Run) -> list[Record]:
    own = trials[trials["folder"] == str(run.folder)]
    return own.astype(object).where(own.notna(), None).to_dict("records")


def _sample(run: Run, trial: Trial, row: Record, result: Record) -> Record:
    mode, board, replies = find_mode(row["mode"]), trial.question.test.board, trial.replies
    picture = f"\n[A picture of this board]\n{board}\n"
    question = "".join(each if isinstance(each, str) else picture for each in trial.question.parts)
    public = partial(public_text, endpoint=run.settings.get("endpoint"))
    said = [(public(it.text), public(it.reasoning or "")) for it in replies]
    if mode.interactive:
        turns: list[Record] = [{"role": "user", "content": question}]
        turns += [
            {"role": "assistant", "content": s, "reasoning_trace": r or None} for s, r in said
        ]
        kind = "agentic" if "mcp" in run.settings["parameters"] else "multi_turn"
        talk: Record = {"messages": [{"turn_idx": n} | turn for n, turn in enumerate(turns)]}
        last, source = len(said), "messages"
    else:
        text, reasoning = said[-1]
        talk = {"output": {"raw": [text], "reasoning_trace": [reasoning] if reasoning else None}}
        kind, last, source = "single_turn", 0, "output.raw"
    reference = row["reference_moves" if mode.takes_moves else "reference"]
    answer = row["moves"] if mode.takes_moves or mode.interactive else row["plan"]
    how = {"turn_idx": last, "source": source, "extraction_method": "custom", "is_terminal": True}
    tokens = {name: row[name] for name in ("input_tokens", "output_tokens")}
    usage = None if None in tokens.values() else tokens | {"total_tokens": sum(tokens.values())}
    correct = bool(row["correct"])
    return {
        **{name: result[name] for name in ("evaluation_name", "evaluation_result_id")},
        "sample_id": trial.question.id,
        "interaction_type": kind,
        "input": {"raw": question, "reference": [reference] if reference else []},
        **talk,
        "answer_attribution": [how | {"extracted_value": answer}] if answer else [],
        "evaluation": {"score": float(correct), "is_correct": correct, "num_turns": len(said)},
        "token_usage": usage,
        # A server's own words may name its machine or an account.
        "error": "The request failed." if trial.failed else None,
        "metadata": _texts({name: row[name] for name in _OF_TRIAL}),
    }


def _texts(facts: Mapping[str, Any]) -> dict[str, str]:
    """The format's details are all text."""
    known = {name: fact for name, fact in facts.items() if fact is not None}
    return {name: it if isinstance(it, str) else json.dumps(it) for name, it in known.items()}
