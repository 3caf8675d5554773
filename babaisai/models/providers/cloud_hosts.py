"""Azure, Vertex and Bedrock: the same requests, with each cloud's addresses and logins."""

import os
import re
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any
from urllib.parse import parse_qs

from babaisai.errors import UserError
from babaisai.models import keys
from babaisai.models.failures import FatalError
from babaisai.models.providers.hosts import NO_KEY, Host

_GOOGLE_LOGIN = "`gcloud auth application-default login`"
_SIGNING = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")


class Azure(Host):
    """A model's name is that of a deployment."""

    home = "https://RESOURCE.openai.azure.com"  # no address is Azure's for everyone
    key_variables = ("AZURE_OPENAI_API_KEY",)
    url_variable = "AZURE_OPENAI_ENDPOINT"
    pasted = (
        "/openai(/v1|/deployments/[^/]+)?(/chat/completions|/responses)?|/anthropic(/v1/messages)?"
    )

    def log_in(self, name: str) -> None:
        if not self.endpoint:
            raise UserError(
                f"{name} needs your resource's address. Set {self.url_variable}, "
                f"or give --base-url {self.home}."
            )
        if not self.key and (self.has_own_variable or _is_at(self, "azure.com")):
            raise UserError(f"{name} needs a key. Set {self.key_variables[0]}.")

    def openai(self, **options: Any) -> Any:
        from openai import AsyncAzureOpenAI, AsyncOpenAI

        options["api_key"] = self.key or NO_KEY
        in_query = parse_qs(self.parts.query).get("api-version")
        if version := in_query or keys.lookup(["OPENAI_API_VERSION"]):
            return AsyncAzureOpenAI(azure_endpoint=self.url, api_version=version[-1], **options)
        url = self.url if self.url.endswith("/v1") else f"{self.url}/openai/v1"
        return AsyncOpenAI(base_url=url, **options)

    def anthropic(self, **options: Any) -> Any:
        from anthropic import AsyncAnthropicFoundry

        url = f"{self.url}/anthropic"
        return AsyncAnthropicFoundry(api_key=self.key or NO_KEY, base_url=url, **options)


class Vertex(Host):
    key_variables: tuple[str, ...] = ("GOOGLE_CLOUD_API_KEY",)
    url_variable = "GOOGLE_VERTEX_BASE_URL"
    pasted = "/v1(beta1)?"
    old_claude_version = "vertex-2023-10-16"

    def __init__(self, *arguments: Any) -> None:
        self._credentials: Any = None
        self._project = keys.variable("GOOGLE_CLOUD_PROJECT")
        self._location = place = keys.variable("GOOGLE_CLOUD_LOCATION") or "global"
        if not re.fullmatch(r"[a-z\d-]+", place):
            raise UserError("GOOGLE_CLOUD_LOCATION must be a name such as global or us-central1.")
        wide = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}
        self.home = f"https://{wide.get(place, f'{place}-aiplatform')}.googleapis.com"
        super().__init__(*arguments)

    def log_in(self, name: str) -> None:
        import google.auth
        from google.auth.exceptions import GoogleAuthError

        if self.key or self.has_own_variable:
            return super().log_in(name)
        file = os.environ.get("GOOGLE_APPLICATION_CREDENTIALS")
        if not (file or self._project or _is_at(self, "googleapis.com")):
            return  # a server of one's own needs no login
        try:
            scopes = ["https://www.googleapis.com/auth/cloud-platform"]
            self._credentials, project = google.auth.default(scopes)
        except GoogleAuthError:
            raise UserError(
                f"{name} found no credentials that it can use. Run {_GOOGLE_LOGIN}, or set "
                f"GOOGLE_APPLICATION_CREDENTIALS or {self.key_variables[0]} in the environment."
            ) from None
        self._project = self._project or project
        self.key_variables = (f"GOOGLE_APPLICATION_CREDENTIALS, or run {_GOOGLE_LOGIN}",)
        if not self._project:
            raise UserError(f"{name} needs a project. Set GOOGLE_CLOUD_PROJECT.")

    def google(self, **_: Any) -> Any:
        if not self._credentials:
            return self._genai(vertexai=True, api_key=self.key or NO_KEY)
        place = {"project": self._project, "location": self._location}
        return self._genai(vertexai=True, credentials=self._credentials, **place)

    def anthropic(self, **options: Any) -> Any:
        from anthropic import AsyncAnthropicVertex

        return AsyncAnthropicVertex(
            region=self._location,
            project_id=self._project or NO_KEY,
            base_url=f"{self.url}/v1",
            credentials=self._credentials,
            access_token=None if self._credentials else self.key or NO_KEY,
            **options,
        )

    def openai(self, **options: Any) -> Any:
        _need_newer_openai("Vertex")
        from openai import AsyncOpenAI
        from openai.providers import vertex

        place = f"projects/{self._project or NO_KEY}/locations/{self._location}"
        provider = vertex(
            base_url=f"{self.url}/v1/{place}/publishers/openai/v1",
            credentials=self._credentials,
            token_provider=None if self._credentials else lambda: self.key or NO_KEY,
        )
        return AsyncOpenAI(provider=provider, **options)


