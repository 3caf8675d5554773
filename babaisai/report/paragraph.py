"""The paragraph of methods for a paper: what was run, and how its figures were found."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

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
_TRACKS = {"unaided": "can run no code", "tools": "may have run code"}
_SMALL = dict(enumerate(["one", "two", "three", "four", "five", "six", "seven", "eight"], start=1))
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
        yield f"We gave no{' other' * any(groups)} sampling settings."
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
    groups, designs = asked.groupby(asked["suite"].map(suite_group), sort=False), defaultdict(list)
    yield f"We ran the suite{'s' * (groups.ngroups > 1)} {versioned_suites(asked)}."
    for suite, own in groups:
        runs, places = own.groupby("label"), ["label", "suite", "family", "seed", "level"]
        levels = own.drop_duplicates(places).groupby("label").size()
        who = "The run" if asked["label"].nunique() == 1 else "Each run"
        if runs.ngroups < asked["label"].nunique():
            who = f"Of the runs, {_span([runs.ngroups])}"
        if own["adaptive"].any():
            yield (
                f"{who} had {_span(levels, 'knot')} in the adaptive test, which chooses "
                "them in rounds to lie near the player's limit."
            )
        else:
            seeds, times = (_span(runs[noun].nunique(), noun) for noun in ("seed", "generation"))
            size = _span(levels, "level") + f" of {suite}" * (groups.ngroups > 1)
            designs[who, f"from {seeds}, with {times} for each level"].append(size)
    for (who, design), sizes in designs.items():
        yield f"{who} had {_joined(sizes)}, {design}."
    if asked["bank"].str.startswith("mined").any():
        yield "Knots that we mined ourselves are on a scale of their own."


def _protocol(trials: pd.DataFrame) -> Iterator[str]:
    if len(private := trials[trials["private"]]):
        yield f"{_some_runs(private, trials)} on private levels, drawn from a secret salt."
    views = [words for view, words in _VIEWS.items() if (trials["view"] == view).any()]
    yield f"Boards were shown {_joined(views, 'or')}."
    varied = [name for name in ("view", "mode") if trials[name].nunique() > 1]
    crossed = trials[["model", *varied]]
    if varied and len(crossed.drop_duplicates()) == crossed.nunique().prod():
        yield f"Each model was run in every {_joined(varied)}."
    for name, own in trials.groupby("mode", sort=False):
        mode, shots = find_mode(str(name)), sorted(own["shots"].unique())
        prompt = f"{_joined(map(str, shots), 'or')} solved example{'s' * (shots != [1])}"
        if shots == [0]:
            prompt = "no examples"
        elif mode.follows_paper and (studied := own["study"][own["shots"] > 0]).any():
            prompt += f", studied in a first turn{' in some runs' * (not studied.all())}"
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
    total = f"That makes {count(len(asked), 'trial')}" + f" in {_span([runs], 'run')}" * (runs > 1)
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
    if units["cause"].notna().any():
        yield "The cause of a failure is the first mistake in it."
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
    return f"Of the runs, {_span([some])} {'was' if some == 1 else 'were'}"


def _span(numbers: Collection[int], noun: str = "") -> str:
    """Such as "one seed" or "40 to 100 knots"."""
    least, most = int(min(numbers)), int(max(numbers))
    words = f"{least:,} to {most:,}" if least < most else _SMALL.get(most, f"{most:,}")
    return f"{words} {noun}{'s' * (most != 1)}" if noun else words


def _joined(words: Iterable[str], conjunction: str = "and") -> str:
    """Without repeats, as in "a, b and c"."""
    *others, last = dict.fromkeys(words) or [""]
    return f"{', '.join(others)} {conjunction} {last}" if others else last
