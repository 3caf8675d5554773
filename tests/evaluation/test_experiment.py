"""Experiment files: their runs, their one budget, their folders and their errors."""

import contextlib
import json
import time
from itertools import pairwise

import pytest

from babaisai import UserError, evaluate
from babaisai.files import shipped
from babaisai.models import Price
from babaisai.runs.run import load_runs
from tests.models.loopback import KEY, Answer, Fault, Loopback
from tests.running import PROVIDERS, run

TOP = 'suite = "goto_win"\nseeds = 1\nshots = 0\nview = "text"\nquiet = true\n'
MODEL = '[[models]]\nmodel = "openai/a"\n'


@pytest.fixture
def study(tmp_path, server):
    def write_and_run(text, top=TOP, **flags):
        (tmp_path / "study.toml").write_text(top + text, encoding="utf-8")
        return evaluate(experiment="study.toml", **flags)

    return write_and_run


def test_four_models_at_three_efforts_advance_evenly_under_one_budget(study, monkeypatch):
    monkeypatch.setenv("LOCAL_KEY", "local-key")
    reply, price = Answer("Plan: none", reasoning=497), Price(1, 10)
    text = 'levels = 40\ngenerations = 1\nreasoning_effort = ["low", "medium", "high"]\n'
    text += "max_tokens = 500\nmax_cost = 0.5\n"
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(Loopback(reply, delay)) for delay in (0, 0.03, 0, 0.01)]
        for number, provider in enumerate([*PROVIDERS, "openai"]):
            text += f'[[models]]\nmodel = "{provider}/m{number}"\nprice = [1, 10]\n'
            text += f'base_url = "{servers[number].url(provider)}"\n'
        trials = study(text + 'label = "Local"\nkey_variable = "LOCAL_KEY"')
    assert 0.48 < sum(price.cost(each.usage) for each in servers) <= 0.5
    boards = sorted(trials.groupby("folder")["fingerprint"].agg(set), key=len)
    assert len(boards) == 12 and len(boards[-1]) - len(boards[0]) <= 1
    assert all(fewer <= more for fewer, more in pairwise(boards))
    keys = [{r.headers["authorization"] for r in servers[n].requests} for n in (0, 3)]
    assert keys == [{f"Bearer {KEY}"}, {"Bearer local-key"}]
    assert [each.label for each in load_runs("runs")].count("Local") == 3


def test_a_model_that_is_added_catches_up_first_and_one_that_fails_holds_up_none(study, server):
    top = TOP + "price = [1000, 0]\nmax_tokens = 9\ngenerations = 50\n"
    study(MODEL, top, max_cost=5)
    first = len(server.requests)
    server.reply = lambda request: Fault("model") if request.model == "bad" else "Plan: none"
    study('[[models]]\nmodel = ["openai/a", "openai/b", "openai/bad"]', top, max_cost=9)
    assert first > 3 and {request.model for request in server.requests[first:]} == {"b", "bad"}


def test_models_overlap_but_the_runs_of_one_share_its_concurrency_and_rate(study, server):
    server.delay = 0.05
    efforts = 'reasoning_effort = ["low", "high"]\n'
    study(f'generations = 2\n{efforts}{MODEL}concurrency = 1\n[[models]]\nmodel = "openai/b"')
    a, b = ([r.time for r in server.requests if r.model == name] for name in "ab")
    assert min(later - earlier for earlier, later in pairwise(a)) >= 0.045 and b[0] < a[-1]
    start = time.monotonic()
    study(f"generations = 3\n{efforts}{MODEL}rpm = 600", out="paced")
    assert server.requests[-1].time - start >= 0.5


def test_a_run_keeps_its_folder_however_the_file_changes(study, server):
    def folders(line, **flags):
        return [name[-22:] for name in study(MODEL + line, out="o", **flags).attrs["folders"]]

    (low,) = folders('reasoning_effort = "low"')
    assert folders('reasoning_effort = ["high", "low"]') == ["@reasoning_effort=high", low]
    assert folders('reasoning_effort = "high"\nlabel = "A"') == ["@reasoning_effort=high"]
    assert folders('reasoning_effort = "max"', reasoning_effort="low") == [low]
    assert len(server.requests) == 10
    with pytest.raises(UserError, match=r"line 8: .* different run: max_tokens is not set there"):
        folders('max_tokens = 5\nreasoning_effort = ["high", "low"]')


def test_a_run_goes_on_when_its_server_has_moved(server, out):
    run(out, base_url=server.url(), generations=2)
    with Loopback() as moved:
        with pytest.raises(UserError, match="add --server-moved"):
            run(out, base_url=moved.url())
        with pytest.raises(UserError, match="temperature"):
            run(out, base_url=moved.url(), server_moved=True, temperature=1)
        assert len(run(out, base_url=moved.url(), server_moved=True)) == 5
    assert (len(server.requests), len(moved.requests), len(load_runs(out))) == (3, 3, 1)


def test_one_model_on_two_servers_has_two_runs_and_either_can_move(study, server):
    def text(second):
        return f'{MODEL}label = "One"\n{MODEL}label = "Two"\nbase_url = "{second.url()}"\n'

    with Loopback() as old, Loopback() as new:
        before = study(text(old)).attrs["folders"]
        assert study(text(new), server_moved=True, generations=6).attrs["folders"] == before
    assert [len(each.requests) for each in (server, old, new)] == [6, 5, 1]


