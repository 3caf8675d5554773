"""What the providers share: key and address, the connection, and the reading of a response."""

import json
import socket
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Sequence
from dataclasses import replace
from typing import Any, ClassVar
from urllib.parse import parse_qsl, unquote, urlsplit

from babaisai.errors import UserError, flag
from babaisai.models import keys
from babaisai.models.failures import FatalError, RequestError, from_response
from babaisai.models.messages import Message, Picture, Reply
from babaisai.models.settings import Settings

CONNECT_SECONDS = 20
_KEEP_ALIVE_SECONDS = 60

Json = dict[str, Any]
Part = tuple[str | Picture, bool]  # and whether a shared prefix ends with it


class Provider(ABC):
    """A model behind an API. `complete` makes one attempt; a Caller adds the retry policy."""

    prefix: ClassVar[str]
    home: str  # the provider's own address
    key_variables: tuple[str, ...]
    url_variable: ClassVar[str]
    lacks: ClassVar[dict[str, str]] = {}  # settings that its API has not, and what to do instead

    def __init__(
        self,
        model: str,
        settings: Settings,
        base_url: str | None = None,
        need_key: bool = True,
        key_variable: str | None = None,
    ) -> None:
        """A `key_variable` takes the place of the provider's own, whose key is then never sent."""
        self.model = model
        self.name = f"{self.prefix}/{model}"
        self.settings = settings
        self.check_settings()
        source, url = (
            ("--base-url", base_url.strip())
            if base_url
            else keys.lookup([self.url_variable]) or ("", self.home)
        )
        keys.check_url(url, source)
        self._url = urlsplit(url)
        self.host = self._url.hostname
        self._address = self.trim(keys.bare_url(url))
        if key_variable:
            self.key_variables = (key_variable,)
        self._key = keys.find_key(self.key_variables)
        self.secrets = (
            self._key or "",
            *keys.url_secrets(url),
            *keys.field_secrets(settings.extra_body),
        )
        self.address = keys.redact(self._address, self.secrets)
        self.endpoint = None if self._address == self.home else self.address
        if need_key and not self._key and (key_variable or not self.endpoint):
            variable = " or ".join(self.key_variables)
            raise UserError(
                f"{self.name} needs a key. Set {variable} in the environment, "
                "or in a file named .env in the current folder."
            )
        self.http: Any = None
        self.client: Any = None

    def check_settings(self) -> None:
        """Refuse a setting that the API would ignore or reject."""
        for setting in self.settings.given():
            if setting in self.lacks:
                cause = f"{self.prefix}/ models take no {flag(setting)}."
                raise UserError(f"{cause} {self.lacks[setting]}", setting)

    @staticmethod
    @abstractmethod
    def trim(address: str) -> str:
        """The address without the part of the path that the SDK adds, which users often paste."""

    @abstractmethod
    def connect(self, key: str, address: str, http: Any) -> Any:
        """The SDK's async client on this HTTP client, with its own retries off."""

    @abstractmethod
    async def send(self, client: Any, messages: Sequence[Message]) -> Json:
        """Make one request, and return the response's body."""

    def request_body(self, messages: Sequence[Message]) -> Json:
        """What `send` would send, where the provider has batches."""
        raise NotImplementedError

    @abstractmethod
    def read(self, body: Json) -> Reply:
        """The reply in a response's body. Raises RequestError if it holds none."""

    @staticmethod
    @abstractmethod
    def picture_tokens(model: str, width: int, height: int) -> int:
        """About how many input tokens a picture costs."""

    @staticmethod
    def shortest_cached(model: str) -> int:
        """A prefix of fewer tokens is paid for in full each time."""
        return 1_024

    @property
    def max_tokens(self) -> int | None:
        """The limit that is sent, if any."""
        return self.settings.max_tokens

    def http_client(self, **options: Any) -> Any:
        """The SDK's own HTTP client, where it has one."""
        import httpx2

        return httpx2.AsyncClient(limits=httpx2.Limits(max_connections=None), **options)

    def open(self) -> None:
        """Load the SDK. Connections belong to one event loop, so `close` before it ends."""
        if self.client is not None:
            return
        import httpx2

        login = unquote(self._url.username or ""), unquote(self._url.password or "")
        try:
            self.http = self.http_client(
                auth=login if any(login) else None,
                params=parse_qsl(self._url.query),
                timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),  # the Caller times the rest
                follow_redirects=False,  # a redirect would carry the key to another host
                event_hooks={"request": [_keep_alive]},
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
        # The SDKs insist on a key, which a server of one's own does not need.
        self.client = self.connect(self._key or "none", self._address, self.http)

    async def close(self) -> None:
        http, self.http, self.client = self.http, None, None
        if http is not None:
            await http.aclose()

    async def complete(self, messages: Sequence[Message]) -> Reply:
        self.open()
        return self.reply_in(await self.send(self.client, messages))

    async def go_on(self, messages: Sequence[Message], continuation: str) -> Reply:
        """The next part of a reply, where `read` gives continuation tokens."""
        raise NotImplementedError

    def reply_in(self, body: Json) -> Reply:
        try:
            reply = self.read(body)
        except RequestError as error:
            failed = error
        except (AttributeError, LookupError, TypeError, ValueError):
            failed = RequestError("HTTP 200, but not a reply in this provider's format")
        else:
            if not body.get("error"):
                return self._without_keys(reply)
            failed = RequestError("", partial=reply)
        partial = failed.partial and self._without_keys(failed.partial)
        if body.get("error"):  # gateways send their upstream's errors with status 200
            code = body["error"].get("code") if isinstance(body["error"], dict) else None
            status = code if isinstance(code, int) and 400 <= code < 600 else 200
            failed = from_response(status, json.dumps({"error": body["error"]}), {})
            failed.billed |= status >= 500
        raise replace(failed, partial=partial)

    def _without_keys(self, reply: Reply) -> Reply:
        text, reasoning = (
            keys.hide(it or "", self.secrets) for it in (reply.text, reply.reasoning)
        )
        return replace(reply, text=text, reasoning=reasoning or None)


