"""Seeded runs against a server that keeps its own bill, with failures and real kills."""

import os
import random
import signal

import pytest

from babaisai.models import Price
from babaisai.runs.run import load_runs
from tests.models.loopback import Answer, Fault
from tests.support import FULL

PRICE = Price(3, 15, 0.3, 3.75)
MODELS = (
    "google/gemini-4-argon",
    "openai/test",
    "anthropic/claude-opus-5-5",
    "openai-responses/gpt-6-luna",
)


class Simulation:
    """What a server does with each request and each batch. All but a rejection is billed."""

    def __init__(self, server, rng):
        self.server, self.random = server, rng
        self.long, self.long_share = rng.choice([3_000, 110_000, 400_000]), rng.random() ** 2
        self.failure_share = rng.choice([0, 0.05, 0.2, 0.4])
        self.picture_tokens = rng.choice([85, 255, 1_100])
        self.kills = [rng.randint(1, 12) for _ in range(rng.choice([0, 0, 1, 3]))]
        self.child = None

    def maybe_kill(self):
        if self.child and self.kills:
            self.kills[0] -= 1
            if not self.kills[0]:
                del self.kills[0]
                os.kill(self.child, signal.SIGKILL)
                self.child = None

    def reply(self, request):
        rng, failure = self.random, None
        self.maybe_kill()
        if rng.random() < self.failure_share:
            failure = rng.choice(["429", "503", "cut", "cleanly", "stall", "OTHER"])
        if failure in ("429", "503"):
            return Fault(failure)
        text = sum(len(message.text) for message in request.messages)
        pictures = sum(len(message.pictures) for message in request.messages)
        return Answer(
            "Plan: none",
            reasoning=self.long if rng.random() < self.long_share else rng.randint(1, 2_000),
            prompt_tokens=text // 3 + pictures * self.picture_tokens,
            finish="OTHER" if failure == "OTHER" else "",
            breaks=None if failure == "OTHER" else failure,
        )

    def on(self, event):
        """A batch's creation may get a 504 before or after it is taken, and a batch may vanish."""
        rng = self.random
        self.maybe_kill()
        if event not in ("create", "created") or rng.random() > self.failure_share / 2:
            return None
        if event == "created" and rng.random() < 0.3:
            self.server.batches[-1].is_gone = True
            return None
        if event == "created":
            self.server.batches[-1].unlisted = rng.choice([0, 3, 30, 1_000])
        return Fault("504")


@pytest.mark.parametrize("seed", range(500 if FULL else 6))
def test_the_servers_bill_stays_under_the_limit(batches, out, launcher, seed):
    rng, model, in_batches = random.Random(seed), MODELS[seed % 4], seed % 3 == 1
    simulation = Simulation(batches, random.Random(f"server {seed}"))
    batches.reply, batches.on = simulation.reply, simulation.on
    batches.delay, batches.looks = lambda request: rng.random() / 50, 0
    flags = {"model": model, "base_url": batches.url(model), "out": str(out), "batch": in_batches}
    flags |= {"suite": "goto_win", "seeds": 2, "generations": 12, "shots": 1, "quiet": True}
    flags |= {"price": "3,15,0.3,3.75", "max_tokens": rng.choice([None, None, 4_000, 100_000])}
    flags |= {"concurrency": rng.choice([1, 8, 64]), "timeout": 1, "retries": 20}
    first = rng.choice([0.3, 3, 10, 30])
    for limit in (first, first * rng.choice([1, 2])):
        status = signal.SIGKILL
        while status == signal.SIGKILL:
            simulation.child = launcher.start(flags | {"max_cost": limit})
            status, simulation.child = launcher.wait(), None
        assert os.waitstatus_to_exitcode(status) in ((0, 1, 2) if in_batches else (0, 1))
        bill = PRICE.cost(batches.usage) + PRICE.cost(batches.bill) / 2
        (run,) = load_runs(out)
        assert run.cost - run.doubt - 1e-9 <= bill <= run.cost + 1e-9 <= limit + 2e-9
    print(f"billed {bill / limit:.3f} counted {run.cost / limit:.3f} done {run.done} {in_batches=}")
