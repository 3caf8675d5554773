"""Amazon Bedrock's Converse API, on boto3, which sends from threads."""

import json
import re
from collections.abc import Sequence
from typing import Any, ClassVar

from babaisai.errors import UserError
from babaisai.models import keys
from babaisai.models.clouds.adapter import Adapter, variable
from babaisai.models.clouds.translation import claude_fields
from babaisai.models.failures import FatalError, RequestError, from_response
from babaisai.models.messages import Message
from babaisai.models.providers.anthropic import Anthropic
from babaisai.models.providers.provider import CONNECT_SECONDS, Json, merged

_MOST_AT_ONCE = 1_000  # as --concurrency allows
_USUAL_REGION = "us-east-1"
_SIGNING = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")


class Bedrock(Adapter):
    prefix = "bedrock"
    key_variables = ("AWS_BEARER_TOKEN_BEDROCK",)
    url_variable = "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"
    lacks: ClassVar = Anthropic.lacks
    needs = ("pydantic_ai", "boto3")
    has_login = True

    _session: Any = None  # one that has credentials to sign with

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._region = variable("AWS_REGION", "AWS_DEFAULT_REGION")
        if not re.fullmatch(r"[a-z\d]+(-[a-z\d]+)*", self._region or _USUAL_REGION):
            raise UserError("AWS_REGION must be a name such as us-east-1.")
        self.home = f"https://bedrock-runtime.{self._region or _USUAL_REGION}.amazonaws.com"
        super().__init__(*arguments, **options)

    @staticmethod
    def trim(address: str) -> str:
        return re.sub(r"/model/.+/converse$", "", address)

    def get_ready(self) -> None:
        import boto3
        from botocore.exceptions import BotoCoreError, ClientError

        at_amazon = self.is_at("amazonaws.com")
        if at_amazon and not self._region:
            raise UserError(f"{self.name} needs a region. Set AWS_REGION, as to {_USUAL_REGION}.")
        given, profile = [keys.find_key([name]) for name in _SIGNING], variable("AWS_PROFILE")
        if self._key or not (given[0] or profile or at_amazon):
            return  # a server of one's own needs no login
        advice = f"Set {self.key_variables[0]}, AWS_PROFILE, or {' and '.join(_SIGNING[:2])}."
        try:
            self._session = boto3.Session(*given, profile_name=profile)
            credentials = self._session.get_credentials()
            found = credentials and credentials.get_frozen_credentials()
        except (BotoCoreError, ClientError) as error:
            cause = keys.redact(str(error))
            raise UserError(f"{self.name} cannot log in: {cause}. {advice}") from None
        if not found:
            raise UserError(f"{self.name} needs credentials. {advice}")
        self.secrets += (found.access_key, found.secret_key, found.token or "")
        self.key_variables = ("your AWS credentials, and their access to this model",)

    def connect(self, key: str, address: str, http: Any) -> Any:
        import boto3
        from botocore import UNSIGNED
        from botocore.config import Config
        from botocore.exceptions import BotoCoreError
        from pydantic_ai.exceptions import UserError as NotServedError
        from pydantic_ai.models.bedrock import BedrockConverseModel
        from pydantic_ai.providers.bedrock import BedrockProvider

        def before_sending(request: Any, **_: object) -> None:
            if not self._session:
                request.headers["Authorization"] = f"Bearer {key}"
            self.check(request.body)

        config = Config(
            signature_version="v4" if self._session else UNSIGNED,  # which seeks no credentials
            retries={"total_max_attempts": 1},
            connect_timeout=CONNECT_SECONDS,
            read_timeout=None,  # the Caller times it
            tcp_keepalive=True,
            max_pool_connections=_MOST_AT_ONCE,
            defaults_mode="legacy",  # as "auto" asks the machine's metadata service
        )
        region = self._region or _USUAL_REGION
        try:
            session = self._session or boto3.Session()
            client = session.client("bedrock-runtime", region, endpoint_url=address, config=config)
        except (BotoCoreError, ValueError) as error:
            raise FatalError(f"{self.name}: {keys.redact(str(error), self.secrets)}") from None
        client.meta.events.register("before-send", before_sending)
        try:
            model = BedrockConverseModel(
                self.model, provider=BedrockProvider(bedrock_client=client)
            )
        except NotServedError:
            raise FatalError(
                f"{self.name} is not on Bedrock's Converse API. Name it as openai-responses/"
                f"{self.model}, with Bedrock's address for OpenAI's APIs as --base-url."
            ) from None
        self.cache_marks = 4 if model.profile.get("bedrock_supports_prompt_caching") else 0
        return model

    async def request(self, client: Any, *arguments: Any) -> Any:
        from anyio.to_thread import current_default_thread_limiter

        current_default_thread_limiter().total_tokens = _MOST_AT_ONCE
        return await client.request(*arguments)

    async def close(self) -> None:
        if self.client:
            self.client.client.close()
        await super().close()

    def model_settings(self, messages: Sequence[Message]) -> Json:
        is_claude = self.maker is Anthropic
        fields = merged(claude_fields(self.settings) if is_claude else {}, self.settings.extra_body)
        effort = {} if is_claude else self.settings.renamed(reasoning_effort="thinking")
        return effort | {"bedrock_additional_model_requests_fields": fields}

    def failure(self, error: BaseException) -> RequestError | None:
        from botocore import exceptions

        if isinstance(error, exceptions.ClientError):
            facts = error.response.get("ResponseMetadata", {})
            # 424 is a fault in the model behind the API. An error in a stream has no status.
            status = 500 if facts.get("HTTPStatusCode") == 424 else facts.get("HTTPStatusCode", 200)
            body = json.dumps({name.lower(): it for name, it in error.response["Error"].items()})
            return from_response(status, body, facts.get("HTTPHeaders", {}))
        if isinstance(error, exceptions.ConnectionError):
            return RequestError(f"cannot connect: {error}", "unreachable", billed=False)
        if isinstance(error, exceptions.HTTPClientError):
            return RequestError(f"connection lost: {error}")
        if isinstance(error, exceptions.ParamValidationError):
            return RequestError(str(error), "setting", billed=False)
        return None
