"""OpenAI's Responses API, and Azure's Chat Completions."""

import re
from collections.abc import Sequence
from typing import Any, ClassVar
from urllib.parse import parse_qs

from babaisai.errors import UserError
from babaisai.models import keys
from babaisai.models.clouds.adapter import Adapter
from babaisai.models.messages import Message
from babaisai.models.providers.openai import OpenAI, cache_key
from babaisai.models.providers.provider import Json, merged

# These would replace the prompt, or put off the reply.
_RESERVED = ("input", "instructions", "previous_response_id", "conversation", "background")


class Responses(Adapter):
    prefix = "openai-responses"
    home = OpenAI.home
    key_variables = OpenAI.key_variables
    url_variable = OpenAI.url_variable
    lacks: ClassVar = OpenAI.lacks

    @staticmethod
    def trim(address: str) -> str:
        return address.removesuffix("/responses")

    def connect(self, key: str, address: str, http: Any) -> Any:
        from openai import AsyncOpenAI
        from pydantic_ai.models.openai import OpenAIResponsesModel
        from pydantic_ai.providers.openai import OpenAIProvider

        client = AsyncOpenAI(api_key=key, base_url=address, **_options(http))
        model = OpenAIResponsesModel(self.model, provider=OpenAIProvider(openai_client=client))
        self.cache_marks = _cache_marks(model)
        return model

    def model_settings(self, messages: Sequence[Message]) -> Json:
        extra = self.settings.extra_body or {}
        if name := next((name for name in _RESERVED if name in extra), None):
            raise UserError(f"--extra-body cannot set {name!r}, which the run decides. Remove it.")
        settings = self.settings.renamed(reasoning_effort="openai_reasoning_effort")
        if ends := [index for index, message in enumerate(messages) if message.cache]:
            settings["openai_prompt_cache_key"] = cache_key(messages[: ends[0] + 1])
        if "reasoning" in extra:  # the SDK would put the user's object in the place of ours
            extra = merged({"reasoning": self.settings.renamed(reasoning_effort="effort")}, extra)
        return settings | {"openai_store": False, "thinking_summary": True, "extra_body": extra}


class Azure(Adapter):
    """The model's name is that of a deployment."""

    prefix = "azure"
    home = "https://RESOURCE.openai.azure.com"  # no address is Azure's for everyone
    key_variables = ("AZURE_OPENAI_API_KEY",)
    url_variable = "AZURE_OPENAI_ENDPOINT"
    lacks: ClassVar = OpenAI.lacks

    def get_ready(self) -> None:
        if not self.endpoint:
            raise UserError(
                f"{self.name} needs your resource's address. Set {self.url_variable}, "
                f"or give --base-url {self.home}."
            )
        if not self._key and self.is_at("azure.com"):
            raise UserError(f"{self.name} needs a key. Set {self.key_variables[0]}.")

    @staticmethod
    def trim(address: str) -> str:
        return re.sub(r"/openai(/v1|/deployments/[^/]+)?(/chat/completions)?$", "", address)

    def connect(self, key: str, address: str, http: Any) -> Any:
        from openai import AsyncAzureOpenAI, AsyncOpenAI
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers.azure import AzureProvider

        in_query = parse_qs(self._url.query).get("api-version")
        client: Any
        if version := in_query or keys.lookup(["OPENAI_API_VERSION"]):
            client = AsyncAzureOpenAI(
                azure_endpoint=address, api_version=version[-1], api_key=key, **_options(http)
            )
        else:
            url = address if address.endswith("/v1") else f"{address}/openai/v1"
            client = AsyncOpenAI(api_key=key, base_url=url, **_options(http))
        model = OpenAIChatModel(self.model, provider=AzureProvider(openai_client=client))
        self.cache_marks = _cache_marks(model)
        return model

    def model_settings(self, messages: Sequence[Message]) -> Json:
        return self.settings.renamed(
            reasoning_effort="openai_reasoning_effort", extra_body="extra_body"
        )


def _cache_marks(model: Any) -> int:
    return 3 if model.profile.get("supports_cache") else 0


def _options(http: Any) -> Json:
    return {"http_client": http, "max_retries": 0, "timeout": http.timeout}
