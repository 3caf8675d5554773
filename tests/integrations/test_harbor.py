"""A Harbor task: its scripts as plain processes, its reward, and what Harbor's lint leaves out."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import tomllib
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit
from zipfile import ZipFile

import pytest
import yaml
from typer.testing import CliRunner

import babaisai
from babaisai.cli import app
from babaisai.errors import UserError
from babaisai.evaluation.transports.player import Player, Served
from babaisai.files import shipped
from babaisai.integrations.harbor.reward import reward_json
from babaisai.levels.names import shipped_files
from babaisai.models import Reply
from babaisai.report import horizons
from tests.support import FULL

pytestmark = pytest.mark.filterwarnings("ignore:.*(salt|damaged)")

ODD = """it's $(touch x) "a" {{ 1 }} #é"""
SALT = f"secret {ODD}"
ROOT = Path(__file__).parents[2]
WITH_US = f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"
WITHOUT_US = f"{Path(sys.executable).resolve().parent}{os.pathsep}{os.defpath}"


def export(out, *flags):
    command = ["export", "harbor", "--out", out, "--salt", "", *flags]
    CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)
    return out


def script(task, name, path=WITH_US, **variables):
    """As its container starts it, but on this machine's loopback address."""
    places = {"BABAISAI_RUNS": "runs", "BABAISAI_LOGS": "logs", "BABAISAI_HOST": "127.0.0.1"}
    variables = os.environ | places | {"PATH": path, "BABAISAI_SALT": "another"} | variables
    return subprocess.Popen(
        [task / name], cwd=task.parent, env=variables, stdout=subprocess.PIPE, text=True
    )


@contextmanager
def serving(task):
    with script(task, "environment/game/serve.sh", BABAISAI_PORT="0") as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.kill()


def verified(task):
    with script(task, "tests/test.sh") as verifier:
        verifier.communicate()
    assert verifier.returncode == 0
    return json.loads((task.parent / "logs/reward.json").read_bytes())


