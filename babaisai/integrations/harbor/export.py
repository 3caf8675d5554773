"""Write a task: its template filled in, this package, the user's files and the right answers."""

import json
import re
import secrets
import shlex
import shutil
import sys
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from babaisai import __version__
from babaisai.errors import UserError, flag
from babaisai.evaluation.experiment import Experiment
from babaisai.evaluation.progress import Display
from babaisai.evaluation.runner import run_experiment
from babaisai.evaluation.transports.agent_server import settings_for
from babaisai.evaluation.transports.player import Player, Served
from babaisai.evaluation.transports.transport import Job
from babaisai.files import wording
from babaisai.integrations.harbor.own_files import copy_folder, copy_suites, toml_value
from babaisai.integrations.harbor.reward import Terms, figures_of
from babaisai.integrations.harbor.wheel import write_wheel
from babaisai.models import Reply
from babaisai.runs.costs.ledger import Ledger

_TEMPLATE = Path(__file__).with_name("template")
_SECONDS_FOR_A_LEVEL = 600


class _Reference(Served):
    """Gives each level its stored answer, in the order in which the server offers them."""

    name = "reference"

    def __init__(self) -> None:
        self.answers: list[str] = []

    def run(self, jobs: Sequence[Job], ledger: Ledger, display: Display) -> None:
        (job,) = jobs
        player = Player(job)
        while (request := player.request()) and (episode := job.pending.episode(request)):
            self.answers.append(job.task.mode.example_answer(episode.question.record.test))
            player.answer(Reply(self.answers[-1]))


def export_task(
    out: Path, suites: list[str], asked: dict[str, Any], salt: str, name: str, network: str
) -> str:
    """`asked` has other flags of `babaisai mcp`. Returns what to tell the user."""
    if not (name.strip() and (suites or asked["levels_from"])):
        raise UserError("A task needs --suite or --levels-from, and a --name that is not empty.")
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise UserError(f"{out} is not an empty folder. Give another --out, or move it away.")
    with tempfile.TemporaryDirectory() as scratch:
        draft, reference = Path(scratch, "task"), _Reference()
        settings = asked | settings_for(asked["mode"], asked["max_turns"] is not None)
        experiment = Experiment.from_flags(
            reference, **settings, suite=suites or None, salt=salt, out=scratch, quiet=True
        )
        (run,), _ = run_experiment(experiment)
        terms = Terms.of(run, experiment.task)
        figures, most = figures_of(run, terms), sum(terms.sizes.values())
        variables = {
            "suites": ", ".join(terms.sizes),
            "slug": re.sub("[^a-z0-9]+", "-", next(iter(terms.sizes)).lower()).strip("-"),
            "flags": _server_flags(experiment, suites, asked, draft / "environment" / "game"),
            "salt": experiment.task.settings.salt,
            "name": name,
            "mode": terms.mode,
            "public": network == "public",
            "seconds": _SECONDS_FOR_A_LEVEL * most,
        }
        _fill_template(draft, variables)
        for image in ("environment/game", "tests"):
            write_wheel(draft / image / "package")
        (draft / "tests/task.json").write_text(terms.model_dump_json(indent=2), "utf-8")
        (draft / "solution/answers.json").write_text(json.dumps(reference.answers, indent=0))
        shutil.copytree(draft, out, dirs_exist_ok=True)
    if figures["reward"] < 1:
        warnings.warn("Some levels have no known win, so the reference loses them.", stacklevel=2)
    if variables["salt"]:
        warnings.warn(f"{out} holds your salt and the answers. Keep it private.", stacklevel=2)
    return (
        f"Wrote a task of {'at most ' if terms.rungs else ''}{most:,} level{'s' * (most > 1)} to "
        f"{out}. Its reference earns {figures['reward']:.2f}, and a blind player "
        f"{figures['reward_floor']:.2f}.\nTry it with: harbor run --agent oracle --path "
        + shlex.quote(str(out))
    )


def _server_flags(
    experiment: Experiment, suites: list[str], asked: dict[str, Any], game: Path
) -> list[str]:
    """The user's files are copied to the server's folder, and are named from there."""
    if experiment.source:
        suites = [copy_folder(experiment.source.folder, game)]
    else:
        suites = copy_suites(suites, game)
    if folder := experiment.task.settings.levels_from:
        asked = asked | {"levels_from": copy_folder(folder, game)}
    flags = [*(("suite", name) for name in suites), *asked.items()]
    return [f"{flag(name)}={value}" for name, value in flags if value is not None]


def _fill_template(task: Path, variables: dict[str, Any]) -> None:
    jinja = jinja2.Environment(
        undefined=jinja2.StrictUndefined, keep_trailing_newline=True, trim_blocks=True
    )
    jinja.filters |= {"shell": shlex.quote, "toml": toml_value}
    token, host = secrets.token_hex(16), "game" if variables["public"] else "127.0.0.1"
    jinja.globals |= {
        "version": __version__,
        "python": f"{sys.version_info.major}.{sys.version_info.minor}",
        "token": token,
        "host": host,
        "url": f"http://{host}:8765/{token}/mcp",
        "instruction": wording("harbor")["instruction"],
    }
    for source in _TEMPLATE.rglob("*.jinja"):
        path = task / source.relative_to(_TEMPLATE).with_suffix("")
        path.parent.mkdir(parents=True, exist_ok=True)
        text = jinja.from_string(source.read_text("utf-8")).render(variables)
        path.write_text(text, "utf-8", "surrogateescape", newline="\n")
        path.chmod(0o755 if path.suffix == ".sh" else 0o644)
    shutil.copy(_TEMPLATE / "solution/player.py", task / "solution")
