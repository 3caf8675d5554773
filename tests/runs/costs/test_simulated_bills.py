"""Seeded runs against a server that keeps its own bill, with failures and real kills."""

import os
import random
import signal

import pytest

from babaisai.models import Price, Usage
from babaisai.runs.run import load_runs
from tests.models.loopback import Answer, Fault
from tests.running import PROVIDERS
from tests.support import FULL

PRICE = Price(3, 15, 0.3, 3.75)
TIMEOUT = 1.5


class Simulation:
    """What a server does with each request. All but a rejection is billed, in full."""

    def __init__(self, seed):
        self.random = rng = random.Random(seed)
        self.max_tokens = rng.choice([500, 4_000, 32_000, 64_000])
        self.long_share, self.failure_share = rng.random(), rng.choice([0, 0.05, 0.2, 0.4])
        self.picture_tokens = rng.choice([85, 255, 1_100])
        self.kills = sorted(rng.sample(range(1, 40), rng.choice([0, 0, 1, 3])))
        self.usage, self.asked, self.child, self.delay = Usage(), 0, None, 0

    def reply(self, request):
        rng, self.asked = self.random, self.asked + 1
        if self.child and self.kills and self.asked >= self.kills[0]:
            del self.kills[0]
            os.kill(self.child, signal.SIGKILL)
            self.child = None
        failures = ["429", "503", "hang", "drop", "504", "error"]
        failure = rng.choice(failures) if rng.random() < self.failure_share else None
        if failure in ("429", "503"):
            return Fault(failure)
        is_long = failure == "hang" or rng.random() < self.long_share
        output = self.max_tokens if is_long else rng.randint(10, self.max_tokens // 4)
        text = sum(len(message.text) for message in request.messages)
        pictures = sum(len(message.pictures) for message in request.messages)
        sent = text // 3 + pictures * self.picture_tokens
        self.usage += Usage(sent, output)
        self.delay = 0.1 * rng.random() * output / self.max_tokens
        if failure in ("hang", "drop", "504"):
            return Fault(failure)
        return Answer("Plan: none", reasoning=output - 3, prompt_tokens=sent, finish=failure or "")


@pytest.mark.parametrize("seed", range(200 if FULL else 3))
def test_the_servers_bill_stays_under_the_limit(server, out, launcher, seed):
    simulation, provider = Simulation(seed), PROVIDERS[seed % 3]
    server.reply, server.delay = simulation.reply, lambda request: simulation.delay
    rng = random.Random(f"flags {seed}")
    dearest = PRICE.cost(Usage(5_000, simulation.max_tokens))
    limit = dearest * rng.choice([10, 20, 50, 300])
    flags = {
        "model": f"{provider}/test",
        "base_url": server.url(provider),
        "out": str(out),
        **{"suite": "single-room", "seeds": 4, "generations": 200, "shots": 2, "quiet": True},
        **{"price": "3,15,0.3,3.75", "max_cost": limit, "max_tokens": simulation.max_tokens},
        **{"concurrency": rng.choice([1, 8, 64, 256]), "timeout": TIMEOUT, "retries": 20},
    }
    if flags["concurrency"] == 1:  # which would wait out each silence in turn
        flags["timeout"] = 0.3
    status, kills = signal.SIGKILL, len(simulation.kills)
    while status == signal.SIGKILL:
        simulation.child = launcher.start(flags)
        status = launcher.wait()
    assert os.waitstatus_to_exitcode(status) == 1

    (run,) = load_runs(out)
    bill = PRICE.cost(simulation.usage)
    print(f"billed {bill / limit:.4f} counted {run.cost / limit:.4f} lost {len(run.lost)} {kills=}")
    assert bill - 1e-9 <= run.cost <= limit
    assert run.cost >= 0.7 * limit
    if not run.lost:
        assert bill == pytest.approx(run.cost)
