"""Requests out to a file and replies in from one, in OpenAI's batch lines. Nothing is sent."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from babaisai.errors import UserError
from babaisai.evaluation.progress import Display
from babaisai.evaluation.settings import CommandSettings
from babaisai.evaluation.transports.transport import Job, Transport
from babaisai.files import read_bytes
from babaisai.models import Provider, Reply
from babaisai.models.batches.batch_api import MALFORMED, encoded
from babaisai.models.batches.openai import OpenAIBatches
from babaisai.models.keys import field_secrets, without_secret_fields
from babaisai.models.prices import BATCH
from babaisai.runs.costs.ledger import Ledger
from babaisai.runs.format import FILES

MOST_BYTES = 1_000_000_000  # of a file of replies
_MOST_NAMED = 5


class Export(Transport):
    is_served = True

    def __init__(self, path: Path, jobs: Sequence[Job], settings: CommandSettings) -> None:
        """Refuses a file that holds something of the user's, and runs that wait for a batch."""
        self._path = path
        inputs = filter(None, (settings.import_replies, settings.experiment))
        is_record = path.name in ("run.json", *FILES.values())
        if path.resolve() in map(Path.resolve, inputs) or (
            is_record and (path.parent / "run.json").exists()
        ):
            raise UserError(f"Exporting would overwrite {path}. Give another file.")
        for job in jobs:
            if job.folder.contents.uncollected():
                advice = "Collect them first, with --batch."
                raise UserError(f"{job.name} has requests in a batch. {advice}")

    def run(self, jobs: Sequence[Job], ledger: Ledger, display: Display) -> None:
        if ledger.limit is not None:
            display.say("--max-cost cannot hold for requests that you run yourself.")
        path, size = self._path, 0
        written: Counter[str] = Counter()  # by model
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                for job in jobs:
                    api, secrets = OpenAIBatches(job.model), field_secrets(job.settings.extra_body)
                    for request in job.pending.requests():
                        body = job.model.request_body(request.messages)
                        body = without_secret_fields(body, secrets) if secrets else body
                        size += file.write(encoded(api.line(request.id, body)))
                        written[job.model_name] += 1
        except OSError as error:
            raise UserError(f"Cannot write {path}: {error.strerror}. Give another file.") from None
        if not written:
            return display.say(f"Nothing is left to ask, so {path} is empty.")
        display.say(
            f"Wrote {written.total():,} request{'s' * (written.total() > 1)} to {path}. Bring the "
            "replies in with the same command and --import-replies, then export again."
        )
        if len(written) > 1:
            display.say("It holds several models. Split it by body.model if a runner takes one.")
        if size > OpenAIBatches.most_bytes or written.total() > OpenAIBatches.most_requests:
            display.say("It is too large for one batch of OpenAI's. Any part of it can go alone.")


class Import(Transport):
    """Of two replies to one request the first counts, unless it failed."""

    is_served = True
    how_to_retry = "The next export asks for them again."

    def __init__(self, path: Path, provider: Provider) -> None:
        self._path, api = path, OpenAIBatches(provider)
        self._replies: dict[str, Reply] = {}  # by request, until they are stored
        self._bad_lines: list[int] = []
        self._left_out = 0  # replies that differ from an earlier one
        for number, line in enumerate(read_bytes(path, MOST_BYTES).splitlines(), start=1):
            if not line.strip():
                continue
            try:
                request_id, outcome = api.read(json.loads(line))
            except MALFORMED:
                self._bad_lines.append(number)
                continue
            reply = outcome if isinstance(outcome, Reply) else outcome.as_reply(provider.secrets)
            earlier = self._replies.get(request_id)
            if earlier is None or earlier.status == "error":
                self._replies[request_id] = reply
            else:
                self._leave_out(reply, earlier)

    def run(self, jobs: Sequence[Job], ledger: Ledger, display: Display) -> None:
        taken = 0
        for job in jobs:
            for stored in job.folder.contents.replies:
                if not stored.failed and (repeat := self._replies.pop(stored.place.id, None)):
                    self._leave_out(repeat, stored.read())
            for request in job.pending.requests():
                if reply := self._replies.pop(request.id, None):
                    # Only its provider's batches take such a file for a model with a list price.
                    tier = BATCH if job.folder.record.listed else reply.tier
                    job.folder.add_reply(request.place, replace(reply, tier=tier))
                    taken += reply.status != "error"
        missing = sum(job.pending.missing for job in jobs)
        text = f"New replies from {self._path}: {taken:,}. Trials still missing: {missing:,}."
        if self._left_out:
            text += f" Left out, as their requests have another reply already: {self._left_out:,}."
        display.say(text)

    def _leave_out(self, reply: Reply, kept: Reply) -> None:
        self._left_out += reply.status != "error" and reply.text != kept.text

    def raise_faults(self) -> None:
        """Of the lines that are bad, and of the replies that no run has asked for."""
        faults = ""
        if self._bad_lines:
            faults += (
                f"Lines that hold no reply in OpenAI's batch format: {_some(self._bad_lines)}. "
                "Each needs a custom_id, and a response or an error, in UTF-8. "
            )
        if self._replies:
            faults += (
                f"Unknown ids, which this run is not asking for: {_some(list(self._replies))}. "
                "Use the flags that exported them, and import earlier rounds first. "
            )
        if faults:
            raise UserError(f"{self._path}: {faults}All other replies are stored.")


def _some(items: Sequence[object]) -> str:
    named = ", ".join(str(item)[:64] for item in items[:_MOST_NAMED])
    return named + f" and {len(items) - _MOST_NAMED:,} more" * (len(items) > _MOST_NAMED)
