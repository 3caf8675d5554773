"""Where a model is served: the address, the key, and each SDK's client for them."""

import re
import socket
from typing import Any, ClassVar
from urllib.parse import unquote, urlsplit

import httpx2

from babaisai.errors import UserError
from babaisai.models import keys
from babaisai.models.failures import FatalError

NO_KEY = "none"  # the SDKs insist on a key, which a server of one's own does not need
HOLD = "x-babaisai-hold"
_CONNECT_SECONDS = 20
_KEEP_ALIVE_SECONDS = 60


class HeldError(Exception):
    """Gives back a request with the header HOLD, once an SDK has addressed and signed it."""


class Host:
    """A maker's own API, or any server that speaks it."""

    home: str  # its usual address
    key_variables: tuple[str, ...]
    url_variable: ClassVar[str]
    pasted: ClassVar[str]  # the end of a path that an SDK adds itself, and users often paste
    old_claude_version: ClassVar[str | None] = None  # where a cloud has its own name for that

    def __init__(self, base_url: str | None = None, key_variable: str | None = None) -> None:
        """A `key_variable` takes the place of the host's own, whose key is then never sent."""
        source, url = (
            ("--base-url", base_url.strip())
            if base_url
            else keys.lookup([self.url_variable]) or ("", self.home)
        )
        keys.check_url(url, source)
        self.parts = urlsplit(url)
        self.url = re.sub(f"(?:{self.pasted})$", "", keys.bare_url(url))
        self.has_own_variable = bool(key_variable)
        if key_variable:
            self.key_variables = (key_variable,)
        self.key = keys.find_key(self.key_variables)
        self.secrets: tuple[str, ...] = (self.key or "", *keys.url_secrets(url))
        self.address = keys.redact(self.url, self.secrets)
        self.endpoint = None if self.url == self.home else self.address
        self.http: Any = None

    def log_in(self, name: str) -> None:
        """Find all that a request to this model needs, or raise a UserError."""
        if not self.key and (self.has_own_variable or not self.endpoint):
            raise UserError(
                f"{name} needs a key. Set {' or '.join(self.key_variables)} in the environment, "
                "or in a file named .env in the current folder."
            )

    def open(self, sdk: str, timeout: float | None) -> Any:
        """An SDK's async client, which makes no retries and gives up after so long a silence."""
        waits = httpx2.Timeout(timeout, connect=_CONNECT_SECONDS)

        async def prepare(request: Any) -> None:
            request.extensions |= {"timeout": waits.as_dict(), "trace": _keep_alive}
            scheme, _, token = request.headers.get("authorization", "").partition(" ")
            if scheme == "Bearer" and token not in (*self.secrets, NO_KEY):
                self.secrets += (token,)  # a login's, which is renewed now and then
            if request.headers.pop(HOLD, None):
                raise HeldError(request)

        login = unquote(self.parts.username or ""), unquote(self.parts.password or "")
        try:
            self.http = httpx2.AsyncClient(
                auth=login if any(login) else None,
                params=self.parts.query,
                limits=httpx2.Limits(max_connections=None),
                follow_redirects=False,  # a redirect would carry the key to another host
                event_hooks={"request": [prepare]},
            )
        except ImportError:
            raise FatalError(
                "A SOCKS proxy is set, in ALL_PROXY or HTTPS_PROXY. It needs the package socksio: "
                "run `pip install socksio`, or unset the variable."
            ) from None
        except (ValueError, httpx2.InvalidURL):
            raise FatalError(
                "ALL_PROXY, HTTPS_PROXY or HTTP_PROXY is not an address that can be used. "
                "Begin it with http:// or socks5://, or unset it."
            ) from None
        return getattr(self, sdk)(http_client=self.http, max_retries=0, timeout=waits)

    def openai(self, **options: Any) -> Any:
        from openai import AsyncOpenAI

        return AsyncOpenAI(api_key=self.key or NO_KEY, base_url=self.url, **options)

    def anthropic(self, **options: Any) -> Any:
        from anthropic import AsyncAnthropic

        return AsyncAnthropic(api_key=self.key or NO_KEY, base_url=self.url, **options)

    def google(self, **_: Any) -> Any:
        return self._genai(vertexai=False, api_key=self.key or NO_KEY)

    def _genai(self, **login: Any) -> Any:
        from google import genai

        # Left to choose, the SDK turns to aiohttp where that is installed, and retries unasked.
        options = genai.types.HttpOptions(base_url=self.url, httpx_async_client=self.http)
        if self.parts.path.rstrip("/").endswith("/v1beta"):
            options.api_version = "v1beta"
        return genai.Client(http_options=options, **login)


class OpenAIHost(Host):
    home = "https://api.openai.com/v1"
    key_variables = ("OPENAI_API_KEY",)
    url_variable = "OPENAI_BASE_URL"
    pasted = "/chat/completions|/responses"


class GoogleHost(Host):
    home = "https://generativelanguage.googleapis.com"
    key_variables = ("GOOGLE_API_KEY", "GEMINI_API_KEY")
    url_variable = "GOOGLE_GEMINI_BASE_URL"
    pasted = "/v1(beta)?"


class AnthropicHost(Host):
    home = "https://api.anthropic.com"
    key_variables = ("ANTHROPIC_API_KEY",)
    url_variable = "ANTHROPIC_BASE_URL"
    pasted = "(/v1)?(/messages)?"


async def _keep_alive(event: str, facts: dict[str, Any]) -> None:
    """Routers drop a connection on which nothing is said while a model thinks, unless it is probed.

    The options go on the open socket, as a transport that had them would ignore proxy variables.
    """
    if event.endswith("connect_tcp.complete"):
        connection = facts["return_value"].get_extra_info("socket")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL"):  # which vary by system
            if option := getattr(socket, name, None):
                connection.setsockopt(socket.IPPROTO_TCP, option, _KEEP_ALIVE_SECONDS)
