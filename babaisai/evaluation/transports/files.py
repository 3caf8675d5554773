"""Requests out to a file and replies in from one, in OpenAI's batch lines. Nothing is sent."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from babaisai.errors import UserError
from babaisai.evaluation.transports.transport import Deliver, Job, Source, Transport
from babaisai.files import PathLike, decode, read_bytes
from babaisai.models import Provider, Reply
from babaisai.models.batches.batch_api import MALFORMED, encoded
from babaisai.models.batches.openai import OpenAIBatches
from babaisai.models.keys import field_secrets, without_secret_fields
from babaisai.models.prices import BATCH
from babaisai.runs.folder import RunFolder

MOST_BYTES = 1_000_000_000  # of a file of replies
_MOST_NAMED = 5


class Export(Transport):
    def __init__(self, provider: Provider, path: Path) -> None:
        self.name, self.api, self.path = provider.name, OpenAIBatches(provider), path

    @classmethod
    def run_together(cls, jobs: Sequence[Job["Export"]]) -> None:
        path, display = jobs[0].transport.path, jobs[0].line.display
        written: Counter[str] = Counter()  # by model
        size = 0
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                for job in jobs:
                    api = job.transport.api
                    secrets = field_secrets(api.provider.settings.extra)
                    for request in job.pending():
                        body = api.provider.request_body(request.messages)
                        body = without_secret_fields(body, secrets) if secrets else body
                        size += file.write(encoded(api.line(request.id, body)))
                        written[job.transport.name] += 1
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


class RepliesFile:
    """The replies in a file, by id. Of two for one request the first counts, unless it failed."""

    def __init__(self, path: PathLike, provider: Provider) -> None:
        self.path = path
        self.replies: dict[str, Reply] = {}
        self.bad_lines: list[int] = []
        self.taken = self.others = 0  # replies that are stored; and that differ from an earlier one
        # A file that is cut in the middle of a character must not pass for another encoding.
        data = read_bytes(Path(path).expanduser(), MOST_BYTES).rstrip(bytes(range(128, 256)))
        api = OpenAIBatches(provider)
        for number, line in enumerate(decode(data, path).split("\n"), start=1):
            if not (line := line.strip().removeprefix("\ufeff")):  # which joined files have
                continue
            try:
                request_id, outcome = api.read(json.loads(line))
            except MALFORMED:
                self.bad_lines.append(number)
                continue
            reply = outcome if isinstance(outcome, Reply) else outcome.as_reply(provider.secrets)
            earlier = self.replies.get(request_id)
            if earlier is None or earlier.status == "error":
                self.replies[request_id] = reply
            else:
                self.count_if_other(reply, earlier)

    def count_if_other(self, reply: Reply, kept: Reply) -> None:
        self.others += reply.status != "error" and reply.text != kept.text

    def account(self, missing: int) -> str:
        text = f"New replies from {self.path}: {self.taken:,}. Trials still missing: {missing:,}."
        if self.others:
            text += f" Left out, as their requests have another reply already: {self.others:,}."
        return text

    def faults(self) -> str:
        """Of the lines that are bad, and the replies that are still here after all were offered."""
        faults = []
        if self.bad_lines:
            faults.append(
                f"Lines that hold no reply in OpenAI's batch format: {_some(self.bad_lines)}. "
                "Each needs a custom_id, and a response or an error."
            )
        if self.replies:
            faults.append(
                f"Unknown ids, which this run is not asking for: {_some(list(self.replies))}. "
                "Use the flags that exported them, and import earlier rounds first."
            )
        return " ".join(faults)


class Import(Transport):
    """Takes a run's replies out of the file."""

    def __init__(self, name: str, file: RepliesFile, folder: RunFolder) -> None:
        self.name, self._file, self._folder = name, file, folder

    def run(self, pending: Source, deliver: Deliver) -> None:
        file = self._file
        for stored in self._folder.contents.replies:
            if not stored.failed and (repeat := file.replies.pop(stored.place.id, None)):
                file.count_if_other(repeat, stored.read())
        for request in pending():
            if reply := file.replies.pop(request.id, None):
                # Only its provider's batches take such a file for a model that has a list price.
                deliver(
                    request.id, replace(reply, tier=BATCH) if self._folder.record.listed else reply
                )
                file.taken += reply.status != "error"


def _some(items: Sequence[object]) -> str:
    named = ", ".join(str(item)[:64] for item in items[:_MOST_NAMED])
    return named + f" and {len(items) - _MOST_NAMED:,} more" * (len(items) > _MOST_NAMED)
