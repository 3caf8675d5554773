"""A version changes when the levels, the prompt or the scoring do, and keeps rankings apart.

`versions.toml` holds a fingerprint of what each number stands for. Its entries never change: a
change to the product needs a higher number, a new entry, and a line in CHANGELOG.md.
"""

import json
import random
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from babaisai import Reply, evaluate, load_results, report
from babaisai.evaluation.experiment import Experiment
from babaisai.files import shipped, wording
from babaisai.report.summary import summarise
from babaisai.report.tables.standings import ranking_tables
from babaisai.runs import versions
from babaisai.runs.run import load_runs
from babaisai.scores.adaptive import next_knot, next_round
from babaisai.tasks import prompts
from babaisai.tasks.draws import example_levels, levels_to_test
from babaisai.tasks.modes import moves
from babaisai.tasks.modes.listings import read_listing
from babaisai.tasks.modes.mode import read_plan
from babaisai.tasks.modes.move_lists import read_commands
from babaisai.tasks.modes.registry import MODES
from babaisai.tasks.records import digest
from babaisai.tasks.suites import OPTIONS, load_suites, suites
from tests.plans.parser.test_long_replies import cases
from tests.tasks.modes.sloppy import ANSWERS

ROOT = Path(__file__).parents[2]
PINNED = tomllib.loads(Path(__file__).with_name("versions.toml").read_text(encoding="utf-8"))
# Those that only include others have no version of their own.
SUITES = [name for name in suites() if name not in ("paper", "frontier")]
DESIGN = ("name", "examples", "tests", "headline", "paired", "fixed_examples", "size", "adaptive")


def levels_fingerprint(found):
    """What a suite's file decides, its first levels, and how an adaptive test chooses."""
    facts = []
    for suite in found:
        tests = levels_to_test(suite, 0, suite.size.levels if suite.knots else 1)
        levels = [*example_levels(suite, 0, 2, ""), *(test.level for test in tests)]
        design = [getattr(suite, name) for name in (*DESIGN, *OPTIONS)]
        facts += [design, [(it.board, it.plan, it.move_limit, it.renaming) for it in levels]]
        if suite.adaptive:
            facts += [adaptive_test(suite, rule) for rule in (next_round, next_knot)]
    return digest(facts)


def adaptive_test(suite, rule):
    rng, available = random.Random(0), {rung.pushes: rung.knots for rung in suite.knots}
    results = {pushes: [] for pushes in available}
    while more := rule(available, results, 100 if rule is next_round else 16):
        for pushes, number in more.items():
            results[pushes] += [rng.random() < 20 / (20 + pushes) for _ in range(number)]
    return results


def prompt_fingerprint(name):
    """The words of a mode's files, and the text and pixels that they give for some boards."""
    mode = MODES[name]
    facts = [wording(file) for file in ("game_rules", "sprites", "words", "mcp")]
    facts.append(prompts.Prompt(mode.template, shipped("prompts", "mcp.jinja")).fingerprint)
    for suite in ["composition", "ladder-4", *["knot-4"] * mode.takes_moves]:
        task = Experiment.from_flags(suite=suite, mode=name, view="both", shots=2).task
        lesson = task.sample(task.suites[0])
        episode = mode.start(lesson.questions[0])
        episode.advance(Reply(mode.example_answer(lesson.record.examples[0])))
        messages = [lesson.message, *episode.messages()]
        facts += [lesson.questions[0].record.id, [message.text for message in messages]]
    return digest(facts)


def scoring_fingerprint():
    """How replies are read, what they score in each mode, and the figures of stored runs.

    The parser's own cases count, so a reader that learns a new form of reply is a new version.
    """
    texts = [*ANSWERS, *(case.values[0] for case in cases())]
    facts = [[str(read(text)) for text in texts] for read in (read_plan, read_commands)]
    facts.append([read_listing(text, {}) is None for text in texts])
    for name, mode in MODES.items():
        task = Experiment.from_flags(suite="ladder-3", mode=name, view="text", max_turns=2).task
        questions = task.lesson(task.suites[0], 0, 3).questions
        for question in questions:
            right = mode.example_answer(question.record.test)
            others = [mode.example_answer(other.record.test) for other in questions]
            slips = [right[:-1], right.rpartition(",")[0], f"{right}\n{right}", mode.giving_up]
            replies = [Reply(right, "truncated"), *map(Reply, [*others, *slips, *ANSWERS])]
            facts.append([is_correct(mode, question, reply) for reply in replies])
    for folder in ("paper/baseline-copy", "frontier/baseline-goto", "ladder/baseline-wander"):
        facts.append(figures(folder, ["score", "low", "high", "floor", "horizon"]))
    horizon = ["horizon", "horizon_low", "horizon_high", "horizon_floor"]
    return digest(facts, figures("knots/baseline-search-100", horizon))


def is_correct(mode, question, reply):
    episode = mode.start(question)
    while not episode.done:
        episode.advance(reply)
    return mode.score(question.record.test, reply, "valid", episode.result).correct


