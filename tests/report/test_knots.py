"""Reports of knots: horizons in pushes, adaptive tests, and the charts."""

import json
import math
import shutil

import pandas as pd
import pytest

from babaisai import UserError, load_results, report
from babaisai.levels import load_family
from babaisai.report.charts.figures import all_charts
from babaisai.report.exports import write_report
from babaisai.report.summary import summarise
from babaisai.report.tables.gaps import compare_folders
from babaisai.runs.run import load_runs
from tests.report.knotting import Player, take

STRONG, WEAK, STOPPED = (
    f"test/{name} (moves, text view)" for name in ("strong", "weak", "stopped")
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two finished tests, and one that was stopped after a first round of nothing but wins."""
    out = tmp_path_factory.mktemp("knots")
    take(out, Player("test/strong", 8), Player("test/weak", 4), trials=40)
    take(out, Player("test/stopped", 999), trials=12)
    record = json.loads((out / "test-stopped" / "run.json").read_text())
    record["suites"]["knots"]["finished"] = False
    (out / "test-stopped" / "run.json").write_text(json.dumps(record))
    return out


@pytest.fixture(scope="module")
def trials(folder):
    return load_results(folder)


def of(trials, name):
    return trials[trials["model"] == f"test/{name}"]


def test_adaptive_runs_rank_by_horizon_on_all_their_own_knots(trials):
    assert (trials["family"] == "knot-" + trials["depth"].astype(str)).all()
    assert set(of(trials, "strong")["board"]) != set(of(trials, "weak")["board"])
    ranks = report.ranking(trials).set_index("label")
    assert list(ranks.index) == [STRONG, WEAK, STOPPED] and ranks["group"].nunique() == 1
    assert ranks["rank"].tolist() == [1, 2, pd.NA] and ranks["levels"].tolist() == [40, 40, 12]
    assert ranks.loc[STRONG, "tied_with"] == [] and set(ranks["horizon_unit"]) == {"pushes"}
    assert 8 < ranks.loc[STRONG, "horizon"] < 12 and 4 < ranks.loc[WEAK, "horizon"] < 6
    rows = report.horizons(trials).set_index("label")
    assert rows["horizon"].to_dict() == ranks["horizon"].to_dict()
    assert set(rows["shown_floor"]) == {"below 4"} and rows.loc[STOPPED, "partial"]


def test_their_share_of_wins_is_never_a_score(trials):
    shares = ["low", "high", "at_most", "floor"]
    assert report.ranking(trials)[["score", *shares]].isna().all(axis=None)
    rows = report.scores(trials).set_index("family")
    assert rows.loc["all", ["mean", "pass@1", *shares]].isna().all(axis=None)
    assert rows.loc["knot-4", "mean"].tolist() == [100] * 3
    assert report.overview(trials).empty
    (bars,) = report.outcome_chart(trials).axes
    assert "only the trials that were not won" in bars.texts[0].get_text()
    assert "won the level" not in [text.get_text() for text in bars.figure.legends[0].texts]


def test_every_export_has_the_horizon_and_marks_the_stopped_run(folder, tmp_path, capsys):
    files = {form: tmp_path / form for form in ("markdown", "latex", "csv", "json")}
    write_report([folder], files, None)
    texts = [files[form].read_text() for form in ("markdown", "latex")]
    for text in [" ".join(capsys.readouterr().out.split()), *texts]:
        assert "horizon in pushes" in text and "test is unfinished" in text and "pass@" not in text
        assert "partial" in text.split("stopped (moves, text view)")[1][:12]
    rows = pd.read_csv(files["csv"]).query("family == 'all'")
    assert rows["ranking_horizon_unit"].tolist() == ["pushes"] * 3 and rows["mean"].isna().all()
    horizons = json.loads(files["json"].read_text())["horizons"]
    assert [(row["unit"], row["partial"]) for row in horizons][1:] == [
        ("pushes", n) for n in (0, 1)
    ]


def test_compare_tests_only_the_horizons(folder, trials):
    (row,) = report.compare(of(trials, "weak"), of(trials, "strong")).to_dict("records")
    assert (row["family"], row["unit"], row["verdict"]) == ("horizon", "pushes", "second is better")
    assert (row["trials"], row["partial"]) == (80, False) and row["high"] < 0
    said = " ".join(compare_folders(folder / "test-stopped", folder / "test-weak", "headline"))
    assert "The horizon in pushes is above" in said and "That is of a partial run" in said


def test_the_ladder_a_mined_file_and_the_bank_are_kept_apart(folder, tmp_path):
    mined, out = tmp_path / "mined.jsonl", tmp_path / "runs"
    knots = [knot for rung in (4, 6) for knot in load_family(f"knot-{rung}").source.knots[:2]]
    mined.write_text("\n".join(knot.model_dump_json() for knot in knots))
    shutil.copytree(folder / "test-weak", out / "test-weak")
    take(out, Player("test/weak", 4), suite=str(mined))
    ladder = {"suite": ["ladder-2", "ladder-3"], "levels": 2, "mode": "moves", "view": "text"}
    take(out / "ladder", "baseline/solver", **ladder)
    trials = load_results(out)
    rows = report.horizons(trials).sort_values("scale")
    assert rows["scale"].str[:6].tolist() == ["ladder", "mined-", "public"]
    assert (rows["unit"].tolist(), rows["levels"].tolist()) == (
        ["steps", *["pushes"] * 2],
        [4, 4, 40],
    )
    ranks = report.ranking(trials).sort_values("scale")
    assert ranks["group"].is_unique and ranks["score"].fillna(-1).tolist() == [100, 50, -1]
    for scale in rows["scale"][:2]:
        other = trials[trials["bank"].fillna("ladder") == scale]
        with pytest.raises(UserError, match="scales of their own"):
            report.compare(trials[trials["adaptive"]], other)
    assert "steps" in report.horizon_chart(trials).axes[0].get_xlabel()
    assert "public" in report.horizon_chart(trials, "public-1").axes[0].get_xlabel()
    write_report([out], {"csv": tmp_path / "scores.csv"}, None)
    assert len(pd.read_csv(tmp_path / "scores.csv")) == len(report.scores(trials))


def test_a_knot_that_two_suites_asked_counts_once(trials):
    weak = of(trials, "weak")
    again = weak[weak["depth"] == 4].assign(suite="knot-4", adaptive=False)
    assert report.horizons(pd.concat([weak, again])).equals(report.horizons(weak))


def test_a_limit_on_tokens_gives_the_horizon_of_the_wins_within_it(trials):
    strong = of(trials, "strong")
    rows = report.horizons_by_tokens(strong).set_index("tokens")
    assert rows.index[-1] == 10 * 8**2
    assert rows["horizon"].iloc[-1] == report.horizons(strong)["horizon"].item()
    # At 181 tokens it wins only rung 4, of which the test asked too few.
    assert (strong["depth"] == 4).sum() < 8 and rows.loc[181, ["horizon", "shown"]].isna().all()
    within = strong.assign(won=strong["won"] & (strong["output_tokens"] <= 512))
    assert 6 < rows.loc[512, "horizon"] == report.horizons(within)["horizon"].item() < 8


def test_a_win_of_unknown_tokens_could_go_either_way(trials):
    strong = of(trials, "strong")
    unknown = strong.assign(output_tokens=strong["output_tokens"].mask(strong["depth"] == 8))
    last = report.horizons_by_tokens(unknown).iloc[-1]
    assert last["horizon"] < 8 < last["at_most"]
    assert report.horizons_by_tokens(strong.assign(output_tokens=math.nan)).empty


def test_the_charts_give_horizons_and_say_what_they_are_not(folder):
    charts = all_charts(summarise(load_runs(folder), texts=False))
    assert "asking the model to be brief" in " ".join(
        charts["horizon-by-tokens-public-1"].get_suptitle().split()
    )
    assert charts["tokens-by-rung-public-1"].axes[0].lines[0].get_ydata()[0] == 10 * 4**2
    assert [axes.get_ylabel()[:17] for axes in charts["cost"].axes] == ["horizon in pushes"]
    for name in (
        "cost",
        "horizon-public-1",
        "tokens-by-rung-public-1",
        "horizon-by-tokens-public-1",
    ):
        assert charts[name].legends[0].get_texts()[0].get_text().startswith(f"{STOPPED} [partial]")
