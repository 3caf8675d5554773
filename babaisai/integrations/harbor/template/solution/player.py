"""Send the answers in answers.json to the MCP server at a URL, with the standard library alone.

They are in the order of a test in which every level is won, so the test must not have begun.
"""

import json
import sys
import urllib.request
from itertools import count
from pathlib import Path
from typing import Any

PROTOCOL = "2025-06-18"
TAKES_AN_ANSWER = {"execute_commands": "commands", "submit_moves": "moves", "submit_plan": "plan"}
HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream",
    "MCP-Protocol-Version": PROTOCOL,
}

_ids = count(1)
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def send(url: str, **message: Any) -> bytes:
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    with _direct.open(urllib.request.Request(url, body, HEADERS)) as response:
        return response.read()


def ask(url: str, method: str, **params: Any) -> dict[str, Any]:
    reply = json.loads(send(url, id=next(_ids), method=method, params=params))
    if "error" in reply or reply["result"].get("isError"):
        sys.exit(f"The server refused a call. Has the test already begun? {reply}")
    return reply["result"]


def play(url: str, answers: list[str]) -> None:
    client = {"name": "reference", "version": "1"}
    ask(url, "initialize", protocolVersion=PROTOCOL, capabilities={}, clientInfo=client)
    send(url, method="notifications/initialized")
    (tool,) = TAKES_AN_ANSWER.keys() & {it["name"] for it in ask(url, "tools/list")["tools"]}
    for number, line in enumerate(answers, 1):
        ask(url, "tools/call", name="next_level")
        arguments = {TAKES_AN_ANSWER[tool]: line.partition(": ")[2], "level": number}
        ask(url, "tools/call", name=tool, arguments=arguments)
    print(f"Levels answered: {len(answers)}")


if __name__ == "__main__":
    try:
        play(sys.argv[1], json.loads(Path(__file__).with_name("answers.json").read_bytes()))
    except OSError as error:
        sys.exit(f"Cannot play at {sys.argv[1]}: {error}. Is the task's server ready?")
