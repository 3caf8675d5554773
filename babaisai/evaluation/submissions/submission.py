"""Make submissions of runs. Each is verified before any of them is put in its place."""

import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from pydantic import ValidationError

from babaisai.errors import UserError
from babaisai.evaluation.submissions.folder import fault_in, is_replaceable, write_files
from babaisai.evaluation.submissions.format import (
    FORMAT,
    MAX_BYTES,
    SUMMARY,
    Asked,
    Claims,
    Line,
    Overhead,
    Parameters,
    Settings,
    Summary,
    TrialPlace,
    Words,
)
from babaisai.evaluation.submissions.rounds import find_rounds
from babaisai.evaluation.submissions.summary import is_within, scores_by_trial, summary_of
from babaisai.evaluation.submissions.texts import public_name, public_replies
from babaisai.evaluation.submissions.verification import Submission, verify
from babaisai.models import Usage
from babaisai.models.keys import without_keys
from babaisai.models.prices import BATCH
from babaisai.runs.costs.tariff import total
from babaisai.runs.format import Track, read_run_record
from babaisai.runs.run import Run, load_runs
from babaisai.scores.trials import table_of
from babaisai.tasks.modes.registry import find_mode, mode_of_run
from babaisai.tasks.suites import is_shipped, load_suites

# The replies share so many characters evenly, within these bounds for each.
_ALL_TEXT, _LEAST_TEXT, _MOST_TEXT = 2_000_000, 200, 4_000
_AGAIN = "Run it again with another --out"


def submit(
    folder: Path,
    out: Path,
    name: str | None = None,
    notes: str | None = None,
    link: str | None = None,
) -> list[Submission]:
    """For one run, `out` is the submission. For several, each gets a folder in it."""
    if not (runs := load_runs(folder)):
        raise UserError(f"{folder} holds no run. Give the folder that `eval --out` named.")
    if name and runs[1:]:
        raise UserError(f"--name is for one run. Give its own folder, such as {runs[0].folder}.")
    words = {"name": name, "notes": notes, "link": link}
    _check_words(words)
    if (out / SUMMARY).exists() if runs[1:] else not is_replaceable(out):
        raise _occupied(out)
    # On the disk of `out`, so that a file is moved there whole.
    near = next(each for each in [out.absolute(), *out.absolute().parents] if each.is_dir())
    with TemporaryDirectory(prefix=".submit-", dir=near) as drafts:
        made = [_drafted(run, words, Path(drafts, str(n))) for n, run in enumerate(runs)]
        homes = [out / it for it in _names([each.summary for each in made])] if runs[1:] else [out]
        for home in homes:
            if runs[1:] and not is_replaceable(home):
                raise _occupied(home)
        for each, home in zip(made, homes, strict=True):
            home.mkdir(parents=True, exist_ok=True)
            for file in MAX_BYTES:
                (each.folder / file).replace(home / file)
    return [replace(each, folder=home) for each, home in zip(made, homes, strict=True)]


def _check_words(words: dict[str, str | None]) -> None:
    try:
        Words.model_validate(words | {"name": words["name"] or "none"})
    except ValidationError as error:
        raise UserError(f"--{fault_in(error)}") from None
    for flag, text in words.items():
        if text and without_keys(text) != text:
            raise UserError(f"--{flag} seems to hold a key. Leave that out.")


def _occupied(folder: Path) -> UserError:
    example = f", such as {folder / 'NAME'}" if folder.is_dir() else ""
    return UserError(
        f"{folder} holds something else, and only an earlier submission is ever replaced. "
        f"Give --out a new folder{example}."
    )


def _names(summaries: list[Summary]) -> list[str]:
    """For their folders. A run's own folder may be named after a path or a person."""
    names = []
    for each in summaries:
        words = f"{each.name[:60]} {next(iter(each.asked))} {each.settings.mode}"
        names.append(re.sub("[^a-z0-9.]+", "-", words.lower()).strip("-."))
    names = [
        name if names.count(name) == 1 else f"{name}-{each.hash[:6]}"
        for name, each in zip(names, summaries, strict=True)
    ]
    # Two runs with the same summary, as of two people who answered alike, are still two.
    return [
        f"{name}-{names[:n].count(name) + 1}" if name in names[:n] else name
        for n, name in enumerate(names)
    ]


def _drafted(run: Run, words: dict[str, str | None], folder: Path) -> Submission:
    try:
        _refuse_unverifiable(run)
        claims, trials = _claims(run, words), table_of([run], texts=False, causes=False)
        lines = _lines(run, claims, scores_by_trial(trials))
        write_files(folder, summary_of(claims, run, trials), lines)
        try:
            return verify(folder)
        except UserError as error:
            cause = str(error).replace(f"{folder}/", "")
            raise UserError(
                f"It would not verify. {cause} Submit a run of our own suites, as this release "
                "asks them, within the limits in docs/reference/submissions.md."
            ) from None
    except (UserError, ValidationError) as error:
        cause = fault_in(error) if isinstance(error, ValidationError) else str(error)
        raise UserError(f"{run.folder} cannot be submitted. {cause}") from None


