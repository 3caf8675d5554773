"""A study: several people at once, each behind a link of their own."""

import json
import re

import httpx2
import pytest

from babaisai import UserError, evaluate, generate, load_results, report
from babaisai.report.tables.gaps import compare_folders
from tests.play.servers.browsing import board_on, click_words, photograph, right_words, sees, submit
from tests.play.servers.hosting import hosting

PRACTICE = {
    "plan": "Plan: make[flag is win], goto[flag]",
    "probe": "Objects: white baba (5, 4), flag (2, 5)\nRules: baba is you",
    "play": "Moves: ulddll",
}


def post(url, **body):
    return httpx2.post(url, json=body, trust_env=False, timeout=300)


def answer(link, text):
    return post(f"{link}answer", id=post(f"{link}question").json()["id"], text=text).json()


def test_three_people_finish_at_once_through_a_restart(new_page, serving, tmp_path):
    command = ["eval", "--model", "human", "--participants", 3, "--suite", "figure6", "--shots", 0]
    command += ["--seeds", 2, "--out", "out"]
    pages, orders, wrong = [new_page() for _ in range(3)], [[], [], []], [0, 2, 5]

    def links(first, process):
        return [first, *(re.search(r"http\S+", process.stdout.readline())[0] for _ in range(2))]

    def put_together():
        for page, order, errors in zip(pages, orders, wrong, strict=True):
            order.append(str(board_on(page)))
            click_words(page, ["goto", "baba"] if len(order) <= errors else right_words(page))

    with serving(*command, cwd=tmp_path) as started:
        for page, link in zip(pages, before := links(*started), strict=True):
            page.goto(link.rstrip("/"))
            sees(page, "#progress", "Practice")
            photograph(page, "practice")
            click_words(page, right_words(page))
            submit(page)
            sees(page, "#news", "That was right")
        for _ in range(2):
            put_together()
            for page in pages:
                submit(page)
        put_together()
    pages[0].click("#submit")
    sees(pages[0], "#status", "Nothing is lost")

    with serving(*command, cwd=tmp_path) as (first, process):
        assert links(first, process) == before
        pages[1].reload()
        for done in range(2, 6):
            for page in pages:
                sees(page, "#progress", f"Done: {done} of 6")
                submit(page)
            if done < 5:
                put_together()
        for page in pages:
            sees(page, "#status", "The run has ended")
        output = process.stdout.read()
        assert process.wait() == 0

    assert len({frozenset(order) for order in orders}) == 1 and len(set(map(tuple, orders))) == 3
    assert re.search(r"1\. human \(0-shot, pooled\) +61\.1 ", output) and "3 people" in output
    trials = load_results(tmp_path / "out")
    (row,) = report.ranking(trials).to_dict("records")
    assert (row["people"], row["trials"], row["score"]) == (3, 18, pytest.approx(100 * 11 / 18))
    each = report.participants(trials)
    assert each.score.tolist() == pytest.approx([100 * (6 - errors) / 6 for errors in wrong])
    assert (each.seconds > 0).all()

    study = tmp_path / "out" / "human-study"
    stored = "".join(path.read_text("utf-8") for path in study.glob("*/*"))
    assert not re.search(
        "|".join(["127.0.0.1", "Chrome", *(b.split("/")[3] for b in before)]), stored
    )
    title = compare_folders(study / "participant-01", study / "participant-03", "headline")[0].title
    assert "participant 1) against B: human (0-shot, participant 3)" in title


def test_a_wrong_token_gets_nothing_and_a_right_one_only_its_own(out):
    with hosting(out, participants=2, suite="make_win", seeds=2, shots=0) as (mine, theirs):
        root, token = mine[:-33], mine[-33:-1]
        for base in (root, f"{root}{token[:-1]}/", f"{root}{token}0/", f"{root}{'0' * 32}/"):
            responses = [post(f"{base}question"), post(f"{base}answer", id="practice-0-0", text="")]
            responses += [httpx2.get(base + name, trust_env=False) for name in ("", "human.js")]
            assert {(r.status_code, r.text[:18]) for r in responses} == {
                (403, "This needs a token")
            }
        for link in (mine, theirs):
            answer(link, PRACTICE["plan"])
        question = post(f"{theirs}question").json()
        assert post(f"{mine}answer", id=question["id"], text="Plan: none").status_code == 400
        assert post(f"{theirs}answer", id=question["id"], text="", seconds=-1).status_code == 400
        answer(theirs, "A private thought.")
        assert post(f"{theirs}answer", id=question["id"], text="Again.").status_code == 400
        seen = [post(f"{mine}question").json(), answer(mine, "Plan: none")]
    trials = load_results(out)
    assert trials.reply.tolist() == ["Plan: none", "A private thought."]
    assert not any(
        text in json.dumps(seen) for text in ["A private", *trials.reference, "make_win"]
    )


def test_one_person_needs_a_token_only_beyond_loopback(out):
    for host, path in ((None, ""), ("0.0.0.0", r"\w{32}/")):
        with hosting(out, suite="goto_win", host=host) as (link,):
            assert re.fullmatch(rf"http://127\.0\.0\.1:\d+/{path}", link)


@pytest.mark.parametrize("mode", PRACTICE)
def test_practice_comes_first_and_once_with_feedback_and_is_not_stored(out, mode):
    settings = {"participants": 2, "suite": "goto_win", "seeds": 1, "mode": mode, "max_turns": 1}
    with hosting(out, **settings) as (quick, slow):
        assert "That was right" in answer(quick, PRACTICE[mode])["news"]
        state = answer(slow, "No idea.")
        assert state["practice"] and "Try once more" in state["news"] and "--" not in state["news"]
    with hosting(out, **settings) as (quick, slow):
        state = post(f"{quick}question").json()
        assert not state["practice"] and state["new_instructions"]
        assert state["kind"] == {"plan": "notes", "probe": "objects", "play": "moves"}[mode]
        assert [answer(slow, "No idea.")["practice"] for _ in range(2)] == [True, False]
    assert load_results(out).empty


@pytest.mark.parametrize(
    ("model", "settings", "fix"),
    [
        ("baseline/goto", {"participants": 3}, "Add --model human"),
        ("openai/test", {"port": 8000}, "--base-url"),
        ("human", {"participants": 0}, "--participants must be"),
        ("human", {"participants": 101}, "--participants must be"),
    ],
)
def test_bad_settings_name_their_fix(out, model, settings, fix):
    with pytest.raises(UserError, match=fix):
        evaluate(model, out=out, **settings)


def test_a_dry_run_counts_each_level_once_for_a_person(out, capsys):
    evaluate("human", "figure6", participants=2, out=out, dry_run=True)
    printed = capsys.readouterr().out
    assert "for 15 trials" in printed and "75" not in printed and not out.exists()


def test_a_study_takes_a_rung_of_knots_but_not_the_adaptive_test(out):
    with pytest.raises(UserError, match=r"adaptive.*knot-8"):
        evaluate("human", "knots", participants=2, out=out, port=0)
    assert not out.exists()
    with hosting(out, suite="knot-8", levels=1, participants=1) as (link,):
        assert answer(link, PRACTICE["play"])["news"].startswith("That was right")
        assert answer(link, f"Moves: {generate('knot-8').moves}")["finished"]
    assert load_results(out).won.tolist() == [True]
