"""Keys are found as people save them, and never shown."""

import base64
from pathlib import Path

import pytest
from typer.testing import CliRunner

from babaisai.cli import app
from babaisai.errors import UserError
from babaisai.models import FatalError, load_model
from babaisai.models.keys import find_key, redact
from tests.models.loopback import KEY, Fault
from tests.running import run


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_missing_key_is_named(provider):
    with pytest.raises(UserError, match=f"Set {provider.upper()}_API_KEY"):
        load_model(f"{provider}/m")
    assert load_model(f"{provider}/m", need_key=False).host.endpoint is None


def test_ones_own_server_needs_no_key(ask, server, provider, monkeypatch):
    monkeypatch.delenv(f"{provider.upper()}_API_KEY")
    model = load_model(f"{provider}/m", base_url=server.url(provider))
    assert ask(model)[0].status == "answered"


@pytest.mark.parametrize(
    "saved",
    [
        b"OPENAI_API_KEY=abc123",
        b"\xef\xbb\xbfOPENAI_API_KEY=abc123\r\n",
        "OPENAI_API_KEY=abc123 \r\n".encode("utf-16"),
        b"\n# keys\n\n\texport OPENAI_API_KEY = 'abc123'  # mine\n\n",
        b'OPENAI_API_KEY\t=\t"abc123 "\t\r',
        b"another tool's line\nA=abc\nOPENAI_API_KEY=${A}123\n",
    ],
)
def test_dotenv_as_people_save_it(saved):
    Path(".env").write_bytes(saved)
    assert find_key(["OPENAI_API_KEY"]) == "abc123"


@pytest.mark.parametrize(
    "line", ["OPENAI_API_KEY: abc123", 'OPENAI_API_KEY="abc123', "set OPENAI_API_KEY=abc123"]
)
def test_a_bad_line_is_named_but_not_shown(line, caplog):
    Path(".env").write_text(f"A=1\nB=2\n{line}\n", encoding="utf-8")
    with pytest.raises(UserError, match="Set OPENAI_API_KEY") as raised:
        load_model("openai/m")
    assert "line 3" in caplog.text
    assert "abc123" not in str(raised.value) + caplog.text


def test_a_key_in_curly_quotes_is_refused():
    Path(".env").write_text("OPENAI_API_KEY=“abc123”", encoding="utf-8")
    with pytest.raises(UserError, match="OPENAI_API_KEY holds a space, a quote"):
        load_model("openai/m")


def test_the_environment_beats_dotenv(monkeypatch):
    Path(".env").write_text("GOOGLE_API_KEY=old", encoding="utf-8")
    monkeypatch.setenv("GEMINI_API_KEY", "new\n")
    assert find_key(["GOOGLE_API_KEY", "GEMINI_API_KEY"]) == "new"


def test_key_and_address_from_dotenv_reach_the_server(ask, server, monkeypatch):
    for name in server.env():
        monkeypatch.delenv(name)
    saved = f"OPENAI_API_KEY=unusual.shape\nOPENAI_BASE_URL={server.url()}"
    Path(".env").write_text(saved, encoding="utf-8")
    model = load_model("openai/m")
    assert model.host.endpoint == server.url()
    server.reply = Fault("key")
    with pytest.raises(FatalError, match=r"provided: \[hidden\]"):
        ask(model)
    assert server.requests[0].headers["authorization"] == "Bearer unusual.shape"


def test_an_echoed_key_reaches_no_reply_or_retry(ask, server, provider):
    server.script(Fault("503", body=f"No capacity for {KEY}"), f"Your key is {KEY}")
    (reply,) = ask(f"{provider}/m")
    assert reply.text == "Your key is [hidden]"
    assert str(ask.retries[0]).endswith("No capacity for [hidden]")


def test_secrets_in_an_address_are_sent_but_not_kept(ask, server, provider):
    url = server.url(provider)
    model = load_model(
        f"{provider}/m", base_url=url.replace("//", "//me:hunter22@") + "?c=opensesame"
    )
    server.reply = Fault("404", body="Nothing for hunter22 at /?c=opensesame")
    with pytest.raises(FatalError) as raised:
        ask(model)
    assert model.host.endpoint == url
    assert str(raised.value).endswith("Nothing for [hidden] at /?c=[hidden])")
    assert server.requests[0].path.endswith("?c=opensesame")
    login = base64.b64encode(b"me:hunter22").decode()
    assert server.requests[0].headers["authorization"] == f"Basic {login}"


def test_a_starred_key_is_hidden_too():
    assert (
        redact("Bad key: sk-proj-ab****wxyz, or abcd****wxyz") == "Bad key: [hidden], or [hidden]"
    )


@pytest.mark.parametrize("url", ["localhost:8000", "ftp://x", "http://", "http://x:port", KEY])
def test_a_bad_address_is_refused_but_not_shown(url):
    with pytest.raises(UserError, match=r"^--base-url must be an address such as \S+$"):
        load_model("openai/m", base_url=url)


def test_a_mistyped_provider_gets_the_nearest():
    with pytest.raises(UserError, match="Did you mean 'anthropic'"):
        load_model("antropic/m")


@pytest.mark.parametrize(
    ("padding", "secret"), [(3_980, "a-made-up-key-of-some-length"), (1, "open  sesame")]
)
def test_a_known_key_is_hidden_before_the_text_is_cut_or_respaced(padding, secret):
    assert redact("Denied:" + " " * padding + secret, [secret]) == "Denied: [hidden]"


def test_a_salt_beside_the_keys_gives_private_levels(out, tmp_path, monkeypatch):
    def boards(name, **flags):
        shown = CliRunner().invoke(
            app, ["show", "goto_win", *(f"--salt={it}" for it in flags.values())]
        )
        return shown.stdout, run(out / name, "baseline/goto", **flags).board[0]

    monkeypatch.chdir(tmp_path)
    public, private = boards("public"), boards("private", salt="made up")
    (tmp_path / ".env").write_text('OPENAI_API_KEY=k\nBABAISAI_SALT="made up"\n', encoding="utf-8")
    assert boards("saved") == private and boards("overridden", salt="") == public
    assert all(ours != theirs for ours, theirs in zip(public, private, strict=True))