def _refuse_unverifiable(run: Run) -> None:
    if read_run_record(run.folder).salt_check:
        raise UserError(
            f"It has a salt, so nobody else can make its levels. {_AGAIN}, and with neither "
            "--salt nor BABAISAI_SALT."
        )
    if run.partial or run.failed:
        raise UserError(
            f"It is unfinished: {run.done:,} of the {run.expected:,} trials that it has asked so "
            "far have a reply. Run the same command again to finish it."
        )
    mode = find_mode(run.settings["mode"])
    for name, version in run.suite_versions.items():
        levels, prompt, _ = version.split(".")
        if not is_shipped(name) or levels != str(load_suites(name)[0].version):
            raise UserError(
                f"The levels of {name} are your own, or of an earlier version, so nobody can make "
                f"them again. {_AGAIN}, on a suite that `babaisai list` shows."
            )
        if prompt != str(mode.version):
            raise UserError(
                f"Its prompt is your own, or of an earlier version. {_AGAIN}, and no --prompt."
            )


def _claims(run: Run, words: dict[str, str | None]) -> Claims:
    endpoint, given = run.settings.get("endpoint"), run.settings.get("parameters", {})
    stored = [reply for trial in run.trials for reply in trial.stored]
    model = public_name(run.model, endpoint)
    is_baseline = run.track is None
    if is_baseline and words["name"]:
        raise UserError("A baseline keeps its name. Leave out --name.")
    # A person's label is their name.
    label = model if is_baseline or model == "human" else public_name(run.label or model, endpoint)
    versions = {public_name(v, endpoint) for it in stored if (v := it.start.model_version)}
    parameters = {
        name: public_name(value, endpoint) if isinstance(value, str) else value
        for name, value in (given | ({"extra": True} if "extra" in given else {})).items()
        if name in Parameters.model_fields
    }
    spent = vars(run.usage or Usage())
    on_replies = vars(total(reply.start.usage for reply in stored) or Usage())
    # People and agents are stored as free, but what they cost is unknown.
    cost = run.cost if is_baseline or any(spent.values()) else None
    return Claims(
        format=FORMAT,
        name=words["name"] or label,
        notes=words["notes"],
        link=words["link"],
        model=model,
        model_versions=tuple(sorted(versions)[:20]),
        track=cast(Track | None, run.track),
        parameters=Parameters.model_validate(parameters),
        settings=Settings(**{it: run.settings.get(it, False) for it in Settings.model_fields}),
        asked={name: _asked(run, name) for name in run.suites},
        price=None if cost is None else run.price,
        listed=cost is not None and run.tariff.listed,
        overhead=Overhead(
            usage=Usage(**{kind: spent[kind] - on_replies[kind] for kind in spent}),
            cost=round(max(0.0, (cost or 0) - run.tariff.bill(stored).cost), 12),
        ),
    )


def _asked(run: Run, name: str) -> Asked:
    suite, version = run.suites[name], run.suite_versions[name]
    if suite.adaptive:
        return Asked(version=version, trials=suite.trials, rounds=find_rounds(run, name))
    sizes = {size for test in suite.tests.values() for size in test.sizes}
    largest = (size for size in sizes if not any(is_within(size, it) for it in sizes - {size}))
    return Asked(version=version, sizes=tuple(sorted(largest)))


def _lines(run: Run, claims: Claims, scores: dict[TrialPlace, dict[str, Any]]) -> list[Line]:
    mode, endpoint = mode_of_run(run.settings), run.settings.get("endpoint")
    share = _ALL_TEXT // sum(len(trial.stored) for trial in run.trials)
    length, lines = min(max(share, _LEAST_TEXT), _MOST_TEXT), []
    for trial in run.trials:
        place, replies = TrialPlace(*trial.question.place, trial.generation), trial.replies
        texts = [reply.text for reply in replies]
        if not claims.is_baseline:
            texts = list(public_replies(replies, trial.question.test, mode, length, endpoint))
        for turn, (stored, text) in enumerate(zip(trial.stored, texts, strict=True)):
            reply = stored.start
            fields: dict[str, Any] = place._asdict() | {
                "turn": turn,
                "question": trial.question.id,
                "text": text,
                "status": reply.status,
                "usage": reply.usage,
                "tier": reply.tier if reply.tier == BATCH else None,
                "cost": stored.payment.cost if claims.listed else None,
            }
            fields |= scores[place] if stored is trial.stored[-1] else {}
            line = Line(**fields, hash="none")
            lines.append(line.model_copy(update={"hash": line.fresh_hash()}))
    return lines
