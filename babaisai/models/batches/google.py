"""The Gemini API's batches, from a file."""

import io
from typing import Any

from babaisai.models.batches.batch_api import BatchApi, Outcome, Status, not_run, row_error
from babaisai.models.providers.wire import Json

_ENDINGS = ("SUCCEEDED", "FAILED", "CANCELLED", "EXPIRED")  # the first also ends PARTIALLY_...
_STATUS_OF = {3: 400, 5: 404, 7: 403, 8: 429, 9: 400, 16: 401}  # a row's error has gRPC's codes


class GoogleBatches(BatchApi):
    most_requests = 100_000
    most_bytes = 500_000_000  # the API takes 2 GB, which is more than we would hold in memory

    def line(self, request_id: str, body: Json) -> Json:
        return {"key": request_id, "request": body}

    def read(self, line: Json) -> tuple[str, Outcome]:
        if "response" in line:
            return line["key"], self.reply_in(line["response"])
        error = line.get("error") or line["status"]
        code = error.get("code", 0)
        return line["key"], row_error(code if code >= 400 else _STATUS_OF.get(code, 500), error)

    async def upload(self, lines: list[bytes]) -> str:
        files, content = self.provider.client.aio.files, io.BytesIO(b"".join(lines))
        return (await files.upload(file=content, config={"mime_type": "jsonl"})).name

    async def create(self, uploaded: str, label: str) -> str:
        batch = await self.provider.client.aio.batches.create(
            model=self.provider.model, src=uploaded, config={"display_name": label}
        )
        return batch.name

    async def find(self, label: str, size: int, created: float) -> list[str]:
        async for batch in await self.provider.client.aio.batches.list(config={"page_size": 100}):
            if batch.display_name == label:
                return [batch.name]
        return []

    async def status(self, batch_id: str) -> Status:
        batch = await self.provider.client.aio.batches.get(name=batch_id)
        state = str(batch.state.value if batch.state else "").rpartition("_")[2]
        if state not in _ENDINGS:
            return Status()
        file = batch.dest and batch.dest.file_name
        return Status(
            rows=self.rows_in(await self._download(file)) if file else {},
            error=None if state == "SUCCEEDED" else not_run(f"ended as {state.lower()}"),
            is_cancelled=state == "CANCELLED",
        )

    async def _download(self, file: str) -> bytes:
        """The API answers with a redirect, which may be followed if the key stays at home."""
        http, home = self.provider.host.http, self.provider.host.parts.hostname

        async def guard_key(request: Any) -> None:
            if request.url.host != home:
                request.headers.pop("x-goog-api-key", None)

        http.event_hooks["request"].append(guard_key)
        http.follow_redirects = True
        try:
            return await self.provider.client.aio.files.download(file=file)
        finally:
            http.follow_redirects = False
            http.event_hooks["request"].remove(guard_key)
