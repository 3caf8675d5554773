"""Gemini and Claude on Google Cloud's Vertex AI."""

import os
import re
from collections.abc import Sequence
from typing import Any

from babaisai.errors import UserError
from babaisai.models.clouds.adapter import NO_KEY, Adapter, variable
from babaisai.models.clouds.translation import claude_fields
from babaisai.models.failures import RequestError
from babaisai.models.messages import Message
from babaisai.models.providers.anthropic import Anthropic
from babaisai.models.providers.provider import Json, merged

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_SAMPLING_VERSION = {"anthropic_version": "vertex-2023-10-16"}  # the current one has no sampling
_LOGIN = "`gcloud auth application-default login`"


class Vertex(Adapter):
    prefix = "vertex"
    key_variables = ("GOOGLE_CLOUD_API_KEY",)
    url_variable = "GOOGLE_VERTEX_BASE_URL"
    has_login = True

    _credentials: Any = None

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._project = variable("GOOGLE_CLOUD_PROJECT")
        self._location = variable("GOOGLE_CLOUD_LOCATION") or "global"
        if not re.fullmatch(r"[a-z\d-]+", self._location):
            raise UserError("GOOGLE_CLOUD_LOCATION must be a name such as global or us-central1.")
        if self._location == "global":
            self.home = "https://aiplatform.googleapis.com"
        elif self._location in ("us", "eu"):
            self.home = f"https://aiplatform.{self._location}.rep.googleapis.com"
        else:
            self.home = f"https://{self._location}-aiplatform.googleapis.com"
        super().__init__(*arguments, **options)

    @staticmethod
    def trim(address: str) -> str:
        return address.removesuffix("/v1beta1").removesuffix("/v1")

    def get_ready(self) -> None:
        import google.auth
        from google.auth.exceptions import GoogleAuthError

        file = os.environ.get("GOOGLE_APPLICATION_CREDENTIALS")
        if self._key or not (file or self._project or self.is_at("googleapis.com")):
            return  # a server of one's own needs no login
        try:
            self._credentials, project = google.auth.default(_SCOPES)
        except GoogleAuthError:
            raise UserError(
                f"{self.name} found no credentials that it can use. Run {_LOGIN}, or set "
                f"GOOGLE_APPLICATION_CREDENTIALS or {self.key_variables[0]} in the environment."
            ) from None
        self._project = self._project or project
        self.key_variables = (f"GOOGLE_APPLICATION_CREDENTIALS, or run {_LOGIN}",)
        if not self._project:
            raise UserError(f"{self.name} needs a project. Set GOOGLE_CLOUD_PROJECT.")

    def connect(self, key: str, address: str, http: Any) -> Any:
        if self.maker is Anthropic:
            return self._claude(key, address, http)
        from google import genai
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google_cloud import GoogleCloudProvider

        # pydantic-ai has no further fields for Gemini, so the client adds them.
        options = genai.types.HttpOptions(
            base_url=address, httpx_async_client=http, extra_body=self._gemini_fields()
        )
        login: Json = {"api_key": key}
        if self._credentials:
            place = {"project": self._project, "location": self._location}
            login = {"credentials": self._credentials, **place}
        client = genai.Client(vertexai=True, http_options=options, **login)
        return GoogleModel(self.model, provider=GoogleCloudProvider(client=client))

    def _claude(self, key: str, address: str, http: Any) -> Any:
        from anthropic import AsyncAnthropicVertex
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        login: Json = (
            {"credentials": self._credentials} if self._credentials else {"access_token": key}
        )
        client = AsyncAnthropicVertex(
            region=self._location,
            project_id=self._project or NO_KEY,
            base_url=f"{address}/v1",
            http_client=http,
            max_retries=0,
            timeout=http.timeout,
            **login,
        )
        self.cache_marks = 4
        return AnthropicModel(self.model, provider=AnthropicProvider(anthropic_client=client))

    def model_settings(self, messages: Sequence[Message]) -> Json:
        if self.maker is not Anthropic:
            return {} if self.settings.thinking_budget == 0 else {"thinking_summary": True}
        fields = merged(claude_fields(self.settings), self.settings.extra_body)
        samples = {*self.settings.given(), *fields} & {"temperature", "top_p", "top_k"}
        return {"extra_body": (_SAMPLING_VERSION if samples else {}) | fields}

    async def request(self, client: Any, *arguments: Any) -> Any:
        if self.maker is not Anthropic:
            return await client.request(*arguments)
        async with client.request_stream(*arguments) as stream:  # as a long reply must be
            async for _ in stream:
                pass
        return stream.get()

    def _gemini_fields(self) -> Json:
        thinking = self.settings.renamed(thinking_budget="thinkingBudget")
        if effort := self.settings.reasoning_effort:
            thinking["thinkingLevel"] = effort.upper()
        config: Json = {"thinkingConfig": thinking} if thinking else {}
        if detail := self.settings.image_detail:
            config["mediaResolution"] = f"MEDIA_RESOLUTION_{detail.upper()}"
        return merged({"generationConfig": config}, self.settings.extra_body)

    def failure(self, error: BaseException) -> RequestError | None:
        from google.auth.exceptions import GoogleAuthError, TransportError

        if not isinstance(error, GoogleAuthError):
            return super().failure(error)
        is_temporary = isinstance(error, TransportError) or error.retryable
        return RequestError(
            f"cannot log in: {error}", "passing" if is_temporary else "key", billed=False
        )
