"""The best score that a blind answer gets on a run's own levels."""

from pathlib import Path

from babaisai import evaluate, load_results, report
from tests.scores.frames import frame, trial
from tests.support import FULL

RESULTS = Path(__file__).parents[2] / "results"


def floors(trials):
    return report.scores(trials).set_index(["suite", "family"])[["floor", "floor_by"]]


def test_the_floors_of_the_papers_suites_are_what_blind_players_score(out):
    def constant(messages):
        return "Plan: break[wall is stop], make[wall is win], goto[wall]"

    trials = evaluate(constant, out=out, generations=1, shots=0, quiet=True)
    found = floors(trials).xs("all", level="family")
    assert found["floor"].round(1).to_dict() == {
        "single-room": 100,
        "two-room": 100,
        "composition": 100,
        "figure6": 33.3,
    }
    assert found.loc["composition", "floor_by"] == "rules-only"
    assert found.loc["figure6", "floor_by"] == "one constant answer"
    assert report.overview(trials, floor=True)["figure6"].str[:4].tolist() == ["33.3", "33.3"]


def test_no_blind_baseline_scores_above_the_floor():
    blind = [RESULTS / "frontier" / f"baseline-{x}" for x in ("copy", "rules-only")]
    rows = report.scores(load_results(blind).query("seed == 0"))
    assert (rows["mean"] <= rows["floor"] + 1e-9).all() and rows["floor"].notna().all()
    by_family = rows.drop_duplicates("family").set_index("family")["floor"]
    assert (by_family["impossible"], by_family["twins"]) == (50, 0)


def test_a_blind_guess_fails_the_held_out_gates(out):
    size = {"seeds": 20 if FULL else 1, "shots": 0, "view": "text", "quiet": True}
    trials = evaluate("baseline/rules-only", "held-out-gates", out=out, **size)
    (row,) = report.ranking(trials).to_dict("records")
    print(f"\n{row['levels']} levels: floor {row['floor']:.1f}, rules-only {row['score']:.1f}")
    assert row["score"] <= 10 and row["floor"] <= (10 if FULL else 25)


def test_a_constant_answer_earns_every_level_on_which_it_is_valid():
    """The reference of the second level is not the constant, and the constant is still valid."""
    longer = "break[wall is stop], make[wall is stop], break[wall is stop], make[key is win]"
    rows = [trial(headline="valid"), trial(headline="valid", level=1)]
    rows[1]["reference"] = f"{longer}, goto[key]"
    assert floors(frame(rows)).iloc[0].tolist() == [100, "one constant answer"]


def test_the_floor_covers_the_levels_that_the_score_does():
    failed = trial("error", level=1, reference="goto[moon]", board=None)
    assert floors(frame([trial(), failed]))["floor"].tolist() == [50, 50]


def test_in_moves_the_floor_is_that_of_random_moves_or_of_one_reply(out, tmp_path):
    def floor(*corridors):
        """Each has YOU beside a flag, so the limit is four moves."""
        (levels := tmp_path / str(len(corridors))).mkdir()
        for number, (row, moves) in enumerate(corridors):
            rules = "BABA IS YOU\nFLAG IS WIN\n# # #"
            (levels / f"{number}.txt").write_text(f"solution: {moves}\n{rules}\n{row}")
        flags = {"levels_from": levels, "mode": "moves", "generations": 1, "quiet": True}
        return floors(evaluate(lambda _: "Moves: w", out=out / levels.name, **flags)).iloc[0]

    right, left = ("baba flag .", "r"), (". flag baba", "l")
    assert floor(right).tolist() == [100, "one constant answer"]
    score, player = floor(right, left)
    assert player == "random moves" and abs(score - 100 * (1 - 0.75**4)) < 2
