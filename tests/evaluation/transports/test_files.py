"""Exported requests and imported replies, and that every transport gives the same trials."""

import json
import random
import tracemalloc
import zlib

import pandas as pd
import pytest

from babaisai import UserError
from babaisai.models import Usage
from tests.models import protocols
from tests.models.batch_server import openai_line
from tests.models.loopback import Answer, request_of
from tests.running import run, stored
from tests.support import rows

PLAIN = {"shots": 0, "view": "text"}


def scripted(request):
    """Depends on all that the request holds, so that a wrong history gives another reply."""
    seed = zlib.crc32(repr([(m.role, m.text, m.pictures) for m in request.messages]).encode())
    rng = random.Random(seed)
    moves = " ".join(rng.choices(["up", "down", "left", "right"], k=3))
    plan = rng.choice(["goto[key]", "goto[ball]"])
    text = f"Thought {seed}, in é and 日本語.\nPlan: {plan}\nMoves: {moves}"
    return Answer(text, rng.choice(["answered"] * 4 + ["truncated"]), reasoning=seed % 3)


def replies_to(path, reply=scripted):
    lines = []
    for line in rows(path):
        request = request_of(line["url"], {}, line["body"])
        assert line["method"] == "POST" and not protocols.complaint(request)
        body = protocols.answer(request, reply(request), Usage(100, 10))
        lines.append(json.dumps(openai_line(line["custom_id"], (200, body)), ensure_ascii=False))
    return lines


def saved(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


@pytest.mark.parametrize("mode", ["plan", "play"])
def test_the_same_replies_give_the_same_trials_by_every_way(batches, out, tmp_path, mode):
    batches.reply, batches.row_failures, batches.expiries = scripted, 0.2, 0.2
    flags = {"mode": mode, "seeds": 2, "generations": 2, "max_turns": 3, "retries": 20}
    flags["track"] = "unaided"  # which replies from a file are only on their user's word
    live = run(out / "live", **flags)
    asked, answered, lines = tmp_path / "requests.jsonl", tmp_path / "replies.jsonl", []
    run(out / "files", **flags, export_requests=asked)
    while asked.read_bytes():
        lines += replies_to(asked)
        saved(answered, random.Random(0).sample(lines, len(lines)))
        files = run(out / "files", **flags, import_replies=answered, export_requests=asked)
    others = [files, run(out / "at-once", **flags, import_replies=answered)]
    others.append(run(out / "batch", **flags, batch=True))
    same = [name for name in live if name != "folder" and not name.endswith("_tokens")]
    assert len(live) == 4 and len(batches.requests) == len(lines) > 4
    for other in others:
        pd.testing.assert_frame_equal(live[same], other[same])


@pytest.fixture
def lines(out, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # with no key, and no address of a server
    monkeypatch.setattr("socket.socket.connect", None)
    run(out, **PLAIN, export_requests="requests.jsonl")
    return replies_to(tmp_path / "requests.jsonl")


def test_parts_repeats_and_failed_rows_are_taken_and_the_rest_asked_again(
    out, tmp_path, lines, capsys
):
    ids = [json.loads(line)["custom_id"] for line in lines]
    failed = [json.dumps(openai_line(each, (500, {"error": "Out of memory"}))) for each in ids]
    other = lines[0].replace("Thought", "Second thought")
    file = saved(tmp_path / "r.jsonl", [failed[0], lines[0], other, lines[1], failed[1], failed[2]])
    trials = run(out, **PLAIN, import_replies=file, export_requests="requests.jsonl")
    assert [status == "error" for status in trials.status] == [False, False, True]
    assert "Out of memory" in (said := capsys.readouterr().err) and "reply already: 1." in said
    assert [line["custom_id"] for line in rows(tmp_path / "requests.jsonl")] == ids[2:]
    assert run(out, **PLAIN, import_replies=saved(file, [other, *lines])).attrs["finished"]
    assert sorted(line["id"] for line in stored(out) if line["text"]) == sorted(ids)
    assert "Second thought" not in str(stored(out))


def test_bad_lines_and_unknown_ids_are_named_and_cost_no_good_line(out, tmp_path, lines):
    unknown = json.dumps(json.loads(lines[0]) | {"custom_id": "request-1"})
    request = (tmp_path / "requests.jsonl").read_text(encoding="utf-8").splitlines()[0]
    file = saved(tmp_path / "r.jsonl", [lines[0], "[]", unknown, "", request, lines[1], lines[2]])
    data = file.read_bytes()
    file.write_bytes(data[: data.rindex("日".encode()) + 2])
    with pytest.raises(UserError, match=r"format: 2, 5, 7\. .* asking for: request-1\."):
        run(out, **PLAIN, import_replies=file)
    assert ["日本語" in line["text"] for line in stored(out)] == [True, True]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ({"import_replies": "nothing.jsonl"}, "Cannot read nothing.jsonl"),
        ({"import_replies": "requests.jsonl", "export_requests": "./requests.jsonl"}, "overwrite"),
        ({"export_requests": "out/openai-test/replies.jsonl"}, "overwrite"),
        ({"export_requests": "out"}, "Cannot write out"),
        ({"export_requests": "r.jsonl", "model": "google/test"}, "Name the model openai/NAME"),
        ({"export_requests": "r.jsonl", "model": "baseline/goto"}, "--model openai/NAME"),
    ],
)
def test_a_wrong_file_or_model_is_refused(out, lines, flags, words):
    with pytest.raises(UserError, match=words):
        run(out, **PLAIN, **flags)


