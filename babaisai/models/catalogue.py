"""The providers by name."""

import math
from collections.abc import Sequence

from babaisai.errors import UserError, unknown
from babaisai.models.messages import Message
from babaisai.models.providers.anthropic import Anthropic
from babaisai.models.providers.cloud_hosts import Azure, Bedrock, Vertex
from babaisai.models.providers.google import Google
from babaisai.models.providers.hosts import AnthropicHost, GoogleHost, Host, OpenAIHost
from babaisai.models.providers.openai import OpenAI
from babaisai.models.providers.provider import Provider
from babaisai.models.providers.responses import Responses
from babaisai.models.settings import Settings

# Each prefix has a host and a usual API. On a cloud, a word in the model's name picks another.
_CLAUDE: dict[str, type[Provider]] = {"claude": Anthropic}
_PREFIXES: dict[str, tuple[type[Host], type[Provider], dict[str, type[Provider]]]] = {
    "openai": (OpenAIHost, OpenAI, {}),
    "google": (GoogleHost, Google, {}),
    "anthropic": (AnthropicHost, Anthropic, {}),
    "openai-responses": (OpenAIHost, Responses, {}),
    "azure": (Azure, OpenAI, _CLAUDE),
    "azure-responses": (Azure, Responses, {}),
    "vertex": (Vertex, Google, _CLAUDE | {"gpt-": Responses}),
    "bedrock": (Bedrock, OpenAI, _CLAUDE),
    "bedrock-responses": (Bedrock, Responses, {}),
}
PROVIDERS = tuple(_PREFIXES)

CHARACTERS_PER_TOKEN = 3.8
_TOKENS_PER_MESSAGE = 4


def load_model(
    name: str,
    settings: Settings | None = None,
    base_url: str | None = None,
    need_key: bool = True,
    key_variable: str | None = None,
) -> Provider:
    """The model PROVIDER/NAME. Sends nothing, so a missing key is named before any work."""
    prefix, _, model = name.partition("/")
    if prefix not in _PREFIXES:
        raise unknown("provider", prefix, PROVIDERS)
    if not model.strip() or not model.isprintable():
        raise UserError(f"Give the model's name after the provider, as in {prefix}/NAME.")
    name, host = f"{prefix}/{model.strip()}", _PREFIXES[prefix][0](base_url, key_variable)
    provider = api_of(name)(name, settings or Settings(), host)
    if need_key:
        host.log_in(name)
    return provider


def api_of(name: str) -> type[Provider]:
    """A user's own model is counted as OpenAI's are."""
    prefix, _, model = name.partition("/")
    _, usual, by_word = _PREFIXES.get(prefix, _PREFIXES["openai"])
    return next((api for word, api in by_word.items() if word in model), usual)


def estimate_tokens(name: str, messages: Sequence[Message]) -> int:
    """About how many input tokens a request holds."""
    kind, model = api_of(name), name.partition("/")[2]
    return sum(
        _TOKENS_PER_MESSAGE
        + math.ceil(len(message.text) / CHARACTERS_PER_TOKEN)
        + sum(kind.picture_tokens(model, *picture.size) for picture in message.pictures)
        for message in messages
    )
