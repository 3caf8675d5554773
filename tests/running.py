"""What the tests of the harness share: a small run, and ways to look at what it sent and stored."""

import itertools
import json
import os
import subprocess
import sys
import time
from functools import cache

from babaisai import evaluate, solve
from babaisai.views import read_picture

PROVIDERS = ("openai", "google", "anthropic")
APIS = (
    "openai/gpt-6-luna",
    "openai-responses/gpt-6-luna",
    "google/gemini-3.8-flash",
    "anthropic/claude-opus-5-5",
)
SMALL = {"suite": "composition", "seeds": 1, "shots": 2, "quiet": True}


def run(out, model="openai/test", **options):
    """By default one study turn and five trials."""
    return evaluate(model, out=out, **SMALL | options)


def is_study(request):
    return "general algorithm" in request.messages[-1].text.rpartition("\n")[2]


def solution_to(messages):
    """The right reply to the last picture."""
    return f"Plan: {_plan_for(messages[-1].pictures[-1].png)}"


@cache
def _plan_for(png):
    return solve(read_picture(png, horizontal=True)).plan


def numbered():
    """Replies that all differ, so that each can be traced to its request."""
    numbers = itertools.count()
    return lambda request: f"Reply {next(numbers)}.\nPlan: goto[key]"


def stored(out, name="replies.jsonl"):
    """The whole lines of a run's file."""
    texts = [path.read_text(encoding="utf-8") for path in out.glob(f"*/{name}")]
    return [json.loads(line) for text in texts for line in text.split("\n")[:-1]]


def start(server, out, *flags, **options):
    command = ["-m", "babaisai", "eval", "--model", "openai/test", "--out", out, *flags]
    return subprocess.Popen(
        [sys.executable, *map(str, command)],
        env=os.environ | server.env(),
        cwd=out.parent,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def wait_until(condition, process):
    deadline = time.monotonic() + 300
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.002)


class Recorder:
    """A user's own model, which keeps what it is asked."""

    name = "recorder"

    def __init__(self, *replies):
        self.requests = []
        self._replies = itertools.cycle(replies or ["Plan: goto[key]"])

    def complete(self, messages):
        self.requests.append(messages)
        return next(self._replies)
