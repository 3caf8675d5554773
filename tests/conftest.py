"""Fixtures for all tests: no keys, seeded properties, the command, and the reference data."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from babaisai.tasks.modes.registry import MODES
from tests.level_files import LEVELS
from tests.models.loopback import Loopback
from tests.support import FULL

pytest_plugins = ["tests.killable_runs", "tests.servers_and_browser"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    # A background job ignores Ctrl-C, and so would every command that a test starts from it.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    for item in items if FULL else ():
        item.add_marker(pytest.mark.timeout(2 * 3600))


@pytest.fixture(autouse=True)
def no_provider_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "AZURE_", "AWS_")):
            monkeypatch.delenv(name)


@pytest.fixture
def cli(tmp_path):
    """Run the real command in an empty folder."""

    def run(*arguments, env=None, **options):
        return subprocess.run(
            [sys.executable, "-m", "babaisai", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            timeout=600,
            **options,
        )

    return run


@pytest.fixture(scope="session")
def reference_data():
    """The folder of outside data that `.ci/run` names; tests that need it skip without it."""
    folder = os.environ.get("BABAISAI_REFERENCE_DATA")
    if not folder:
        pytest.skip("BABAISAI_REFERENCE_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # away from any real .env
    with Loopback() as running:
        for name, value in running.env().items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture(scope="session")
def level_folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("play")
    (root / "levels").mkdir()
    for name, text in LEVELS.items():
        (root / "levels" / name).write_text(text, encoding="utf-8")
    (root / "outside.txt").write_text("BABA IS YOU baba secret\n", encoding="utf-8")
    return root / "levels"


@pytest.fixture
def no_limit_on_moves(monkeypatch):
    """A new run of play mode has a limit. Without it, all else is asked as it was."""
    monkeypatch.setattr(MODES["play"], "version", 1)


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.delenv("BABAISAI_SALT", raising=False)
    return tmp_path / "out"
