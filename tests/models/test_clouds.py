"""The providers behind pydantic-ai, with the real libraries, against a loopback server."""

import base64
import json
import socket
import sys
from dataclasses import replace

import pytest

from babaisai.errors import UserError
from babaisai.models import FatalError, Message, Picture, Settings, load_model
from babaisai.models.prices import list_price
from tests.models.clouds import TOKEN, USAGE, Clouds
from tests.models.loopback import KEY, Answer, Fault
from tests.running import run, stored

pytest.importorskip("pydantic_ai")
pytest.importorskip("boto3")

RESPONSES, AZURE = "openai-responses/gpt-6-luna", "azure/gpt-6-luna"
GEMINI, CLAUDE = "vertex/gemini-3.8-flash", "vertex/claude-sonnet-4-6"
BEDROCK = "bedrock/global.anthropic.claude-sonnet-4-6"
MODELS = (RESPONSES, AZURE, GEMINI, CLAUDE, BEDROCK)
KEYS = (
    "OPENAI_API_KEY",
    "AZURE_OPENAI_API_KEY",
    "GOOGLE_CLOUD_API_KEY",
    "AWS_BEARER_TOKEN_BEDROCK",
)
PICTURE = Picture(b"\x89PNG\r\n\x1a\n0")
TRIAL = (
    Message("user", ("Examples", PICTURE), cache=True),
    Message("assistant", ("Study",), cache=True),
    Message("user", ("Test", PICTURE)),
)


@pytest.fixture(scope="module")
def running():
    with Clouds() as server:
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def cloud(running, server, monkeypatch, tmp_path):
    """Made-up keys. No SDK may seek real credentials, or reach past the loopback server."""
    variables = dict.fromkeys(KEYS, KEY) | {
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_GCE_CHECK": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
        "https_proxy": running.url,
        "no_proxy": "127.0.0.1",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    running.requests.clear()
    running.script.clear()
    return running


def load(cloud, name, **settings):
    return load_model(name, Settings(**settings), cloud.url)


@pytest.mark.parametrize("name", MODELS)
def test_replies_and_failures(name, cloud, ask):
    cloud.script += [
        Fault("429", retry_after=0.001),
        Fault("drop"),
        Fault("html"),
        Answer("Half", finish="aborted" if name != GEMINI else "OTHER"),
        Answer(f"Plan: goto[key] {KEY}", reasoning=1),
        Answer("", "truncated", reasoning=1),
        Answer("No.", "refused"),
        Fault("too-long"),
    ]
    whole, cut_off, refused, too_long = ask(load(cloud, name), *[TRIAL] * 4, backoff=0)
    assert len(cloud.requests) == 8 and len(ask.retries) == 4  # no SDK retries by itself
    assert ask.retries[0].delay == 0.001
    assert (whole.status, whole.text) == ("answered", "Plan: goto[key] [hidden]")
    assert whole.reasoning == "Plan: goto[thought]"
    assert whole.usage == (replace(USAGE, reasoning=0) if name == BEDROCK else USAGE)
    assert (cut_off.status, cut_off.usage) == ("truncated", whole.usage)
    assert (refused.status, too_long.status) == ("refused", "error")

    request = cloud.requests[0]
    body = json.dumps(request.body)
    assert body.count(base64.b64encode(PICTURE.png).decode()) == 2
    assert body.index("Examples") < body.index("Study") < body.index("Test")
    assert any(KEY in value for value in request.headers.values())
    assert name == GEMINI or any(
        mark in body for mark in ("cache_breakpoint", "cache_control", "cachePoint")
    )

    cloud.script.append(Fault("key"))
    with pytest.raises(FatalError, match=r"rejected the key\. Check \w+\. .*hidden") as caught:
        ask(load(cloud, name))
    assert KEY not in str(caught.value)


SAMPLING = {"temperature": 0, "max_tokens": 900}


@pytest.mark.parametrize(
    ("name", "settings", "sent"),
    [
        (
            RESPONSES,
            SAMPLING | {"reasoning_effort": "none", "extra_body": {"reasoning": {"summary": None}}},
            {
                "temperature": 0,
                "max_output_tokens": 900,
                "reasoning": {"effort": "none", "summary": None},
                "store": False,
            },
        ),
        (
            "azure/mine",
            SAMPLING | {"top_p": 0.5, "reasoning_effort": "low", "image_detail": "low"},
            {"top_p": 0.5, "max_completion_tokens": 900, "reasoning_effort": "low"},
        ),
        (
            GEMINI,
            SAMPLING
            | {"thinking_budget": 0, "image_detail": "low", "extra_body": {"labels": {"a": "b"}}},
            {
                "labels": {"a": "b"},
                "generationConfig": {
                    "temperature": 0,
                    "maxOutputTokens": 900,
                    "responseModalities": ["TEXT"],
                    "thinkingConfig": {"thinkingBudget": 0},
                    "mediaResolution": "MEDIA_RESOLUTION_LOW",
                },
            },
        ),
        (
            CLAUDE,
            {"temperature": 0, "reasoning_effort": "low"},
            {
                "temperature": 0,
                "max_tokens": 128_000,
                "output_config": {"effort": "low"},
                "anthropic_version": "vertex-2023-10-16",
            },
        ),
        (
            BEDROCK,
            {"max_tokens": 3_000, "thinking_budget": 2_000},
            {
                "inferenceConfig": {"maxTokens": 3_000},
                "additionalModelRequestFields": {
                    "thinking": {"type": "enabled", "budget_tokens": 2_000}
                },
            },
        ),
    ],
)
def test_settings_are_sent(name, settings, sent, cloud, ask):
    ask(load(cloud, name, **settings), TRIAL)
    (request,) = cloud.requests
    assert {field: request.body[field] for field in sent} == sent


@pytest.mark.parametrize(
    ("name", "settings", "named"),
    [
        (RESPONSES, {"temperature": 0}, "without --temperature 0,"),  # dropped with a warning
        (CLAUDE, {"temperature": 0, "top_p": 0.5}, "without --top-p 0.5,"),  # and with none
        (CLAUDE, {"max_tokens": 900_000}, "without --max-tokens 900000,"),  # lowered
        (CLAUDE, {"image_detail": "low"}, "without --image-detail low,"),
        ("vertex/claude-opus-4-7", {"extra_body": {"top_k": 3}}, "without top_k of --extra-body"),
        ("bedrock/us.amazon.nova-pro-v1:0", {"reasoning_effort": "low"}, "without --reasoning-e"),
        ("bedrock/openai.gpt-oss-120b-1:0", {"reasoning_effort": "lo"}, "--reasoning-effort lo"),
        (RESPONSES, {"extra_body": {"input": "?"}}, "cannot set 'input'"),
    ],
)
def test_a_setting_that_would_be_dropped_is_refused_at_once(name, settings, named, cloud):
    with pytest.raises(UserError, match=named):
        load(cloud, name, **settings)
    assert not cloud.requests


def test_a_failed_response_is_told_by_its_code(cloud, ask):
    failed = {"id": "0", "model": "m", "status": "failed", "output": []}
    for code in ("server_error", "invalid_prompt"):
        cloud.script.append(failed | {"error": {"code": code, "message": "No."}})
    (reply,) = ask(load(cloud, RESPONSES), backoff=0)
    assert reply.status == "refused" and len(ask.retries) == 1


def test_bedrock_tells_a_server_that_is_down(ask):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        model = load_model(BEDROCK, base_url=f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(FatalError, match="cannot be reached"):
            ask(model, backoff=0)


@pytest.mark.parametrize(
    ("pasted", "path"),
    [
        ("/openai/v1/", "/openai/v1/chat/completions"),
        (
            "/openai/deployments/mine/chat/completions?api-version=2024-10-21",
            "/openai/deployments/mine/chat/completions?api-version=2024-10-21",
        ),
    ],
)
def test_azure_takes_the_addresses_that_its_portal_shows(pasted, path, cloud, ask):
    ask(load_model("azure/mine", base_url=cloud.url + pasted))
    assert cloud.requests[0].path == path


def test_bedrock_signs_with_an_access_key_and_hides_it(cloud, ask, monkeypatch):
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK")
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIAMADEUP0123456789")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up-secret")
    cloud.script.append(Fault("key"))
    with pytest.raises(FatalError, match="Check your AWS credentials") as caught:
        ask(load(cloud, BEDROCK))
    assert "AKIA" not in str(caught.value)
    assert "/eu-west-1/bedrock/aws4_request" in cloud.requests[0].headers["authorization"]


def test_vertex_logs_in_with_a_service_account(cloud, ask, monkeypatch, tmp_path):
    from cryptography.hazmat.primitives import serialization as forms
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(65_537, 1_024).private_bytes(
        forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption()
    )
    account = {"type": "service_account", "project_id": "ours", "client_email": "a@example.com"}
    account |= {"private_key": key.decode(), "token_uri": f"{cloud.url}/token"}
    file = tmp_path / "account.json"
    file.write_text("{}", encoding="utf-8")
    monkeypatch.delenv("GOOGLE_CLOUD_API_KEY")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(file))
    monkeypatch.setenv("GOOGLE_CLOUD_LOCATION", "us-east5")
    with pytest.raises(UserError, match="found no credentials"):
        load(cloud, GEMINI)

    file.write_text(json.dumps(account), encoding="utf-8")
    for name in (GEMINI, CLAUDE):
        cloud.script += [Fault("503", body={"error": {"message": TOKEN}}), Answer(TOKEN)]
        (reply,) = ask(load(cloud, name))
        assert reply.text == "[hidden]" and ask.retries[-1].cause == "HTTP 503: [hidden]"
        assert "/projects/ours/locations/us-east5/" in cloud.requests[-1].path
        assert cloud.requests[-1].headers["authorization"] == f"Bearer {TOKEN}"


