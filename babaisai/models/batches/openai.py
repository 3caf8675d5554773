"""OpenAI's Batch API, whose lines vLLM's offline runner reads and writes too."""

import json

from babaisai.models.batches.batch_api import BatchApi, Outcome, Status, not_run, row_error
from babaisai.models.failures import RequestError
from babaisai.models.providers.wire import Json


class OpenAIBatches(BatchApi):
    most_requests = 50_000
    most_bytes = 200_000_000

    @property
    def _url(self) -> str:
        return f"/v1{self.provider.path}"

    def line(self, request_id: str, body: Json) -> Json:
        return {"custom_id": request_id, "method": "POST", "url": self._url, "body": body}

    def read(self, line: Json) -> tuple[str, Outcome]:
        request_id, error = str(line["custom_id"]), line.get("error")
        response = line.get("response") or {}
        code = response.get("status_code", 200)
        if code != 200:
            return request_id, row_error(code, response.get("body") or error)
        if error:
            return request_id, RequestError(json.dumps(error), billed=False)
        return request_id, self.reply_in(dict(response["body"]))

    async def upload(self, lines: list[bytes]) -> str:
        file = ("requests.jsonl", b"".join(lines))
        return (await self.provider.client.files.create(file=file, purpose="batch")).id

    async def create(self, uploaded: str, label: str) -> str:
        batch = await self.provider.client.batches.create(
            input_file_id=uploaded,
            endpoint=self._url,
            completion_window="24h",
            metadata={"label": label},
        )
        return batch.id

    async def find(self, label: str, size: int, created: float) -> list[str]:
        async for batch in self.provider.client.batches.list(limit=100):
            if (batch.metadata or {}).get("label") == label:
                return [batch.id]
        return []

    async def status(self, batch_id: str) -> Status:
        client = self.provider.client
        batch = await client.batches.retrieve(batch_id)
        if batch.status not in ("completed", "failed", "expired", "cancelled"):
            counts = batch.request_counts
            return Status((counts.completed or 0) + (counts.failed or 0) if counts else 0)
        names = filter(None, (batch.output_file_id, batch.error_file_id))
        files = [(await client.files.content(name)).content for name in names]
        faults = (batch.errors.data if batch.errors else None) or []
        why = " ".join([batch.status, *(f"({each.code}: {each.message})" for each in faults[:1])])
        return Status(
            rows=self.rows_in(*files),
            error=None if batch.status == "completed" else not_run(f"ended as {why}"),
            is_cancelled=batch.status == "cancelled",
        )