class Bedrock(Host):
    key_variables: tuple[str, ...] = ("AWS_BEARER_TOKEN_BEDROCK",)
    url_variable = "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"
    pasted = "/model/.+/converse|/openai/v1(/chat/completions|/responses)?"
    old_claude_version = "bedrock-2023-05-31"

    def __init__(self, *arguments: Any) -> None:
        self._signing: list[str | None] = []  # an access key, its secret and its session token
        self._profile = keys.variable("AWS_PROFILE")
        self._given_region = keys.variable("AWS_REGION", "AWS_DEFAULT_REGION")
        self._region = self._given_region or "us-east-1"
        if not re.fullmatch(r"[a-z]+(-[a-z\d]+)+-\d+", self._region):
            raise UserError("AWS_REGION must be a name such as us-east-1.")
        self.home = f"https://bedrock-runtime.{self._region}.amazonaws.com"
        super().__init__(*arguments)

    def log_in(self, name: str) -> None:
        if not find_spec("boto3"):
            raise UserError(f'{name} needs boto3. Run `pip install "babaisai[providers]"`.')
        import boto3
        from botocore.exceptions import BotoCoreError, ClientError

        at_amazon = _is_at(self, "amazonaws.com") or _is_at(self, "api.aws")
        if at_amazon and not (self._given_region and self._region in self.url):
            raise UserError(f"{name} needs the region of its address in AWS_REGION, as us-east-1.")
        if self.key or self.has_own_variable:
            return super().log_in(name)
        given = [keys.find_key([variable]) for variable in _SIGNING]
        if not (given[0] or self._profile or at_amazon):
            return  # a server of one's own needs no login
        advice = f"Set {self.key_variables[0]}, AWS_PROFILE, or {' and '.join(_SIGNING[:2])}."
        try:
            credentials = boto3.Session(*given, profile_name=self._profile).get_credentials()
            found = credentials and credentials.get_frozen_credentials()
        except (BotoCoreError, ClientError) as error:
            raise UserError(f"{name} cannot log in: {keys.redact(str(error))}. {advice}") from None
        if not found:
            raise UserError(f"{name} needs credentials. {advice}")
        self._signing = given
        self.secrets += (found.access_key, found.secret_key, found.token or "")
        self.key_variables = ("your AWS credentials, and their access to this model",)

    def anthropic(self, **options: Any) -> Any:
        from anthropic import AsyncAnthropicBedrock

        login = self._login("aws_access_key", "aws_secret_key", "aws_session_token", "aws_profile")
        options["middleware"] = [_pass_on]
        return AsyncAnthropicBedrock(aws_region=self._region, base_url=self.url, **login, **options)

    def openai(self, **options: Any) -> Any:
        _need_newer_openai("Bedrock")
        from openai import AsyncOpenAI
        from openai.providers import bedrock

        provider = bedrock(
            endpoint="mantle" if "bedrock-mantle" in self.url else "runtime",
            region=self._region,
            base_url=f"{self.url}/openai/v1",
            **self._login("access_key_id", "secret_access_key", "session_token", "profile"),
        )
        return AsyncOpenAI(provider=provider, **options)

    def _login(self, *names: str) -> dict[str, Any]:
        """Under an SDK's names for the three parts of an access key, and for a profile."""
        if not self._signing:
            return {"api_key": self.key or NO_KEY}
        values = [*self._signing, None] if self._signing[0] else [None, None, None, self._profile]
        return dict(zip(names, values, strict=True))


def _need_newer_openai(cloud: str) -> None:
    """Only these logins need it, and verifiers cannot be installed beside it."""
    if tuple(map(int, version("openai").split(".")[:2])) < (3, 76):
        raise FatalError(
            f"This model on {cloud} needs a newer SDK from OpenAI. "
            'Run `pip install "openai>=3.76"`, in an environment without verifiers.'
        )


async def _pass_on(request: Any, call_next: Any) -> Any:
    """With any middleware, Anthropic's SDK turns AWS's frames into server-sent events."""
    return await call_next(request)


def _is_at(host: Host, domain: str) -> bool:
    return (host.parts.hostname or "").endswith(f".{domain}")
