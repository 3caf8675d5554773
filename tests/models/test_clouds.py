"""Azure, Vertex and Bedrock, with the makers' own clients, against a loopback server."""

import json
import sys

import pytest

from babaisai.errors import UserError
from babaisai.models import FatalError, Message, Picture, Settings, load_model
from babaisai.models.prices import list_price
from tests.models.conftest import CLOUD_MODELS, NEED_NEWER_OPENAI
from tests.models.loopback import KEY, TOKEN, Answer, Fault
from tests.running import run, stored

RESPONSES, AZURE = "openai-responses/gpt-6-luna", "azure/gpt-6-luna"
GEMINI, CLAUDE = "vertex/gemini-3.8-flash", "vertex/claude-sonnet-4-6"
BEDROCK = "bedrock/global.anthropic.claude-sonnet-4-6"
PICTURE = Picture(b"\x89PNG\r\n\x1a\n0")
TRIAL = (
    Message("user", ("Examples", PICTURE), cache=True),
    Message("assistant", ("Study",), cache=True),
    Message("user", ("Test", PICTURE)),
)


def load(clouds, name, **settings):
    return load_model(name, Settings(**settings), clouds.url(name))


@pytest.mark.parametrize("name", [RESPONSES, *CLOUD_MODELS])
def test_replies_and_failures(name, clouds, ask):
    clouds.script(
        Fault("429", retry_after=0.001),
        "drop",
        "html",
        Answer("Half", finish="OTHER"),
        Answer(f"Plan: goto[key] {KEY}", reasoning=1),
        Answer("", "truncated", reasoning=1),
        Answer("No.", "refused"),
        "too-long",
    )
    whole, cut_off, refused, too_long = ask(load(clouds, name), *[TRIAL] * 4, backoff=0)
    assert len(clouds.requests) == 8 and len(ask.retries) == 4  # no SDK retries by itself
    assert ask.retries[0].delay == 0.001
    assert (whole.status, whole.text) == ("answered", "Plan: goto[key] [hidden]")
    assert (whole.reasoning, whole.usage) == ("Plan: goto[thought]", clouds.requests[4].usage)
    assert [it.status for it in (cut_off, refused, too_long)] == ["truncated", "refused", "error"]
    request = clouds.requests[0]
    assert [it.parts for it in request.messages] == [it.parts for it in TRIAL]
    assert any(KEY in value for value in request.headers.values())

    clouds.script("key")
    with pytest.raises(FatalError, match=r"rejected the key\. Check \w+\. .*hidden") as caught:
        ask(load(clouds, name))
    assert KEY not in str(caught.value)


SAMPLING = {"temperature": 0, "max_tokens": 900}


@pytest.mark.parametrize(
    ("name", "settings", "sent"),
    [
        (
            RESPONSES,
            SAMPLING | {"reasoning_effort": "none", "extra_body": {"reasoning": {"summary": None}}},
            {"max_output_tokens": 900, "reasoning": {"effort": "none", "summary": None}},
        ),
        ("azure/mine", SAMPLING, {"temperature": 0, "max_completion_tokens": 900}),
        (
            GEMINI,
            SAMPLING | {"thinking_budget": 0, "extra_body": {"labels": {"a": "b"}}},
            {
                "labels": {"a": "b"},
                "generationConfig": {
                    "temperature": 0,
                    "maxOutputTokens": 900,
                    "thinkingConfig": {"thinkingBudget": 0},
                },
            },
        ),
        (CLAUDE, SAMPLING, {"temperature": 0, "anthropic_version": "vertex-2023-10-16"}),
        (CLAUDE, {"reasoning_effort": "low"}, {"thinking": {"type": "adaptive"}}),
        (BEDROCK, SAMPLING, {"temperature": 0, "anthropic_version": "bedrock-2023-05-31"}),
    ],
)
def test_settings_are_sent(name, settings, sent, clouds, ask):
    ask(load(clouds, name, **settings), TRIAL)
    (request,) = clouds.requests
    assert {field: request.body[field] for field in sent} == sent


def test_a_failed_response_is_told_by_its_code(clouds, ask):
    failed = {"id": "0", "model": "m", "status": "failed", "output": []}
    for code in ("server_error", "invalid_prompt"):
        clouds.script(Fault("200", body=failed | {"error": {"code": code, "message": "No."}}))
    (reply,) = ask(load(clouds, RESPONSES), backoff=0)
    assert reply.status == "refused" and len(ask.retries) == 1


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
def test_azure_takes_the_addresses_that_its_portal_shows(pasted, path, clouds, ask):
    ask(load_model("azure/mine", base_url=clouds.url("azure") + pasted))
    assert clouds.requests[0].path == path


