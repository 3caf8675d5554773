"""What a user's program can see of babaisai, as JSON values, through its public names alone.

The files in `0.1.0/` hold what these functions gave at the first release, and those in `88fb143/`
what they gave at that commit, which was the next. Never remake them.
"""

import dataclasses
import hashlib
import importlib
import inspect
import io
import json
import re
from pathlib import Path

from PIL import Image
from typer.testing import CliRunner

import babaisai
from babaisai import Reply
from babaisai.cli import app
from babaisai.models import Usage

RELEASE = Path(__file__).parent / "0.1.0"
LATEST = RELEASE.with_name("88fb143")
FILES = RELEASE / "files"

_SMALL = {"suite": "composition", "seeds": 1, "generations": 2, "shots": 2}
_SAMPLING = {"temperature": 0, "top_p": 0.5, "max_tokens": 30_000, "reasoning_effort": "low"}
_EPISODES = {"suite": "composition", "seeds": 1, "generations": 2, "max_turns": 4, "history": 2}

# The stored runs, by the arguments of `evaluate` that made them.
RUNS = {
    "plan": _SMALL | {"suite": "figure6", "price": "2,8"},
    "probe": _SMALL | {"mode": "probe", "view": "both"},
    "play": _EPISODES | {"mode": "play", "shots": 1},
    "replan": _EPISODES | {"mode": "replan", "view": "text"},
    "private": _SMALL | {"salt": "a made-up salt", "study": False, "tile_size": 24},
    "twins": _SMALL | {"suite": ["twins", "renamed"], "shots": 1},
    "own-files": _SMALL | {"suite": FILES / "suite.toml", "prompt": FILES / "prompt.jinja"},
    "level-files": {"levels_from": FILES / "levels", "generations": 2, "max_turns": 3},
}

# Evaluations whose requests are pinned, by the model and the arguments.
REQUESTS = {
    "openai": ("openai/m", _SMALL),
    "openai-settings": ("openai/gpt-6-luna", _SMALL | _SAMPLING | {"image_detail": "low"}),
    "openai-other-server": ("openai/m", _SMALL | _SAMPLING | {"extra_body": {"top_k": 20}}),
    "openai-probe": ("openai/m", RUNS["probe"]),
    "openai-play": ("openai/m", RUNS["play"]),
    "openai-replan": ("openai/m", RUNS["replan"]),
    "openai-private": ("openai/m", RUNS["private"] | {"levels": 2, "suite": ["goto_win"]}),
    "openai-own-files": ("openai/m", RUNS["own-files"]),
    "openai-level-files": ("openai/m", RUNS["level-files"]),
    "google": ("google/m", _SMALL),
    "google-settings": (
        "google/m",
        _SMALL | _SAMPLING | {"image_detail": "high", "extra_body": {"generationConfig": {"a": 1}}},
    ),
    "google-budget": ("google/m", RUNS["play"] | {"thinking_budget": 0}),
    "anthropic": ("anthropic/m", _SMALL),
    "anthropic-settings": ("anthropic/m", _SMALL | _SAMPLING | {"extra_body": {"top_k": 20}}),
    "anthropic-budget": ("anthropic/m", RUNS["play"] | {"thinking_budget": 2_000}),
}

# One text that is an answer in every mode.
REPLY = """Objects: white baba, grey wall
Rules: baba is you, wall is stop
Moves: right, up

Plan: break[wall is stop]"""


def pinned(name, release=RELEASE):
    return json.loads((release / f"{name}.json").read_text(encoding="utf-8"))


def digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


class Scripted:
    """Its replies are test inputs, never results. It keeps a digest of each request."""

    name = "scripted/通义"

    def __init__(self):
        self.asked = []

    def complete(self, messages):
        self.asked.append(digest([(conversation([m]), m.cache) for m in messages]))
        texts = [REPLY, f"{REPLY}, make[key is win], goto[key]", "Moves: rrr", "I cannot tell."]
        text = texts[int(self.asked[-1], 16) % len(texts)]
        return Reply(text, finish_reason="stop", usage=Usage(1_000, 100), model_version="1")


def conversation(messages):
    """Pictures count by their pixels, as the bytes of a PNG depend on the compression library."""

    def pixels(picture):
        image = Image.open(io.BytesIO(picture.png)).convert("RGB")
        return [*image.size, hashlib.sha256(image.tobytes()).hexdigest()]

    return [
        [message.role, [part if isinstance(part, str) else pixels(part) for part in message.parts]]
        for message in messages
    ]


def sent(request):
    """A request as the loopback server got it, whether it is streamed or not."""
    left_out = ("messages", "contents", "stream", "stream_options")
    settings = {k: v for k, v in request.body.items() if k not in left_out}
    if "prompt_cache_key" in settings:  # a hash of PNG bytes
        settings["prompt_cache_key"] = len(settings["prompt_cache_key"])
    return {
        "path": request.path.replace("streamGenerateContent?alt=sse", "generateContent"),
        "settings": settings,
        "cache marks": [message.cache for message in request.messages],
        "messages": digest(conversation(request.messages)),
    }


def columns(table, names):
    """A digest of each column, with its type."""
    values = json.loads(table.to_json(orient="columns", double_precision=6))
    return {name: [str(table[name].dtype), digest(list(values[name].values()))] for name in names}


def find(name):
    package, _, attribute = name.rpartition(".")
    return getattr(importlib.import_module(package), attribute)


def parameters(function):
    """The name and kind of each parameter, and its default if that is a plain value."""

    def default(value):
        plain = value is None or isinstance(value, bool | int | float | str)
        return "required" if value is inspect.Parameter.empty else [value] if plain else "optional"

    found = inspect.signature(function).parameters.values()
    return [[each.name, each.kind.name, default(each.default)] for each in found]


def members(kind):
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    names = {*dir(kind), *(field.name for field in fields)}
    return sorted(name for name in names if not name.startswith("_"))


def flags(command):
    """Each flag in a command's help, and whether it takes a value."""
    options = CliRunner().invoke(app, [*command.split(), "--help"]).stdout.partition("Options:")[2]
    found = {}
    for spellings in re.findall(r"^  (-\S+(?: \S+)*)", options, re.MULTILINE):
        words = spellings.replace(", ", " ").replace(" / ", " ").split()
        found |= {word: not words[-1].startswith("-") for word in words if word.startswith("-")}
    return found


def command_line(options):
    """The arguments of `evaluate` as flags of `eval`."""
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
        elif isinstance(value, list):
            yield from (f"--{flag}={each}" for each in value)
        else:
            yield f"--{flag}={json.dumps(value) if isinstance(value, dict) else value}"


def evaluate(name, out, **more):
    """Make a stored run again or go on with it, and give its model and its trials."""
    model = Scripted()
    return model, babaisai.evaluate(model, out=out, quiet=True, **RUNS[name] | more)
