"""The size that --dry-run names for the same money."""

import re

import pytest

from babaisai.evaluation.experiment import Experiment
from babaisai.evaluation.sample_size import describe_size


def advice(**flags):
    task = Experiment.from_flags(view="text", **flags).task
    return describe_size(task, task.suites)


def requests(**flags):
    task = Experiment.from_flags(view="text", **flags).task
    return task.trials + task.settings.study * len(task.suites_and_seeds())


def test_the_default_size_is_beaten_by_more_seeds_of_one_generation():
    now, better = advice(shots=1).split("\n")
    assert "gap of 64 points" in now
    assert "--seeds 20 --generations 1 detects 27 points" in better
    assert "280 trials in place of 350, and 80 study turns in place of 20" in better
    assert "less to cache" in better


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ({"shots": 1, "study": False}, {"seeds": 25, "generations": 1}),
        ({"shots": 1, "seeds": 2, "levels": 10}, {"seeds": 34, "levels": 2, "generations": 1}),
        ({"shots": 0}, {"levels": 5, "generations": 1}),
    ],
)
def test_the_named_size_takes_no_more_requests_and_cannot_be_bettered(flags, named):
    flags = flags | {"suite": "composition"}
    found = re.findall(r"--(\w+) (\d+)", advice(**flags))
    assert {name: int(value) for name, value in found} == named
    assert requests(**flags | named) <= requests(**flags)
    assert "same money" not in advice(**flags | named)


def test_one_seed_can_detect_nothing():
    assert "Raise --seeds" in advice(shots=1, seeds=1, suite="composition")


def test_levels_from_files_get_no_advice_that_cannot_be_followed(level_folder):
    with pytest.warns(UserWarning, match="Skipping"):
        assert "--" not in advice(levels_from=level_folder)
