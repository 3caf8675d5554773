"""The providers by name."""

import math
from collections.abc import Sequence

from babaisai.errors import UserError, unknown
from babaisai.models.clouds.bedrock import Bedrock
from babaisai.models.clouds.openai import Azure, Responses
from babaisai.models.clouds.vertex import Vertex
from babaisai.models.messages import Message
from babaisai.models.providers.anthropic import Anthropic
from babaisai.models.providers.google import Google
from babaisai.models.providers.openai import OpenAI
from babaisai.models.providers.provider import Provider
from babaisai.models.settings import Settings

CLOUDS = (Responses, Azure, Vertex, Bedrock)
_CLASSES: dict[str, type[Provider]] = {
    kind.prefix: kind for kind in (OpenAI, Google, Anthropic, *CLOUDS)
}
PROVIDERS = tuple(_CLASSES)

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
    if prefix not in _CLASSES:
        raise unknown("provider", prefix, PROVIDERS)
    if not model.strip() or not model.isprintable():
        raise UserError(f"Give the model's name after the provider, as in {prefix}/NAME.")
    return _CLASSES[prefix](model.strip(), settings or Settings(), base_url, need_key, key_variable)


def estimate_tokens(name: str, messages: Sequence[Message]) -> int:
    """About how many input tokens a request holds."""
    kind, model = _class_and_model(name)
    return sum(
        _TOKENS_PER_MESSAGE
        + math.ceil(len(message.text) / CHARACTERS_PER_TOKEN)
        + sum(kind.picture_tokens(model, *picture.size) for picture in message.pictures)
        for message in messages
    )


def shortest_cached(name: str) -> int:
    kind, model = _class_and_model(name)
    return kind.shortest_cached(model)


def _class_and_model(name: str) -> tuple[type[Provider], str]:
    """Other models are counted as OpenAI's are."""
    prefix, _, model = name.partition("/")
    return _CLASSES.get(prefix, OpenAI), model
