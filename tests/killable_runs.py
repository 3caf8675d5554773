"""Commands that start at once and can be killed, and a server that has batches."""

import json
import os
import subprocess
import sys

import pytest

from tests.models.batch_server import BatchServer

# Forks for each line of flags, so that a command can be killed and starts at once.
LAUNCHER = """
import json, os, sys
import anthropic, google.genai, openai
from babaisai.evaluation.runner import run_experiment
from babaisai.evaluation.experiment import Experiment
from babaisai import UserError, generate
generate("goto_win")
for line in sys.stdin:
    if child := os.fork():
        print(child, flush=True)
        print(os.waitpid(child, 0)[1], flush=True)
    else:
        try:
            os._exit(bool(run_experiment(Experiment.from_flags(**json.loads(line)))[1]))
        except BaseException as error:
            sys.excepthook(*sys.exc_info())
            os._exit(2 if isinstance(error, UserError) else 3)
"""


class Launcher:
    def __init__(self, process):
        self._process = process

    def start(self, flags):
        """Returns the command's process id."""
        print(json.dumps(flags), file=self._process.stdin, flush=True)
        return int(self._process.stdout.readline())

    def wait(self):
        return int(self._process.stdout.readline())


@pytest.fixture(scope="session")
def launcher(tmp_path_factory):
    if not hasattr(os, "fork"):
        pytest.skip("This system cannot fork")
    clean = {k: v for k, v in os.environ.items() if not k.endswith(("_API_KEY", "_BASE_URL"))}
    with subprocess.Popen(
        [sys.executable, "-c", LAUNCHER],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=clean | {"BABAISAI_BACKOFF": "0.01"},
        cwd=tmp_path_factory.mktemp("launcher"),
    ) as process:
        yield Launcher(process)


@pytest.fixture
def batches(server, monkeypatch):
    with BatchServer() as running:
        for name, value in running.env().items():
            monkeypatch.setenv(name, value)
        yield running
