"""Lists for the settings of a task: their runs, their folders, their limit and their effects."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from babaisai import UserError, evaluate, report
from babaisai.cli.application import app
from babaisai.files import shipped
from babaisai.models import Price
from tests.evaluation.transports.test_files import replies_to, saved
from tests.report.knotting import Player, take
from tests.support import rows

SMALL = {"suite": "goto_win", "seeds": 1, "generations": 1, "shots": 0, "quiet": True}


def folders(model="openai/a", **flags):
    return [Path(it).as_posix() for it in evaluate(model, **SMALL | flags).attrs["folders"]]


@pytest.mark.parametrize("out", [None, "o"])
def test_no_reply_is_bought_twice_as_values_come_and_go(server, out):
    (image,) = folders(out=out)
    text, again = folders(view=["text", "image"], out=out)
    assert (again, text) == (
        image,
        "o/openai-a@view=text" if out else "runs/view-text_shots-0/openai-a",
    )
    more = folders(view=["image", "text"], mode=["moves", "plan"], align=[True, False], out=out)
    assert len(set(more)) == len(more) == len(server.requests) == 5 and {image, text} < {*more}
    assert folders(view="text", out=out) == [text]
    assert folders(view="text", align=False, out=out) == [more[-1]] and len(server.requests) == 5


def test_a_name_that_a_dropped_run_holds_is_left_to_it(server):
    before = folders(view=["image", "text"], out="o")
    folders(view="image", mode=["plan", "moves"], out="o")
    after = folders(view=["image", "text"], mode="moves", out="o")
    assert len({*before, *after}) == len(server.requests) == 4


def test_combinations_that_ask_the_same_are_one_run(server):
    lists = {"view": ["text", "image"], "tile_size": [16, 32], "study": [True, False]}
    assert len(folders(**lists, max_turns=range(1, 9))) == len(server.requests) == 3


def test_a_table_has_conditions_of_its_own_and_prompts_are_named(server, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/terse.jinja").write_text("{% block task %}Win.{% endblock %}", "utf-8")
    text = 'view = ["image", "text"]\n[[models]]\nmodel = "openai/a"\n[[models]]\n'
    text += 'model = "openai/b"\nview = "text"\nprompt = ["default", "terse.jinja"]\n'
    (tmp_path / "in/study.toml").write_text(f'{text}mode = ["plan", "moves"]', "utf-8")
    trials = evaluate("in/study.toml", **SMALL, out="o")
    assert not any(it.messages[-1].pictures for it in server.requests if it.model == "b")
    assert "openai/b (moves, text view, prompt terse)" in list(report.ranking(trials)["label"])
    effects = report.effects(trials).query("pairs == 1")
    assert list(effects["setting"] + ": " + effects["label"]) == [
        *("mode: openai/b", "mode: openai/b (prompt terse)"),
        *("prompt: openai/b (plan)", "prompt: openai/b (moves)", "view: openai/a"),
    ]


def test_under_one_limit_all_conditions_cover_the_same_levels(server):
    flags = {"view": ["image", "text"], "mode": ["plan", "moves"], "levels": 20, "max_tokens": 9}
    first = flags | {"view": "text", "mode": "plan"}
    assert len(evaluate("openai/a", **SMALL | first, price=[10, 0], max_cost=0.03)) > 1
    trials = evaluate("openai/a", **SMALL | flags, price=[10, 0], max_cost=0.2)
    assert Price(10, 0).cost(server.usage) <= 0.2 and not trials.attrs["finished"]
    least, *_, most = sorted(trials.groupby("folder")["fingerprint"].agg(set), key=len)
    assert trials["folder"].nunique() == 4 and least <= most and len(most - least) <= 1 < len(least)


def test_conditions_go_by_files_and_in_batches(batches, tmp_path):
    flags, path = SMALL | {"view": ["image", "text"], "mode": ["plan", "moves"]}, tmp_path / "asked"
    evaluate("openai/a", **flags, export_requests=path)
    assert len({line["custom_id"] for line in rows(path)}) == 4
    replies = saved(tmp_path / "replies", replies_to(path))
    assert evaluate("openai/a", **flags, import_replies=replies)["folder"].nunique() == 4
    assert evaluate("openai/b", **flags, batch=True)["folder"].nunique() == 4
    assert [len(batch.requests) for batch in batches.batches] == [1] * 4


def test_a_huge_cross_is_refused_before_any_task_is_made():
    with pytest.raises(UserError, match="over 100 runs"):
        evaluate("baseline/copy", "unknown", max_turns=range(1, 999), history=range(1, 999))


def test_a_repeated_flag_is_crossed_unless_it_seems_meant_for_one_model(tmp_path):
    def typed(*flags):
        command = ["eval", "--suite=goto_win", "--dry-run", f"--out={tmp_path}", *flags]
        return CliRunner().invoke(app, command)

    one, other = "--model=baseline/copy", "--model=baseline/goto"
    assert typed(one, other, "--view", "text", "--view=both").stdout.count(", into") == 4
    assert "holds for every --model" in str(
        typed(one, "--view=text", other, "--view=both").exception
    )


def test_the_effect_on_adaptive_knots_is_the_ratio_of_horizons(out):
    class Primed(Player):
        def complete(self, messages):
            self.reach = 32 if "Think." in messages[0].text else 8
            return super().complete(messages)

    (prompt := out.parent / "think.jinja").write_text("{% block task %}Think.{% endblock %}")
    trials = take(out, Primed("p", 0), prompt=[None, prompt], trials=30)
    (row,) = report.effects(trials).to_dict("records")
    assert (row["second"], row["unit"], row["verdict"]) == ("think", "ratio", "higher")
    assert 2 < row["low"] < 4 < row["high"] < 8
    assert report.effect_chart(trials).axes[0].get_xscale() == "log"


def test_the_example_ends_with_its_effects(tmp_path):
    example = shipped("experiments", "study.toml")
    flags = [f"--experiment={example}", "--seeds=2", "--suite=goto_win", f"--out={tmp_path}"]
    said = CliRunner().invoke(app, ["eval", *flags]).stdout
    assert len(list(tmp_path.iterdir())) == 12 and len(said.splitlines()) < 80
    assert said.index("Ranking 2") < said.index("Effect of mode, plan to moves (valid against won)")
    assert said.count("Effect of view, image to text") == 2
