"""What users of a release rely on keeps working. A later release may add to it, but no more."""

import asyncio
import json
import shutil
from pathlib import Path

import gymnasium
import pytest
from typer.testing import CliRunner

import babaisai
from babaisai import report
from babaisai.cli import app
from tests.play.servers.clients import on_stdio
from tests.released import observing
from tests.released.observing import LATEST, RELEASE, REPLY, REQUESTS, RUNS, columns, pinned

RESULTS = Path(__file__).parents[2] / "results"
INTERVALS = ("low", "high", "valid_low", "valid_high", "clusters")
NAMES, FLAGS = pinned("names", LATEST), pinned("flags", LATEST)
# The breaks that CHANGELOG.md has an upgrade step for.
NAMES["babaisai.evaluate"]["parameters"].remove(["levels", "KEYWORD_ONLY", [1]])
NAMES["babaisai.evaluate"]["parameters"].remove(["timeout", "KEYWORD_ONLY", [600]])
for command in ("list", "play"):
    FLAGS[command]["--levels-from"] = FLAGS[command].pop("--levels")

# The released probe asked for no positions, so it could not show that a model sees what is where.
# It asks otherwise today, and a stored one opens but does not extend.
SAME_REQUESTS = [name for name in REQUESTS if name != "openai-probe"]

# A new run lines up the columns of its text unless told not to. A stored one needs no telling.
UNALIGNED = {"align": False}

every_run = pytest.mark.parametrize("name", [name for name in RUNS if name != "probe"])


@pytest.fixture(autouse=True)
def no_salt(monkeypatch):
    monkeypatch.delenv("BABAISAI_SALT", raising=False)


def copy_of(name, tmp_path):
    return shutil.copytree(RELEASE / "runs" / name, tmp_path / name)


def ids(out):
    lines = [line for path in out.glob("*/*.jsonl") for line in path.read_bytes().splitlines()]
    return {json.loads(line).get("id") for line in lines}


@pytest.mark.parametrize(("name", "was"), NAMES.items(), ids=NAMES)
def test_a_name_keeps_its_arguments_and_members(name, was):
    found = observing.find(name)
    assert found is not None
    if "members" in was:
        assert set(was["members"]) <= set(observing.members(found))
    if "parameters" in was:
        now = observing.parameters(found)
        positional = [each for each in was["parameters"] if each[1] != "KEYWORD_ONLY"]
        assert now[: len(positional)] == positional
        assert [each for each in was["parameters"] if each not in now] == []
        assert all(each[2] != "required" for each in now if each not in was["parameters"])


def test_the_package_still_exports_its_names():
    was = {name.removeprefix("babaisai.") for name in NAMES if name.count(".") == 1}
    assert was <= set(babaisai.__all__)


@pytest.mark.parametrize(("command", "was"), FLAGS.items(), ids=FLAGS)
def test_a_command_keeps_its_flags(command, was):
    assert was.items() <= observing.flags(command).items()


def test_the_gymnasium_ids_stay():
    was = pinned("gymnasium")
    assert {name: gymnasium.spec(name).kwargs["family"] for name in was} == was != {}


def test_the_mcp_tools_keep_their_arguments(tmp_path):
    async def tools():
        arguments = ["mcp", "--logs", str(tmp_path)]
        async with on_stdio(*arguments) as client:
            return {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}

    now = asyncio.run(tools())
    assert len(pinned("tools")) == 9
    for name, was in pinned("tools").items():
        assert was["properties"].items() <= now[name]["properties"].items()
        assert was.get("required") == now[name].get("required")


@pytest.mark.usefixtures("no_limit_on_moves")
@pytest.mark.parametrize("name", SAME_REQUESTS)
def test_evaluate_and_eval_send_the_same_messages_and_settings(server, tmp_path, name):
    model, options = REQUESTS[name]
    options = options | (UNALIGNED if "view" in options else {})
    server.reply = REPLY
    babaisai.evaluate(model, out=tmp_path / "arguments", concurrency=1, quiet=True, **options)
    sending = {"concurrency": 1, "retries": 0, "timeout": 60.5, "rpm": 60_000.5, "quiet": True}
    paying = {"price": "1,2,0.5,1.25"}  # with --max-cost, a limit on tokens would be sent too
    where = {
        "model": model,
        "out": tmp_path / "flags",
        "base_url": server.url(model.partition("/")[0]),
    }
    flags = observing.command_line(options | sending | paying | where)
    assert CliRunner().invoke(app, ["eval", *flags], catch_exceptions=False).exit_code == 0
    assert list(map(observing.sent, server.requests)) == pinned("requests")[name] * 2


@every_run
@pytest.mark.filterwarnings("ignore:This run was begun before a correction")
def test_a_stored_run_opens_whole_and_extends_and_nothing_is_asked_again(tmp_path, name):
    out, was = copy_of(name, tmp_path), pinned("runs")[name]
    assert columns(babaisai.load_results(out), was["trials"]) == was["trials"]
    stored = {path: path.read_bytes() for path in out.glob("*/*.jsonl")}
    model, trials = observing.evaluate(name, out)
    assert model.asked == []
    assert columns(trials, was["trials"]) == was["trials"]
    assert trials.attrs == {"folders": [str(next(out.iterdir()))], "finished": True}

    more = {"generations": 3} if "levels_from" in RUNS[name] else {"generations": 3, "seeds": 2}
    model, trials = observing.evaluate(name, out, **more)
    assert model.asked == was["asked to extend"]
    assert columns(trials, was["extended"]) == was["extended"]
    assert all(path.read_bytes().startswith(content) for path, content in stored.items())