def test_no_key_reaches_an_exported_file(out, tmp_path):
    extra = {"api_key": "a-made-up-secret-0123456789", "top_k": 2}
    run(out, **PLAIN, extra_body=extra, export_requests=tmp_path / "r.jsonl")
    body = rows(tmp_path / "r.jsonl")[0]["body"]
    assert (body["api_key"], body["top_k"]) == ("[hidden]", 2)


def test_a_byte_that_is_not_utf_8_costs_only_its_own_line(out, tmp_path, lines):
    file = saved(tmp_path / "r.jsonl", lines)
    file.write_bytes(file.read_bytes().replace(b"Thought", b"Thought \xe9", 1))
    with pytest.raises(UserError, match=r"format: 1\. "):
        run(out, **PLAIN, import_replies=file)
    assert ["é and 日本語" in line["text"] for line in stored(out)] == [True] * 4


def test_an_export_replaces_only_an_earlier_export(out, tmp_path, lines):
    requests = (tmp_path / "requests.jsonl").read_text(encoding="utf-8")
    for paid in (lines, [*requests.splitlines(), lines[0]], ["My notes"]):
        before = saved(tmp_path / "paid.jsonl", paid).read_bytes()
        with pytest.raises(UserError, match="not an earlier export"):
            run(out, **PLAIN, export_requests="paid.jsonl")
        assert (tmp_path / "paid.jsonl").read_bytes() == before
    (tmp_path / "requests.jsonl").write_text(requests[:-20], encoding="utf-8")  # as after a kill
    run(out, **PLAIN, export_requests="requests.jsonl")
    assert (tmp_path / "requests.jsonl").read_text(encoding="utf-8") == requests


@pytest.mark.parametrize("is_copied", [False, True])
def test_replies_come_in_on_a_machine_with_another_address(out, tmp_path, monkeypatch, is_copied):
    asked, answered = tmp_path / "requests.jsonl", tmp_path / "replies.jsonl"
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")
    run(out, **PLAIN, export_requests=asked)
    lines = replies_to(asked)
    run(out, **PLAIN, import_replies=saved(answered, lines[:1]))
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:2/v1")
    there = out if is_copied else tmp_path / "elsewhere"
    assert run(there, **PLAIN, import_replies=saved(answered, lines)).attrs["finished"]


def test_replies_to_an_export_of_the_last_release_are_taken(server, out, tmp_path):
    run(out, **PLAIN, generations=1)
    answer = protocols.answer(server.requests[0], Answer("Plan: none"), Usage(1, 1))
    file = saved(
        tmp_path / "r.jsonl", [json.dumps(openai_line(stored(out)[0]["id"], (200, answer)))]
    )
    assert list(run(tmp_path / "new", **PLAIN, import_replies=file).plan) == ["none"]


@pytest.mark.parametrize(
    ("name", "is_ours"),
    [
        *[(it, True) for it in ("test", "Test-2026-03-01", "/models/org/test/", "test-20260301")],
        *[(it, False) for it in ("test-mini", "test-2", "test.1", "other")],
    ],
)
def test_another_models_replies_are_refused_by_name(out, tmp_path, lines, name, is_ours):
    file = saved(tmp_path / "r.jsonl", [it.replace("test-2026-01-01", name) for it in lines])
    if is_ours:
        assert run(out, **PLAIN, import_replies=file).attrs["finished"]
        return
    with pytest.raises(UserError, match=f"from {name} were refused, as the run is of openai/test"):
        run(out, **PLAIN, import_replies=file)
    assert stored(out) == []


def test_replies_are_read_line_by_line(out, tmp_path, lines):
    """Twenty megabytes for each request, of which only the first line counts."""
    long = [line.replace("Thought", "Hm. " * 250_000) for line in lines]
    file = saved(tmp_path / "r.jsonl", lines + long * 20)
    tracemalloc.start()
    try:
        assert run(out, **PLAIN, import_replies=file).attrs["finished"]
        assert tracemalloc.get_traced_memory()[1] < file.stat().st_size / 3
    finally:
        tracemalloc.stop()
    with file.open("wb") as huge:
        huge.truncate(2_500_000_000)
    with pytest.raises(UserError, match="a line over the limit of 50,000,000 bytes"):
        run(out, **PLAIN, import_replies=file)
    file.unlink()