def test_what_is_missing_is_named(cloud, monkeypatch):
    with pytest.raises(UserError, match="Set AZURE_OPENAI_ENDPOINT"):
        load_model(AZURE)
    monkeypatch.setitem(sys.modules, "pydantic_ai", None)
    with pytest.raises(UserError, match=r"pip install .*\[providers\]"):
        load(cloud, GEMINI)


@pytest.mark.parametrize("name", MODELS)
def test_list_prices(name):
    maker = {RESPONSES: "openai", AZURE: "openai", GEMINI: "google"}.get(name, "anthropic")
    model = name.partition("/")[2].removeprefix("global.anthropic.")
    assert list_price(name).flat().output == list_price(f"{maker}/{model}").flat().output > 0


def test_a_run_keeps_to_its_budget_and_stores_no_key(cloud, out, capsys, monkeypatch):
    flags = {"base_url": cloud.url, "max_tokens": 300, "view": "text", "generations": 9}
    with monkeypatch.context() as patch:
        patch.delenv("AWS_BEARER_TOKEN_BEDROCK")
        run(out, BEDROCK, dry_run=True, **flags)
    assert "about $0." in capsys.readouterr().out and not cloud.requests

    trials = run(out, BEDROCK, max_cost=0.04, **flags)
    each = list_price(BEDROCK).flat().cost(USAGE)
    assert 0 < len(trials) < 9 and len(cloud.requests) * each <= 0.04
    assert [line["cost"] for line in stored(out)] == pytest.approx([each] * len(trials))
    assert not any(KEY in path.read_text(encoding="utf-8") for path in out.glob("*/*"))