def test_a_stored_probe_opens_whole_and_says_why_it_does_not_extend(tmp_path):
    out, was = copy_of("probe", tmp_path), pinned("runs")["probe"]
    stored = {path: path.read_bytes() for path in out.glob("*/*.json*")}
    with pytest.raises(
        babaisai.UserError, match="cannot be extended, because it did not ask where"
    ):
        observing.evaluate("probe", out, generations=3)
    assert {path: path.read_bytes() for path in out.glob("*/*.json*")} == stored
    assert columns(babaisai.load_results(out), was["trials"]) == was["trials"]


def test_a_stored_probe_lends_its_levels_to_a_new_one(tmp_path):
    stored = RELEASE / "runs" / "probe"
    trials = babaisai.evaluate("baseline/solver", stored, out=tmp_path, view="both", quiet=True)
    assert set(trials.board) == set(babaisai.load_results(stored).board)
    assert trials.correct.all() and "baba (4, 4)" in trials.reference[0]


@pytest.mark.parametrize("name", ["play", "replan"])
def test_a_stored_episode_goes_on_from_its_last_turn(tmp_path, name):
    out, was = copy_of(name, tmp_path), pinned("runs")[name]
    (replies,) = out.glob("*/replies.jsonl")
    replies.write_bytes(b"".join(replies.read_bytes().splitlines(keepends=True)[:2]))
    replies.with_name("episodes.jsonl").unlink()
    model, trials = observing.evaluate(name, out)
    assert model.asked == was["asked"][2:]
    assert columns(trials, was["trials"]) == was["trials"]


@every_run
@pytest.mark.usefixtures("no_limit_on_moves")
def test_a_new_run_has_the_same_requests_and_ids(tmp_path, name):
    model, _ = observing.evaluate(name, tmp_path, **UNALIGNED if "view" in RUNS[name] else {})
    assert model.asked == pinned("runs")[name]["asked"]
    assert ids(tmp_path) == ids(RELEASE / "runs" / name)


@pytest.mark.parametrize(("folder", "was"), pinned("results").items(), ids=pinned("results"))
def test_the_results_keep_their_scores(folder, was):
    runs = sorted(path.parent for path in (RESULTS / folder).rglob("run.json"))
    # The released probe is kept here, as that of results/ asks for positions.
    kept = [RELEASE / "results" / run.relative_to(RESULTS) for run in runs]
    runs = [old if old.exists() else run for old, run in zip(kept, runs, strict=True)]
    added_since = [] if folder == "frontier" else ["baseline-rules-only"]
    trials = babaisai.load_results([run for run in runs if run.name not in added_since])
    assert columns(trials, was["trials"]) == was["trials"]
    # Release 0.1.0 clustered a run with no examples by seed, although its levels are independent.
    by_seed = trials.assign(shots=trials["shots"].replace(0, 1))
    scores, unchanged = report.scores(trials), dict(was["scores"])
    of_intervals = {name: unchanged.pop(name) for name in INTERVALS}
    assert columns(scores, unchanged) == unchanged
    assert columns(report.scores(by_seed), of_intervals) == of_intervals


def test_the_json_export_keeps_its_fields(cli, tmp_path):
    def holds(now, was):
        if isinstance(was, dict):
            return all(key in now and holds(now[key], value) for key, value in was.items())
        if isinstance(was, list):
            return len(now) == len(was) and all(map(holds, now, was))
        return now == was

    cli("report", RELEASE / "runs" / "plan", "--json", "report.json")
    assert holds(json.loads((tmp_path / "report.json").read_text("utf-8")), pinned("export"))


def test_a_game_log_replays(cli):
    replayed = cli("play", "--replay", RELEASE / "game.jsonl")
    assert replayed.stdout.endswith("corridor: won at turn 3. Moves: rrr\n")


def test_probes_with_and_without_positions_are_ranked_apart(tmp_path):
    old = RELEASE / "runs" / "probe"
    babaisai.evaluate("baseline/solver", old, out=tmp_path, quiet=True)
    assert report.ranking(babaisai.load_results([old, tmp_path]))["group"].tolist() == [1, 2]


def test_a_stored_run_keeps_its_rule_on_moves_and_is_ranked_apart(tmp_path, capsys):
    def wanders(messages):
        return "Moves: " + "w" * 999

    old, options = copy_of("play", tmp_path), RUNS["play"] | {"generations": 3}
    wanders.name = observing.Scripted.name
    went_on = babaisai.evaluate(wanders, out=old, **options).iloc[-1]
    assert (went_on.moves_made, went_on.turns, went_on.outcome) == (4 * 999, 4, "lost")
    assert "begun with no limit on a level's moves" in capsys.readouterr().err
    new = babaisai.evaluate(wanders, out=tmp_path / "new", **options).iloc[-1]
    assert (new.moves_made, new.turns, new.outcome) == (4 * new.best_moves, 1, "out-of-moves")
    ranking = report.ranking(babaisai.load_results([old, tmp_path / "new"]))
    assert ranking["group"].tolist() == [1, 2]
    assert ranking["label"].str.contains("no limit on moves").sum() == 1
