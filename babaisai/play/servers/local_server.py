"""Serve an application on this machine, out of the reach of other web sites."""

import ipaddress
import os
import random
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from babaisai.errors import UserError
from babaisai.play.servers.tokens import BehindTokens

LOOPBACK = "127.0.0.1"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def url_name(host: str) -> str:
    """What others must call a server that listens on this host."""
    if host in ("", "0.0.0.0", "::"):
        return socket.gethostname()
    return f"[{host}]" if ":" in host else host


def answers_to(host_header: str, bound: str) -> bool:
    """A site can point its own name at our address (DNS rebinding), so no other name will do."""
    try:
        address = urlsplit(f"//{host_header}")
        name, _ = address.hostname or "", address.port
        if address.netloc != host_header or "@" in host_header:
            return False
        if is_loopback(name) or is_loopback(bound):
            return is_loopback(name)
        own_names = bound.lower(), socket.gethostname().lower()
        return name in own_names or bool(ipaddress.ip_address(name))
    except ValueError:
        return False


def usual_port(folder: Path, host: str = LOOPBACK) -> int:
    """A free port that a folder decides, so that its server comes back at the same address."""
    # Below those that systems give to outgoing connections.
    for port in random.Random(os.fsencode(folder.resolve())).sample(range(20_000, 32_000), 10):
        with suppress(UserError), _listening(host, port):
            return port
    return 0


def _listening(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # Naming TCP makes asyncio turn Nagle's algorithm off, which would add 40 ms to a call.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    if os.name == "posix":  # on Windows this would let two servers share a port
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
        listener.listen(512)
    except (OSError, OverflowError, TypeError) as error:
        listener.close()
        cause = getattr(error, "strerror", None) or error
        raise UserError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another, or 0 for any "
            "free port."
        ) from None
    return listener


def guarded(app: ASGIApp, bound: str = LOOPBACK) -> ASGIApp:
    """Refuse a request for a foreign Host, and one that a page of any other Origin sent."""

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        answer = app
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            host = headers.get("host", "").lower()
            if not answers_to(host, bound):
                answer = PlainTextResponse("This server does not answer to that Host.", 421)
            elif any(origin.lower() != f"http://{host}" for origin in headers.getlist("origin")):
                answer = PlainTextResponse("Other sites may not use this server.", 403)
        await answer(scope, receive, send)

    return guard


class LocalServer:
    """Takes its port at once, so that `url` is known, and a clash is reported before any work."""

    def __init__(self, app: ASGIApp, port: int = 0, host: str = LOOPBACK) -> None:
        self._socket = _listening(host, port)
        self.url = f"http://{url_name(host)}:{self._socket.getsockname()[1]}"
        config = uvicorn.Config(
            # No other site has a token, and a sandbox or a proxy may call us by any name.
            app if isinstance(app, BehindTokens) else guarded(app, host),
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until Ctrl-C or `stop`."""
        try:
            self._server.run([self._socket])
        except KeyboardInterrupt:
            pass
        finally:
            self._socket.close()

    def stop(self) -> None:
        self._server.should_exit = True

    @contextmanager
    def in_background(self) -> Iterator[None]:
        thread = threading.Thread(target=self.run, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self.stop()
            thread.join(5)
