"""Ask in the providers' batches, round after round, until nothing is pending."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass

from anyio.from_thread import start_blocking_portal

from babaisai.evaluation.progress import Display
from babaisai.evaluation.transports.batch.lane import Lane
from babaisai.evaluation.transports.batch.remote import Remote
from babaisai.evaluation.transports.transport import Job, Transport
from babaisai.runs.costs.ledger import Ledger

_LONGEST_PAUSE = 60  # times the first, which is a second


@dataclass(frozen=True)
class Batches(Transport):
    only_collects: bool = False  # what earlier commands submitted

    def has_more_to_do(self, job: Job) -> bool:
        return bool(job.folder.contents.open_batches())

    def run(self, jobs: Sequence[Job], ledger: Ledger, display: Display) -> None:
        known: set[str | None] = set()
        with start_blocking_portal() as portal, contextlib.ExitStack() as closing:
            lanes = []
            for job in jobs:
                remote = Remote(job.model, job.settings, job.folder, portal, known)
                closing.callback(portal.call, job.model.close)
                lanes.append(Lane(job, ledger, remote, self.only_collects))
            # The runs under the limit go through each round together, and so stay level.
            groups = [[lane] for lane in lanes if lane.account not in ledger.limited]
            groups.append([lane for lane in lanes if lane.account in ledger.limited])
            if not self.only_collects:
                display.remark(
                    "Each round of batches can take a day. You may leave with Ctrl-C: "
                    "the same command collects the replies and goes on."
                )
            first, since = jobs[0].settings.backoff, time.monotonic()
            while _active(lanes):
                if sum(map(_advance, groups)):
                    since = time.monotonic()
                elif _active(lanes):
                    time.sleep(min(first + (time.monotonic() - since) / 5, _LONGEST_PAUSE * first))


def _active(lanes: list[Lane]) -> list[Lane]:
    return [lane for lane in lanes if lane.account.is_active]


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