@pytest.mark.parametrize("name", [name for name in CLOUD_MODELS if name.startswith("bedrock/")])
def test_bedrock_signs_with_an_access_key_and_hides_it(name, clouds, ask, monkeypatch):
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK")
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIAMADEUP0123456789")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up-secret")
    clouds.script("key")
    with pytest.raises(FatalError, match="Check your AWS credentials") as caught:
        ask(load(clouds, name))
    assert "AKIA" not in str(caught.value)
    assert "/eu-west-1/bedrock/aws4_request" in clouds.requests[0].headers["authorization"]


def test_vertex_logs_in_with_a_service_account(clouds, ask, monkeypatch, tmp_path):
    from cryptography.hazmat.primitives import serialization as forms
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(65_537, 1_024).private_bytes(
        forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption()
    )
    account = {"type": "service_account", "project_id": "ours", "client_email": "a@example.com"}
    account |= {"private_key": key.decode(), "token_uri": clouds.url("cloud") + "/token"}
    file = tmp_path / "account.json"
    file.write_text("{}", encoding="utf-8")
    monkeypatch.delenv("GOOGLE_CLOUD_API_KEY")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(file))
    monkeypatch.setenv("GOOGLE_CLOUD_LOCATION", "us-east5")
    with pytest.raises(UserError, match="found no credentials"):
        load(clouds, GEMINI)

    file.write_text(json.dumps(account), encoding="utf-8")
    for name in (name for name in CLOUD_MODELS if name.startswith("vertex/")):
        clouds.script(Fault("503", body={"error": {"message": TOKEN}}), Answer(TOKEN))
        (reply,) = ask(load(clouds, name))
        assert reply.text == "[hidden]" and ask.retries[-1].cause == "HTTP 503: [hidden]"
        assert "/projects/ours/locations/us-east5/" in clouds.requests[-1].path
        assert clouds.requests[-1].headers["authorization"] == f"Bearer {TOKEN}"


@pytest.mark.parametrize("name", NEED_NEWER_OPENAI)
def test_a_login_that_an_old_sdk_lacks_is_refused_with_the_fix(name, clouds, ask, monkeypatch):
    monkeypatch.setattr("babaisai.models.providers.cloud_hosts.version", lambda _: "2.54.0")
    with pytest.raises(FatalError, match='pip install "openai>=3'):
        ask(load(clouds, name))
    assert not clouds.requests


def test_what_is_missing_is_named(clouds, monkeypatch):
    with pytest.raises(UserError, match="Set AZURE_OPENAI_ENDPOINT"):
        load_model(AZURE)
    monkeypatch.setitem(sys.modules, "boto3", None)
    with pytest.raises(UserError, match=r"pip install .*\[providers\]"):
        load(clouds, BEDROCK)


@pytest.mark.parametrize("name", [RESPONSES, AZURE, GEMINI, CLAUDE, BEDROCK])
def test_list_prices(name):
    maker = {RESPONSES: "openai", AZURE: "openai", GEMINI: "google"}.get(name, "anthropic")
    model = name.partition("/")[2].removeprefix("global.anthropic.")
    assert list_price(name).flat().output == list_price(f"{maker}/{model}").flat().output > 0


def test_a_run_keeps_to_its_budget_and_stores_no_key(clouds, out, capsys, monkeypatch):
    flags = {
        "base_url": clouds.url("bedrock"),
        "max_tokens": 300,
        "view": "text",
        "generations": 90,
    }
    with monkeypatch.context() as patch:
        patch.delenv("AWS_BEARER_TOKEN_BEDROCK")
        run(out, BEDROCK, dry_run=True, **flags)
    assert "about $0." in capsys.readouterr().out and not clouds.requests

    trials = run(out, BEDROCK, max_cost=0.06, **flags)
    bill = list_price(BEDROCK).flat().cost(clouds.usage)
    assert 0 < len(trials) < 90 and bill <= 0.06
    lines = stored(out) + stored(out, "studies.jsonl")
    assert sum(line["cost"] for line in lines) == pytest.approx(bill)
    assert not any(KEY in path.read_text(encoding="utf-8") for path in out.glob("*/*"))
