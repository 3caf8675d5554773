"""The `export` commands: a suite as a task for Harbor, and that task's reward."""

from pathlib import Path
from typing import Literal

import typer

from babaisai.cli.options import SALT, argument, option
from babaisai.errors import printable

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True)
app.add_typer(commands, name="export", help="Write a suite as a task for another tool.")


@commands.command()
def harbor(
    out: Path = option(..., "DIR", "A new or empty folder for the task."),
    suite: list[str] | None = option(
        None, "NAME", "A suite, a family, its file or a run folder. May be repeated."
    ),
    levels_from: Path | None = option(None, "DIR", "A folder of level files, in place of a suite."),
    seeds: int | None = option(None, "N", "The number of seeds, as in eval."),
    levels: int | None = option(None, "N", "Levels for each family and seed."),
    trials: int | None = option(None, "N", "The most levels of an adaptive test."),
    mode: str = option("play", "MODE", "play, or one answer of moves or of a plan."),
    max_turns: int | None = option(None, "N", "The most calls that may act on a level in play."),
    view: str = option("text", "VIEW", "Show boards as text, image or both.", "--view"),
    salt: str = SALT,
    name: str = option("harbor-agent", "LABEL", "The agent's name in reports."),
    network: Literal["public", "no-network"] = option(
        "public", None, "With no-network, the agent reaches only the game and its own model."
    ),
) -> None:
    """Write a Harbor task, with a game server, a verifier and a reference solution."""
    from babaisai.integrations.harbor.export import export_task

    sizes = {"seeds": seeds, "levels": levels, "trials": trials, "max_turns": max_turns}
    asked = {"mode": mode, "view": view, "levels_from": levels_from, **sizes}
    print(printable(export_task(out.expanduser(), suite or [], asked, salt, name, network)))


@commands.command()
def harbor_reward(
    runs: Path = argument(..., "RUNS", "The folder that the task's server wrote."),
    task: Path = argument(..., "TASK", "The task's file tests/task.json."),
) -> None:
    """Print the reward of a Harbor task as JSON. The task's verifier runs this."""
    from babaisai.integrations.harbor.reward import reward_json

    print(reward_json(runs, task))
