"""Long replies through the whole command, beside the bare SDK reading the same streams."""

import os
from tempfile import TemporaryDirectory

from benchmarks.harness import server
from benchmarks.processes import COMMAND, run_measured
from benchmarks.rows import Row

_BARE_SDK = """
import asyncio, sys, openai

async def ask(client):
    messages = [{"role": "user", "content": "?"}]
    stream = await client.chat.completions.create(model="m", messages=messages, stream=True)
    deltas = (chunk.choices[0].delta async for chunk in stream)
    return "".join([getattr(delta, "reasoning_content", "") async for delta in deltas])

async def main(replies):
    async with openai.AsyncOpenAI() as client:
        await asyncio.gather(*(ask(client) for _ in range(replies)))

asyncio.run(main(int(sys.argv[1])))
"""


def long_streams(quick: bool, model: str = "openai/m") -> Row:
    replies, tokens, of_peer = (8, 10_000, 2) if quick else (200, 100_000, 16)

    def ours(length: int) -> tuple[float, float]:
        with TemporaryDirectory() as out:
            flags = f"--model={model}", "--suite=goto_win", "--shots=0", "--seeds=1", f"--out={out}"
            size = f"--generations={replies}", "--concurrency=64"
            return _measured(length, COMMAND, "eval", *flags, *size)

    def peer(length: int) -> float:
        return _measured(length, _BARE_SDK, str(of_peer))[0] * replies / of_peer

    # What a run of empty replies takes is not the cost of streaming.
    (empty, _), (whole, memory) = ours(0), ours(tokens)
    spent, theirs = whole - empty, peer(tokens) - peer(0)
    figures = f"{memory:.0f} MB, {spent:.0f} s of CPU"
    growth = 0 if quick else spent / (ours(tokens // 4)[0] - empty)
    return Row(
        f"Streaming {replies} replies of {tokens:,} tokens, 64 at once",
        figures,
        f"The bare SDK, {theirs:.0f} s",
        f"{spent / theirs:.2f}×; {growth:.1f}× the CPU of replies a quarter as long",
        "under 500 MB, and about 4×",
        memory < 500 and growth < 5,
    )


def _measured(tokens: int, code: str, *arguments: str) -> tuple[float, float]:
    """Seconds of CPU, and megabytes."""
    with server(delay=0, reasoning=tokens):
        before = sum(os.times()[2:4])
        memory = run_measured(code, *arguments)[1]
        return sum(os.times()[2:4]) - before, memory