def own_files(folder):
    """An adaptive test of mined knots, and plans on a family, named by every kind of path."""
    (folder / "deep").mkdir(parents=True)
    knots = [shipped("envs", "families", "knots", f"knot-{rung}.jsonl") for rung in (4, 8)]
    lines = [line for file in knots for line in file.read_bytes().splitlines(True)[:3]]
    (folder / f"{ODD}.jsonl").write_bytes(b"".join(lines))
    shutil.copy(shipped_files()[family := "two_room-make_win"], folder / "f.toml")
    files = {
        f"deep/{ODD}.toml": f"adaptive = true\ntests = [{json.dumps(f'../{ODD}.jsonl')}]",
        "deep/plans.toml": f'examples = ["../f.toml"]\ntests = ["{folder}/f.toml:{family}"]',
        "all.toml": 'include = ["deep/plans.toml", "twins"]',
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")


CASES = [
    ["--suite", f"deep/{ODD}.toml", "--salt", SALT, "--name", f"-{ODD}"],
    ["--suite", "all.toml", "--suite", "deep/plans.toml", "--seeds", 1, "--mode", "plan"],
    ["--suite", "knots"],
    ["--suite", "knots", "--mode", "moves", "--trials", 9, "--network", "no-network"],
    ["--suite", "knot-16", "--levels", 2, "--view", "image"],
    ["--suite", f"{ODD}.jsonl", "--mode", "moves"],
    ["--suite", "ladder", "--levels", 1, "--mode", "plan", "--salt", SALT],
    ["--suite", "impossible", "--seeds", 2, "--max-turns", 1],
    ["--suite", "f.toml", "--seeds", 2, "--view", "both"],
    ["--levels-from", shipped("envs", "tutorial")],
]


@pytest.mark.parametrize("flags", CASES if FULL else CASES[:1])
def test_the_reference_earns_1_and_an_idle_agent_0(flags, tmp_path, monkeypatch):
    own_files(tmp_path / "own")
    monkeypatch.chdir(tmp_path / "own")
    task = export(tmp_path / "task", *flags)
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(tmp_path / "own")
    with serving(task) as url:
        idle = json.loads(reward_json(tmp_path / "runs", task / "tests/task.json"))
        assert idle == {"reward": 0, "played": 0, "error": 0}
        port = str(urlsplit(url).port)
        with script(task, "solution/solve.sh", WITHOUT_US, BABAISAI_PORT=port) as reference:
            reference.communicate()
    assert reference.returncode == 0
    figures, trials = verified(task), babaisai.load_results("runs")
    assert (figures["reward"], figures["played"], figures["error"]) == (1, len(trials), 0)
    assert figures["reward_low"] < 1 and 0 <= figures["reward_floor"] <= 1
    assert set(trials.track) == {"tools"} and set(trials.private) == {"--salt" in flags}
    assert set(trials.model) == {f"-{ODD}" if "--name" in flags else "harbor-agent"}
    assert not list(tmp_path.rglob("x"))


@pytest.fixture(scope="module")
def knots(tmp_path_factory):
    return export(tmp_path_factory.mktemp("harbor") / "task", "--suite", "knots", "--trials", 24)


class Limited(Served):
    """Wins up to a rung and for so many levels. Then it gives up the rest, or it leaves."""

    name = "limited"

    def __init__(self, rung=999, levels=999, leaves=False):
        self.rung, self.levels, self.leaves = rung, levels, leaves

    def run(self, jobs, ledger, display):
        player, mode = Player(jobs[0]), jobs[0].task.mode
        while (request := player.request()) and not (self.leaves and self.levels <= 0):
            level = player.job.pending.episode(request).question.record.test
            wins, self.levels = self.levels > 0 and (level.rung or 0) <= self.rung, self.levels - 1
            player.answer(Reply(mode.example_answer(level) if wins else mode.giving_up))


def earned(task, out, player, **settings):
    settings = settings or {"suite": "knots", "trials": 24}
    babaisai.evaluate(player, mode="play", generations=1, salt="", out=out, quiet=True, **settings)
    return json.loads(reward_json(out, task / "tests/task.json"))


def test_the_adaptive_reward_rises_with_the_horizon_that_a_report_gives(knots, tmp_path):
    rungs = (0, 4, 8, 16, 32, 64) if FULL else (0, 8, 32)
    found = [earned(knots, tmp_path / str(rung), Limited(rung)) for rung in rungs]
    rewards = [figures["reward"] for figures in found]
    assert rewards == sorted(set(rewards)) and rewards[0] == 0 and rewards[-1] < 1
    (row,) = horizons(babaisai.load_results(tmp_path / str(rungs[-1]))).to_dict("records")
    assert found[-1]["horizon"] == pytest.approx(row["horizon"])
    assert found[-1]["horizon_low"] == pytest.approx(row["low"])


@pytest.mark.parametrize("levels", range(1, 24, 2) if FULL else [12])
def test_leaving_while_ahead_earns_what_giving_up_does(levels, knots, tmp_path):
    left = earned(knots, tmp_path / "left", Limited(levels=levels, leaves=True))
    stayed = earned(knots, tmp_path / "stayed", Limited(levels=levels))
    assert left["reward"] == stayed["reward"] and left.get("horizon") == stayed.get("horizon")
    assert (left["played"], stayed["played"]) == (levels, 24)
    assert left["reward"] < 1 or levels > 20  # a last few losses may be lapses


def test_unplayed_and_damaged_levels_are_lost(tmp_path):
    task = export(tmp_path / "task", "--suite", "knot-4", "--levels", 4)
    runs, terms = tmp_path / "runs", task / "tests/task.json"
    figures = earned(task, runs, Limited(levels=3, leaves=True), suite="knot-4", levels=4)
    assert (figures["reward"], figures["played"]) == (0.75, 3)

    rng = random.Random(0)
    for file in sorted(runs.glob("*/*.json*")):
        whole = file.read_bytes()
        for damaged in (b"", b"[1]\n\xff", whole[: rng.randrange(len(whole) + 1)]):
            file.write_bytes(damaged)
            with suppress(UserError):
                assert json.loads(reward_json(runs, terms))["reward"] in (0, 0.25, 0.5, 0.75)
        file.write_bytes(whole)

    with pytest.raises(UserError, match="one run, of this task"):
        earned(task, tmp_path / "smaller", Limited(), suite="knot-4", levels=1)
    shutil.rmtree(runs)
    assert verified(task) == {"reward": 0, "played": 0, "error": 1}


@pytest.mark.parametrize(("network", "host"), [("public", "game"), ("no-network", "127.0.0.1")])
def test_the_parts_of_a_task_fit_and_the_agent_gets_no_secret(network, host, tmp_path):
    own_files(tmp_path / "own")
    flags = ["--suite", tmp_path / f"own/deep/{ODD}.toml", "--salt", SALT, "--network", network]
    task = export(tmp_path / "task", *flags)

    def text(name):
        return (task / name).read_text(encoding="utf-8")

    config = tomllib.loads(text("task.toml"))
    services = yaml.safe_load(text("environment/docker-compose.yaml"))["services"]
    (artifact,), (server,) = config["artifacts"], config["environment"]["mcp_servers"]
    assert ODD in config["task"]["description"]
    assert config["agent"].get("network_mode", "public") == network
    assert {*services} == {"main", artifact["service"]} == {"main", *services["main"]["depends_on"]}
    assert not any({"volumes", "networks", "network_mode"} & {*it} for it in services.values())
    assert (task / "environment" / services["game"]["build"] / "Dockerfile").exists()

    url, serve = urlsplit(server["url"]), text("environment/game/serve.sh")
    token = url.path.split("/")[1]
    assert url.hostname == host and f"BABAISAI_TOKEN={token}\n" in serve
    assert f"HOST:-{'0.0.0.0' if network == 'public' else host}}}" in serve
    assert f"PORT:-{url.port}}}" in serve and str(url.port) in str(services["game"]["healthcheck"])
    assert (
        re.sub(r"\$\{\w+:-([\w.]+)\}", r"\1", text("solution/solve.sh")).count(server["url"]) == 1
    )
    assert all(f"RUNS:-{artifact['source']}}}" in it for it in (serve, text("tests/test.sh")))

    for image in ("environment/game", "tests"):
        dockerfile = text(f"{image}/Dockerfile")
        copied = " ".join(re.findall(r"^COPY (.+) \S+$", dockerfile, re.MULTILINE)).split()
        installed = re.findall(r" /(package/\S+)", dockerfile)
        assert len(installed) == 2 and all(
            it == "." or any((task / image).glob(it)) for it in copied + installed
        )
    assert not re.search("^(COPY|ADD|RUN)", text("environment/Dockerfile"), re.MULTILINE)
    with_salt = [it for it in task.rglob("*") if it.is_file() and b"secret it" in it.read_bytes()]
    assert with_salt == [task / "environment/game/serve.sh"]


def test_the_wheel_is_whole_and_an_installation_of_it_makes_the_same(knots, tmp_path):
    (wheel,) = knots.glob("tests/package/*.whl")
    ZipFile(wheel).extractall(tmp_path / "site")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    wanted = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert {it.name for it in (tmp_path / "site/babaisai/_data").iterdir()} == {*wanted["sources"]}
    code = (
        "import pathlib, babaisai.integrations.harbor.wheel as w; assert 'site' in w.__file__; "
        "w.write_wheel(pathlib.Path('again'))"
    )
    variables = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=variables, check=True)
    first, again = (ZipFile(it) for it in (wheel, tmp_path / "again" / wheel.name))
    assert sorted(first.namelist()) == sorted(again.namelist())
    pins = (wheel.parent / "constraints.txt").read_text(encoding="utf-8").split()
    assert f"numba=={version('numba')}" in pins


def test_a_refused_export_changes_no_file(tmp_path):
    (tmp_path / "mine.txt").write_text("kept")
    for out in (tmp_path, tmp_path / "mine.txt"):
        with pytest.raises(UserError, match="not an empty folder"):
            export(out, "--suite", "knots")
    with pytest.raises(UserError, match="cannot take --mode"):
        export(tmp_path / "new", "--suite", "make_win", "--mode", "replan")
    assert [it.read_text() for it in tmp_path.iterdir()] == ["kept"]
