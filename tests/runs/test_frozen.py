"""A run folder as a frozen test set."""

import json
import shutil
from pathlib import Path

import pytest

from babaisai import evaluate, load_results
from babaisai.errors import UserError
from babaisai.evaluation.experiment import Experiment
from babaisai.report import compare
from tests.released.observing import RELEASE, RUNS
from tests.running import Recorder, run, stored

SALT = "a secret"
LEVEL = ["suite", "family", "seed", "level", "generation", "fingerprint", "pair", "headline"]

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    """Three seeds of two levels, with two examples."""
    out = tmp_path_factory.mktemp("theirs")
    run(out, "baseline/copy", suite="goto_win", seeds=3, levels=2, generations=1, salt=SALT)
    return out / "baseline-copy"


@pytest.fixture
def copy(private, tmp_path):
    return Path(shutil.copytree(private, tmp_path / "copies" / "copy"))


def frozen(source, out, model="baseline/goto", **flags):
    return evaluate(model, source, out=out, quiet=True, **flags)


def task_of(source, **flags):
    return Experiment.from_flags(suite=source, **flags).task


def record(folder):
    return json.loads((folder / "run.json").read_text(encoding="utf-8"))


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*")}


def rewrite(path, change):
    path.write_text("".join(change(path.read_text("utf-8").splitlines(keepends=True))), "utf-8")


def test_a_private_run_is_repeated_without_its_salt_and_only_read(private, out):
    before, model = files(private), Recorder()
    trials = frozen(private, out, model)
    assert files(private) == before
    theirs = load_results(private)
    assert trials[LEVEL].equals(theirs[LEVEL]) and trials.private.all()
    assert compare(trials, theirs).trials.tolist() == [6]
    for field in ("suites", "levels_fingerprint", "salt_check"):
        assert record(out / "recorder")[field] == record(private)[field]

    assert len(model.requests) == 9
    frozen(private, out, model)
    assert len(model.requests) == 9
    # Whoever knows the salt can let the new run grow, and nobody else.
    with pytest.raises(UserError, match="made with a salt"):
        run(out, model, suite="goto_win")
    assert len(run(out, model, suite="goto_win", seeds=4, levels=2, generations=1, salt=SALT)) == 8


# The released probe asked for no positions, so it is not asked in the same words.
@pytest.mark.parametrize("name", [name for name in RUNS if name != "probe"])
@pytest.mark.usefixtures("no_limit_on_moves")
def test_a_released_run_is_asked_again_word_for_word(name, out):
    source = RELEASE / "runs" / name
    controls = {"view", "study", "tile_size", "max_turns", "history", "prompt"}
    given = {flag: RUNS[name][flag] for flag in controls & RUNS[name].keys()}
    trials = frozen(source, out, "baseline/copy", align=False, **given)
    assert trials[LEVEL].equals(load_results(source)[LEVEL])
    for file in ("lessons.jsonl", "questions.jsonl"):
        assert [line["id"] for line in stored(out, file)] == [
            line["id"] for line in stored(source, file)
        ]


def test_the_stored_ladder_keeps_its_size_and_its_baselines():
    task = task_of(str(Path(__file__).parents[2] / "results" / "ladder" / "baseline-copy"))
    (suite,) = task.suites
    assert task.size(suite) == (1, 30, 1) and suite.has_ladder and suite.fixed_examples


def test_a_family_file_need_not_be_there(tmp_path, out):
    own = Path(shutil.copy(RELEASE / "files" / "corridor.toml", tmp_path))
    theirs = run(tmp_path / "theirs", "baseline/copy", suite=own, generations=1)
    own.unlink()
    assert frozen(tmp_path / "theirs", out)[LEVEL].equals(theirs[LEVEL])


def test_controls_and_smaller_sizes_keep_the_levels(private, out):
    flags = {"view": "text", "shots": 1, "seeds": 2, "levels": 1, "generations": 2}
    frozen(private, out / "frozen", **flags)
    run(out / "drawn", "baseline/goto", suite="goto_win", salt=SALT, **flags)
    for file in ("lessons.jsonl", "questions.jsonl"):
        assert stored(out / "frozen", file) == stored(out / "drawn", file)
    # Each of the two hashed the salt in its own way.
    assert len(frozen(private, out / "drawn", **flags | {"seeds": 3})) == 6
    assert task_of(private, mode="play").settings.shots == 0
    again = Experiment.from_flags(suite=private)
    assert again.folder(again.task) == Path("runs", "shots-2_private")


def test_level_files_are_prepared_for_another_mode():
    with pytest.warns(UserWarning, match="Skipping"):
        (suite,) = task_of(RELEASE / "runs" / "level-files", mode="plan").suites
    assert suite.fixed and all(level.plan for level in suite.fixed)


def test_a_default_that_differs_from_the_run_is_pointed_out():
    with pytest.warns(UserWarning, match="was run with --tile-size 24, --no-study"):
        task_of(RELEASE / "runs" / "private")
    with pytest.warns(UserWarning, match="a --prompt of its own"):
        task_of(RELEASE / "runs" / "own-files")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"seeds": 4}, "only up to --seeds 3 --levels 2"),
        ({"levels": 3}, "only up to --seeds 3 --levels 2"),
        ({"shots": 3}, "holds 2 examples"),
        ({"salt": "another"}, "made with another salt. Leave out --salt"),
    ],
)
def test_what_the_folder_cannot_give_is_refused(private, out, flags, message):
    with pytest.raises(UserError, match=message):
        frozen(private, out, **flags)
    assert not out.exists()


