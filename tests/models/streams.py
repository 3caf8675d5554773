"""A response's body as the events that each API streams, and those as bytes."""

import base64
import json
import struct
import zlib


def events(request, body, size):
    """Texts come in pieces of `size` characters."""
    return _APIS[request.provider](request, body, lambda text: _pieces(text or "", size))


def _pieces(text, size):
    return (text[start : start + size] for start in range(0, len(text), size))


def _chat(request, body, pieces):
    (choice,) = body["choices"]
    head = {name: body[name] for name in ("id", "model", "service_tier")}
    head["object"] = "chat.completion.chunk"
    message = choice["message"]

    def chunk(delta, **ending):
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None, **ending}]}

    yield chunk({"role": "assistant", "content": ""})
    for name in ("reasoning_content", "content"):
        yield from (chunk({name: piece}) for piece in pieces(message.get(name)))
    for call in message.get("tool_calls", ()):
        opening = call | {"index": 0, "function": call["function"] | {"arguments": ""}}
        yield chunk({"tool_calls": [opening]})
        for piece in pieces(call["function"]["arguments"]):
            yield chunk({"tool_calls": [{"index": 0, "function": {"arguments": piece}}]})
    yield chunk({}, finish_reason=choice["finish_reason"])
    if request.body.get("stream_options", {}).get("include_usage"):
        yield head | {"choices": [], "usage": body["usage"]}
    yield "[DONE]"


def _responses(request, body, pieces):
    def unnumbered():
        opening = {"status": "queued", "output": [], "usage": None, "incomplete_details": None}
        yield {"type": "response.created", "response": body | opening}
        for item in body["output"]:
            kind = "reasoning_summary_text" if item["type"] == "reasoning" else "output_text"
            for part in item.get("summary") or item.get("content") or ():
                for piece in pieces(part["text"]):
                    yield {"type": f"response.{kind}.delta", "delta": piece}
            yield {"type": "response.output_item.done", "item": item}
        yield {"type": f"response.{body['status']}", "response": body}

    return (event | {"sequence_number": n} for n, event in enumerate(unnumbered()))


def _gemini(request, body, pieces):
    """Its usage is a running total, of which a chunk may leave out fields."""
    (candidate,), usage = body["candidates"], body["usageMetadata"]

    def chunk(part, counts, **ending):
        content = {"content": {"role": "model", "parts": [part]}} if part else {}
        return body | {"candidates": [content | ending], "usageMetadata": counts}

    opening = {"promptTokenCount": usage["promptTokenCount"]}
    for part in candidate["content"].get("parts", ()):
        if "text" not in part:
            yield chunk(part, opening)
        rest = {name: value for name, value in part.items() if name != "text"}
        for piece in pieces(part.get("text")):
            yield chunk(rest | {"text": piece}, opening)
            rest.pop("thoughtSignature", None)
    yield chunk(None, usage, **{name: it for name, it in candidate.items() if name != "content"})


def _claude(request, body, pieces):
    """Only the last usage has the whole output."""
    usage, ending = body["usage"], {name: body[name] for name in ("stop_reason", "stop_details")}
    opening = body | dict.fromkeys(ending) | {"content": [], "usage": usage | {"output_tokens": 1}}
    yield {"type": "message_start", "message": opening}
    yield {"type": "ping"}
    for index, block in enumerate(body["content"]):
        kind, at = block["type"], {"index": index}
        field = "partial_json" if kind == "tool_use" else kind
        empty = {"input": {}} if kind == "tool_use" else {kind: ""}
        empty |= {"signature": ""} if kind == "thinking" else {}
        yield {"type": "content_block_start", "content_block": block | empty, **at}
        deltas = ({field: it} for it in pieces(block.get(kind) or json.dumps(block["input"])))
        for delta in (*deltas, *[{"signature": block.get("signature")}] * (kind == "thinking")):
            name = min(delta).replace("partial", "input")
            yield {"type": "content_block_delta", "delta": {"type": f"{name}_delta", **delta}, **at}
        is_cut = ending["stop_details"] and block is body["content"][-1]
        yield {"type": "content_block_stop", "incomplete": bool(is_cut), **at}
    counts = {"input_tokens": None, "output_tokens": usage["output_tokens"]}
    yield {"type": "message_delta", "delta": ending, "usage": counts}
    yield {"type": "message_stop"}


_APIS = {"openai": _chat, "responses": _responses, "google": _gemini, "anthropic": _claude}


def content_type(request):
    is_aws = "/invoke" in request.path
    return "application/vnd.amazon.eventstream" if is_aws else "text/event-stream"


def framed(request, event):
    data = event if isinstance(event, str) else json.dumps(event)
    if "/invoke" in request.path:
        return _aws_frame(json.dumps({"bytes": base64.b64encode(data.encode()).decode()}).encode())
    name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
    return f"{name}data: {data}\n\n".encode()


def _aws_frame(payload):
    headers = b"".join(
        bytes([len(name)]) + name + struct.pack(">BH", 7, len(value)) + value
        for name, value in ((b":event-type", b"chunk"), (b":message-type", b"event"))
    )
    frame = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame += struct.pack(">I", zlib.crc32(frame)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))