def test_the_dry_run_adds_up_all_runs_and_writes_nothing(study, tmp_path, capsys):
    study(f"max_cost = 1\n{MODEL}temperature = [0, 1]\nprice = [0, 1000]", dry_run=True)
    said = capsys.readouterr().out
    assert "openai/a (temperature 1.0), into" in said and not (tmp_path / "runs").exists()
    assert "Each of these 2 runs:" in said and said.count("Requests") == 1
    assert "2 runs cost about $3.00 to $320.00; at most $1,280.00" in said
    assert "--max-cost will stop it early" in said


def test_the_example_runs_with_no_key_and_a_flag_overrides_it(cli, tmp_path):
    example = shipped("experiments", "baselines.toml")
    done = cli("eval", "--experiment", example, "--seeds", 1, "--view", "text", "--out", "o")
    assert done.returncode == 0 and "Search" in done.stdout
    record = json.loads((tmp_path / "o/baseline-copy/run.json").read_text("utf-8"))
    assert record["suites"]["composition"]["tests"].popitem()[1]["sizes"] == [[1, 1, 1]]


def test_a_list_in_place_of_the_files_value_makes_a_run_for_each(study):
    assert len(study(MODEL, generations=1, reasoning_effort=["low", "high"]).attrs["folders"]) == 2


def test_a_file_that_it_names_is_found_beside_it(tmp_path, server):
    (folder := tmp_path / "study").mkdir()
    (folder / "mine.toml").write_text('examples = ["goto_win"]\ntests = ["goto_win"]', "utf-8")
    (folder / "e.toml").write_text('suite = "mine.toml"\nmodel = "baseline/copy"', "utf-8")
    assert set(evaluate(folder / "e.toml", seeds=1, shots=1, view="text").suite) == {"mine"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            f"{MODEL}\n{MODEL}max-tokens = 5",
            "6: Unknown key 'max-tokens'. Did you mean 'max_tokens'",
        ),
        (f"{MODEL}seeds = 5", "3: seeds holds for every model. Move it above"),
        (f"seeds = 2\nlevels = 0\n{MODEL}", "2: `levels` must be greater than or equal to 1"),
        (f'seeds = "five"\n{MODEL}', "1: `seeds` must be a valid integer"),
        (f"seeds = [1, 2]\n{MODEL}", "1: `seeds` takes one value. Give the largest"),
        (f'salt = ["{KEY}", "b"]\n{MODEL}', "1: `salt` takes one value"),
        (f"{MODEL}view = []", "3: view is an empty list"),
        (f"{MODEL}shots = [0, true]", "3: shots is no switch"),
        (f'{MODEL}view = ["text", "txt"]', "3: Unknown view 'txt'"),
        (f'suite = "knots"\nmode = ["moves", "plan"]\n{MODEL}', "2: Knots test the moves"),
        ('model = "baseline/random"\nmode = ["moves", "plan"]', "2: baseline/random only makes"),
        ('model = "human"\nview = ["text", "image"]', "2: People remember a level"),
        (f"tile_size = {list(range(16, 67))}\n{MODEL}{MODEL}top_p = 1", "5: That makes over 100"),
        (f'seeds = 1\nview = "txt"\n{MODEL}', "2: Unknown view 'txt'"),
        (f'seeds = 1\nsuite = ["paper", "lader"]\n{MODEL}', "2: Unknown suite 'lader'"),
        (f"max_cost = true\n{MODEL}", "1: max_cost is no switch"),
        (f"top_p = 2\n{MODEL}", "1: `top_p` must be less than or equal to 1"),
        (f"{MODEL}temperature = [0, -1]", "3: `temperature` must be greater"),
        (f"{MODEL}temperature = []", "3: temperature is an empty list"),
        (f"{MODEL}price = [1]", "3: Cannot read the price"),
        (f"{MODEL}thinking_budget = 5", "3: openai/ models take no `thinking_budget`"),
        (f'{MODEL}base_url = "localhost"', "3: `base_url` must be an address"),
        (f'{MODEL}key_variable = "UNSET_KEY"', "2: openai/a needs a key. Set UNSET_KEY"),
        (f'{MODEL}key_variable = "{KEY}"', "3: `key_variable` takes a variable's name"),
        (f'{MODEL}[[models]]\nmodel = "gpt-5"', "4: Unknown model 'gpt-5'"),
        (f'{MODEL}[[models]]\nlabel = "B"', "3: A model is missing"),
        (f"{MODEL}{MODEL}retries = 1", "4: Two models named openai/a"),
        (f"max_cost = 1\nshots = 0\n{MODEL}", "4: The price of openai/a is unknown"),
        ('[models]\nmodel = "openai/a"', "1: Begin each model with"),
        (f"{MODEL}max_tokens = {list(range(1, 999))}", "2: That makes over 100 runs"),
        ("", "1: A model is missing"),
    ],
    ids=lambda value: value[:30],
)
def test_an_error_names_its_line(study, server, text, message):
    with pytest.raises(UserError) as error:
        study(text, top="")
    assert str(error.value).startswith(f"study.toml, line {message}")
    assert KEY not in str(error.value) and not server.requests
