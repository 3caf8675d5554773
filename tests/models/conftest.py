"""A loopback server, and a way to ask a model through it."""

import asyncio
from importlib.metadata import version

import pytest

from babaisai.models import Caller, Message, Policy, load_model
from tests.models.loopback import KEY
from tests.running import PROVIDERS

QUESTION = (Message("user", ("What is the plan?",)),)
NEED_NEWER_OPENAI = (
    "vertex/gpt-6-luna",
    "bedrock/openai.gpt-oss-120b-1:0",
    "bedrock-responses/openai.gpt-6-luna",
)
CLOUD_MODELS = (
    *("azure/gpt-6-luna", "azure-responses/gpt-6-luna", "azure/claude-sonnet-4-6"),
    *("vertex/gemini-3.8-flash", "vertex/claude-sonnet-4-6"),
    "bedrock/global.anthropic.claude-sonnet-4-6",
    *(() if version("openai").startswith("2.") else NEED_NEWER_OPENAI),  # as beside verifiers
)


@pytest.fixture(params=PROVIDERS)
def provider(request):
    return request.param


@pytest.fixture
def clouds(server, monkeypatch, tmp_path):
    """Made-up keys. No SDK may seek real credentials, or reach past the loopback server."""
    keys = ("AZURE_OPENAI_API_KEY", "GOOGLE_CLOUD_API_KEY", "AWS_BEARER_TOKEN_BEDROCK")
    variables = dict.fromkeys(keys, KEY) | {
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_GCE_CHECK": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
        "https_proxy": server.url("cloud"),
        "no_proxy": "127.0.0.1",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    server.models = CLOUD_MODELS
    return server


@pytest.fixture
def ask(server):
    """Ask in turn, or all at once, and give the replies. `ask.retries` lists what was shown."""

    def run(model, *requests, settings=None, together=False, **policy):
        async def all_of_them():
            chosen = load_model(model, settings) if isinstance(model, str) else model
            async with Caller(chosen, Policy(**policy), run.retries.append) as caller:
                if together:
                    return await asyncio.gather(*map(caller.ask, requests))
                return [await caller.ask(messages) for messages in requests or [QUESTION]]

        return asyncio.run(all_of_them())

    run.retries = []
    return run
