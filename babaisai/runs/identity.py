"""What a run is, and the checks that keep two different ones out of the same folder."""

import hashlib
import json
import platform
import secrets
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from babaisai import __version__
from babaisai.errors import UserError
from babaisai.game import ENGINE, is_core
from babaisai.models import Price
from babaisai.models.catalogue import PROVIDERS, api_of
from babaisai.runs.format import (
    FORMAT,
    FamilyRecord,
    RunRecord,
    SaltCheck,
    SuiteRecord,
    without_keys_in,
)
from babaisai.runs.versions import design_hash
from babaisai.tasks.modes.mode import Mode
from babaisai.tasks.modes.registry import mode_of_run
from babaisai.tasks.records import LessonRecord, LevelRecord, QuestionRecord, board_of
from babaisai.tasks.settings import PROTOCOL
from babaisai.tasks.suites import OPTIONS, Suite
from babaisai.tasks.task import Task

_NAMES = {"endpoint": "the endpoint (--base-url)", "prompt": "the prompt's fingerprint"}


class MismatchError(Exception):
    """The folder holds something else. The text says what differs."""

    def __init__(self, text: str, settings: Sequence[str] = ()) -> None:
        super().__init__(text)
        self.settings = settings  # that differ, by their names in run.json


def run_record(
    model: dict[str, Any], task: Task, price: Price | None, stored: RunRecord | None
) -> RunRecord:
    """run.json for a model and a task; or the stored one, grown by this task if it is the same."""
    protocol = {name: getattr(task.settings, name) for name in PROTOCOL}
    if task.mode.version > 1:  # the ids of stored replies derive from these settings
        protocol["mode_version"] = task.mode.version
    if task.settings.align and task.settings.view != "image":
        protocol["align"] = True
    # All that affects a reply, but for the level. Retries, concurrency and prices do not.
    settings = json.loads(json.dumps(model | protocol | {"prompt": task.prompt.fingerprint}))
    settings = without_keys_in(settings)
    if stored:
        _check_question(stored.settings, task.mode)
        _check_settings(stored.settings, settings)
        _check_salt(stored, task)
    record = stored or RunRecord(
        format=FORMAT,
        created=now(),
        settings=settings,
        salt_check=_inherited_check(task) or _salt_check(task.settings.salt),
        versions={},
        suites={},
    )
    suites = {s.name: _suite_record(task, s, record.suites.get(s.name)) for s in task.suites}
    grown = {
        "price": price or record.price,
        "listed": record.listed and price is None,
        "versions": _versions(settings["model"], record.versions) | _engines(task, record),
        "suites": record.suites | suites,
    }
    return record.model_copy(update=grown)


def as_begun(task: Task, stored: RunRecord) -> Task:
    """A run keeps its rule on moves, and text that was not aligned unless the user asks for it."""
    was, now = stored.settings, task.settings
    if (was["mode"], was["view"]) != (now.mode, now.view):
        return task
    if now.view != "image" and "align" not in was.keys() | now.model_fields_set:
        now = now.model_copy(update={"align": False})
    return replace(task, settings=now, mode=task.mode if task.mode.fault else mode_of_run(was))


def chosen_in(stored: RunRecord | None, task: Task) -> Counter[str]:
    """The knots of each family that the rounds of a stored adaptive test have chosen."""
    suite = stored.suites.get(task.adaptive.name) if stored and task.adaptive else None
    return Counter({name: test.trials for name, test in suite.tests.items()} if suite else {})


def with_round(record: RunRecord, task: Task, is_over: bool) -> RunRecord:
    """With what the task's adaptive test has now chosen."""
    (suite,) = task.suites
    grown = _suite_record(task, suite, record.suites[suite.name])
    suites = record.suites | {suite.name: grown.model_copy(update={"finished": is_over})}
    return record.model_copy(update={"suites": suites})


def check_same(stored: LessonRecord | QuestionRecord, given: LessonRecord | QuestionRecord) -> None:
    """The last guard, as a family file or a sprite may change with no new version."""
    if stored.id == given.id:
        return
    there, here = _levels(stored), _levels(given)
    if [level.board for level in there] != [level.board for level in here]:
        what = "levels"
    else:
        what = "words of the prompt" if stored.parts != given.parts else "pictures"
    raise MismatchError(f"the {what} for {given.suite}, seed {given.seed}, have changed")


def is_salt(salt: str, check: SaltCheck | None) -> bool:
    """Whether a run with this check was made with this salt, which is empty for none."""
    return check == _salt_check(salt, check.nonce if check else None)


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _check_question(stored: dict[str, Any], mode: Mode) -> None:
    """No settings can go on with a run whose question was wrong."""
    was = mode_of_run(stored)
    if was.name == mode.name and was.version < mode.version and mode.fault:
        raise UserError(
            f"The stored {mode.name} run of {stored['model']} cannot be extended, because "
            f"{mode.fault}. `babaisai report` still scores it on what it asked. "
            "Give another --out for a new run.",
            "out",
        )


def _check_settings(stored: dict[str, Any], given: dict[str, Any]) -> None:
    there, here = _flat(stored), _flat(given)
    names = [name for name in {**there, **here} if there.get(name) != here.get(name)]
    if "mode" in names:  # which brings its own prompt and defaults
        names = ["mode"]
    if names:
        differences = (
            f"{_NAMES.get(name, name)} is {_spelled(there.get(name))} there "
            f"and {_spelled(here.get(name))} now"
            for name in names
        )
        raise MismatchError("; ".join(differences), names)


