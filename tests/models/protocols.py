"""The four wire formats, as the loopback server reads and writes them."""

import base64
import hashlib
import json
import re

_FINISH = {
    "openai": {"answered": "stop", "truncated": "length", "refused": "content_filter"},
    "google": {"answered": "STOP", "truncated": "MAX_TOKENS", "refused": "SAFETY"},
    "anthropic": {"answered": "end_turn", "truncated": "max_tokens", "refused": "refusal"},
    "responses": {"answered": None, "truncated": "max_output_tokens", "refused": "content_filter"},
}
_VERTEX = r"/v1(beta1)?/(projects/[^/]+/locations/[^/]+/)?publishers"
PATHS = {
    "openai": r"(/v1|/openai/v1|/openai/deployments/[^/]+)/chat/completions",
    "responses": rf"(/v1|/openai(/v1)?|{_VERTEX}/openai/v1)/responses",
    "google": rf"(/v1(beta)?|{_VERTEX}/google)/models/(?P<model>.+):(streamG|g)enerateContent",
    "anthropic": r"(/anthropic)?/v1/messages|/model/(?P<model>.+)/invoke(-with-response-stream)?"
    rf"|{_VERTEX}/anthropic/models/(?P<other>.+):(streamR|r)awPredict",
}
SIGNATURE = base64.b64encode(b"\xfb\xff signed").decode()  # with a + and a /


def turns(provider, body):
    """A request's (role, parts). A part is (is a picture, its text or base64, has a cache mark).

    Reasoning and tool calls are left out.
    """
    system = body.get("system") or body.get("systemInstruction", {}).get("parts")
    listed = body.get("contents") or body.get("input") or body["messages"]
    found = [(t["role"], t.get("parts") or t["content"]) for t in listed if "role" in t]
    return [
        (
            role.replace("model", "assistant"),
            [(False, it, False)] if isinstance(it, str) else list(filter(None, map(_part, it))),
        )
        for role, it in ([("system", system)] if system else []) + found
    ]


def _part(part):
    marked = "cache_control" in part or "prompt_cache_breakpoint" in part
    if "text" in part:
        return False, part["text"], marked
    if url := part.get("image_url"):
        url = url if isinstance(url, str) else url["url"]
        return True, url.removeprefix("data:image/png;base64,"), marked
    picture = part.get("source") or part.get("inlineData")
    return picture and (True, picture["data"], marked)


def limit(body):
    names = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens")
    fields = body | body.get("generationConfig", {})
    return next((fields[name] for name in names if name in fields), None)


def binding(messages):
    """Claude signs its thinking together with all that came before it."""
    text = json.dumps(messages).replace(', "cache_control": {"type": "ephemeral"}', "")
    return hashlib.sha1(text.encode()).hexdigest()


def caches_by_marks(request):
    newer = re.match(r"gpt-(5\.[6-9]|[6-9])", request.model)
    return request.provider == "anthropic" or (request.provider != "google" and bool(newer))


def complaint(request):
    """What the real API would reject in this request, if anything."""
    parts = [part for _, parts in request.turns for part in parts]
    marks = sum(marked for _, _, marked in parts)
    if not re.fullmatch(PATHS[request.provider], request.path.partition("?")[0]):
        return f"No such path: {request.path}"
    if "n" in request.body:
        return "Unsupported parameter: 'n'."
    if request.provider == "anthropic" and "max_tokens" not in request.body:
        return "max_tokens: Field required"
    version = request.body.get("anthropic_version") or request.headers.get("anthropic-version", "")
    is_latest = version[-10:] >= "2026-10-21"
    if is_latest and (sampling := request.body.keys() & {"temperature", "top_p", "top_k"}):
        return f"{min(sampling)}: Extra inputs are not permitted"
    if request.provider != "openai" and not all(data for _, data, _ in parts):
        return "Text content blocks must be non-empty."
    if "resumption" in request.body and "resumption" not in request.headers["anthropic-beta"]:
        return "resumption: Extra inputs are not permitted"
    if "stream_options" in request.body and not request.body.get("stream"):
        return "The 'stream_options' parameter is only allowed when 'stream' is enabled."
    for index, turn in enumerate(request.body["messages"] if version else ()):
        signatures = {block["signature"] for block in turn["content"] if "thinking" in block}
        if signatures - {binding(request.body["messages"][:index])}:
            return f"messages.{index}: Invalid `signature` in `thinking` block"
    for turn in request.body.get("contents", ()):
        if any(
            "functionCall" in p and p.get("thoughtSignature") != SIGNATURE for p in turn["parts"]
        ):
            return "Function call is missing a thought_signature in functionCall parts."
    if marks > 4:
        return "A maximum of 4 blocks with a cache mark may be provided."
    if marks and not caches_by_marks(request):
        return "Unknown parameter: 'prompt_cache_breakpoint'."
    return None


