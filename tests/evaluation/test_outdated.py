"""A run that an earlier release began is never extended with other requests in silence."""

import json
import re

import pytest

from babaisai import UserError
from tests.evaluation.transports.test_files import replies_to, saved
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


def columns_line_up(request):
    grid = request.messages[-1].text.split("```")[-2].strip().split("\n")
    return len({tuple(cell.start() for cell in re.finditer(r"\S+", row)) for row in grid}) == 1


@pytest.mark.parametrize("mode", ["plan", "probe", "play"])
def test_a_run_with_unaligned_text_goes_on_so_and_a_new_one_is_aligned(server, out, capsys, mode):
    flags = {"mode": mode, "view": "text", "shots": 0, "max_turns": 2}
    run(out, "openai/old", **flags, generations=1, align=False)
    assert "not lined up" not in capsys.readouterr().err
    run(out, ["openai/old", "openai/new"], **flags, generations=2)
    found = {(request.model, columns_line_up(request)) for request in server.requests}
    assert found == {("old", False), ("new", True)}
    assert "openai/old was begun with columns" in capsys.readouterr().err
    with pytest.raises(UserError, match="align is not set there and true now"):
        run(out, "openai/old", **flags, align=True)


def test_replies_to_unaligned_requests_that_were_exported_are_not_lost(out, tmp_path):
    flags, requests = {"view": "text", "shots": 0}, tmp_path / "requests.jsonl"
    run(out, **flags, align=False, export_requests=requests)
    replies = saved(tmp_path / "replies.jsonl", replies_to(requests))
    assert run(out, **flags, import_replies=replies).attrs["finished"]
