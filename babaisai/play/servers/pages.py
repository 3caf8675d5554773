"""What both local pages need: their files, small JSON calls, and a browser to show them in."""

import os
import sys
import threading
import webbrowser
from collections.abc import Callable, Mapping
from inspect import signature
from pathlib import Path
from typing import Any

from pydantic import ValidationError, create_model
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from babaisai.errors import UserError

MAX_BODY_BYTES = 200_000

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


def page_app(page: str, calls: Mapping[str, Any]) -> Starlette:
    """`PAGE.html` at the root, the scripts and the style sheet beside it, and the calls by URL."""
    folder = Path(__file__).parent / "static"
    files = {f"/{path.name}": path for path in folder.iterdir() if path.suffix in (".js", ".css")}
    routes = [_call_route(url, handle) for url, handle in calls.items()]
    for url, path in (files | {"/": folder / f"{page}.html"}).items():
        response = Response(path.read_bytes(), headers=_HEADERS, media_type=_TYPES[path.suffix])
        routes.append(Route(url, response, methods=["GET"]))
    return Starlette(routes=routes)


def _call_route(url: str, handle: Callable[..., dict[str, Any]]) -> Route:
    """Calls are POSTs of JSON, which no form, link or image on another site can send."""
    fields: Any = {
        name: (each.annotation, ... if each.default is each.empty else each.default)
        for name, each in signature(handle).parameters.items()
    }
    schema = create_model("Arguments", **fields)

    async def serve(request: Request) -> Response:
        if not request.headers.get("content-type", "").startswith("application/json"):
            return _refusal("Send JSON.", 415)
        body = b""
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                return _refusal(f"That is over {MAX_BODY_BYTES:,} bytes. Send less.", 413)
        try:
            result = await run_in_threadpool(handle, **dict(schema.model_validate_json(body)))
        except ValidationError as error:
            fault = error.errors()[0]
            return _refusal(f"{'.'.join(map(str, fault['loc'])) or 'body'}: {fault['msg']}.", 400)
        except UserError as error:
            return _refusal(str(error), 400)
        return JSONResponse(result, headers=_HEADERS)

    return Route(url, serve, methods=["POST"])


def _refusal(message: str, status: int) -> Response:
    return JSONResponse({"error": message}, status, _HEADERS)


def open_in_browser(url: str) -> None:
    """Only for someone at a desktop: with no display, a text browser would take the terminal."""
    desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
    if desktop and sys.stderr.isatty():
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
