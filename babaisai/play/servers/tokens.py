"""Secret tokens: each is made once, kept for a restart, and asked of every request."""

import os
import re
import secrets
from collections.abc import Mapping
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from babaisai.errors import UserError
from babaisai.files import rewrite

_REFUSAL = (
    "This needs a token, and the link has no valid one: it was cut short, or it has been "
    "withdrawn. Use the whole address, or ask whoever gave it to you for a new one."
)


def chosen_token() -> str:
    """For an MCP server whose address must be known before it starts. Empty if none is set."""
    token = os.environ.get("BABAISAI_TOKEN", "")
    if token and not re.fullmatch("[A-Za-z0-9_-]{16,}", token):
        raise UserError("Set BABAISAI_TOKEN to 16 or more letters, digits, hyphens or underscores.")
    return token


def token_for(holder: str, out: Path) -> str:
    """It is kept beside the run folders, as those get shared."""
    path = out / ".tokens" / holder
    if not (path.exists() and path.read_text("utf-8").strip()):
        path.parent.mkdir(mode=0o700, exist_ok=True)
        rewrite(path, secrets.token_hex(16))
    return path.read_text("utf-8").strip()


class BehindTokens:
    """An application for each token, which begins the path or stands in a Bearer header."""

    def __init__(self, apps: Mapping[str, ASGIApp]) -> None:
        self._apps = apps

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":  # only an MCP server has one, and it stands alone
            return await next(iter(self._apps.values()))(scope, receive, send)
        in_path = scope["path"][1:].partition("/")[0]
        in_header = Headers(scope=scope).get("authorization", "").rpartition(" ")[2]
        for token, app in self._apps.items():
            if secrets.compare_digest(token.encode(), in_path.encode()):
                return await app({**scope, "root_path": f"/{token}"}, receive, send)
            if secrets.compare_digest(token.encode(), in_header.encode()):
                return await app(scope, receive, send)
        await PlainTextResponse(_REFUSAL, 403)(scope, receive, send)
