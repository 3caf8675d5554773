"""A study: several people at once, each behind a link of their own."""

import json
import re

import httpx2
import pytest

from babaisai import UserError, evaluate, generate, load_results, report
from babaisai.levels.knots.search import shortest_win
from babaisai.play.servers.local_server import usual_port
from babaisai.report.exports import write_report
from babaisai.report.tables.gaps import compare_folders
from tests.play.servers.browsing import (
    ARROWS,
    SMALL_PHONE,
    board_on,
    click_words,
    is_in_view,
    knot_on,
    overflows,
    photograph,
    right_words,
    sees,
    submit,
    word,
)
from tests.play.servers.hosting import hosting

DIRECTIONS = ("left", "up", "down", "right")
PRACTICE = {
    "plan": "Plan: make[flag is win], goto[flag]",
    "probe": "Objects: white baba (5, 4), flag (2, 5)\nRules: baba is you",
    "play": "Moves: ulddll",
}


def post(url, **body):
    return httpx2.post(url, json=body, trust_env=False, timeout=300)


def answer(link, text):
    return post(f"{link}answer", id=post(f"{link}question").json()["id"], text=text).json()


def test_three_people_finish_at_once_through_a_restart(new_page, serving, tmp_path, capsys):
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

    # They are not one player's three attempts, in any form of the report.
    rows = report.scores(trials)
    assert list(rows.filter(like="pass@")) == ["pass@1"] and rows["majority"].isna().all()
    files = {form: tmp_path / f"report.{form}" for form in ("html", "json")}
    write_report([tmp_path / "out"], files, None)
    (page := new_page()).set_content(files["html"].read_text("utf-8"))
    for shown in (capsys.readouterr().out, page.inner_text("body")):
        assert "participant 3" in shown and not re.search("pass@|majority", shown)
    for row in json.loads(files["json"].read_text("utf-8"))["scores"]:
        assert row["majority"] is None and "pass@3" not in row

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
    evaluate(["human", "baseline/goto"], "knots", participants=1, out=out, dry_run=True)
    assert re.findall(r"for (\d+) trials", capsys.readouterr().out) == ["16", "100"]


def test_a_refused_answer_and_a_withdrawn_link_each_say_why(new_page, out):
    page, port = new_page(), usual_port(out)
    settings = {"participants": 1, "suite": "goto_win", "seeds": 1, "shots": 0, "port": port}
    with hosting(out, **settings) as (link,):
        page.goto(link)
        page.fill("#reply", "x" * 200_001)
        page.click("#submit")
        sees(page, "#status", "That answer was not stored. That is over 200,000 bytes")
        page.fill("#reply", "Plan: goto[flag]")
        page.route("**/answer", lambda route: route.abort(), times=1)
        page.click("#submit")
        sees(page, "#status", "did not arrive")
        answer(link, PRACTICE["plan"])  # as from another tab
        submit(page)
        sees(page, "#status", "That answer was not stored. That question has an answer already")
    (out / ".tokens" / "participant-01").unlink()
    with hosting(out, **settings):
        page.fill("#reply", "Plan: goto[key]")
        page.click("#submit")
        sees(page, "#status", "withdrawn")
        assert "Nothing is lost" not in page.inner_text("#status")
        page.reload()
        sees(page, "body", "withdrawn")


def test_the_knots_test_is_taken_on_a_phone_and_by_keyboard_and_then_reported(
    new_page, out, capsys
):
    phone, desk, trials = new_page(*SMALL_PHONE), new_page(), 4

    def by_touch(moves):
        parts = phone.locator("#question table, #choices button, #remark, #submit").all()
        assert all(is_in_view(phone, part) for part in parts) and not overflows(phone)
        boxes = {name[0]: word(phone, name).bounding_box() for name in DIRECTIONS}
        for move in moves:
            phone.touchscreen.tap(boxes[move]["x"] + 20, boxes[move]["y"] + 20)
        photograph(phone, "knots")
        submit(phone, phone.locator("#submit").tap)

    def by_keys(moves):
        for move in moves:
            desk.keyboard.press(ARROWS[move])
        submit(desk, lambda: desk.keyboard.press("Enter"))

    def win(page):
        return shortest_win(knot_on(page)).moves

    settings = {"suite": "knots", "participants": 3, "trials": trials, "port": usual_port(out)}
    with hosting(out, **settings) as links:
        for page, link in zip((phone, desk), links, strict=False):
            page.goto(link)
            sees(page, "#progress", "Practice")
            sees(page, "#notice", "no program, assistant or search")
        assert is_in_view(phone, phone.locator("#notice"))
        assert phone.locator("#answer.waiting").bounding_box()["y"] > SMALL_PHONE[1]
        phone.locator("table").scroll_into_view_if_needed()
        phone.wait_for_selector("#answer:not(.waiting)")
        phone.locator("table").evaluate("(table) => table.scrollIntoView()")
        practice = win(phone)
        by_touch(practice)
        by_keys("u")
        sees(desk, "#news", "Try once more")
        by_keys(practice)
        by_touch(win(phone))
        answer(links[2], f"Moves: {practice}")
        for rung in (4, 6):  # and then stops while ahead
            answer(links[2], f"Moves: {generate(f'knot-{rung}').moves}")
    with hosting(out, **settings):
        for done in range(trials):
            sees(desk, "#progress", f"Done: {done} of {trials}")
            by_keys("u" if done else win(desk))
            if done:
                sees(phone, "#progress", f"Done: {done} of {trials}")
                by_touch(win(phone) if done < 3 else "u")
        for page in (phone, desk):
            sees(page, "#status", "The run has ended")

    results = load_results(out)
    rungs = results.groupby("participant").depth.agg(sorted).tolist()
    assert rungs == [[4, 6, 12, 24], [4, 6, 6, 6], [4, 6]]
    assert results.groupby("participant").won.sum().tolist() == [3, 1, 2]
    strong, weak, stopped = report.participants(results).to_dict("records")
    assert 12 < strong["horizon"] < 24 and weak["horizon"] < 6
    assert strong["horizon_shown_floor"] == weak["horizon_shown_floor"] == "below 4"
    assert stopped["partial"] and 6 < stopped["horizon"] < 12 < stopped["horizon_at_most"]
    (pooled,) = report.ranking(results).to_dict("records")
    assert (pooled["people"], pooled["rank"]) == (3, 1)
    assert pooled["horizon_low"] < weak["horizon"] < pooled["horizon"] < strong["horizon"]
    assert [line.get_alpha() for line in report.horizon_chart(results).axes[0].lines].count(
        0.2
    ) == 3
    report.print_report(out, brief=False)
    printed = capsys.readouterr().out
    assert re.search(rf"participant 1\)\s+{strong['horizon']:.1f} ", printed)
    assert re.search(r"participant 3\) \[partial\]\s+[\d.]+ to above 12 ", printed)
