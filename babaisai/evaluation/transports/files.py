"""Requests out to a file and replies in from one, in OpenAI's batch lines. Nothing is sent."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from babaisai.errors import UserError
from babaisai.evaluation.progress import Display
from babaisai.evaluation.transports.transport import Job, Transport
from babaisai.models import Provider, Reply
from babaisai.models.batches.batch_api import encoded
from babaisai.models.batches.openai import OpenAIBatches
from babaisai.models.keys import field_secrets, without_secret_fields
from babaisai.models.messages import Attempt
from babaisai.models.prices import BATCH
from babaisai.models.providers.wire import MALFORMED
from babaisai.runs.costs.ledger import Ledger
from babaisai.runs.format import FILES, Place

LONGEST_LINE = 50_000_000  # bytes
_MOST_NAMED = 5
_DATE = re.compile(r"[-_@:](\d{4}-\d\d-\d\d|\d{3,8}|latest)$")


class Export(Transport):
    is_served = True

    def __init__(self, path: Path, jobs: Sequence[Job], replies: Path | None) -> None:
        """Refuses a file that holds anything but an earlier export, and runs that await a batch."""
        self._path = path
        is_record = path.name in ("run.json", *FILES.values())
        is_taken = (is_record and (path.parent / "run.json").exists()) or (
            replies and replies.resolve() == path.resolve()
        )
        if is_taken or (path.is_file() and not all(_is_request(it) for _, it in _lines(path))):
            raise UserError(
                f"Exporting would overwrite {path}, which is not an earlier export. "
                "Give another file."
            )
        for job in jobs:
            if any(not record.lost for record, _ in job.folder.contents.open_batches()):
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
                        body = job.model.request_body(Attempt(request.messages))
                        body = without_secret_fields(body, secrets) if secrets else body
                        size += file.write(encoded(api.line(_id(job, jobs, request.place), body)))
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


class _Line(NamedTuple):
    """A reply stays in its file until it is stored."""

    offset: int
    failed: bool
    model: str | None
    text_hash: int


class Import(Transport):
    """Of two replies to one request the first counts, unless it failed."""

    is_served = True
    how_to_retry = "The next export asks for them again."

    def __init__(self, path: Path, provider: Provider) -> None:
        self._path, self._api = path, OpenAIBatches(provider)
        self._lines: dict[str, list[_Line]] = {}  # by request, until they are stored
        self._bad_lines: list[int] = []
        self._left_out = 0  # replies that differ from an earlier one
        self._strangers: dict[str, str] = {}  # other models that replied, and in whose place
        for number, (offset, line) in enumerate(_lines(path), start=1):
            try:
                request_id, reply = self._read(line)
            except MALFORMED:
                self._bad_lines += [number] * bool(line.strip())
                continue
            found = _Line(offset, reply.status == "error", reply.model_version, hash(reply.text))
            self._lines.setdefault(request_id, []).append(found)

    def run(self, jobs: Sequence[Job], ledger: Ledger, display: Display) -> None:
        taken = 0
        for job in jobs:
            for stored in [reply for reply in job.folder.contents.replies if not reply.failed]:
                if repeats := self._take(job, jobs, stored.place):
                    self._leave_out(repeats, hash(stored.read().text))
            for request in job.pending.requests():
                if lines := self._take(job, jobs, request.place):
                    line = next((line for line in lines if not line.failed), lines[-1])
                    self._leave_out(lines, line.text_hash)
                    reply = self._read(next(_lines(self._path, line.offset))[1])[1]
                    # Only its provider's batches take such a file for a model with a list price.
                    tier = BATCH if job.folder.record.listed else reply.tier
                    job.folder.add_reply(request.place, replace(reply, tier=tier))
                    taken += not line.failed
        for line in (line for lines in self._lines.values() for line in lines):
            if not any(_is_from(job, line.model) for job in jobs):
                self._strangers[str(line.model)] = jobs[0].model_name
        missing = sum(job.pending.missing for job in jobs)
        text = f"New replies from {self._path}: {taken:,}. Trials still missing: {missing:,}."
        if self._left_out:
            text += f" Left out, as their requests have another reply already: {self._left_out:,}."
        display.say(text)

    def _read(self, line: bytes) -> tuple[str, Reply]:
        request_id, outcome = self._api.read(json.loads(line))
        if not isinstance(outcome, Reply):
            return request_id, outcome.as_reply(self._api.provider.host.secrets)
        if outcome.continuation:
            return request_id, Reply("", "error", error="the reply was cut at the end of a hop")
        return request_id, outcome

    def _take(self, job: Job, jobs: Sequence[Job], place: Place) -> list[_Line]:
        """The run's own lines for a request. An export of release 0.1.0 has the reply's id."""
        lines = self._lines.pop(_id(job, jobs, place), []) + self._lines.pop(place.id, [])
        strangers = {str(line.model) for line in lines if not _is_from(job, line.model)}
        self._strangers |= dict.fromkeys(strangers, job.model_name)
        return [line for line in lines if _is_from(job, line.model)]

    def _leave_out(self, lines: list[_Line], kept: int) -> None:
        self._left_out += sum(not line.failed and line.text_hash != kept for line in lines)

    def raise_faults(self) -> None:
        """Of the lines that are bad, and of the replies that no run has asked for."""
        faults = ""
        if self._bad_lines:
            faults += (
                f"Lines that hold no reply in OpenAI's batch format: {_some(self._bad_lines)}. "
                "Each needs a custom_id, and a response or an error, in UTF-8. "
            )
        if self._strangers:
            faults += (
                f"Replies from {_some(list(self._strangers))} were refused, as the run is of "
                f"{_some(list(dict.fromkeys(self._strangers.values())))}. Export and import with "
                "the name that the runner gives its model. "
            )
        elif self._lines:
            faults += (
                f"Unknown ids, which this run is not asking for: {_some(list(self._lines))}. "
                "Use the flags that exported them, and import earlier rounds first. "
            )
        if faults:
            raise UserError(f"{self._path}: {faults}All other replies are stored.")


def _id(job: Job, jobs: Sequence[Job], place: Place) -> str:
    """The same on every machine, unless only their servers tell two runs of the command apart."""
    is_alike = sum(each.folder.portable_id == job.folder.portable_id for each in jobs) > 1
    return place.id if is_alike else job.folder.portable_reply_id(place)


def _is_from(job: Job, model: str | None) -> bool:
    """A name may have gained a date or a path on the way. Two dates are two models."""
    if not model:
        return True
    ours, theirs = (name.lower().rstrip("/").rpartition("/")[2] for name in (job.model_name, model))
    undated = _DATE.sub("", theirs)
    return ours in (theirs, undated, f"{undated}-latest")


def _lines(path: Path, offset: int = 0) -> Iterator[tuple[int, bytes]]:
    """Each with its offset."""
    try:
        with path.open("rb") as file:
            file.seek(offset)
            while line := file.readline(LONGEST_LINE + 1):
                if len(line) > LONGEST_LINE:
                    limit = f"the limit of {LONGEST_LINE:,} bytes"
                    raise UserError(f"{path} has a line over {limit}. Is it the right file?")
                yield offset, line
                offset += len(line)
    except OSError as error:
        cause = error.strerror or "it is not a plain file"
        raise UserError(f"Cannot read {path}: {cause}. Check the path.") from None


def _is_request(line: bytes) -> bool:
    """An export that was killed ends with only the start of one."""
    try:
        return json.loads(line).keys() == {"custom_id", "method", "url", "body"}
    except MALFORMED:
        is_cut = re.match(rb'\{"custom_id": "\w+", "method"', line) and not line.endswith(b"\n")
        return bool(is_cut) or not line.strip()


def _some(items: Sequence[object]) -> str:
    named = ", ".join(str(item)[:64] for item in items[:_MOST_NAMED])
    return named + f" and {len(items) - _MOST_NAMED:,} more" * (len(items) > _MOST_NAMED)
