"""The three wire formats, as the loopback server reads and writes them."""

import json
import re

_FINISH = {
    "openai": {"answered": "stop", "truncated": "length", "refused": "content_filter"},
    "google": {"answered": "STOP", "truncated": "MAX_TOKENS", "refused": "SAFETY"},
    "anthropic": {"answered": "end_turn", "truncated": "max_tokens", "refused": "refusal"},
}
_PATHS = {
    "openai": r"/v1/chat/completions",
    "google": r"/v1(beta)?/models/.+:generateContent",
    "anthropic": r"/v1/messages",
}


def turns(provider, body):
    """A request's (role, parts). A part is (is a picture, its text or base64, has a cache mark)."""
    if provider == "google":
        system = body.get("systemInstruction", {}).get("parts")
        found = [(t["role"].replace("model", "assistant"), t["parts"]) for t in body["contents"]]
    else:
        system = body.get("system")
        found = [(turn["role"], turn["content"]) for turn in body["messages"]]
    return [
        (role, [(False, parts, False)] if isinstance(parts, str) else [_part(p) for p in parts])
        for role, parts in ([("system", system)] if system else []) + found
    ]


def _part(part):
    marked = "cache_control" in part or "prompt_cache_breakpoint" in part
    if "text" in part:
        return False, part["text"], marked
    if "image_url" in part:
        return True, part["image_url"]["url"].removeprefix("data:image/png;base64,"), marked
    return True, (part.get("source") or part["inlineData"])["data"], marked


def caches_by_marks(request):
    newer = re.match(r"gpt-(5\.[6-9]|[6-9])", request.model)
    return request.provider == "anthropic" or (request.provider == "openai" and bool(newer))


def complaint(request):
    """What the real API would reject in this request, if anything."""
    parts = [part for _, parts in request.turns for part in parts]
    marks = sum(marked for _, _, marked in parts)
    if not re.fullmatch(_PATHS[request.provider], request.path.partition("?")[0]):
        return f"No such path: {request.path}"
    if "n" in request.body:
        return "Unsupported parameter: 'n'."
    if request.provider == "anthropic" and "max_tokens" not in request.body:
        return "max_tokens: Field required"
    is_latest = request.headers.get("anthropic-version", "") >= "2026-10-21"
    if is_latest and (sampling := request.body.keys() & {"temperature", "top_p", "top_k"}):
        return f"{min(sampling)}: Extra inputs are not permitted"
    if request.provider != "openai" and not all(data for _, data, _ in parts):
        return "Text content blocks must be non-empty."
    if marks > 4:
        return "A maximum of 4 blocks with a cache mark may be provided."
    if marks and not caches_by_marks(request):
        return "Unknown parameter: 'prompt_cache_breakpoint'."
    return None


def answer(request, answer, usage):
    reason = _FINISH[request.provider][answer.status] if answer.finish == "" else answer.finish
    version, thought = answer.version or f"{request.model}-loopback", answer.thought
    if request.provider == "openai":
        message = {"role": "assistant", "content": answer.text or None}
        message |= {"reasoning_content": thought} if answer.reasoning else {}
        return {
            "id": "chatcmpl-0",
            "object": "chat.completion",
            "created": 0,
            "service_tier": answer.tier,
            "model": version,
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {
                "prompt_tokens": usage.input,
                "completion_tokens": usage.output,
                "total_tokens": usage.input + usage.output,
                "prompt_tokens_details": {
                    "cached_tokens": usage.cached,
                    "cache_write_tokens": usage.cache_write,
                },
                "completion_tokens_details": {"reasoning_tokens": usage.reasoning},
            },
        }
    if request.provider == "google":
        parts = [{"text": thought, "thought": True}] if answer.reasoning else []
        parts += [{"text": answer.text}] if answer.text else []
        content = {"role": "model", **({"parts": parts} if parts else {})}
        counts = {
            "promptTokenCount": usage.input,
            "cachedContentTokenCount": usage.cached,
            "candidatesTokenCount": usage.output - usage.reasoning,
            "thoughtsTokenCount": usage.reasoning,
            "serviceTier": answer.tier,
        }
        ending = {"finishReason": reason, "continuationToken": answer.continuation}
        return {
            "modelVersion": version,
            "candidates": [{"content": content} | {k: v for k, v in ending.items() if v}],
            "usageMetadata": {name: count for name, count in counts.items() if count},
        }
    blocks = [{"type": "thinking", "thinking": thought}] if answer.reasoning else []
    return {
        "type": "message",
        "role": "assistant",
        "model": version,
        "content": blocks + ([{"type": "text", "text": answer.text}] if answer.text else []),
        "stop_reason": reason,
        "usage": {
            "input_tokens": usage.input - usage.cached - usage.cache_write,
            "cache_read_input_tokens": usage.cached,
            "cache_creation_input_tokens": usage.cache_write,
            "output_tokens": usage.output,
            "output_tokens_details": {"thinking_tokens": usage.reasoning},
            "speed": answer.tier,
        },
    }