async def _keep_alive(request: Any) -> None:
    """Routers drop a connection on which nothing is said while a model thinks, unless it is probed.

    The options go on the open socket, as a transport that had them would ignore proxy variables.
    """

    async def trace(event: str, facts: Json) -> None:
        if event.endswith("connect_tcp.complete"):
            connection = facts["return_value"].get_extra_info("socket")
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL"):  # which vary by system
                if option := getattr(socket, name, None):
                    connection.setsockopt(socket.IPPROTO_TCP, option, _KEEP_ALIVE_SECONDS)

    request.extensions["trace"] = trace


def turns(messages: Sequence[Message], marks: int = 0) -> list[tuple[str, list[Part]]]:
    """Each role and its parts, with a cache mark on the ends of the last `marks` shared prefixes.

    Chat templates demand that roles alternate, so neighbours of one role are joined. APIs reject
    blank text, which an earlier reply may be, so that is left out.
    """
    ends = [index for index, message in enumerate(messages) if message.cache][::-1][:marks]
    joined: list[tuple[str, list[Part]]] = []
    for index, message in enumerate(messages):
        kept = [part for part in message.parts if not isinstance(part, str) or part.strip()]
        parts = [(part, index in ends and n == len(kept)) for n, part in enumerate(kept, 1)]
        if joined and joined[-1][0] == message.role:
            joined[-1][1].extend(parts)
        elif parts:
            joined.append((message.role, parts))
    return joined


def failure(error: Exception) -> RequestError:
    """What an exception from an SDK means."""
    import httpx2

    response = getattr(error, "response", None)
    if isinstance(response, httpx2.Response):
        return from_response(response.status_code, response.text, response.headers)
    root = error.__cause__ if isinstance(error.__cause__, httpx2.HTTPError) else error
    if isinstance(root, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        cause = f"cannot connect: {str(root) or 'timed out'}"
        return RequestError(cause, "unreachable", billed=False)
    if isinstance(root, httpx2.HTTPError):
        return RequestError(f"connection lost: {str(root) or type(root).__name__}")
    return RequestError(f"unreadable response: {type(root).__name__}: {root}")


async def body_of(call: Awaitable[Any]) -> Json:
    """The JSON of a raw response. An SDK's own types would hide what a faulty server sent."""
    try:
        response = await call
    except Exception as error:
        raise failure(error) from None
    return parse(response.http_response.content)


def parse(content: str | bytes) -> Json:
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise RequestError("HTTP 200, but a web page or broken JSON. Check the address.")
    return body


def count(fields: Any, name: str) -> int:
    """A token count, which servers also leave out or send as null."""
    value = fields.get(name) if isinstance(fields, dict) else None
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**53 else 0


def label(value: object) -> str | None:
    return None if value is None else str(value)[:200]


def merged(body: Json, extra: Json | None) -> Json:
    """The body with the user's further fields, nested ones added to ours."""
    result = dict(body)
    for name, value in (extra or {}).items():
        both = isinstance(value, dict) and isinstance(body.get(name), dict)
        result[name] = merged(body[name], value) if both else value
    return result
