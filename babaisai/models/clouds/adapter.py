"""A provider that is reached through pydantic-ai. Retries, keys and prices stay ours."""

import json
import warnings
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from typing import Any, ClassVar

from babaisai.errors import UserError
from babaisai.models import keys
from babaisai.models.clouds.lost_settings import dropped, flag
from babaisai.models.clouds.translation import conversation_of, usage_of
from babaisai.models.failures import FatalError, RequestError, finished, from_response
from babaisai.models.messages import Message, Picture, Reply
from babaisai.models.providers.anthropic import Anthropic
from babaisai.models.providers.google import Google
from babaisai.models.providers.openai import OpenAI
from babaisai.models.providers.provider import Json, Provider, failure, label
from babaisai.models.settings import Settings

NO_KEY = "none"  # what `Provider.open` gives an SDK in the place of a key

_REHEARSAL = [Message("user", ("?", Picture(b"\x89PNG\r\n\x1a\n")))]


class _RehearsedError(Exception):
    """Ends a request that was built only to be looked at."""


class Adapter(Provider):
    """`connect` gives a pydantic-ai model, and has each request pass `check` before it leaves."""

    needs: ClassVar[tuple[str, ...]] = ("pydantic_ai",)  # modules of the extra
    has_login: ClassVar[bool] = False  # whether the cloud's own credentials can stand for a key
    cache_marks = 0  # how many shared prefixes the model lets us mark
    _rehearsing = False

    def __init__(
        self,
        model: str,
        settings: Settings,
        base_url: str | None = None,
        need_key: bool = True,
        key_variable: str | None = None,
    ) -> None:
        if not all(map(find_spec, self.needs)):
            raise UserError(
                f"{self.prefix}/ models need the extra `providers`. "
                'Run `pip install "babaisai[providers]"`, or in a checkout '
                '`pip install -e ".[providers]"`.'
            )
        needs_no_login = bool(key_variable) or not self.has_login
        super().__init__(model, settings, base_url, need_key and needs_no_login, key_variable)
        if settings.given():
            self._rehearse()
        if need_key:
            self.get_ready()

    def get_ready(self) -> None:
        """Find all else that a request needs, such as a login, or raise a UserError."""

    def is_at(self, domain: str) -> bool:
        return (self.host or "").endswith(f".{domain}")

    @abstractmethod
    def model_settings(self, messages: Sequence[Message]) -> Json:
        """pydantic-ai's settings for this API, beside those that all of them have."""

    def failure(self, error: BaseException) -> RequestError | None:
        """What one exception of a chain means, if it is one that tells."""
        import httpx2

        response = getattr(error, "response", None)
        if isinstance(error, httpx2.HTTPError) or isinstance(response, httpx2.Response):
            assert isinstance(error, Exception)
            return failure(error)
        return None

    def check(self, body: bytes) -> None:
        if flags := dropped(self.settings, json.loads(body)):
            raise FatalError(
                f"{self.name} would be asked without {' and '.join(flags)}, which pydantic-ai "
                "drops or changes for this model with these settings. Leave that out."
            )
        if self._rehearsing:
            raise _RehearsedError

    def http_client(self, **options: Any) -> Any:
        async def before_sending(request: Any) -> None:
            token = request.headers.get("authorization", "").rpartition(" ")[2]
            if token not in (*self.secrets, NO_KEY):  # a login's token is renewed now and then
                self.secrets += (token,)
            self.check(request.content)

        options["event_hooks"]["request"].append(before_sending)
        return super().http_client(**options)

    async def send(self, client: Any, messages: Sequence[Message]) -> Json:
        from pydantic_ai.models import ModelRequestParameters

        usual = self.settings.renamed(temperature="temperature", top_p="top_p")
        usual |= {"max_tokens": self.max_tokens} if self.max_tokens else {}
        settings = usual | self.model_settings(messages)
        conversation = conversation_of(messages, self.cache_marks, self.settings.image_detail)
        try:
            response = await self.request(client, conversation, settings, ModelRequestParameters())
        except Exception as error:
            meaning = self._meaning_of(error)
            if isinstance(meaning, RequestError):  # only we know of a login's token
                meaning.cause = keys.hide(meaning.cause, self.secrets)
            raise meaning from None
        return {"response": response}

    async def request(self, client: Any, *arguments: Any) -> Any:
        return await client.request(*arguments)

    def read(self, body: Json) -> Reply:
        response = body["response"]
        details = response.provider_details or {}
        reply = Reply(
            response.text or str(details.get("refusal") or ""),
            finish_reason=label(details.get("finish_reason") or details.get("block_reason")),
            usage=usage_of(response.usage),
            model_version=label(response.model_name),
            reasoning=response.thinking,
            tier=label(details.get("service_tier")),
        )
        if response.finish_reason == "content_filter":
            return replace(reply, status="refused")
        if not reply.finish_reason:  # then the output has not been counted, either
            reply = replace(reply, finish_reason="no finish reason came", usage=None)
        return finished(reply)

    @property
    def maker(self) -> type[Provider]:
        return _maker(self.model)

    @cached_property
    def max_tokens(self) -> int | None:
        """Claude has the same default limit as at its maker."""
        if self.maker is not Anthropic:
            return self.settings.max_tokens
        unsent = dict.fromkeys(("temperature", "top_p", "image_detail"))
        limits = self.settings.model_copy(update=unsent)
        return Anthropic(self.model, limits, Anthropic.home, need_key=False).max_tokens

    @staticmethod
    def picture_tokens(model: str, width: int, height: int) -> int:
        return _maker(model).picture_tokens(model, width, height)

    @staticmethod
    def shortest_cached(model: str) -> int:
        return _maker(model).shortest_cached(model)

    def _rehearse(self) -> None:
        """Build a request, with no credentials, and stop it before it leaves."""
        from anyio.from_thread import start_blocking_portal

        async def rehearse() -> None:
            try:
                await self.complete(_REHEARSAL)
            except _RehearsedError:
                pass
            except RequestError as error:
                flags = " ".join(flag(*each) for each in self.settings.given().items())
                cause = keys.redact(error.cause.removeprefix("unreadable response: "), self.secrets)
                raise UserError(
                    f"pydantic-ai cannot ask {self.name} with {flags}. Change or remove the "
                    f"setting at fault. ({cause})"
                ) from None
            finally:
                await self.close()

        self._rehearsing = True
        # On a thread of its own, as a notebook's has a loop already.
        with warnings.catch_warnings(action="ignore"), start_blocking_portal() as portal:
            portal.call(rehearse)
        self._rehearsing = False

    def _meaning_of(self, error: Exception) -> Exception:
        """pydantic-ai wraps the SDK's exception, which wraps the HTTP client's, or ours."""
        from pydantic_ai.exceptions import UserError as SettingError

        for cause in _chain(error):
            if isinstance(cause, FatalError | _RehearsedError):
                return cause
        if known := next(filter(None, map(self.failure, _chain(error))), None):
            return known
        if isinstance(error, SettingError):
            return RequestError(str(error), "setting", billed=False)
        if getattr(error, "provider_error_code", None):  # a failed response, with status 200
            return replace(from_response(200, str(error), {}), billed=True)
        return failure(error)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _maker(model: str) -> type[Provider]:
    return Anthropic if "claude" in model else Google if "gemini" in model else OpenAI


def variable(*names: str) -> str | None:
    found = keys.lookup(names)
    return found[1] if found else None
