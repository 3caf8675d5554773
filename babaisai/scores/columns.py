"""The columns of the table of trials, with their types. docs/reference/run-format.md has more."""

import re
from typing import Any

from babaisai.runs.run import Run
from babaisai.tasks.records import digest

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
    "reasoning": _TEXT,
    "fixed_examples": "bool",
    "choices": _TEXT,
    "misstep": _TEXT,
    "misstep_number": _COUNT,
    "dead_end": _FLAG,
    "moves_to_misstep": _TEXT,
    "model_label": _TEXT,
    "settings": _TEXT,
    "server": _TEXT,
    "partial": "bool",
    "overhead_input_tokens": "Float64",
    "overhead_output_tokens": "Float64",
    "overhead_cost": "Float64",
    "truncated_turns": _COUNT,
    "participant": _COUNT,
    "seconds": "Float64",
    "missing": _TEXT,
    "pushes": _COUNT,
    "bank": _TEXT,
    "adaptive": "bool",
    "fatal_move": _COUNT,
    "move_limit": _COUNT,
    "track": _TEXT,
    "suite_version": _TEXT,
    "cause": _TEXT,
    "cause_turn": _COUNT,
    "cause_move": _COUNT,
    "dead_end_at": "Float64",
    "prompt": _TEXT,
}
_KNOTS = re.compile(r"knot-\d+")


def family_columns(run: Run, name: str, family: str) -> dict[str, Any]:
    """The columns that all trials of a family share, whether or not they were answered."""
    suite = run.suites[name]
    # A level file may have a name like that of a rung.
    is_knots = _KNOTS.fullmatch(family) and any(trial.question.test.rung for trial in run.trials)
    return {
        "fixed_examples": suite.fixed_examples,
        "adaptive": suite.adaptive,
        "suite_version": run.suite_versions[name],
        "bank": _bank(run, suite.tests[family].version) if is_knots else None,
    }


def _bank(run: Run, version: int | str) -> str:
    """The public bank's version is a number. That of a mined rung is a hash of its knots."""
    if isinstance(version, int):
        return f"public-{version}"
    tests = (test for suite in run.suites.values() for test in suite.tests.items())
    versions = {test.version for family, test in tests if _KNOTS.fullmatch(family)}
    return f"mined-{digest(sorted(each for each in versions if isinstance(each, str)))[:6]}"
