"""Anthropic's Message Batches. They have no labels, and their requests go with the creation."""

import json
from dataclasses import replace

import httpx2

from babaisai.models.batches.batch_api import BatchApi, Outcome, Status, not_run
from babaisai.models.failures import from_error_field
from babaisai.models.providers.anthropic import headers_for
from babaisai.models.providers.wire import Json

_CLOCK_ERROR = 300  # seconds by which our clock may be ahead of the provider's


class AnthropicBatches(BatchApi):
    most_requests = 100_000
    most_bytes = 255_000_000  # of 256 MB, with room for what holds the lines
    has_labels = False

    def line(self, request_id: str, body: Json) -> Json:
        return {"custom_id": request_id, "params": body}

    def read(self, line: Json) -> tuple[str, Outcome]:
        request_id, result = line["custom_id"], line["result"]
        if result["type"] == "succeeded":
            return request_id, self.reply_in(result["message"])
        if result["type"] != "errored":
            return request_id, not_run(f"ended with this request {result['type']}")
        failed = from_error_field(result["error"].get("error") or result["error"], usual=500)
        return request_id, replace(failed, billed=False)

    async def upload(self, lines: list[bytes]) -> list[Json]:
        return list(map(json.loads, lines))

    async def create(self, uploaded: list[Json], label: str) -> str:
        batches, headers = self.provider.client.messages.batches, headers_for(uploaded[0]["params"])
        return (await batches.create(requests=uploaded, extra_headers=headers)).id

    async def find(self, label: str, size: int, created: float) -> list[str]:
        return [
            batch.id
            async for batch in self.provider.client.messages.batches.list(limit=100)
            if batch.created_at.timestamp() > created - _CLOCK_ERROR
            and sum(batch.request_counts.to_dict().values()) == size
        ]

    async def status(self, batch_id: str) -> Status:
        client = self.provider.client
        batch = await client.messages.batches.retrieve(batch_id)
        if batch.processing_status != "ended":
            counts = batch.request_counts
            return Status(counts.succeeded + counts.errored)
        results = await client.get(batch.results_url, cast_to=httpx2.Response)
        is_cancelled = batch.cancel_initiated_at is not None
        return Status(rows=self.rows_in(results.content), is_cancelled=is_cancelled)
