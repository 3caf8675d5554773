"""Suites, the levels that they choose, and the files that users write."""

import codecs
import warnings
from pathlib import Path

import pytest

from babaisai import UserError, families, generate
from babaisai.evaluation.preview import prompt_messages
from babaisai.files import shipped
from babaisai.tasks.draws import example_levels, levels_to_test
from babaisai.tasks.suites import load_suites, suites
from tests.running import Recorder, run
from tests.support import FULL

SEEDS = range(50 if FULL else 2)


def template(level):
    return tuple(step.partition("[")[0] for step in level.plan.split(", "))


def posed(suite, seed, levels):
    return [test.level for test in levels_to_test(suite, seed, levels)]


def test_every_suite_that_we_ship_loads():
    sizes = {name: [len(suite.tests) for suite in load_suites(name)] for name in suites()}
    assert sizes["paper"] == [5, 5, 1, 3]
    assert sizes["held-out"] == [1, 1, 1, 1]
    assert sizes["balrog"] == [40]
    assert sizes["frontier"] == [7, 1, 1, 1]
    assert all(suites().values())


def test_balrog_is_the_base_families_but_three():
    base = {name for name in families()[:53] if "#" not in name}
    left_out = base - set(load_suites("balrog")[0].tests)
    assert left_out == {"you_win", "you_win-fixed_you", "goto_win-distr_win_rule"}


@pytest.mark.parametrize("suite", load_suites("held-out"), ids=lambda suite: suite.name)
def test_a_rotation_shows_every_template_but_its_own(suite):
    for seed in SEEDS:
        shown = {template(level) for level in example_levels(suite, seed, 10)}
        (tested,) = {template(level) for level in posed(suite, seed, 3)}
        assert len(shown) == 3
        assert tested not in shown


def test_no_example_is_a_test_level_and_nothing_repeats_within_a_seed():
    examples, tests = set(), set()
    for suite in load_suites(["paper", "held-out", "shuffled"]):
        for seed in SEEDS:
            shown = [level.board for level in example_levels(suite, seed, 10)]
            tested = [(level.family, level.board) for level in posed(suite, seed, 3)]
            assert (len(set(shown)), len(set(tested))) == (10, 3 * len(suite.tests))
            examples.update(shown)
            tests.update(board for _, board in tested)
    assert not examples & tests


def test_many_levels_of_a_small_family_are_all_different():
    (suite,) = load_suites("goto_win")
    assert len({level.board for level in posed(suite, 0, 150)}) == 150


def test_seeds_are_independent_and_more_only_adds_to_the_end():
    (suite,) = load_suites("composition")
    assert not {x.board for x in posed(suite, 0, 5)} & {x.board for x in posed(suite, 1, 5)}
    assert posed(suite, 0, 5)[:2] == posed(suite, 0, 2)
    assert example_levels(suite, 0, 10)[:4] == example_levels(suite, 0, 4)
    assert posed(suite, 4, 1)[0].board == str(generate(suite.tests[0], seed=4).board)


def test_examples_are_spread_evenly_over_their_families():
    (suite,) = load_suites("composition")
    drawn = [level.family for seed in range(3) for level in example_levels(suite, seed, 10)]
    assert [drawn.count(family) for family in suite.examples] == [10, 10, 10]


def test_the_boards_of_figure6_have_the_same_objects():
    (suite,) = load_suites("figure6")
    for seed in SEEDS:
        for number in range(2):
            levels = posed(suite, seed, 2)[number::2]
            cells = [{c for c in level.board.split()[2:] if ":" in c} for level in levels]
            assert cells[0] == cells[1] == cells[2] != set()


def test_a_users_hold_out_suite_as_windows_saves_it(out, tmp_path):
    text = (
        '\r\ndescription = "Is BALL IS WIN made, though never shown?"  \r\n'
        'examples =\t["make_win#no_ball_win"]\r\n\r\ntests = ["env/make_win#only_ball_win"]\r\n'
    )
    (tmp_path / "ball.toml").write_bytes(codecs.BOM_UTF8 + text.encode())
    model = Recorder("Plan: make[ball is win], goto[ball]")
    trials = run(out, model, suite=tmp_path / "ball.toml", shots=10, generations=1)
    assert "Plan: make[ball" not in model.requests[0][0].text
    assert trials[["suite", "family", "exact"]].to_numpy().tolist() == [
        ["ball", "make_win#only_ball_win", True]
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('examples = ["goto_win"]\ntest = ["goto_win"]', "line 2: test: unknown key"),
        ('examples = ["goto_win"]\ntests = [\n"goto_wim"]', "line 3: .*Did you mean 'goto_win'"),
        ('examples = ["goto_win"]\ntests = "goto_win"', "line 2: tests"),
        ('examples = ["goto_win"]\ntests = ["make_win", "env/make_win"]', "line 2: .*twice"),
        ('tests = ["goto_win"]', "both examples and tests"),
        ('rotate = ["goto_win"]', "two or more"),
        ('include = ["paper"]\nheadline = "valid"', "include cannot go with headline"),
        ('include = ["mine.toml"]', "includes itself"),
        ("tests = [", "not valid TOML"),
    ],
)
def test_a_fault_in_a_suite_file_is_named(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(UserError, match=rf"mine\.toml.*{message}"):
        load_suites(tmp_path / "mine.toml")


@pytest.fixture
def corridor(tmp_path, monkeypatch):
    """The family file of the docs, in a folder that is not the current one."""
    page = (Path(__file__).parents[2] / "docs/reference/families.md").read_text(encoding="utf-8")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "corridor.toml").write_text(page.split("```toml")[1].split("```")[0])
    monkeypatch.chdir(tmp_path)
    return "mine/corridor.toml"


