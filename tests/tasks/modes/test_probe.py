"""Listings of a drawn board."""

import json

import pytest

from tests.tasks.modes.drawn import level, score

OBJECTS, RULES = "white baba, grey wall, blue key, red ball", "baba is you, wall is stop"


@pytest.mark.parametrize(
    ("reply", "outcome", "reason"),
    [
        (f"Objects: {OBJECTS}\nRules: {RULES}", "right", None),
        (
            "Objects: baba\nNo, wait.\n**Active rules:**\n* WALL IS STOP\n* BABA IS YOU\n\n"
            "**Objects:** a red ball, Baba (the triangle), 6 gray walls and a blue key.",
            "right",
            None,
        ),
        (f"Objects: baba, wall, key, red ball\nRules: {RULES}", "wrong", "Missed: blue key."),
        (f"Objects: {OBJECTS}, red door\nRules: {RULES}", "wrong", "Not there: red door."),
        (f"Objects: {OBJECTS}\nRules: {RULES}, key is win", "wrong", "Not there: key is win."),
        (f"Objects: {OBJECTS}\nRules: none", "wrong", "Missed: baba is you, wall is stop."),
        (f"Objects: {OBJECTS}", "unparsed", "Rules"),
        (f"Objects: {OBJECTS}\nRules: baba is you, wall is stop or push", "unparsed", "choice"),
        (f"<answer>Objects: {OBJECTS}\nRules: {RULES}</answer>", "right", None),
        (f"<objects>{OBJECTS}</objects><rules>{RULES}</rules>", "right", None),
        (f"Objects: \\boxed{{{OBJECTS}}}\nRules: $\\boxed{{\\text{{{RULES}}}}}$", "right", None),
        (f"Objects: {OBJECTS}\nRules:\nbaba is you\nwall is stop\nThat is all.", "right", None),
        (f"Objects: {OBJECTS}\nRules: baba is you,\nwall is stop\nDone", "right", None),
        (f"Objects: {OBJECTS}\nRules:\n1. baba is you\n\n2. wall is stop", "right", None),
        (
            json.dumps({"objects": OBJECTS.split(","), "rules": RULES.split(",")}, indent=1),
            "right",
            None,
        ),
    ],
)
def test_the_probe(reply, outcome, reason):
    found = score(level(), reply, mode="probe")
    assert (found.outcome, found.correct) == (outcome, outcome == "right")
    assert found.reason is None if reason is None else reason in found.reason
