"""What `verify` passes, and that it names what was tampered with."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from babaisai import UserError
from babaisai.evaluation.submissions import folder, replay
from babaisai.evaluation.submissions.format import MAX_BYTES, MAX_LINES, MAX_REPLY
from babaisai.evaluation.submissions.verification import CANNOT_SHOW, verify, verify_all
from tests.evaluation.submissions.entries import KINDS, edited
from tests.support import FULL

OURS = Path(__file__).parents[3] / "leaderboard" / "submissions"
each_kind = pytest.mark.parametrize("kind", KINDS)


def refusal(top):
    with pytest.raises(UserError) as caught:
        verify_all(top)
    return str(caught.value)


def name_of(line):
    return ", ".join(f"{key} {line[key]}" for key in ("family", "seed", "level", "generation"))


def a_win(lines):
    return next(line for line in lines if line.get("correct"))


def drop(summary, lines, line):
    lines[:] = [each for each in lines if name_of(each) != name_of(line)]


def swap(summary, lines, line):
    other = next(it for it in lines if it["family"] == line["family"] and it["level"] == 1)
    own, others = ([it for it in lines if name_of(it) == name_of(of)] for of in (line, other))
    for level, turns in ((1, own), (0, others)):
        for each in turns:
            each["level"] = level


# For each: what is done to a trial that was won, whether the hashes are mended, and the message.
TRIAL_EDITS = {
    "score": (lambda s, lines, it: it.update(correct=False), False, "was edited"),
    "score, mended": (lambda s, lines, it: it.update(correct=False), True, "correct is false"),
    "harmless reply": (lambda s, lines, it: it.update(text=f" {it['text']}"), False, "was edited"),
    "reply, mended": (
        lambda s, lines, it: it.update(text="Plan: none\nMoves: quit"),
        True,
        "correct is true, but the replies give false",
    ),
    "usage": (lambda s, lines, it: it["usage"].update(output=1), False, "was edited"),
    "own cost": (lambda s, lines, it: it.update(cost=0), True, "listed is false"),
    "dropped": (drop, True, "is missing"),
    "doubled": (lambda s, lines, it: lines.append(it), True, "twice"),
    "swapped": (swap, False, "was edited"),
    "swapped, mended": (swap, True, "another level"),
    "other level": (lambda s, lines, it: it.update(question="0" * 20), True, "another level"),
    "added turn": (
        lambda s, lines, it: lines.append(it | {"turn": it["turn"] + 1}),
        True,
        "after its end",
    ),
    "added trial": (lambda s, lines, it: it.update(level=99, turn=0), True, "not part of the test"),
    "failed request": (lambda s, lines, it: it.update(status="error"), False, "status"),
}


@each_kind
@pytest.mark.parametrize("edit", TRIAL_EDITS)
def test_an_edited_trial_is_named(honest, out, kind, edit):
    change, mend, words = TRIAL_EDITS[edit]
    with edited(honest / kind, out, mend) as (summary, lines):
        line = a_win(lines)
        names = [name_of(line), f"line {lines.index(line) + 1}:"]
        change(summary, lines, line)
    message = refusal(out)
    assert words in message and any(name in message for name in [*names, name_of(line)])


def leaves(fields, path=()):
    for key, value in fields.items() if isinstance(fields, dict) else enumerate(fields):
        if isinstance(value, dict | list):
            yield from leaves(value, (*path, key))
        else:
            yield (*path, key)


def change(fields, path):
    for key in path[:-1]:
        fields = fields[key]
    old = fields[path[-1]]
    new = {bool: lambda: not old, str: lambda: old + "1", type(None): lambda: 1}
    fields[path[-1]] = new.get(type(old), lambda: old - 1 if old > 2 else old + 1)()


@each_kind
def test_no_field_of_the_summary_but_its_words_can_be_changed(honest, out, kind):
    paths = list(leaves(json.loads((honest / kind / "summary.json").read_bytes())))
    assert len(paths) > 50
    paths = [path for path in paths if path[0] not in ("name", "notes", "link")]
    for number, path in list(enumerate(paths))[:: 1 if FULL else 23]:
        with edited(honest / kind, out / str(number)) as (summary, _):
            change(summary, path)
        message = refusal(out / str(number))
        if path[0] in ("overall", "suites", "horizons", "tokens", "cost", "hash", "format"):
            assert ".".join(key for key in path if isinstance(key, str)) in message


@pytest.mark.parametrize(
    ("kind", "field"),
    [
        ("knots", "horizons.public-1.horizon"),
        ("knots", "suites.knots.families.knot-8.high"),
        ("fixed", "overall.score"),
        ("fixed", "tokens.output"),
        ("episodes", "suites.goto_win.floor"),
        ("episodes", "cost"),
    ],
)
def test_a_number_is_worked_out_again_even_if_the_hash_fits(honest, out, kind, field):
    with edited(honest / kind, out, mend=True) as (summary, _):
        change(summary, field.split("."))
    assert re.search(f"{field} is .*, but the replies give", refusal(out))


def test_another_machines_rounding_and_new_words_pass(honest, out):
    with edited(honest / "knots", out, mend=True) as (summary, _):
        found = summary["horizons"]["public-1"]["horizon"]
        summary["horizons"]["public-1"]["horizon"] *= 2**0.01
        summary["suites"]["knots"]["families"]["knot-8"]["high"] *= 1 + 1e-8
    with edited(out, out.with_name("renamed")) as (summary, _):
        summary.update(name="<b>New</b>", notes="Renamed.", link="https://example.org/a")
    assert verify(out.with_name("renamed")).summary.horizons["public-1"].horizon == found


@each_kind
def test_another_version_fails_and_only_an_earlier_one_may_stay_on_the_page(
    honest, out, kind, monkeypatch
):
    suite, earlier = KINDS[kind]["suite"], {}
    with edited(honest / kind, out, mend=True) as (summary, _):
        summary["asked"][suite]["version"] = "99.1.1"
    with pytest.raises(UserError, match=f"asked.{suite}.version is 99.1.1"):
        verify_all(out, earlier)
    monkeypatch.setattr("babaisai.runs.versions.SCORING", 99)
    assert f"asked.{suite}.version" in refusal(honest / kind)
    assert verify_all(honest / kind, earlier) == [] and list(earlier) == [kind]


@pytest.mark.parametrize("cut", ["a trial", "the last round", "a round in between"])
def test_the_rounds_are_held_to_the_rule_though_the_summary_is_mended(honest, out, cut):
    with edited(honest / "knots", out, mend=True) as (summary, lines):
        rounds = summary["asked"]["knots"]["rounds"]
        if cut == "a trial":
            family = max(knots := rounds[-1]["knots"], key=knots.get)
            knots[family] -= 1
            gone = {family: 1}
        else:
            gone = rounds.pop(-1 if cut == "the last round" else 0)["knots"]
        for family, count in gone.items():
            for line in [line for line in lines if line["family"] == family][-count:]:
                lines.remove(line)
    assert re.search(r"rounds\.\d has .* the adaptive rule asks .*level \d+\)", refusal(out))


def test_a_family_cannot_be_left_out_and_a_smaller_size_cannot_pass_for_the_standard(honest, out):
    with edited(honest / "fixed", out / "size", mend=True) as (summary, _):
        summary["suites"]["composition"]["size"] = "standard"
    assert 'size is "standard", but the replies give "smaller"' in refusal(out / "size")
    with edited(honest / "fixed", out / "family", mend=True) as (summary, _):
        summary["asked"]["two-room"] = summary["asked"].pop("composition")
    assert "not part of the test" in refusal(out / "family")


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"track": None}, "track is null"),
        ({"model": "human"}, "the adaptive rule asks"),
        ({"model": "openai/m:online", "track": "unaided"}, "has tools"),
        ({"name": "baseline/solver"}, "only our baselines"),
        ({"model": "baseline/mine", "name": "baseline/mine"}, "only our baselines"),
        ({"model": "baseline/solver", "name": "baseline/solver"}, "not that of a baseline"),
    ],
)
def test_a_name_buys_no_easier_check(honest, out, fields, words):
    with edited(honest / "knots", out, mend=True) as (summary, _):
        summary.update(fields)
    assert words in refusal(out)


def test_a_baselines_replies_are_made_again(out):
    with edited(OURS / "baseline-random-knots-moves", out, mend=True) as (summary, _):
        summary.update(name="baseline/search-100", model="baseline/search-100")
    assert "another reply than baseline/search-100 gives" in refusal(out)


def test_our_own_submissions_pass():
    folders = sorted(OURS.glob("baseline-*"))
    assert len(folders) == 11
    for each in folders if FULL else [OURS / "baseline-search-100-knots-moves"]:
        assert {suite.size for suite in verify(each).summary.suites.values()} == {"standard"}
    for each in folders:  # which fails once a version has gone up and they are not made again
        summary = folder.read_summary(each)
        record = replay.record_of(summary, replay.tasks_of(summary))
        assert replay.versions_in(record) == {n: it.version for n, it in summary.asked.items()}


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("summary.json", '"format": 1', '"format": 2', "format is 2"),
        ("summary.json", '"format": 1', '"format": true', "format: Input should be"),
        ("summary.json", '"format": 1', '"format": 1, "format": 1', "'format' twice"),
        ("summary.json", '"format": 1', '"format": 1, "rank": 1', "rank: unknown field"),
        ("summary.json", '"score": 100.0', '"score": NaN', "overall.score"),
        ("summary.json", '"input": 1.0', '"input": 1e999', "price.input"),
        ("summary.json", '"input": 1000', '"input": 1000000000000', "tokens: must have numbers"),
        ("summary.json", '"scripted"', '"a\\u001b[2J"', "name: must be one line"),
        ("summary.json", '"link": null', '"link": "javascript:alert(1)"', "link"),
        ("summary.json", '"mode": "plan"', '"mode": "plan", "prompt": "x"', "prompt: unknown"),
        ("summary.json", '"max_turns": null', '"max_turns": 5', "settings.max_turns"),
        ("summary.json", "{", "[" * 100_000, "nested too deeply"),
        ("replies.jsonl", '"turn":0', '"turn":0,"turn":0', "line 1 is not valid JSON"),
        ("replies.jsonl", '"input":1000', '"input":-1', "line 1: usage"),
        ("replies.jsonl", '"input":1000', '"input":1000,"x":1', "usage.x: unknown field"),
        ("replies.jsonl", '"text":"', '"text":"' + "x" * MAX_REPLY, "line 1: text"),
        ("replies.jsonl", "\n", "\n{}" * MAX_LINES, "limit of 50,000 lines"),
        ("replies.jsonl", "\n", " " * MAX_BYTES["replies.jsonl"], "limit of 20,000,000 bytes"),
    ],
    ids=lambda text: text[:20],
)
def test_a_malformed_file_names_its_fault(honest, out, file, old, new, words):
    text = (shutil.copytree(honest / "fixed", out) / file).read_text(encoding="utf-8")
    (out / file).write_text(text.replace(old, new, 1), encoding="utf-8")
    assert words in refusal(out)


@pytest.mark.parametrize(
    ("size", "words"),
    [([101, 1, 1], "101 seeds"), ([100, 100, 1], "10,100 levels"), ([1, 99, 999], "trials")],
)
def test_too_much_work_is_refused_before_a_level_is_drawn(honest, out, monkeypatch, size, words):
    with edited(honest / "fixed", out, mend=True) as (summary, _):
        summary["asked"]["composition"]["sizes"] = [size]
    monkeypatch.delattr("babaisai.tasks.draws.draw")
    assert f"{words}. The limit is" in refusal(out)


@pytest.mark.parametrize("name", ["mine.toml", "../mine.toml", "mine", "env/goto_win", "paper"])
def test_a_suite_is_never_a_path(honest, out, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("mine.toml")  # which would hang its reader
    shutil.copytree(honest / "runs" / "episodes", "mine")
    with edited(honest / "episodes", out, mend=True) as (summary, _):
        summary["asked"][name] = summary["asked"].pop("goto_win")
    assert re.search("none of the suites|under other names", refusal(out))


def test_only_plain_files_are_read(honest, out):
    for name in ("link", "pipe", "extra", "half", "fine"):
        shutil.copytree(honest / "episodes", out / name)
    for name in ("link", "pipe", "half"):
        (out / name / "replies.jsonl").unlink()
    (out / "link" / "replies.jsonl").symlink_to(honest / "episodes" / "replies.jsonl")
    os.mkfifo(out / "pipe" / "replies.jsonl")
    (out / "extra" / "conftest.py").touch()
    (out / "fine" / ".DS_Store").touch()
    (out / "README.md").touch()
    (out / "empty\n::error").mkdir()
    lines = refusal(out).splitlines()
    assert lines[0] == "5 of 6 submissions fail." and len(lines) == 6
    causes = ["no summary.json", "conftest.py", "no replies.jsonl", "plain file", "plain file"]
    assert all(cause in line for cause, line in zip(causes, lines[1:], strict=True))
    (out / "a-link").symlink_to(honest / "episodes")
    assert "is a link" in refusal(out)
    assert "babaisai submit" in refusal(honest / "runs")


def test_the_command_minds_no_salt_folder_or_line_end_and_loads_no_sdk(honest, cli, tmp_path):
    with edited(honest / "episodes", tmp_path / "entry", mend=True) as (summary, _):
        summary["model"] = "anthropic/{{ 7 * 7 }}"
    for file in (tmp_path / "entry").iterdir():
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    shutil.copytree(honest / "runs" / "fixed", tmp_path / "goto_win")
    (tmp_path / ".env").write_text("BABAISAI_SALT=saved\n")
    done = cli("verify", "entry", env={"BABAISAI_SALT": "set", "PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0 and CANNOT_SHOW in done.stdout
    assert "{{ 7 * 7 }}" in done.stdout and "SMALLER than the standard size" in done.stdout
    assert "pandas" in done.stderr
    assert not re.search(r"\| +(openai|anthropic|google.genai|mcp)$", done.stderr, re.MULTILINE)
