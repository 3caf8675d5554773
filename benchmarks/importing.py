"""Importing a file of replies, against one a tenth of its size."""

import json
import random
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import COMMAND, run_measured
from benchmarks.rows import Row
from benchmarks.scaling import tenfold

_REPLY = "The wall is in the way, so I look for a rule to break.\n" * 36 + "Plan: goto[key]"
_BODY = {
    "choices": [{"message": {"content": _REPLY}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 2_000, "completion_tokens": 500},
}


def large_file(quick: bool) -> Row:
    return tenfold("Importing {:,} replies of 2 kB", "replies", _import, seeds=50, quick=quick)


def _import(suite: str, seeds: int) -> tuple[int, float, str]:
    with TemporaryDirectory() as folder:
        requests, replies = Path(folder, "requests.jsonl"), Path(folder, "replies.jsonl")
        flags = ["eval", "--model=openai/any", f"--suite={suite}", f"--seeds={seeds}"]
        flags += ["--view=text", "--no-study", f"--out={folder}"]
        run_measured(COMMAND, *flags, f"--export-requests={requests}")
        with requests.open(encoding="utf-8") as file:
            ids = [json.loads(line)["custom_id"] for line in file]
        random.Random(0).shuffle(ids)
        response = {"status_code": 200, "body": _BODY}
        lines = (json.dumps({"custom_id": each, "response": response}) for each in ids)
        replies.write_text("\n".join(lines), encoding="utf-8")
        seconds, memory = run_measured(COMMAND, *flags, f"--import-replies={replies}")
        (stored,) = Path(folder).glob("*/replies.jsonl")
        assert stored.read_bytes().count(b"\n") == len(ids)
    return len(ids), seconds, f"{seconds:.0f} s, {memory:.0f} MB"
