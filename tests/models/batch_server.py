"""The loopback server with the three providers' batch APIs, which shuffle, fail and expire rows.

A batch ends when it has been looked at `looks` times. `on(event)` is called at each "upload",
"create" (before the batch exists), "created", "list", "look" and "download"; it may return a
Fault, or raise ConnectionError to hang up. `repeats` lists every request that was submitted while
another batch was running it, or had answered it.
"""

import json
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import parse_qs

from babaisai.models import Usage
from tests.models import protocols
from tests.models.loopback import Fault, Loopback, http_response, request_of

PAGE = 2  # batches in a page of a list


@dataclass
class Batch:
    id: str
    provider: str
    label: str | None
    requests: dict = field(repr=False)  # by id
    created: float = field(default_factory=time.time)
    looks: int = 0
    unlisted: float = 0  # how many more lists leave it out
    is_gone: bool = False
    ending: str | None = None  # completed, expired, failed or cancelled
    lines: list = field(default_factory=list, repr=False)


class _Refused(Exception):
    pass


class BatchServer(Loopback):
    def __init__(self, **options):
        super().__init__(**options)
        self.batches, self.repeats, self.rows = [], [], []
        self.looks, self.row_failures, self.expiries, self.queue_limit = 1, 0, 0, None
        self.on = lambda event: None
        self._files, self._taken = {}, set()

    @property
    def bill(self):
        """The tokens of all rows, once every batch has run."""
        for batch in self.batches:
            batch.ending or self.end(batch)
        return sum((row.usage for row in self.rows), Usage())

    def end(self, batch, ending=None):
        rng, rows = self._random, list(batch.requests.items())
        rng.shuffle(rows)
        batch.ending = ending or ("expired" if rng.random() < self.expiries else "completed")
        is_lost = batch.ending == "failed" or (batch.provider, batch.ending) == (
            "google",
            "expired",
        )
        for key, request in rows:
            response = self.reply(request) if callable(self.reply) else self.reply
            if complaint := protocols.complaint(request):
                response = Fault("400", body={"error": {"message": complaint}})
            elif is_lost or (batch.ending != "completed" and rng.random() < 0.5):
                response = None
            elif rng.random() < self.row_failures:
                response = Fault("500")
            if response is None or isinstance(response, Fault):
                self._taken.discard(key)
                result = response and protocols.fault(request, response)[:2]
            else:
                answer = self._within_limits(request, response)
                request.usage, request.text = self._count(request, answer)[0], answer.text
                result = 200, protocols.answer(request, answer, request.usage)
                self.rows.append(request)
            batch.lines += [] if is_lost else [_line(batch.provider, key, result)]

    def _other_route(self, method, path, headers, content):
        if not re.search("batch|/files|/upload", path, re.I):
            return None
        path, _, query = path.partition("?")
        provider = "google" if "x-goog-api-key" in headers or "/upload" in path else "openai"
        provider = "anthropic" if "/messages" in path else provider
        try:
            if method == "GET":
                return self._get(provider, path, parse_qs(query))
            if "batch" in path.lower():
                return self._create(provider, path, headers, json.loads(content))
            return self._upload(provider, headers, content)
        except _Refused as refusal:
            request = request_of(path, headers, {})
            request.provider = provider
            return http_response(*protocols.fault(request, *refusal.args))

    def _tell(self, event):
        if fault := self.on(event):
            raise _Refused(fault)

    def _upload(self, provider, headers, content):
        command, name = headers.get("x-goog-upload-command", "finalize"), f"f{len(self._files)}"
        self._tell("upload")
        if command == "start":
            self._files[name] = b""
            return http_response(
                200, {}, {"x-goog-upload-url": f"{self.url('google')}/upload/more"}
            )
        name = f"f{len(self._files) - 1}" if provider == "google" else name
        self._files[name] = self._files.get(name, b"") + content
        status = {"x-goog-upload-status": "final" if "finalize" in command else "active"}
        return http_response(200, {"id": name, "file": {"name": f"files/{name}"}}, status)

    def _create(self, provider, path, headers, body):
        self._tell("create")
        if provider == "anthropic":
            label, lines = None, body["requests"]
        else:
            own = body.get("batch", body)
            label = own.get("displayName") or own["metadata"]["label"]
            name = own.get("input_file_id") or own["inputConfig"]["fileName"].removeprefix("files/")
            lines = [
                json.loads(each) for each in self._files[name].splitlines() if each[:1] == b"{"
            ]
        path = path.replace("batchGenerate", "generate").removesuffix("/batches")
        requests = {
            line.get("custom_id") or line["key"]: request_of(
                line.get("url", path),
                headers,
                line.get("body") or line.get("params") or line["request"],
            )
            for line in lines
        }
        assert len(requests) == len(lines)
        self.repeats += self._taken & requests.keys()
        self._taken |= requests.keys()
        self.batches.append(batch := Batch(f"b{len(self.batches)}", provider, label, requests))
        if self.queue_limit and len(requests) > self.queue_limit:
            self.end(batch, "failed")
        self._tell("created")
        return http_response(200, self._shown(batch), {})

    def _get(self, provider, path, query):
        name = re.search(r"/(b\d+)(-errors)?", path)
        if not name:
            self._tell("list")
            return http_response(200, self._page(provider, query), {})
        batch = self.batches[int(name[1][1:])]
        if batch.is_gone:
            raise _Refused(Fault("model"))
        if path.endswith(":download") and not path.startswith("/download"):
            return http_response(302, "", {"location": f"/download{path}"})
        if path.endswith(name[1]):
            self._tell("look")
            batch.looks += 1
            if batch.looks > self.looks and not batch.ending:
                self.end(batch)
            return http_response(200, self._shown(batch), {})
        self._tell("download")
        lines = batch.lines
        if provider == "openai":
            is_good = [(line["response"] or {}).get("status_code") == 200 for line in lines]
            lines = [it for it, good in zip(lines, is_good, strict=True) if good != bool(name[2])]
        return http_response(200, "".join(json.dumps(line) + "\n" for line in lines), {})

    def _page(self, provider, query):
        listed = [batch for batch in self.batches if batch.unlisted <= 0]
        newest_first = [batch for batch in reversed(listed) if batch.provider == provider]
        for batch in self.batches:
            batch.unlisted -= 1
        after = query.get("after") or query.get("after_id") or query.get("pageToken")
        start = [batch.id for batch in newest_first].index(after[0]) + 1 if after else 0
        page, has_more = newest_first[start : start + PAGE], len(newest_first) > start + PAGE
        shown, last = list(map(self._shown, page)), page[-1].id if page else None
        if provider == "google":
            return {"operations": shown, "nextPageToken": last if has_more else None}
        return {"data": shown, "has_more": has_more, "last_id": last}

    def _shown(self, batch):
        size, ending = len(batch.requests), batch.ending
        if batch.provider == "openai":
            over = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached."}
            return {
                "id": batch.id,
                "status": ending or "in_progress",
                "metadata": {"label": batch.label},
                "request_counts": {"total": size, "completed": 0, "failed": 0},
                "output_file_id": batch.id if batch.lines else None,
                "error_file_id": f"{batch.id}-errors" if batch.lines else None,
                "errors": {"data": [over]} if ending == "failed" else None,
            }
        if batch.provider == "google":
            state = {None: "running", "completed": "succeeded"}.get(ending, ending).upper()
            facts = {"displayName": batch.label, "state": f"BATCH_STATE_{state}"}
            facts |= {"output": {"responsesFile": f"files/{batch.id}"}} if batch.lines else {}
            return {"name": f"batches/{batch.id}", "metadata": facts}
        created = datetime.fromtimestamp(batch.created, UTC).isoformat()
        counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        return {
            "id": batch.id,
            "processing_status": "ended" if ending else "in_progress",
            "created_at": created,
            "cancel_initiated_at": created if ending == "cancelled" else None,
            "request_counts": counts | {"succeeded" if ending else "processing": size},
            "results_url": f"{self.url('anthropic')}/v1/messages/batches/{batch.id}/results",
        }


def openai_line(key, result):
    """`result` is a status and a body, or None for a row that was not run."""
    if result is None:
        return {"custom_id": key, "response": None, "error": {"code": "batch_expired"}}
    return {"custom_id": key, "response": {"status_code": result[0], "body": result[1]}}


def _line(provider, key, result):
    if provider == "openai":
        return openai_line(key, result)
    status, body = result or (4, {"error": {"code": 4, "message": "Deadline exceeded."}})
    if provider == "google":
        return {"key": key, **({"response": body} if status == 200 else body)}
    if status == 200:
        return {"custom_id": key, "result": {"type": "succeeded", "message": body}}
    kind = "invalid_request_error" if status == 400 else "api_error"
    errored = {"type": "errored", "error": {"error": {"type": kind, **body["error"]}}}
    return {"custom_id": key, "result": errored if result else {"type": "expired"}}
