"""Which providers have batches."""

from babaisai.models.batches.anthropic import AnthropicBatches
from babaisai.models.batches.batch_api import BatchApi
from babaisai.models.batches.google import GoogleBatches
from babaisai.models.batches.openai import OpenAIBatches

BATCH_APIS: dict[str, type[BatchApi]] = {
    "openai": OpenAIBatches,
    "openai-responses": OpenAIBatches,
    "google": GoogleBatches,
    "anthropic": AnthropicBatches,
}