def stream(body):
    """Anthropic's events for a message. Only the last usage has the whole output."""
    opening = body | {"content": [], "stop_reason": None}
    opening["usage"] = body["usage"] | {"output_tokens": 1}
    events = [("message_start", {"message": opening}), ("ping", {})]
    for index, block in enumerate(body["content"]):
        kind = block["type"]
        events.append(
            ("content_block_start", {"index": index, "content_block": block | {kind: ""}})
        )
        for piece in (block[kind][:3], block[kind][3:]):
            delta = {"type": f"{kind}_delta", kind: piece}
            events.append(("content_block_delta", {"index": index, "delta": delta}))
        events.append(("content_block_stop", {"index": index}))
    usage = {"input_tokens": None, "output_tokens": body["usage"]["output_tokens"]}
    events.append(
        ("message_delta", {"delta": {"stop_reason": body["stop_reason"]}, "usage": usage})
    )
    return sent_events([*events, ("message_stop", {})])


def sent_events(events):
    return "".join(
        f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n" for name, data in events
    )


def fault(request, fault):
    """The status, body and headers of a fault."""
    status, body = _fault(request, fault.name)
    headers = {} if fault.retry_after is None else {"retry-after": fault.retry_after}
    return status, body if fault.body is None else fault.body, headers


def _fault(request, name):
    if name == "html":
        return 200, "<html><body>Please sign in to the network</body></html>"
    if name == "broken-json":
        return 200, '{"choices": [{"mess'
    if name in ("empty", "cut", "drop", "hang"):
        return 200, {"choices": [], "candidates": [], "content": []}
    status, message, details = _error(request, name)
    error = {"message": message, **({"code": status} if request.provider == "google" else {})}
    return status, {"error": error | details}


def _error(request, name):
    provider, headers = request.provider, request.headers
    if name == "key":  # which the providers echo
        sent = headers.get("x-api-key") or headers.get("x-goog-api-key")
        sent = sent or headers.get("authorization", "").removeprefix("Bearer ")
        if provider == "google":
            return 400, f"API key not valid: {sent}", {"status": "INVALID_ARGUMENT"}
        return 401, f"Incorrect API key provided: {sent}.", {"type": "authentication_error"}
    if name == "quota":
        spent = "You exceeded your current quota."
        daily = [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}]
        return {
            "openai": (429, spent, {"type": "insufficient_quota"}),
            "google": (429, spent, {"status": "RESOURCE_EXHAUSTED", "details": daily}),
            "anthropic": (400, "Your credit balance is too low.", {}),
        }[provider]
    if name == "model":
        return 404, f"The model {request.model} does not exist.", {}
    if name == "parameter":
        return 400, "Unsupported parameter: 'temperature' is not supported with this model.", {}
    if name == "too-long":
        return 400, "This model's maximum context length is exceeded.", {}
    return int(name), "Rate limit reached." if name == "429" else "The server is overloaded.", {}
