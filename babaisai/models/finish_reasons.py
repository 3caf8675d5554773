"""What a finish reason means. Only one that is known to end a whole answer gives `answered`."""

from dataclasses import replace

from babaisai.models.failures import RequestError
from babaisai.models.messages import Reply

# One list for all providers, as gateways pass on the words of the server behind them.
_REASONS = {
    "answered": "stop end_turn stop_sequence eos eos_token end complete completed",
    "truncated": "length max_tokens max_output_tokens model_length model_context_window_exceeded",
    "refused": "content_filter content_filtered refusal sensitive safety recitation language spii "
    "blocklist prohibited_content image_safety image_prohibited_content model_armor escalation",
}
_STATUS = {reason: status for status, reasons in _REASONS.items() for reason in reasons.split()}


def status_of(reason: str | None) -> str | None:
    """None if the reason is not on the list. Some servers give no reason at all."""
    return _STATUS.get(reason.lower()) if reason else "answered"


def finished(reply: Reply) -> Reply:
    """The reply with the status that its finish reason gives. RequestError if it is broken off."""
    reason = reply.finish_reason
    if not (reason or reply.text):
        raise RequestError("HTTP 200, but no content in the response", partial=reply)
    if not (status := status_of(reason)):
        raise RequestError(f"HTTP 200, but the reply was broken off ({reason})", partial=reply)
    return replace(reply, status=status)
