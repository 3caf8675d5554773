"""A run folder as a frozen test set: its very examples and levels, as suites. It is only read."""

import warnings
from dataclasses import replace
from itertools import chain, count, takewhile
from pathlib import Path
from typing import Any

from babaisai.errors import UserError, flag
from babaisai.files import standing_salt
from babaisai.runs.frozen.source import Source
from babaisai.runs.identity import is_salt
from babaisai.runs.versions import levels_version
from babaisai.tasks.draws import usable_levels
from babaisai.tasks.modes.registry import find_mode, mode_of_run
from babaisai.tasks.records import LevelRecord, QuestionRecord
from babaisai.tasks.settings import DEFAULT_VIEW_FOR_KNOTS, TaskSettings
from babaisai.tasks.suites import OPTIONS, NumberedLevel, Rung, Size, StoredLevels, Suite
from babaisai.tasks.task import Task

_CONTROLS = ("view", "tile_size", "max_turns", "history")


def defaults_of(source: Source, settings: TaskSettings) -> dict[str, Any]:
    """The mode and the shots come from the run where none are given. Its levels need no salt."""
    folder, check = source.folder, source.record.salt_check
    if not settings.mode and len(source.modes) > 1:
        modes = " and ".join(source.modes)
        raise UserError(f"The runs that --suite names have the modes {modes}. Give --mode.")
    mode = settings.mode or source.modes[0]
    shots = source.shots if mode == source.modes[0] else min(find_mode(mode).shots, source.shots)

    had = "another salt" if check else "no salt"
    if settings.salt and not is_salt(settings.salt, check):
        raise UserError(f"{folder} was made with {had}. Leave out --salt: its levels need none.")
    standing = standing_salt() if settings.salt is None else None
    if standing and not is_salt(standing, check):
        _warn(f"BABAISAI_SALT has no effect: the levels are those of {folder}, made with {had}.")
    return {"mode": mode, "shots": shots if settings.shots is None else settings.shots, "salt": ""}


def frozen_suites(settings: TaskSettings, source: Source) -> tuple[Suite, ...]:
    """The run's suites, each at the size that is given, or else at its own."""
    if source.has_knots:
        suites = _suites_of_knots(source)
    else:
        sizes = {name: _size(settings, source, name) for name in source.record.suites}
        suites = tuple(_suite(settings, source, name, it) for name, it in sizes.items() if it)
        _check_whole(settings, source, sizes)
    if settings.shots > source.shots:
        raise UserError(
            f"{source.folder} holds {source.shots} examples for each seed, and a frozen test set "
            f"cannot grow. Give --shots {source.shots}, or leave it out."
        )
    return suites


def warn_of_controls(task: Task, source: Source) -> None:
    """Where a default differs from the run's setting, a gap may not be the model's doing."""
    settings, theirs, usual = task.settings, source.record.settings, TaskSettings()
    if source.has_knots:
        usual = TaskSettings(view=DEFAULT_VIEW_FOR_KNOTS)
    if settings.mode != theirs["mode"]:
        return
    if task.mode.version != mode_of_run(theirs).version:
        return _warn(
            f"{source.folder} was asked in an earlier version of the mode {settings.mode}, so this "
            "run has its levels, but is ranked apart from it."
        )
    flags = [
        f"{flag(name)} {theirs[name]}"
        for name in _CONTROLS
        if theirs.get(name) and getattr(settings, name) == getattr(usual, name) != theirs[name]
    ]
    if settings.study and not theirs["study"]:
        flags.append("--no-study")
    if "image" not in (settings.view, theirs["view"]) and settings.align > ("align" in theirs):
        flags.append("--no-align")
    if not settings.prompt and task.prompt.fingerprint != theirs.get("prompt"):
        flags.append("a --prompt of its own")
    if flags:
        _warn(f"{source.folder} was run with {', '.join(flags)}. Give the same for a fair match.")


def check_apart(paths: list[Path], source: Source | None) -> None:
    if source and any(path.resolve().is_relative_to(source.folder.resolve()) for path in paths):
        raise UserError(
            f"A run would go into {source.folder}, which --suite only reads. Give another --out."
        )


def _size(settings: TaskSettings, source: Source, name: str) -> Size | None:
    """The largest of the run's sizes that is whole and fits the flags. None if it has no level."""
    tests = source.record.suites[name].tests.values()
    asked = dict.fromkeys(size[:2] for test in tests for size in test.sizes)
    held = [(min(seeds, source.whole_seeds(name, levels)), levels) for seeds, levels in asked]
    held = [(seeds, levels) for seeds, levels in held if seeds and levels]
    if not held:
        return None
    fitting = [
        (settings.seeds or seeds, settings.levels or levels)
        for seeds, levels in held
        if (settings.seeds or 0) <= seeds and (settings.levels or 0) <= levels
    ]
    if not fitting:
        most = " or ".join(f"--seeds {seeds} --levels {levels}" for seeds, levels in held)
        raise UserError(
            f"{source.folder} holds {name} only up to {most}, and a frozen test set cannot grow. "
            "Ask for no more, or leave out --seeds and --levels."
        )
    seeds, levels = max(fitting, key=lambda size: (size[0] * size[1], size[0]))
    return Size(seeds, levels, min(test.generations(seeds - 1, levels - 1) for test in tests) or 1)


