"""`babaisai generate`: the rows, the files that `datasets` loads, and the same rows everywhere."""

import io
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from pyarrow.parquet import read_table

import babaisai
from babaisai.errors import UserError
from babaisai.integrations.trl import dataset
from babaisai.integrations.trl.dataset import Job, make_rows, write_dataset
from babaisai.workers import on_cores

FAMILIES = ["goto_win", "make_win#no_ball_win"]


def rows_of(path):
    return read_table(path).to_pylist()


def test_rows_are_certified_levels_of_the_training_split(tmp_path):
    write_dataset(FAMILIES, tmp_path / "a.parquet", 41, seed=7)
    rows = rows_of(tmp_path / "a.parquet")
    order = [(family, seed) for seed in range(7, 28) for family in FAMILIES]
    assert [(row["family"], row["seed"]) for row in rows] == order[:41]
    for row in rows:
        board = babaisai.parse_board(row["text"])
        assert board == babaisai.generate(row["family"], row["seed"], split="train").board
        assert board != babaisai.generate(row["family"], row["seed"]).board
        assert board.play(row["moves"]).won
        assert babaisai.check(board, babaisai.parse_plan(row["plan"])).verdict == "valid"
        picture = Image.open(io.BytesIO(row["image"]["bytes"])).convert("RGB")
        assert np.array_equal(picture, babaisai.render(board))


def test_the_ladder_makes_rows_like_any_suite(cli, tmp_path):
    assert cli("generate", "ladder", "--count", 8, "--curriculum").returncode == 0
    rows = rows_of(tmp_path / "levels.parquet")
    steps = [len(babaisai.parse_plan(row["plan"]).steps) for row in rows]
    assert [row["rung"] for row in rows] == steps == [2, 2, 3, 4, 6, 8, 12, 16]
    assert all(babaisai.parse_board(row["text"]).play(row["moves"]).won for row in rows)


def test_datasets_loads_each_layout_with_images(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    datasets = pytest.importorskip("datasets")
    for name in ("a.parquet", "b.jsonl", "c"):
        write_dataset(FAMILIES, tmp_path / name, 4)
    lines = datasets.load_dataset("json", data_files="b.jsonl", split="train")
    for loaded in (
        datasets.load_dataset("parquet", data_files="a.parquet", split="train"),
        lines.cast_column("image", datasets.Image()),
        datasets.load_dataset("imagefolder", data_dir="c", split="train"),
    ):
        assert len(loaded) == 4
        for row in loaded:
            expected = babaisai.render(babaisai.parse_board(row["text"]))
            assert np.array_equal(row["image"].convert("RGB"), expected)


def test_the_command_on_two_processes_gives_the_rows_of_one(cli, tmp_path):
    ran = cli("generate", *FAMILIES, "--count", 130, "--workers", 2, "--out", "two.parquet")
    assert (ran.returncode, ran.stdout) == (0, "Wrote 130 levels to two.parquet\n")
    write_dataset(FAMILIES, tmp_path / "one.parquet", 130, workers=1)
    assert rows_of(tmp_path / "two.parquet") == rows_of(tmp_path / "one.parquet")


def test_only_a_few_tasks_run_ahead_of_the_writer():
    tasks = ((-number,) for number in range(1_000_000))
    results = on_cores(abs, tasks, workers=2, most=1_000_000)
    assert [next(results) for _ in range(40)] == list(range(40))
    results.close()
    assert next(tasks)[0] > -60


def test_two_dask_workers_give_the_same_rows_though_one_is_killed(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(dataset, "CHUNK", 10)
    write_dataset(FAMILIES, tmp_path / "one.parquet", 600, workers=1)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=0, **local) as cluster, ThreadPoolExecutor() as thread:
        address, scheduler = cluster.scheduler_address, cluster.scheduler
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads=1"]
        command += ["--host=127.0.0.1", "--no-nanny", "--no-dashboard"]
        command += ["--dashboard-address=127.0.0.1:0", f"--local-directory={tmp_path}"]
        workers = [subprocess.Popen([*command, f"--name=w{i}"]) for i in range(2)]
        try:
            cluster.wait_for_workers(2, timeout=120)
            out = tmp_path / "dask.parquet"
            writing = thread.submit(write_dataset, FAMILIES, out, 600, scheduler=address)
            doomed = scheduler.workers[scheduler.aliases["w0"]]
            while not doomed.processing and not writing.done():
                time.sleep(0.001)
            workers[0].kill()
            assert not writing.done()
            writing.result(timeout=300)
            assert len(scheduler.workers) == 1
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert rows_of(out) == rows_of(tmp_path / "one.parquet")


def test_a_worker_with_other_families_is_refused():
    with pytest.raises(UserError, match="another version"):
        make_rows(Job.of("goto_win", None, None), Job.of("make_win", None, None).identity(), [])


def test_only_parquet_needs_pyarrow(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(UserError, match=r"pip install .*\[parquet\]"):
        write_dataset(FAMILIES, tmp_path / "levels.parquet", 2)
    assert write_dataset(FAMILIES, tmp_path / "levels.jsonl", 2) == 2


def test_nothing_is_lost_to_a_second_run(tmp_path):
    out = tmp_path / "levels.jsonl"
    write_dataset(FAMILIES, out, 3)
    with pytest.raises(UserError, match="--overwrite"):
        write_dataset(FAMILIES, out, 2)
    with pytest.raises(UserError, match="tile size"):
        write_dataset(FAMILIES, out, 2, tile_size=1, overwrite=True)
    assert len(out.read_text(encoding="utf-8").splitlines()) == 3
    write_dataset(FAMILIES, out, 2, overwrite=True)
    rows = map(json.loads, out.read_text(encoding="utf-8").splitlines())
    assert {tmp_path / row["image"] for row in rows} == set(tmp_path.rglob("*.png"))
    (tmp_path / "levels-images" / "mine.png").touch()
    with pytest.raises(UserError, match="not from this command"):
        write_dataset(FAMILIES, out, 2, overwrite=True)


@pytest.mark.parametrize(
    ("families", "name", "count", "cause"),
    [
        (["goto_wn"], "a.parquet", 1, "Did you mean 'goto_win'"),
        (FAMILIES, "a.csv", 1, "NAME.parquet"),
        (FAMILIES, "a.parquet", 0, "--count"),
    ],
)
def test_bad_input_leaves_nothing_behind(tmp_path, families, name, count, cause):
    with pytest.raises(UserError, match=cause):
        write_dataset(families, tmp_path / name, count)
    assert not list(tmp_path.iterdir())
