"""A loopback server, and a way to ask a model through it."""

import asyncio

import pytest

from babaisai.models import Caller, Message, Policy, load_model
from tests.running import PROVIDERS

QUESTION = (Message("user", ("What is the plan?",)),)


@pytest.fixture(params=PROVIDERS)
def provider(request):
    return request.param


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
