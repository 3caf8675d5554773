"""What a failure or a finish reason means, the same way for every provider."""

import json
import math
import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from babaisai.errors import UserError
from babaisai.models.keys import redact
from babaisai.models.messages import Reply

TIMEOUT = "silence"  # the finish reason of a reply that was given up
SILENT = "given up, as the server was silent for longer than --timeout"

# A failure of one of these kinds would meet every request, so it stops the run.
ADVICE = {
    "key": "rejected the key. Check {key}",
    "quota": "has no quota or credit left. Add some, or wait for it to renew",
    "model": "was not found. Check the model's name and the address, {address}",
    "address": "has no such API at {address}. Check the address, which often must end in /v1",
    "api": "is only on the Responses API. Name it as {responses}",
    "setting": "rejected the request. Change or remove the setting that it names",
    "limit": "allows no reply as long as we asked for. Give a lower --max-tokens",
    "no pictures": "takes no pictures. Use --view text, or serve the model with its projector",
    "many pictures": "takes fewer pictures in a request. Lower --shots (in an episode, --history), "
    "or use --view text",
    "window": "has filled its context window. Raise that on the server (--ctx-size in llama.cpp), "
    "or lower --concurrency or --shots",
    "unreachable": "cannot be reached at {address}. Check the address, and that its server is up",
}
# Some servers send these with a status that would otherwise mean "try again".
_BY_WORDS = {
    "no pictures": r"image input is not supported|not a multimodal model|not support (image|vision)"
    r"|support image input|image_url is only supported",
    "many pictures": r"(too many|number of|maximum of \d+|at most \d+) image",
    "window": r"exceed_context_size|context size has been exceeded|available context size",
    "api": r"(only supported|only available) (in|on|via) (the )?(/?v1/)?responses|not a chat model"
    r"|chatCompletion operation does not work|use (the )?(/?v1/)?responses",
    "limit": r"max_?\w*tokens\W* (is too large|must be|\d+ > \d+)|\d+ in the (output|completion)"
    r"|max_?\w*tokens.{0,40}(range|exceed)",
}
# The statuses of the errors that have none of their own: in a stream, or in a batch.
_STATUS_OF = {"invalid_request_error": 400, "authentication_error": 401, "billing_error": 402}
_STATUS_OF |= {"permission_error": 403, "not_found_error": 404, "request_too_large": 413}
_STATUS_OF |= {"rate_limit_error": 429, "rate_limit_exceeded": 429, "overloaded_error": 529}

