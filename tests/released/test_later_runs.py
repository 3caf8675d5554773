"""Runs stored at 88fb143, with attempts, batches, a study, an agent and the engine's version."""

import asyncio
import json
import shutil

import pytest

import babaisai
from tests.play.servers.clients import on_stdio
from tests.released.observing import LATEST, columns, pinned

TRIALS = pinned("runs", LATEST)


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.delenv("BABAISAI_SALT", raising=False)
    return shutil.copytree(LATEST, tmp_path / "stored")


@pytest.mark.parametrize("name", TRIALS)
def test_a_run_opens_with_the_same_trials(name):
    assert columns(babaisai.load_results(LATEST / "runs" / name), TRIALS[name]) == TRIALS[name]


@pytest.mark.parametrize(
    ("name", "more"), [("models", 4), ("batch", 1), ("later-words", 2), ("study", None)]
)
def test_its_experiment_file_asks_only_for_what_is_new(stored, batches, name, more):
    def run(**flags):
        return babaisai.evaluate(stored / f"{name}.toml", out=out, server_moved=True, **flags)

    out = stored / "runs" / name
    before = {path: path.read_bytes() for path in out.rglob("*.jsonl")}
    assert run().attrs["finished"] and batches.requests == batches.rows == []
    assert columns(babaisai.load_results(out), TRIALS[name]) == TRIALS[name]
    if more:
        assert run(generations=3).attrs["finished"]
        assert len(batches.requests) + len(batches.rows) == more
    assert all(path.read_bytes().startswith(content) for path, content in before.items())
    assert {*out.rglob("replies.jsonl")} <= before.keys()


def test_an_agent_goes_on_in_the_middle_of_its_level(stored):
    flags = "--name scripted --suite goto_win --seeds 2 --max-turns 2 --rules --out"
    arguments = ["mcp", *flags.split(), str(stored / "runs" / "agent")]

    async def next_level():
        async with on_stdio(*arguments) as client:
            return (await client.call_tool("next_level", {})).structured_content

    state = asyncio.run(next_level())
    assert (state["level"], state["calls_left"]) == ("2 of 2", 1)


def test_a_temperature_gives_the_same_ids_however_it_is_given(tmp_path, monkeypatch, cli):
    """Replies to requests that were exported before an upgrade must still find their run."""

    def exported():
        return json.loads((tmp_path / "r.jsonl").read_bytes())["custom_id"]

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BABAISAI_SALT", raising=False)
    text = 'model = "openai/m"\nsuite = "goto_win"\nseeds = 1\nshots = 0\ngenerations = 1\n'
    text += 'view = "text"\nalign = false\nexport_requests = "r.jsonl"\ntemperature = 0\n'
    (tmp_path / "e.toml").write_text(text, encoding="utf-8")
    was = pinned("ids", LATEST)
    babaisai.evaluate("e.toml")
    assert exported() == was["float"]
    babaisai.evaluate("e.toml", temperature=0)
    assert exported() == was["whole"]
    cli("eval", "--experiment", "e.toml", "--temperature", 0)
    assert exported() == was["float"]
