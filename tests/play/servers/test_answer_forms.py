"""The trial page offers the words that the prompt explains."""

import pytest

import babaisai
from babaisai.play.servers.human_model import pose


def questions(tmp_path, **options):
    posed = []

    def listener(messages):
        posed.append(pose(messages, None))
        return "no answer"

    settings = {"suite": "composition", "seeds": 1, "generations": 1} | options
    babaisai.evaluate(listener, out=tmp_path, **settings)
    return posed


@pytest.mark.parametrize(
    "options",
    [{}, {"view": "text"}, {"shots": 0}, {"mode": "probe"}, {"mode": "play"}, {"mode": "replan"}],
)
def test_each_mode_gets_the_words_of_its_prompt(tmp_path, options):
    posed = questions(tmp_path, max_turns=2, **options)
    assert set(posed[-1]["properties"]) == {"you", "win", "stop"}
    assert {"baba", "wall"} < set(posed[-1]["nouns"]) <= {"baba", "wall", "ball", "key", "door"}
    assert bool(posed[-1]["unwinnable"]) == (options.get("mode") in ("play", "replan"))


def test_a_renamed_trial_offers_the_words_on_its_tiles(tmp_path):
    question = questions(tmp_path, suite="renamed", shots=0)[0]
    renaming = babaisai.generate("renamed", 0).renaming
    assert {renaming["you"], renaming["win"]} <= set(question["properties"])
    assert set(question["properties"]) <= set(renaming.values())
    assert question["unwinnable"] == ["none"]