_NO_QUOTA = re.compile(
    r"insufficient_quota|credit.balance|spend_limit|billing_(?:hard|error|not)|usage limits"
    r"|PerDay|limit: 0\b"
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key (?:not valid|expired)|invalid_api_key")
_NO_MODEL = re.compile(r"model_not_found|not a valid model|invalid model", re.IGNORECASE)
_FILTERED = re.compile(r"content_filter|content_policy|invalid_prompt|was flagged")
_TOO_LONG = re.compile(
    r"context.(?:length|size|window)|prompt is too long|exceeds the maximum number of tokens"
    r"|maximum model length|max_model_len|input (?:is )?too long"
)
_NO_ENDPOINT = re.compile(r"(?:unexpected|unknown|invalid) (?:endpoint|route|url)", re.IGNORECASE)
# A gateway gave up waiting, while the model behind it may have gone on.
_LOST_ON_THE_WAY = (200, 408, 499, 502, 504, *range(520, 528))
# One list for all providers, as gateways pass on the words of the server behind them.
_REASONS = {
    "answered": "stop end_turn stop_sequence eos eos_token end complete completed tool_calls "
    "tool_use",
    "truncated": "length max_tokens max_output_tokens model_length model_context_window_exceeded",
    "refused": "content_filter content_filtered refusal sensitive safety recitation language spii "
    "blocklist prohibited_content image_safety image_prohibited_content model_armor escalation",
}
_STATUS = {reason: status for status, reasons in _REASONS.items() for reason in reasons.split()}


class FatalError(UserError):
    """No request to this model can succeed until the user changes something."""


@dataclass(eq=False)
class RequestError(Exception):
    """One failed attempt. Its cause can hold a key: redact it before it is shown or stored."""

    cause: str
    kind: str = "passing"  # or in ADVICE; or of one request: request, refused, timeout, quiet
    retry_after: float | None = None
    traceback: str | None = None  # of an exception in a user's own model
    billed: bool = True  # False only if the request surely cost nothing
    partial: Reply | None = None  # what came, with its usage

    @property
    def is_temporary(self) -> bool:
        return self.kind in ("passing", "unreachable")

    @property
    def ends_parts(self) -> bool:
        """Whether a reply's parts cannot be continued, as when their token has expired."""
        is_of_token = self.kind == "setting" and re.search("(?i)token|resum|argument", self.cause)
        return self.kind == "request" or bool(is_of_token)

    def as_attempt(self, secrets: Iterable[str]) -> Reply:
        """All that came, for the record of what was paid."""
        came = replace(self.partial or Reply(""), state=None, continuation=None)
        return replace(came, status="error", error=redact(self.cause, secrets))

    def as_reply(self, secrets: Iterable[str]) -> Reply:
        """What a request that ends with this error is stored as."""
        if self.kind == "refused":
            return Reply("", "refused", "content_filter", error=redact(self.cause, secrets))
        reason = self.partial.finish_reason if self.partial else None
        reason = TIMEOUT if self.kind == "timeout" else reason
        return Reply("", "error", reason, error=redact(self.cause, secrets))


def from_response(status: int, body: str, headers: Mapping[str, str]) -> RequestError:
    cause = f"HTTP {status}: {_message(body)}".removesuffix(": ")
    wait = _retry_after(headers, body)
    kind = _kind(status, body, wait)
    return RequestError(cause, kind, wait, billed=kind == "passing" and status in _LOST_ON_THE_WAY)


def from_error_field(error: Any, usual: int = 200) -> RequestError:
    """An error in a response with status 200, or in a batch. It has the `usual` status if none."""
    fields = error if isinstance(error, dict) else {}
    code = fields.get("code")
    status = _STATUS_OF.get(str(code)) or _STATUS_OF.get(str(fields.get("type")), usual)
    status = code if isinstance(code, int) and 400 <= code < 600 else status
    failed = from_response(status, json.dumps({"error": error}), {})
    return replace(failed, billed=failed.billed or (status == 500 and failed.is_temporary))


def failure(error: Exception) -> RequestError:
    """What an exception from an SDK means."""
    from google.auth import exceptions as login

    if isinstance(error, RequestError):
        return error
    response = getattr(error, "response", None)
    if isinstance(response, httpx2.Response):
        return from_response(response.status_code, response.text, response.headers)
    root = error.__cause__ if isinstance(error.__cause__, httpx2.HTTPError) else error
    if isinstance(root, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        cause = f"cannot connect: {str(root) or 'timed out'}"
        return RequestError(cause, "unreachable", billed=False)
    if isinstance(root, httpx2.ReadTimeout):
        return RequestError(SILENT, "timeout")
    if isinstance(root, httpx2.HTTPError):
        return RequestError(f"connection lost: {str(root) or type(root).__name__}")
    for denied in (error, error.__cause__):
        if isinstance(denied, login.GoogleAuthError):
            is_passing = isinstance(denied, login.TransportError) or denied.retryable
            kind = "passing" if is_passing else "key"
            return RequestError(f"cannot log in: {denied}", kind, billed=False)
    return RequestError(f"unreadable response: {type(root).__name__}: {root}")


def _kind(status: int, body: str, wait: float | None) -> str:
    named = (kind for kind, words in _BY_WORDS.items() if re.search(words, body, re.IGNORECASE))
    if status != 429 and (kind := next(named, None)):
        return kind
    if status == 501:
        return "setting"
    # OpenRouter's 402 may only mean that the requests in flight hold all of the credit.
    if status >= 500 or (status == 402 and (wait is not None or "in_flight" in body)):
        return "passing"
    if status == 402 or _NO_QUOTA.search(body):
        return "quota"
    if status in (408, 409, 425, 429, 499):
        return "passing"
    if _FILTERED.search(body):
        return "refused"
    if status in (401, 403) or _BAD_KEY.search(body):
        return "key"
    if _NO_ENDPOINT.search(body):
        return "address"
    if status in (404, 405) or 200 < status < 400 or _NO_MODEL.search(body):
        return "model"
    if status == 413 or _TOO_LONG.search(body):
        return "request"
    return "passing" if status == 200 else "setting"


def _message(body: str) -> str:
    """The sentence in an error's body, wherever this server puts it."""
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return "a web page" if body.lstrip().startswith("<") else body
    if isinstance(found, list) and found:
        found = found[0]
    for name in ("error", "message", "detail"):
        if isinstance(found, dict) and found.get(name):
            found = found[name]
    return found if isinstance(found, str) else json.dumps(found)


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    """The seconds that the server asks us to wait. Google says so in the body."""
    in_body = re.search(r'"retryDelay":\s*"([\d.]+)s"', body)
    for value, unit in (
        (headers.get("retry-after-ms"), 0.001),
        (headers.get("retry-after"), 1),
        (in_body[1] if in_body else None, 1),
    ):
        if not value:
            continue
        try:
            seconds = float(value) * unit
        except ValueError:
            try:
                seconds = parsedate_to_datetime(value).timestamp() - time.time()
            except (ValueError, OverflowError):
                continue
        if math.isfinite(seconds):
            return max(seconds, 0)
    return None


def status_of(reason: str | None) -> str | None:
    """None if the reason is not on the list. Some servers give no reason at all."""
    return _STATUS.get(reason.lower()) if reason else "answered"


def finished(reply: Reply) -> Reply:
    """The reply with the status that its finish reason gives. RequestError if it is broken off."""
    reason = reply.finish_reason
    if not (reason or reply.text or reply.tool_calls):
        raise RequestError("HTTP 200, but no content in the response", partial=reply)
    if reason == "CONTINUATION":  # asking again would favour the replies that are shorter
        cause = "the reply was cut at the end of a hop, with no means to go on"
        raise RequestError(cause, "request", partial=reply)
    if not (status := status_of(reason)):
        raise RequestError(f"HTTP 200, but the reply was broken off ({reason})", partial=reply)
    return replace(reply, status=status)
