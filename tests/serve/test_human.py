"""The trial page learns what to offer from the prompt alone, so the two must stay in step."""

import pytest

import babaisai
from babaisai.serve.human import pose


def questions(tmp_path, **options):
    posed = []

    def listener(messages):
        posed.append(pose(messages))
        return "no answer"

    settings = {"suite": "composition", "seeds": 1, "generations": 1} | options
    babaisai.evaluate(listener, out=tmp_path, **settings)
    return posed


@pytest.mark.parametrize(
    ("options", "kinds"),
    [
        ({}, ["notes", "plan"]),
        ({"view": "text"}, ["notes", "plan"]),
        ({"shots": 0}, ["plan"]),
        ({"mode": "probe"}, ["objects"]),
        ({"mode": "play", "max_turns": 2}, ["moves", "moves"]),
        ({"mode": "replan", "max_turns": 2}, ["plan", "plan"]),
    ],
)
def test_each_mode_gets_its_kind_of_answer(tmp_path, options, kinds):
    posed = questions(tmp_path, **options)
    assert [question["kind"] for question in posed] == kinds
    assert set(posed[-1]["properties"]) == {"you", "win", "stop"}
    assert {"baba", "wall"} < set(posed[-1]["nouns"]) <= {"baba", "wall", "ball", "key", "door"}
    assert bool(posed[-1]["unwinnable"]) == (options.get("mode") == "replan")


def test_a_renamed_trial_offers_the_words_on_its_tiles(tmp_path):
    question = questions(tmp_path, suite="renamed", shots=0)[0]
    renaming = babaisai.generate("renamed", 0).renaming
    assert {renaming["you"], renaming["win"]} <= set(question["properties"])
    assert set(question["properties"]) <= set(renaming.values())
    assert question["unwinnable"] == ["none"]