def figures(folder, columns):
    ranking = summarise(load_runs(ROOT / "results" / folder), texts=False).ranking
    return [f"{value:.1f}" for value in ranking[columns].to_numpy(float).flat]


def check(part, number, found, where):
    assert PINNED[part].get(str(number)) == found, (
        f"The {part} differ from version {number}. Raise {where}, and add the new number to "
        f'{part} in versions.toml, with the fingerprint "{found}".'
    )


@pytest.mark.parametrize("name", SUITES)
def test_a_suite_has_the_levels_of_its_version(name):
    found = load_suites(name)
    where = f"`version` in envs/suites/{name}.toml"
    check(f"levels-of-{name}", found[0].version, levels_fingerprint(found), where)


@pytest.mark.parametrize("name", MODES)
def test_a_mode_has_the_prompt_of_its_version(name):
    where = f"`versions` in tasks/modes/{name}.py"
    check(f"prompts-of-{name}", MODES[name].versions, prompt_fingerprint(name), where)


def test_replies_get_the_scores_of_this_version():
    check("scores", versions.SCORING, scoring_fingerprint(), "SCORING in runs/versions.py")


def test_other_levels_another_prompt_and_another_reader_each_change_a_fingerprint(monkeypatch):
    (suite,) = load_suites("composition")
    for other in (replace(suite, tests=("make_win",)), replace(suite, headline="valid")):
        assert levels_fingerprint([other]) not in PINNED["levels-of-composition"].values()

    read = prompts.read_text
    with monkeypatch.context() as patch:
        patch.setattr(prompts, "read_text", lambda *given: read(*given).replace("tile", "block"))
        assert prompt_fingerprint("plan") not in PINNED["prompts-of-plan"].values()

    monkeypatch.setattr(moves, "UNANSWERED", {})  # a reply that was cut off would count
    assert scoring_fingerprint() not in PINNED["scores"].values()


def ask(out, model="baseline/goto", **options):
    small = {"suite": "composition", "seeds": 2, "generations": 1, "shots": 1, "view": "text"}
    return evaluate(model, out=out, quiet=True, **small | options)


def version(trials):
    (found,) = set(trials["suite_version"])
    return found


def edit(out, change):
    (path,) = out.glob("*/run.json")
    record = json.loads(path.read_text(encoding="utf-8"))
    change(record["suites"]["composition"])
    path.write_text(json.dumps(record), encoding="utf-8")


def test_runs_of_two_versions_are_ranked_apart_and_each_ranking_names_its_own(out):
    ask(out / "a")
    ask(out / "b", "baseline/solver")
    assert list(report.ranking(load_results(out))["group"]) == [1, 1]

    edit(out / "b", lambda suite: suite.update(version=2))
    summary = summarise(load_runs(out))
    assert list(summary.ranking["rank"]) == [1, 1]
    assert sorted(summary.ranking["versions"]) == [["1.1.1"], ["2.1.1"]]
    titles = [table.title for table in ranking_tables(summary)]
    assert sorted(title.rpartition(", ")[2] for title in titles) == [
        "version 1.1.1",
        "version 2.1.1",
    ]


def test_an_older_run_has_the_first_levels_and_todays_scoring(out, monkeypatch):
    ask(out)
    edit(out, lambda suite: suite.pop("version"))
    monkeypatch.setattr(versions, "SCORING", 7)
    assert version(load_results(out)) == "1.1.7"


def test_the_middle_part_names_the_prompt(out, tmp_path, monkeypatch):
    own = tmp_path / "own.jinja"
    own.write_text("{% block task %}Give a plan.{% endblock %}", encoding="utf-8")
    levels, prompt, _ = version(ask(out / "own", prompt=own)).split(".")
    assert (levels, len(prompt)) == ("1", 6)
    assert version(ask(out / "new", mode="play")) == "1.2.1"
    monkeypatch.setattr(MODES["play"], "version", 1)
    assert version(ask(out / "old", mode="play")) == "1.1.1"


def test_a_users_suite_never_passes_for_ours_and_changes_with_its_file(out, tmp_path):
    file, found = tmp_path / "composition.toml", []
    for number, keys in enumerate(['["goto_win"]', '["make_win"]', '["make_win"]\nversion = 3']):
        file.write_text(f'tests = ["make_win"]\nexamples = {keys}', encoding="utf-8")
        found.append(version(ask(out / str(number), suite=file)))
    assert len({*found, "1.1.1"}) == 4 and found[2] == "3.1.1"
    assert report.ranking(load_results(out))["group"].nunique() == 3
    (frozen,) = (out / "0").glob("*/")
    assert version(ask(out / "again", "baseline/copy", suite=frozen)) == found[0]


@pytest.mark.parametrize("family", ["make_win", "ladder-2", "knot-4"])
def test_a_family_of_ours_has_a_version_by_itself(family):
    assert [suite.version for suite in load_suites(family)] == [1]
