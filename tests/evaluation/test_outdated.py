"""A run that release 0.1.0 began is never extended with other requests in silence."""

import json

import pytest

from babaisai import UserError
from tests.models.loopback import Answer
from tests.running import run


def begin_as_released(out, model, **flags):
    run(out, model, **flags | {"generations": 1})
    (path,) = out.glob("*/run.json")
    record = json.loads(path.read_bytes())
    record["versions"]["babaisai"] = "0.1.0"
    path.write_text(json.dumps(record), encoding="utf-8")


def test_a_claude_that_was_not_let_think_opens_but_is_not_extended(server, out):
    model, flags = "anthropic/claude-opus-4-7", {"reasoning_effort": "high", "shots": 0}
    begin_as_released(out, model, **flags)
    assert run(out, model, **flags, generations=1).attrs["finished"]
    for _ in range(2):
        with pytest.raises(UserError, match="did not let this model think"):
            run(out, model, **flags, generations=2)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("model", "mode", "told"),
    [
        ("google/gemini-4-argon", "plan", "cut its replies at 65,536"),
        ("openai/m", "play", "did not hand its reasoning back"),
        ("openai/m", "plan", None),
    ],
)
def test_a_run_that_is_now_asked_better_says_so(server, out, capsys, model, mode, told):
    server.reply, flags = Answer("Moves: up", reasoning=5), {"mode": mode, "max_turns": 2}
    begin_as_released(out, model, **flags)
    assert run(out, model, **flags, generations=2).attrs["finished"]
    said = capsys.readouterr().err
    assert told in said if told else "0.1.0" not in said