def answer(request, answer, usage):
    reason = _FINISH[request.provider][answer.status] if answer.finish == "" else answer.finish
    version, thought = answer.version or f"{request.model}-2026-01-01", answer.thought
    if request.provider == "openai":
        message = {"role": "assistant", "content": answer.text or None}
        message |= {"reasoning_content": thought} if answer.reasoning else {}
        if answer.call:
            function = {"name": answer.call[0], "arguments": json.dumps(answer.call[1])}
            message["tool_calls"] = [{"id": "call", "type": "function", "function": function}]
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
    if request.provider == "responses":
        return _response(request, answer, usage, reason) | {"model": version}
    if request.provider == "google":
        shows = "includeThoughts" in str(request.body.get("generationConfig"))
        shows |= "gemini" not in request.model
        parts = [{"text": thought, "thought": True}] if answer.reasoning and shows else []
        parts += [{"text": answer.text}] if answer.text else []
        if answer.call:
            parts.append({"functionCall": {"name": answer.call[0], "args": answer.call[1]}})
        if answer.call or (answer.text and answer.reasoning):
            parts[-1]["thoughtSignature"] = SIGNATURE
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
    asked = request.body["messages"]
    signature = binding(asked[:-1] if asked[-1]["role"] == "assistant" else asked)
    blocks = [{"type": "thinking", "thinking": thought, "signature": signature}]
    blocks = blocks if answer.reasoning else []
    blocks += [{"type": "text", "text": answer.text}] if answer.text else []
    if answer.call:
        use = {"type": "tool_use", "id": "call", "name": answer.call[0], "input": answer.call[1]}
        blocks, reason = [*blocks, use], "tool_use"
    resumption = answer.continuation and {"type": "available", "token": answer.continuation}
    return {
        "type": "message",
        "role": "assistant",
        "model": version,
        "content": blocks,
        "stop_reason": reason,
        "stop_details": resumption and {"resumption": resumption},
        "usage": {
            "input_tokens": usage.input - usage.cached - usage.cache_write,
            "cache_read_input_tokens": usage.cached,
            "cache_creation_input_tokens": usage.cache_write,
            "output_tokens": usage.output,
            "output_tokens_details": {"thinking_tokens": usage.reasoning},
            "speed": answer.tier,
        },
    }


def _response(request, answer, usage, reason):
    thought = {"type": "reasoning", "id": "r", "summary": []}
    if request.body.get("reasoning", {}).get("summary"):
        thought["summary"] = [{"type": "summary_text", "text": answer.thought}]
    if "reasoning.encrypted_content" in request.body.get("include", ()):
        thought["encrypted_content"] = SIGNATURE
    output = [thought] if answer.reasoning else []
    if answer.text:
        text = {"type": "output_text", "text": answer.text, "annotations": []}
        output.append({"type": "message", "id": "m", "role": "assistant", "content": [text]})
    if answer.call:
        call = {"name": answer.call[0], "arguments": json.dumps(answer.call[1])}
        output.append({"type": "function_call", "call_id": "call", **call})
    return {
        "id": f"resp_{id(request)}",
        "object": "response",
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "error": None,
        "service_tier": answer.tier,
        "output": output,
        "usage": {
            "input_tokens": usage.input,
            "input_tokens_details": {
                "cached_tokens": usage.cached,
                "cache_write_tokens": usage.cache_write,
            },
            "output_tokens": usage.output,
            "output_tokens_details": {"reasoning_tokens": usage.reasoning},
            "total_tokens": usage.input + usage.output,
        },
    }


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
        }[provider.replace("responses", "openai")]
    if name == "model":
        return 404, f"The model {request.model} does not exist.", {}
    if name == "parameter":
        return 400, "Unsupported parameter: 'temperature' is not supported with this model.", {}
    if name == "too-long":
        return 400, "This model's maximum context length is exceeded.", {}
    return int(name), "Rate limit reached." if name == "429" else "The server is overloaded.", {}