@pytest.mark.parametrize(
    ("tail", "name"), [("", "corridor"), (":corridor-decoy", "corridor-decoy")]
)
def test_a_family_file_runs_as_a_suite(out, corridor, tail, name):
    trials = run(out, "baseline/solver", suite=corridor + tail, generations=1)
    assert trials[["suite", "family", "exact"]].to_numpy().tolist() == [[name, name, True]]


def test_a_cave_file_as_a_suite_is_scored_as_ours_are():
    (own,) = load_suites(f"{shipped('envs', 'families', 'frontier', 'caves.toml')}:twins")
    assert (own.headline, own.paired, own.allow_none) == ("valid", True, True)


def test_a_suite_file_finds_family_files_in_its_own_folder(out, corridor):
    Path("mine/s.toml").write_text(
        'examples = ["corridor.toml"]\ntests = ["corridor.toml:corridor-decoy"]'
    )
    Path("mine/all.toml").write_text('include = ["s.toml", "corridor.toml:corridor"]')
    trials = run(out, "baseline/solver", suite="mine/all.toml", generations=1)
    assert trials.family.tolist() == ["corridor-decoy", "corridor"]


def test_unwinnable_boards_that_the_prompt_does_not_allow_for_draw_a_warning(tmp_path):
    (tmp_path / "mine.toml").write_text('examples = ["depth-2"]\ntests = ["impossible"]')
    with pytest.warns(UserWarning, match="allow_none = true"):
        load_suites(tmp_path / "mine.toml")
    with warnings.catch_warnings(action="error"):
        load_suites("frontier")


def test_files_that_include_each_other_many_times_are_read_once(tmp_path):
    for number in range(150):
        (tmp_path / f"{number}.toml").write_text(f"include = {[f'{number + 1}.toml'] * 2}")
    (tmp_path / "150.toml").write_text('include = ["composition"]')
    assert load_suites(tmp_path / "60.toml") == load_suites("composition")
    with pytest.raises(UserError, match=r"^\S+ lies over 100 includes deep"):
        load_suites(tmp_path / "0.toml")


def test_a_seed_after_an_at_sign_is_told_its_spelling():
    with pytest.raises(UserError, match=r"no version 3.*FAMILY:SEED"):
        load_suites("goto_win@3")


def test_a_mistyped_suite_gets_the_nearest():
    with pytest.raises(UserError, match="Did you mean 'held-out'"):
        load_suites("heldout")


def test_a_users_prompt_replaces_only_its_blocks(out, tmp_path):
    path = tmp_path / "mine.jinja"
    path.write_text("{% block test %}\nSolve {{ board }} now.\n{% endblock %}\n")
    *prefix, test = prompt_messages("goto_win", shots=1, prompt=path)
    assert prefix == prompt_messages("goto_win", shots=1)[:-1]
    assert (test.parts[0], len(test.pictures), test.parts[2]) == ("Solve", 1, "now.")

    model = Recorder()
    run(out, model, prompt=path)
    resaved = "{# Mine. #}\r\n" + path.read_text().replace("\n", " \r\n")
    path.write_bytes(codecs.BOM_UTF8 + resaved.encode())
    run(out, model, prompt=path)
    assert len(model.requests) == 6


def test_a_copy_of_our_prompt_is_a_users_prompt():
    ours = shipped("prompts", "plan.jinja")
    assert prompt_messages("goto_win", prompt=ours) == prompt_messages("goto_win")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{% block task %}\n\n{{ colour }}\n{% endblock %}", "line 3: 'colour' is undefined"),
        ("{% block task %}\n{% if %}{% endblock %}", "line 2"),
        ("\n{% block tset %}{% endblock %}", "line 2: .*Did you mean 'test'"),
        ("{% block task %}{% endblock %}\n\nSolve it.", "line 3: this is outside any block"),
        ("{% block test %}Solve it.{% endblock %}", "leaves out a board"),
        ("{% block task %}{{ view.__class__.__mro__ }}{% endblock %}", "unsafe"),
        ("", "no block"),
    ],
)
def test_a_fault_in_a_prompt_file_is_named(tmp_path, text, message):
    (tmp_path / "mine.jinja").write_text(text)
    with pytest.raises(UserError, match=rf"mine\.jinja.*{message}"):
        prompt_messages("goto_win", shots=1, prompt=tmp_path / "mine.jinja")
