"""A server on 127.0.0.1 for the Responses API, Azure, Vertex and Bedrock, and Google's tokens."""

import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from babaisai.models import Usage
from tests.models import protocols
from tests.models.loopback import Answer, Fault

USAGE = Usage(input=2_000, output=300, cached=1_500, reasoning=200)
TOKEN = "ya29.made-up-access-token"
_PATHS = {
    "/responses": "responses",
    "/chat/completions": "openai",
    ":generateContent": "google",
    "awPredict": "anthropic",
    "/converse": "converse",
}


class Clouds(ThreadingHTTPServer):
    """`script` holds the next responses: an Answer, a Fault, or a body to send with status 200."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.script = [], deque()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def respond(self, request):
        self.requests.append(request)
        response = self.script.popleft() if self.script else Answer("Plan: goto[key]")
        if isinstance(response, Fault):
            status, body, headers = protocols.fault(request, response)
            if request.provider == "converse" and isinstance(body, dict):
                body = body.get("error", body)
            return status, body, headers
        if not isinstance(response, Answer):
            return 200, response, {}
        if request.provider in _OWN_FORMATS:
            return 200, _OWN_FORMATS[request.provider](response), {}
        body = {"id": "0"} | protocols.answer(request, response, USAGE)
        return 200, protocols.stream(body) if request.body.get("stream") else body, {}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        content = self.rfile.read(int(self.headers["content-length"]))
        if self.path == "/token":
            return self._send(200, {"access_token": TOKEN, "expires_in": 3600}, {})
        provider = next(name for end, name in _PATHS.items() if end in self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = SimpleNamespace(
            provider=provider, model="m", path=self.path, headers=headers, body=json.loads(content)
        )
        if self.server.script and self.server.script[0] == Fault("drop"):
            self.server.respond(request)
            return None
        return self._send(*self.server.respond(request))

    def _send(self, status, body, headers):
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        kind = "text/event-stream" if content.startswith(b"event:") else "application/json"
        self.send_response(status)
        for name, value in {
            "content-type": kind,
            "content-length": len(content),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


def _response(answer):
    text = {"type": "output_text", "text": answer.text, "annotations": []}
    if answer.status == "refused":
        text = {"type": "refusal", "refusal": answer.text}
    summary = [{"type": "summary_text", "text": answer.thought}]
    output = [{"type": "reasoning", "id": "r", "summary": summary}] if answer.reasoning else []
    if answer.text:
        output.append({"type": "message", "id": "m", "role": "assistant", "content": [text]})
    reason = answer.finish or ("max_output_tokens" if answer.status == "truncated" else None)
    return {
        "id": "0",
        "object": "response",
        "created_at": 1,
        "model": "m-loopback",
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "service_tier": answer.tier,
        "output": output,
        "usage": {
            "input_tokens": USAGE.input,
            "input_tokens_details": {"cached_tokens": USAGE.cached},
            "output_tokens": USAGE.output,
            "output_tokens_details": {"reasoning_tokens": USAGE.reasoning},
            "total_tokens": USAGE.input + USAGE.output,
        },
    }


def _converse(answer):
    reasons = {"answered": "end_turn", "truncated": "max_tokens", "refused": "guardrail_intervened"}
    thought = {"reasoningContent": {"reasoningText": {"text": answer.thought}}}
    content = ([thought] if answer.reasoning else []) + [{"text": answer.text}]
    return {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": answer.finish or reasons[answer.status],
        "usage": {
            "inputTokens": USAGE.input - USAGE.cached,
            "cacheReadInputTokens": USAGE.cached,
            "outputTokens": USAGE.output,
            "totalTokens": USAGE.input + USAGE.output,
        },
    }


_OWN_FORMATS = {"responses": _response, "converse": _converse}
