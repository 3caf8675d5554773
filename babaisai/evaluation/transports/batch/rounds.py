"""Ask in the providers' batches, round after round, until nothing is pending."""

import contextlib
import time
from collections.abc import Sequence

from anyio.from_thread import start_blocking_portal

from babaisai.evaluation.transports.batch.lane import Lane
from babaisai.evaluation.transports.batch.remote import Remote
from babaisai.evaluation.transports.transport import Job, Transport
from babaisai.models import Policy, Provider

_LONGEST_PAUSE = 60  # times the first, which is a second


class Batch(Transport):
    provider: Provider

    def __init__(self, provider: Provider, policy: Policy, only_collects: bool = False) -> None:
        self.name, self.provider, self.policy = provider.name, provider, policy
        self.only_collects = only_collects

    @classmethod
    def run_together(cls, jobs: Sequence[Job["Batch"]]) -> None:
        known: set[str | None] = set()
        with start_blocking_portal() as portal, contextlib.ExitStack() as closing:
            lanes = []
            for job in jobs:
                batch = job.transport
                assert job.budget
                closing.callback(portal.call, batch.provider.close)
                remote = Remote(batch.provider, batch.policy, job.budget.folder, portal, known)
                lanes.append(Lane(job, job.budget, remote, batch.only_collects))
            # The runs of one limit go through each round together, and so stay level.
            groups = [[lane] for lane in lanes if lane.budget.limit is None]
            groups.append([lane for lane in lanes if lane.budget.limit is not None])
            if not jobs[0].transport.only_collects:
                jobs[0].line.display.remark(
                    "Each round of batches can take a day. You may leave with Ctrl-C: "
                    "the same command collects the replies and goes on."
                )
            first, since = jobs[0].transport.policy.backoff, time.monotonic()
            while _active(lanes):
                if sum(map(_advance, groups)):
                    since = time.monotonic()
                elif _active(lanes):
                    time.sleep(min(first + (time.monotonic() - since) / 5, _LONGEST_PAUSE * first))


def _active(lanes: list[Lane]) -> list[Lane]:
    return [lane for lane in lanes if lane.budget.is_active]


def _advance(lanes: list[Lane]) -> int:
    """Collect what has ended, and when all has, begin the next round. Counts the new replies."""
    replies = sum(lane.collect() for lane in _active(lanes))
    lanes = _active(lanes)
    if not any(lane.running for lane in lanes):
        for lane in lanes:
            lane.line_up()
        only_studies = any(lane.waiting[0].is_study for lane in lanes)
        while sum(lane.admit(only_studies) for lane in _active(lanes)):
            pass
        for lane in lanes:
            lane.submit()
    return replies
