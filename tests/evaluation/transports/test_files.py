"""Exported requests and imported replies, and that every transport gives the same trials."""

import json
import random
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