def test_no_salt_changes_the_levels(private, monkeypatch):
    assert task_of(private, salt=SALT).trials == 6
    with pytest.raises(UserError, match="made with no salt"):
        task_of(RELEASE / "runs" / "plan", salt=SALT)
    monkeypatch.setenv("BABAISAI_SALT", "mine")
    with pytest.warns(UserWarning, match="BABAISAI_SALT has no effect"):
        again = Experiment.from_flags(suite=RELEASE / "runs" / "plan")
    assert again.folder(again.task).name == "shots-2"


@pytest.mark.parametrize("salt", ["", "another"])
def test_private_levels_join_no_run_that_has_others(private, out, salt):
    run(out, "baseline/goto", generations=1, salt=salt)
    with pytest.raises(UserError, match="the run that --suite names is private"):
        frozen(private, out)


def test_a_partial_run_gives_its_whole_seeds_and_later_the_rest(private, copy, out):
    rewrite(copy / "questions.jsonl", lambda lines: [*lines[:-1], lines[-1][:50]])
    (copy / "replies.jsonl").unlink()
    with pytest.warns(UserWarning, match="unfinished.*goto_win has --seeds 2 --levels 2"):
        assert len(frozen(copy, out)) == 4
    assert task_of(copy, seeds=2).trials == 4
    assert len(frozen(private, out)) == 6 == len(stored(out))
    (copy / "lessons.jsonl").unlink()
    with pytest.raises(UserError, match="holds no whole seed"):
        task_of(copy)


def test_a_run_of_several_sizes_is_taken_one_size_at_a_time(copy, out):
    mine = shutil.copytree(copy, out / "baseline-copy")
    run(out, "baseline/copy", suite="goto_win", seeds=4, generations=2, salt=SALT)
    with pytest.warns(UserWarning, match="several sizes.*--seeds 3 --levels 2"):
        assert task_of(mine).trials == 6
    assert task_of(mine, seeds=4, levels=1).trials == 8


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("questions.jsonl", "{", "?", "line 1 of questions.jsonl cannot be read"),
        ("questions.jsonl", "YOU", "WIN", "a level of goto_win, seed 0, was edited"),
        ("questions.jsonl", "goto[", "goto[red ", "a level of goto_win, seed 0, was edited"),
        ("lessons.jsonl", "YOU", "WIN", "examples of goto_win, seed 0, were edited"),
        ("run.json", "{", "?", "run.json is damaged"),
    ],
)
def test_a_damaged_run_is_refused(copy, file, old, new, message):
    rewrite(copy / file, lambda lines: [lines[0].replace(old, new), *lines[1:]])
    with pytest.raises(UserError, match=message):
        task_of(copy)


def test_damaged_replies_do_not_matter(copy):
    rewrite(copy / "replies.jsonl", lambda lines: ["?\n", *lines])
    assert task_of(copy / "run.json").trials == 6


def test_several_runs_must_hold_the_same_levels(copy, out):
    both = copy.parent
    frozen(both, both, seeds=1)
    assert len(frozen(both, both)) == len(frozen(both, both)) == 6
    frozen(copy, both / "seen", mode="probe", seeds=1)
    with pytest.raises(UserError, match="modes plan and probe"):
        task_of(both)
    assert task_of(both, mode="plan").trials == 6
    run(both / "public", "baseline/copy", suite="goto_win", generations=1)
    with pytest.raises(UserError, match="hold different levels"):
        task_of(both, mode="plan")


def test_a_run_never_goes_into_its_source(copy):
    source = copy.rename(copy.with_name("baseline-copy"))
    before = files(source)
    for out in (source, source.parent):
        with pytest.raises(UserError, match="which --suite only reads"):
            frozen(source, out, "baseline/copy")
    assert files(source) == before


def test_a_folder_that_is_no_test_set(private, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(private, "composition")
    Path("empty").mkdir()
    assert [suite.name for suite in task_of("composition").suites] == ["composition"]
    assert [suite.name for suite in task_of("./composition").suites] == ["goto_win"]
    for suite, message in [
        ("empty", "holds no run"),
        ("runs/typo", "no suite or run folder"),
        ([private, "paper"], "cannot go with another --suite"),
    ]:
        with pytest.raises(UserError, match=message):
            task_of(suite)


@pytest.mark.parametrize(("name", "file"), [("copy", "copies/a.toml"), ("./ladder", "a.toml")])
def test_an_experiment_file_finds_a_run_beside_it(copy, tmp_path, monkeypatch, name, file):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(copy, "ladder")
    Path(file).write_text(f'suite = "{name}"\nmodel = "baseline/goto"\n', encoding="utf-8")
    assert set(evaluate(experiment=file, quiet=True).suite) == {"goto_win"}


def test_a_dry_run_names_no_size_that_the_folder_lacks(private, out, capsys):
    frozen(private, out, dry_run=True, generations=5)
    printed = capsys.readouterr().out
    assert "for 30 trials and 3 study turns" in printed and "--seeds" not in printed


def test_a_run_with_no_limit_on_moves_lends_its_levels_but_not_its_rule(out):
    with pytest.warns(UserWarning, match="earlier version of the mode play"):
        trials = frozen(RELEASE / "runs" / "play", out, "baseline/copy")
    assert (trials.move_limit == 4 * trials.best_moves).all()
