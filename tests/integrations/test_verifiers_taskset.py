"""The taskset, through verifiers' own command and a loopback model. Nothing is uploaded."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import pytest

import babaisai
from tests.models.loopback import Answer
from tests.support import rows

pytest.importorskip("verifiers.v1")

PROGRAMS = Path(sys.executable).parent


def tasks(**settings):
    from verifiers.v1.utils.loaders import load_taskset, taskset_config_type

    name = "babaisai-verifiers"
    return list(load_taskset(taskset_config_type(name)(id=name, **settings)))


def roll_out(server, tmp_path, **settings):
    """The trace of each task, in order."""
    command = [PROGRAMS / "vf-eval", "babaisai-verifiers", "--no-push", "--no-rich"]
    command += ["--env.agent.runtime.type", "subprocess", "--max-concurrent", "1", "--model", "m"]
    command += ["--client.base-url", server.url(), "--client.api-key-var", "OPENAI_API_KEY"]
    command += [part for name, it in settings.items() for part in (f"--env.taskset.{name}", it)]
    path = f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"  # where uv is
    variables = os.environ | {"PATH": path, "HF_HUB_OFFLINE": "1", "DO_NOT_TRACK": "1"}
    done = subprocess.run(list(map(str, command)), env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    (file,) = tmp_path.glob("outputs/*/traces.jsonl")
    traces = [trace for episode in rows(file) for trace in episode["traces"]]
    return sorted(traces, key=lambda trace: trace["task"]["data"]["idx"])


@pytest.mark.parametrize(("suite", "view"), [("make_win", "both"), ("knot-8", "text")])
def test_a_rollout_earns_what_our_reward_gives(suite, view, server, tmp_path):
    asked = babaisai.chat_rows(suite, 3, split="test", view=view)
    right, wrong, cut = (row["completion"][0]["content"] for row in asked)
    answers = [Answer(right), Answer(wrong[:9]), Answer(cut, "truncated")]

    server.script(*answers)
    traces = roll_out(server, tmp_path, suite=suite, view=view, count=3, split="test")
    columns = {name: [row[name] for row in asked] for name in asked[0]}
    ours = babaisai.reward([it.text for it in answers], truncated=[False, False, True], **columns)
    assert [trace["rewards"]["correct"]["score"] for trace in traces] == ours == [1, 0, 0]
    assert len(server.requests) == 3 and not any("tools" in it.body for it in server.requests)
    sent = {picture.png for it in server.requests for picture in it.messages[-1].pictures}
    assert sent == {row["image"] for row in asked if "image" in row}


def test_by_default_the_model_runs_no_code_and_no_sandbox_is_rented():
    from verifiers.v1.utils.loaders import load_harness, resolve_env_config

    config = resolve_env_config({"taskset": {"id": "babaisai-verifiers"}})
    assert config.agent.runtime.type == "subprocess"
    assert load_harness(config.agent_harnesses()["agent"]).EXECUTES_CODE is False


def test_train_and_test_share_no_board_and_every_reference_is_paid():
    train, test = (tasks(suite="impossible", count=6, split=it) for it in ("train", "test"))
    assert len({task.data.row["text"] for task in train + test}) == 12
    assert len({task.data.id for task in train + test}) == 12
    assert all(asyncio.run(task.validate(None)) for task in test)
    with pytest.raises(ValueError, match="test set"):
        tasks(suite="knots", split="train")
    with pytest.raises(ValueError, match="one reply"):
        tasks(mode="play")
