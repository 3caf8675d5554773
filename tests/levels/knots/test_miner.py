"""`babaisai mine`: the same knots anywhere, none of them in the bank, and nothing lost."""

import json
import subprocess
import sys
import time

import psutil
import pytest

from babaisai.errors import UserError
from babaisai.levels import load_family
from babaisai.levels.knots import chambers, miner
from babaisai.levels.knots.bank import check_knots
from babaisai.levels.knots.knot import shape_of
from babaisai.levels.knots.miner import Vein, mine, mine_run
from babaisai.levels.knots.search import shortest_win
from babaisai.levels.knots.tiles import board_from
from babaisai.levels.randomness import SeededRandom
from tests.support import FULL, rows


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    path = tmp_path_factory.mktemp("mined") / "usual.jsonl"
    assert mine(path, 4, 40, workers=1) == 40
    return path


def test_a_seed_gives_the_same_proven_knots_anywhere(usual):
    ((name, knots),) = check_knots(usual)
    assert (name, len(knots), load_family(usual).version) == ("knot-4", 40, "250d7909a228")
    assert [path.name for path in usual.parent.iterdir()] == ["usual.jsonl"]


def test_seeds_and_salts_give_other_knots_and_one_file_has_one_salt(usual, tmp_path):
    mine(private := tmp_path / "private.jsonl", 4, 2, salt="hunter2", workers=1)
    mine(private, 4, 2, salt="hunter2", seed=1, workers=1)
    mine(private, 6, 1, salt="hunter2", workers=1)
    assert len({row["text"] for row in rows(private) + rows(usual)}) == 45
    before = private.read_text()
    with pytest.raises(UserError, match="another salt"):
        mine(private, 4, 9, workers=1)
    assert private.read_text() == before and "hunter2" not in before


def test_a_knot_of_the_bank_is_passed_over(usual, tmp_path, monkeypatch):
    first, second = load_family(usual).source.knots[:2]
    monkeypatch.setattr(miner, "shipped_shapes", lambda: {shape_of(first.board)})
    mine(tmp_path / "new.jsonl", 4, 1, workers=1)
    assert load_family(tmp_path / "new.jsonl").source.knots == (second,)


def test_a_killed_command_leaves_no_worker_and_goes_on(usual, tmp_path, cli):
    out = tmp_path / "killed.jsonl"
    arguments = ["mine", "--pushes", "4", "--out", str(out), "--workers", "2", "--count"]
    with subprocess.Popen([sys.executable, "-m", "babaisai", *arguments, "99999"]) as mining:
        while not (out.exists() and out.read_bytes().count(b"\n") >= 5):
            assert mining.poll() is None
            time.sleep(0.01)
        with pytest.raises(UserError, match="Another command is mining"):
            mine(out, 4, 1)
        workers = psutil.Process(mining.pid).children()
        mining.kill()
    while any(each.is_running() and each.status() != "zombie" for each in workers):
        time.sleep(0.01)
    lines = out.read_bytes().splitlines(True)
    out.write_bytes(b"".join(lines[:4]) + lines[4][:50])  # as a full disk would leave it
    done = cli(*arguments, 40, env={"BABAISAI_SALT": ""})
    assert (done.returncode, done.stdout) == (0, f"Added 36 knots to {out}\n")
    assert "40/40" in done.stderr and "Traceback" not in done.stderr
    assert out.read_bytes() == usual.read_bytes()


def test_a_cluster_gives_the_same_file(usual, tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, processes=False, protocol="tcp", **local
    ) as cluster:
        mine(tmp_path / "dask.jsonl", 4, 10, scheduler=cluster.scheduler_address)
    assert rows(tmp_path / "dask.jsonl") == rows(usual)[:10]
    with pytest.raises(UserError, match="Install 0"):
        mine_run(Vein(4, version="0.0"), 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--pushes 3 --out a.jsonl", "from 4 to 256"),
        ("--pushes 257 --out a.jsonl", "from 4 to 256"),
        ("--pushes 8 --count 0 --out a.jsonl", "--count must be"),
        ("--pushes 8 --out a.parquet", "ends in .jsonl"),
        ("--pushes 8 --out other.jsonl", "not a file of knots"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_lost(tmp_path, monkeypatch, arguments, message):
    from babaisai.cli.application import app

    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.jsonl").write_text(paid := json.dumps({"reply": "paid for"}))
    with pytest.raises(UserError, match=message):
        app(["mine", *arguments.split()])
    assert (tmp_path / "other.jsonl").read_text() == paid and not (tmp_path / "a.jsonl").exists()


def test_chambers_join_into_a_board_whose_lengths_add(monkeypatch):
    """Small chambers, as one of full size takes a minute."""
    monkeypatch.setattr(chambers, "_PUSHES_OF_A_CHAMBER", 16)
    square = chambers.grow(64 if FULL else 28, SeededRandom(0))
    board = board_from(square, ["baba", "keke", "rock", "flag"])
    found = shortest_win(board)
    assert found.pushes >= (55 if FULL else 24) and board.play(found.moves).won
    assert [piece.name for piece in board.pieces if piece.word].count("keke") == 1
