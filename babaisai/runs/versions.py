"""A suite's version, such as 1.2.1, names its levels, its prompt and the scoring, in that order.

Scores compare only within a version. A run stores the first two parts, as they are what it asked.
The third is always this release's, because every report scores the stored replies again.
tests/runs/test_versions.py fails if one of the three changes and its number does not.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

from babaisai.files import shipped
from babaisai.runs.format import RunRecord, SuiteRecord
from babaisai.tasks.modes.registry import find_mode, mode_of_run
from babaisai.tasks.prompts import Prompt
from babaisai.tasks.records import digest
from babaisai.tasks.suites import is_shipped

SCORING = 1  # covers the readers of replies, the checker, the intervals, floors and horizons


def version_of(settings: Mapping[str, Any], name: str, suite: SuiteRecord) -> str:
    """From a run's settings and its record of the suite. A user's own prompt is named by a hash."""
    prompt, mode = settings.get("prompt"), mode_of_run(settings)
    asked = mode.version if prompt in _our_prompts(mode.name) else digest(prompt, mode.version)[:6]
    return f"{levels_version(name, suite)}.{asked}.{SCORING}"


def own_prompt(record: RunRecord) -> str | None:
    """The name of a prompt that this release does not ship: that of its file, or else a hash."""
    prompt = record.settings.get("prompt")
    is_ours = prompt in _our_prompts(record.settings["mode"])
    return None if is_ours else record.prompt_name or str(prompt)[:6]


def levels_version(name: str, suite: SuiteRecord) -> int | str:
    """A run from before suites had versions asked the first levels of ours."""
    return suite.version or (1 if is_shipped(name) else design_hash(suite))


def design_hash(suite: SuiteRecord) -> str:
    """What stands for the version of a suite that states none."""
    design = suite.model_dump(include={"headline", "paired", "fixed_examples", "examples"})
    options = sorted(name for name, is_on in suite.options.items() if is_on)
    return digest(design, options, {name: test.version for name, test in suite.tests.items()})[:6]


@cache
def _our_prompts(mode: str) -> tuple[str, ...]:
    """The fingerprints of a mode's prompt for a model, and for an agent."""
    owns = None, shipped("prompts", "mcp.jinja")
    return tuple(Prompt(find_mode(mode).template, own).fingerprint for own in owns)