def _check_whole(settings: TaskSettings, source: Source, sizes: dict[str, Size | None]) -> None:
    """Say what is left out of the levels that the run asked for, unless the flags leave it out."""
    lacking: list[str] = []
    uneven: list[str] = []
    for name, size in sizes.items():
        tests = source.record.suites[name].tests.values()
        asked = [each[:2] for test in tests for each in test.sizes]
        wanted = [(settings.seeds or seeds, settings.levels or levels) for seeds, levels in asked]
        if size is None:
            lacking.append(f"{name} is left out")
        elif any(seeds > size.seeds or levels > size.levels for seeds, levels in wanted):
            used = f"{name} has --seeds {size.seeds} --levels {size.levels}"
            (uneven if source.is_whole(name) else lacking).append(used)
    if lacking and source.damaged:
        raise source.damage(f"{source.damaged[0]} cannot be read")
    if not any(sizes.values()):
        raise UserError(f"{source.folder} holds no whole seed. Finish that run, or copy all of it.")
    if lacking:
        _warn(
            f"{source.folder} lacks some levels, as it is unfinished or only partly copied, so "
            f"{', '.join(lacking)}. Once it is whole, the same command adds the rest."
        )
    if uneven:
        _warn(
            f"{source.folder} was run at several sizes, and one command takes one: "
            f"{', '.join(uneven)}. Give the other --seeds and --levels next, to add the rest."
        )


def _suites_of_knots(source: Source) -> tuple[Suite, ...]:
    """Those that the run was asked. The knots that an adaptive test chose become a fixed test."""
    if source.damaged:
        raise source.damage(f"{source.damaged[0]} cannot be read")
    suites = []
    for name, record in source.record.suites.items():
        held = [each for family in record.tests if (each := _first_levels(source, name, family))]
        if not (held and (name, 0) in source.lessons):
            continue
        if not all(first.test.rung for first, *_ in held):
            raise UserError(
                f"{source.folder} holds knots and {name}, which no command takes together."
            )
        rungs = tuple(Rung(each[0].family, each[0].test.rung or 0, len(each)) for each in held)
        generations = min(record.tests[it.family].generations(0, it.knots - 1) for it in rungs)
        size = Size(1, max(rung.knots for rung in rungs), generations or 1)
        tests = [NumberedLevel(_unsent(each.test), each.level, None) for each in chain(*held)]
        suite = _stored_suite(source, name, size, [tests])
        suites.append(replace(suite, tests=tuple(rung.family for rung in rungs), knots=rungs))
    if not suites:
        raise UserError(f"{source.folder} holds no whole seed. Finish that run, or copy all of it.")
    if not all(it.finished and source.is_whole(name) for name, it in source.record.suites.items()):
        _warn(f"{source.folder} is unfinished. Once it is whole, the same command adds the rest.")
    return tuple(suites)


def _first_levels(source: Source, suite: str, family: str) -> list[QuestionRecord]:
    places = ((suite, family, 0, number) for number in count())
    return [source.questions[place] for place in takewhile(source.questions.__contains__, places)]


def _stored_suite(source: Source, name: str, size: Size, tests: list[list[NumberedLevel]]) -> Suite:
    record, check = source.record.suites[name], source.record.salt_check
    examples = [tuple(map(_unsent, source.lessons[name, s].examples)) for s in range(size.seeds)]
    boards = {family: test.boards for family, test in record.tests.items()}
    options: dict[str, Any] = {option: record.options.get(option, False) for option in OPTIONS}
    return Suite(
        name,
        record.description,
        tuple(record.examples),
        tuple(record.tests),
        record.headline,
        paired=record.paired,
        **options,
        fixed_examples=record.fixed_examples,
        size=size,
        version=levels_version(name, record),
        stored=StoredLevels(examples, tests, record.examples, boards, dict(check or {})),
    )


def _suite(settings: TaskSettings, source: Source, name: str, size: Size) -> Suite:
    tests = [_tests(source, name, seed, size.levels) for seed in range(size.seeds)]
    suite = _stored_suite(source, name, size, tests)
    if suite.examples:
        return suite
    # Only level files have no example families. Each mode takes those of them that it can pose.
    levels = tuple(test.level for test in tests[0])
    if settings.mode != source.modes[0]:
        named = [(level.family, level) for level in levels]
        levels = usable_levels(source.folder, named, find_mode(settings.mode).prepare)
    return replace(suite, tests=tuple(level.family for level in levels), fixed=levels)


def _tests(source: Source, suite: str, seed: int, levels: int) -> list[NumberedLevel]:
    questions = (
        source.questions[suite, family, seed, number]
        for family, test in source.record.suites[suite].tests.items()
        for number in range(test.boards * levels)
    )
    return [NumberedLevel(_unsent(each.test), each.level, each.pair) for each in questions]


def _unsent(level: LevelRecord) -> LevelRecord:
    return level.model_copy(update={"pixels": None})


def _warn(text: str) -> None:
    warnings.warn(text, stacklevel=2)
