"""The paragraph of methods for a paper: what was run, and how its figures were found."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator

import pandas as pd

from babaisai import __version__
from babaisai.errors import UserError
from babaisai.report.citations import cited
from babaisai.report.frames import effect_rows
from babaisai.report.labels import labelled
from babaisai.report.summary import Summary
from babaisai.report.wording import HORIZONS, count, is_unmetered, one_line, suite_group
from babaisai.scores.horizon import horizons_of
from babaisai.scores.missing import with_missing
from babaisai.scores.units import count_players, units_of
from babaisai.tasks.modes.registry import find_mode
from babaisai.tasks.settings import TaskSettings

_VIEWS = {"image": "as pictures", "text": "as text", "both": "in both forms at once"}
_SUCCESSES = {
    "exact": "its plan was exactly the reference plan",
    "valid": "its plan could be carried out to a win",
    "minimal": "its plan could be carried out to a win and none was shorter",
    "won": "its moves won the level",
    "right": "it listed what was on the board correctly",
}
_TRACKS = {"unaided": "can run no code", "tools": "may run code"}
_NOT_OF_A_MODEL = {*TaskSettings.model_fields, "model", "mode_version", "participant"}


def methods(trials: pd.DataFrame) -> str:
    """A paragraph for a paper, with the versions, sizes and settings of these trials."""
    if trials.empty:
        raise UserError("There are no trials to describe.")
    units = units_of(trials := labelled(trials))
    horizons = horizons_of(units)
    return _paragraph(trials, units, horizons, effect_rows(trials, units, horizons))


def methods_of(summary: Summary) -> str:
    """The same, or nothing if there are no trials."""
    if summary.trials.empty:
        return ""
    return _paragraph(summary.trials, summary.units, summary.horizons, summary.effects)


def versioned_suites(trials: pd.DataFrame) -> str:
    """Such as "figure6 and ladder (version 1.1.1)"."""
    names = defaultdict(list)
    for suite, own in trials.groupby(trials["suite"].map(suite_group), sort=False):
        names[_versions(own)].append(str(suite))
    return _joined(f"{_joined(own)} ({versions})" for versions, own in names.items())


def _paragraph(
    trials: pd.DataFrame, units: pd.DataFrame, horizons: pd.DataFrame, effects: pd.DataFrame
) -> str:
    asked = with_missing(trials)
    opening = (
        f"We used babaisai {__version__} {cited('babaisai')}, a benchmark of puzzles that are won "
        f"by rewriting their rules. It builds on Baba Is AI {cited('cloos2024baba')} and Baba is "
        f"Eval {cited('babaiseval2025')}, which are based on the game Baba Is You "
        f"{cited('babaisyou')}."
    )
    sentences = [opening, *_players(trials), *_suites(asked), *_protocol(trials), *_sizes(asked)]
    return one_line(" ".join([*sentences, *_statistics(units, horizons, effects)]))


def _players(trials: pd.DataFrame) -> Iterator[str]:
    """Those that share their settings are named together."""
    groups, names = defaultdict(list), trials["model_label"].fillna(trials["model"])
    for (name, model), own in trials.groupby([names, "model"], sort=False):
        facts = [str(model)] * (name != model)
        if reported := sorted(set(own["model_version"].dropna()) - {model}):
            facts.append(f"reported as {_joined(reported)}")
        if model == "human":
            people = own["folder"].nunique()
            name, facts = f"{people:,} people" if people > 1 else "one person", []
        groups[_settings(own)].append(f"{name} ({', '.join(facts)})" if facts else str(name))
    parts = [_joined(own) + (settings and f", with {settings}") for settings, own in groups.items()]
    yield f"We evaluated {'; and '.join(parts)}."
    if not all(map(is_unmetered, trials["model"].unique())):
        which = "Other sampling settings" if any(groups) else "Sampling settings"
        yield f"{which} were left at their defaults."
    for track, own in trials.groupby("track"):
        runs = _some_runs(own, trials)
        yield f"{runs} on the {track} track, where a player {_TRACKS[str(track)]}."


def _settings(trials: pd.DataFrame) -> str:
    runs, phrases = [json.loads(run) for run in trials["settings"].dropna().unique()], []
    for name in dict.fromkeys(name for run in runs for name in run):
        values = [run.get(name) for run in runs]
        if name not in _NOT_OF_A_MODEL and any(value is not None for value in values):
            words = ("default" if value is None else str(value) for value in values)
            phrases.append(f"{name} set to {_joined(words, 'or')}")
    return _joined(phrases)


def _suites(asked: pd.DataFrame) -> Iterator[str]:
    designs = defaultdict(list)
    for suite, own in asked.groupby(asked["suite"].map(suite_group), sort=False):
        runs = own.groupby("label")
        levels = own.drop_duplicates(["label", "suite", "family", "seed", "level"]).groupby("label")
        if own["adaptive"].any():
            yield (
                f"The adaptive test {suite} ({_versions(own)}) asked "
                f"{_span(levels.size(), 'knot')} in a run, chosen in rounds to lie near the "
                "player's limit."
            )
        else:
            seeds = _span(runs["seed"].nunique(), "seed")
            design = f"from {seeds}, with {_span(runs['generation'].nunique(), 'generation')}"
            designs[design].append(f"{_span(levels.size(), 'level')} of {suite} ({_versions(own)})")
    for design, suites in designs.items():
        is_all = asked.groupby("label")["suite"].nunique().min() == asked["suite"].nunique()
        runs = "The run" if asked["label"].nunique() == 1 else "Each run" if is_all else "Some runs"
        yield f"{runs} had {_joined(suites)}, {design} for each level."
    if asked["bank"].str.startswith("mined").any():
        yield "Knots that we mined ourselves are on a scale of their own."


def _protocol(trials: pd.DataFrame) -> Iterator[str]:
    if len(private := trials[trials["private"]]):
        yield f"{_some_runs(private, trials)} on private levels, drawn from a secret salt."
    views = [words for view, words in _VIEWS.items() if (trials["view"] == view).any()]
    yield f"Boards were shown {_joined(views, 'or')}{', depending on the run' * (len(views) > 1)}."
    for name, own in trials.groupby("mode", sort=False):
        mode, shots = find_mode(str(name)), sorted(own["shots"].unique())
        prompt = f"{_joined(map(str, shots), 'or')} solved example{'s' * (shots != [1])}"
        if shots == [0]:
            prompt = "no examples"
        elif mode.follows_paper and (studied := own["study"][own["shots"] > 0]).any():
            prompt += f", which{' in some runs' * (not studied.all())} were studied in a first turn"
        if mode.interactive:
            turns = (str(json.loads(run)["max_turns"]) for run in own["settings"].unique())
            prompt += f", an episode had at most {_joined(turns, 'or')} turns"
        successes = [
            _SUCCESSES.get(str(measure), f"it was {mode.measures[str(measure)]}")
            + f" (on {_joined(part['suite'].map(suite_group))})" * (own["headline"].nunique() > 1)
            for measure, part in own.groupby("headline", sort=False)
        ]
        yield (
            f"In {name} mode ({mode.title}) the prompt held {prompt}, and a trial succeeded if "
            f"{' or if '.join(successes)}."
        )
    if len(own := trials.dropna(subset="prompt")):
        names = _joined(own["prompt"])
        yield f"{_some_runs(own, trials)} given a prompt that this release does not ship ({names})."


def _sizes(asked: pd.DataFrame) -> Iterator[str]:
    runs = asked["label"].nunique()
    total = f"That makes {count(len(asked), 'trial')}" + f" in {runs:,} runs" * (runs > 1)
    failed, missing = ((asked["outcome"] == kind).sum() for kind in ("error", "missing"))
    gaps = [f"{failed:,} ended in a failed request"] * bool(failed)
    gaps += [f"{missing:,} went unanswered"] * bool(missing)
    if gaps:
        yield f"{total}, of which {_joined(gaps)}."
        yield "A figure that lacks trials is a range, from all of them lost to all of them won."
    else:
        yield f"{total}, all of which were answered."
    if len(stopped := asked[asked["partial"] & asked["adaptive"]]):
        yield f"{_some_runs(stopped, asked)} stopped before the adaptive test was over."
    yield "A reply that was cut off, refused or unreadable counts as a failure."
    if undecided := (asked["outcome"] == "undecided").sum():
        yield f"So does a plan that the checker could not decide ({count(undecided, 'trial')})."


def _statistics(
    units: pd.DataFrame, horizons: pd.DataFrame, effects: pd.DataFrame
) -> Iterator[str]:
    if len(fixed := units[~units["adaptive"]]):
        clusters = _joined(sorted({"level" if n < 0 else "seed" for n in fixed["cluster"]}), "or")
        yield f"Scores have 95% Korn-Graubard intervals, clustered by {clusters}."
        if fixed["paired"].any():
            yield "A pair of twin boards counts once, and only if both were solved."
        if fixed.groupby("label")["suite"].nunique().max() > 1:
            yield "The overall score weights each suite by its number of families."
    if count_players(units) > 1:
        yield "The intervals of people also allow for the differences between them."
    if len(horizons):
        meanings = _joined((HORIZONS[unit] for unit in horizons["unit"]), "or")
        yield (
            f"The horizon is {meanings}, from a logistic fit on the logarithm of that number which "
            "allows for lapses, with a 95% likelihood-ratio interval."
        )
    yield (
        "The floor is the best result of a blind player, who guesses or always answers alike, on "
        "the same levels."
    )
    kinds = set(effects.dropna(subset="p")["unit"])
    ways = {
        "points": "the paired difference on the same levels, with a 95% t interval over clusters",
        "ratio": "the ratio of the two horizons of an adaptive test, with its 95% interval",
    }
    if kinds:
        settings = _joined(effects.dropna(subset="p")["setting"], "or")
        yield f"The effect of {settings} is {', or '.join(ways[kind] for kind in sorted(kinds))}."
    if units["label"].nunique() > 1:
        yield "Tests between runs are at the 5% level, with Holm's correction."


def _versions(trials: pd.DataFrame) -> str:
    """A suite's version names its prompt too, so each mode may have its own."""
    versions = trials.groupby("suite_version")["mode"].unique()
    if len(versions) > 1 and sum(map(len, versions)) == trials["mode"].nunique():
        return "version " + _joined(
            f"{n} in {_joined(modes)} mode" for n, modes in versions.items()
        )
    return f"version {_joined(versions.index, 'or')}"


def _some_runs(part: pd.DataFrame, trials: pd.DataFrame) -> str:
    """The start of a sentence, such as "All runs were"."""
    some, every = part["label"].nunique(), trials["label"].nunique()
    if some == every:
        return "The run was" if every == 1 else "All runs were"
    return f"Of the {every:,} runs, {some:,} {'was' if some == 1 else 'were'}"


def _span(numbers: pd.Series, noun: str) -> str:
    least, most = numbers.min(), numbers.max()
    return f"{least:,} to " * bool(least < most) + count(most, noun)


def _joined(words: Iterable[str], conjunction: str = "and") -> str:
    """Without repeats, as in "a, b and c"."""
    *others, last = dict.fromkeys(words) or [""]
    return f"{', '.join(others)} {conjunction} {last}" if others else last