def _flat(settings: dict[str, Any]) -> dict[str, Any]:
    return {**settings, **settings.get("parameters", {}), "parameters": None}


def _salt_check(salt: str, nonce: str | None = None) -> SaltCheck | None:
    """Enough to recognise a salt, at a tenth of a second and 32 MB for each guess."""
    if not salt:
        return None
    nonce = nonce or secrets.token_hex(16)
    secret = salt.encode(errors="surrogatepass")
    key = hashlib.scrypt(secret, salt=nonce.encode(), n=2**15, r=8, p=1, maxmem=2**26, dklen=16)
    return SaltCheck(nonce=nonce, scrypt=key.hex())


def _inherited_check(task: Task) -> SaltCheck | None:
    """A run on the levels of a private run is private too, under the same salt."""
    levels = task.suites[0].stored
    return SaltCheck(**levels.salt_check) if levels and levels.salt_check else None


def _check_salt(stored: RunRecord, task: Task) -> None:
    check, salt = stored.salt_check, task.settings.salt
    if inherited := _inherited_check(task):
        # Two runs hash one salt differently. Where they share a family, `check_same` decides.
        shared = any(
            suite.name in stored.suites and stored.suites[suite.name].tests.keys() & {*suite.tests}
            for suite in task.suites
        )
        if check != inherited and not (check and shared):
            had = "a salt that may be another" if check else "no salt"
            raise MismatchError(
                f"it was made with {had}, and the run that --suite names is private"
            )
    elif not is_salt(salt, check):
        had = "no salt" if check is None else "another salt" if salt else "a salt"
        raise MismatchError(f"it was made with {had} (--salt or BABAISAI_SALT)")


def _suite_record(task: Task, suite: Suite, stored: SuiteRecord | None) -> SuiteRecord:
    """The suite as run.json holds it, grown by this command's size and any new test families."""
    levels = [question.record.test for question in task.sample(suite).questions]
    examples = suite.example_versions
    options = {name: getattr(suite, name) for name in OPTIONS}
    design = {"paired": suite.paired, "fixed_examples": suite.fixed_examples}
    tests = dict(stored.tests) if stored else {}
    if stored:
        was = vars(stored) | stored.options | {"adaptive": stored.adaptive}
        now = {"adaptive": suite.adaptive, "examples": examples, **design, **options}
        for name, given in now.items():
            if was.get(name) != given:
                raise MismatchError(
                    f"the suite {suite.name} has {name} = {_spelled(was.get(name))} there "
                    f"and {_spelled(given)} now"
                )
    for family, version in {level.family: level.version for level in levels}.items():
        old = tests.get(family)
        if old and old.version != version and not suite.knots:  # a mined file may have grown
            raise MismatchError(f"{family} has version {old.version} there and {version} now")
        asked = [*(old.sizes if old else ()), task.size(suite, family)]
        sizes = tuple(dict.fromkeys(size for size in asked if all(size)))
        boards = task.boards[suite.name][family]
        tests[family] = FamilyRecord(version=version, boards=boards, sizes=sizes)
    trials = task.settings.trials
    # A finished adaptive test stays so, unless it is given a larger size.
    if stored and stored.finished and (trials or 0) <= (stored.trials or 0):
        trials, finished = stored.trials, True
    else:
        finished = not suite.adaptive
    record = SuiteRecord(
        description=suite.description,
        headline=suite.headline,
        **design,
        options=options,
        examples=examples,
        tests=tests,
        trials=trials,
        finished=finished,
    )
    return record.model_copy(update={"version": suite.version or design_hash(record)})


def _versions(model: str, earlier: dict[str, str]) -> dict[str, str]:
    """A run that was resumed under other versions lists them all."""
    versions = {"babaisai": __version__, "python": platform.python_version()}
    if model.partition("/")[0] in PROVIDERS:
        sdk = api_of(model).sdk.replace("google", "google-genai")
        versions[sdk] = metadata.version(sdk)
    return {
        name: ", ".join(dict.fromkeys([*earlier.get(name, latest).split(", "), latest]))
        for name, latest in versions.items()
    }


def _engines(task: Task, record: RunRecord) -> dict[str, str]:
    """No correction has changed what wins a core board, so only other level files record this."""
    earlier = record.versions.get("engine")
    files = (level for suite in task.suites for level in suite.fixed)
    affected = {level.family for level in files if not is_core(board_of(level.board))}
    if not affected:
        return {"engine": earlier} if earlier else {}
    is_begun = any(affected & suite.tests.keys() for suite in record.suites.values())
    used = (earlier or "1").split(", ") if earlier or is_begun else []
    if used and str(ENGINE) not in used:
        warnings.warn(
            "This run was begun before a correction to the game's rules, so some levels may now "
            "play otherwise. Its stored trials stand. To have all played alike, give a new --out.",
            stacklevel=2,
        )
    return {"engine": ", ".join(dict.fromkeys([*used, str(ENGINE)]))}


def _levels(record: LessonRecord | QuestionRecord) -> tuple[LevelRecord, ...]:
    return record.examples if isinstance(record, LessonRecord) else (record.test,)


def _spelled(value: object) -> str:
    return "not set" if value is None else value if isinstance(value, str) else json.dumps(value)
