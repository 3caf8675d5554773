"""What each real SDK sends, and how its replies are read."""

import io
import json
import subprocess
import sys

import pytest
from PIL import Image

from babaisai.errors import UserError
from babaisai.models import Message, Picture, Settings, Usage, estimate_tokens, load_model
from tests.models.loopback import KEY, Answer, Fault


def picture(shade, size=(256, 256)):
    file = io.BytesIO()
    Image.new("L", size, shade).save(file, "PNG")
    return Picture(file.getvalue())


EXAMPLES = Message("user", (*(p for i in range(10) for p in (picture(i), f"Plan {i}")),), True)
STUDY = Message("assistant", ("The algorithm is this.",), cache=True)


def trial(number):
    return (EXAMPLES, STUDY, Message("user", (picture(100 + number), "And this one?")))


def settings_sent(request):
    fields = dict(request.body.get("generationConfig", {}), **request.body)
    for name in ("model", "messages", "contents", "generationConfig", "stream", "stream_options"):
        fields.pop(name, None)
    return fields


def test_no_setting_is_sent_unless_given(ask, server, provider):
    ask(f"{provider}/m")
    (request,) = server.requests
    assert request.model == "m"
    assert KEY in "".join(request.headers.values())
    assert settings_sent(request) == ({"max_tokens": 16000} if provider == "anthropic" else {})


@pytest.mark.parametrize(
    ("model", "more", "sent"),
    [
        ("openai/gpt-6-luna", {}, {"max_completion_tokens": 30000, "reasoning_effort": "low"}),
        ("openai/local", {}, {"max_tokens": 30000, "reasoning_effort": "low"}),
        (
            "google/m",
            {"image_detail": "high", "extra_body": {"generationConfig": {"topK": 3}}},
            {
                "maxOutputTokens": 30000,
                "thinkingConfig": {"thinkingLevel": "LOW"},
                "mediaResolution": "MEDIA_RESOLUTION_HIGH",
                "topK": 3,
            },
        ),
        (
            "anthropic/m",
            {"thinking_budget": 2000, "extra_body": {"top_k": 3}},
            {
                "max_tokens": 30000,
                "output_config": {"effort": "low"},
                "thinking": {"type": "enabled", "budget_tokens": 2000},
                "top_k": 3,
            },
        ),
    ],
)
def test_settings_go_under_each_providers_names(ask, server, model, more, sent):
    ask(model, settings=Settings(top_p=0.5, max_tokens=30000, reasoning_effort="low", **more))
    top_p = "topP" if model.startswith("google") else "top_p"
    assert settings_sent(server.requests[0]) == sent | {top_p: 0.5}


def test_a_setting_that_a_provider_lacks_is_not_dropped_in_silence(server):
    with pytest.raises(UserError, match="take no --thinking-budget"):
        load_model("openai/m", Settings(thinking_budget=5))


def test_third_turn_has_the_instructions_once_and_every_picture(ask, server, provider):
    sent = [Message("system", ("The instructions.",))]
    for turn in range(3):
        sent += [Message("user", (picture(turn), "Now?")), Message("assistant", ("Up.",))]
    ask(f"{provider}/m", sent[:2], sent[:4], sent[:6])
    assert server.requests[2].messages == sent[:6]
    assert json.dumps(server.requests[2].body).count("The instructions.") == 1


def test_roles_alternate_even_after_an_empty_reply(ask, server, provider):
    ask(f"{provider}/m", (EXAMPLES, Message("assistant", ("",)), Message("user", ("Now?",))))
    (message,) = server.requests[0].messages
    assert message.parts == (*EXAMPLES.parts, "Now?")


@pytest.mark.parametrize("model", ["openai/gpt-4o", "openai/gpt-6-luna", "google/m", "anthropic/m"])
def test_the_shared_prefix_is_cached_and_usage_is_the_servers(ask, server, model):
    server.reply = Answer("Plan: none", reasoning=40)
    replies = ask(model, (EXAMPLES,), *map(trial, range(20)))
    usage = sum((reply.usage for reply in replies), Usage())
    assert usage == server.usage
    assert usage.cached > 0.8 * usage.input
    assert usage.reasoning == 21 * 40 < usage.output
    assert len({request.body.get("prompt_cache_key") for request in server.requests}) == 1


def test_a_server_that_rejects_cache_marks_is_asked_without_them(ask, server):
    def strict(request):
        if "prompt_cache_key" in request.body:
            return Fault("422", body={"detail": "Unexpected fields: {'prompt_cache_key'}"})
        return "Plan: none"

    server.reply = strict
    assert [reply.text for reply in ask("openai/m", trial(0), trial(1))] == ["Plan: none"] * 2
    assert [request.outcome for request in server.requests] == ["422", "ok", "ok"]


def test_reasoning_is_not_part_of_the_reply(ask, server, provider):
    server.reply = Answer("I give up. \ud83d", reasoning=9)
    (reply,) = ask(f"{provider}/m")
    assert (reply.text, reply.status) == ("I give up. \ufffd", "answered")
    assert reply.model_version == "m-2026-01-01"


@pytest.mark.parametrize("status", ["truncated", "refused"])
def test_a_reply_with_no_content_keeps_its_status_and_is_not_retried(ask, server, provider, status):
    server.reply = Answer("", status, reasoning=500)
    (reply,) = ask(f"{provider}/m")
    assert (reply.text, reply.status, reply.usage.output) == ("", status, 500)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("model", "status", "body"),
    [
        ("openai/m", "200", {"choices": [{"message": {"content": None, "refusal": "No."}}]}),
        ("openai/m", "400", {"error": {"code": "content_policy_violation", "message": "No."}}),
        ("google/m", "200", {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}),
    ],
)
def test_other_forms_of_refusal(ask, server, model, status, body):
    server.reply = Fault(status, body=body)
    (reply,) = ask(model)
    assert (reply.status, reply.usage) == ("refused", None)


@pytest.mark.parametrize(
    ("provider", "tail"),
    [("openai", "/v1/chat/completions"), ("google", "/v1beta/"), ("anthropic", "/v1")],
)
def test_an_address_may_hold_the_sdks_own_path(ask, server, provider, tail):
    model = load_model(f"{provider}/m", base_url=f"http://127.0.0.1:{server.port}{tail}")
    assert ask(model)[0].status == "answered"


@pytest.mark.parametrize(
    ("model", "tokens"),
    [("openai/gpt-4o", 255), ("google/gemini-2.5-pro", 258), ("anthropic/m", 88)],
)
def test_pictures_are_estimated_by_each_providers_formula(model, tokens):
    with_picture = estimate_tokens(model, [Message("user", ("Hello", picture(0)))])
    assert with_picture - estimate_tokens(model, [Message("user", ("Hello",))]) == tokens


def test_naming_a_model_loads_no_sdk(tmp_path):
    code = (
        "import sys, babaisai.models as m\n"
        "for p in m.PROVIDERS[:3]: m.load_model(p + '/m', need_key=False)\n"
        "sys.exit(any(n in sys.modules for n in ('openai', 'anthropic', 'google.genai')))"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(
    "extra", [{"a": {"maxOutputTokens": 900}}, {"fallbacks": [{"max_tokens": 900}]}]
)
def test_a_longer_limit_counts_wherever_it_lies_in_the_extra_body(extra):
    assert Settings(max_tokens=5, extra_body=extra).longest_reply == 900
