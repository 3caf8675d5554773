"""Which providers have batches."""

from typing import Any

from babaisai.errors import UserError
from babaisai.models.batches.anthropic import AnthropicBatches
from babaisai.models.batches.batch_api import BatchApi
from babaisai.models.batches.google import GoogleBatches
from babaisai.models.batches.openai import OpenAIBatches
from babaisai.models.providers.provider import Provider

BATCH_APIS: dict[str, type[BatchApi]] = {
    "openai": OpenAIBatches,
    "openai-responses": OpenAIBatches,
    "google": GoogleBatches,
    "anthropic": AnthropicBatches,
}


def has_batches(model: object) -> bool:
    return isinstance(model, Provider) and model.prefix in BATCH_APIS


def with_batches(model: Any) -> Provider:
    if not has_batches(model):
        names = ", ".join(f"{prefix}/..." for prefix in BATCH_APIS)
        raise UserError(f"--batch is only for models named {names}. Leave it out.", "batch")
    return model
