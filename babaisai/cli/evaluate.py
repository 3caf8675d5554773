"""The `eval` command. Its flags are made from the settings of an experiment."""

import json
import sys
from dataclasses import Field
from inspect import Parameter, Signature
from typing import Annotated, Any

import typer

from babaisai.bench.settings import SETTINGS
from babaisai.errors import UserError

app = typer.Typer()

_MODE_HELP = "plan, probe, play or replan. Default: plan, or play with --levels-from."


@app.command("eval")
def eval_command(**flags: Any) -> None:
    """Evaluate models and print their scores. Run the same command again to resume."""
    from babaisai.bench.evaluation import run_experiment
    from babaisai.bench.experiment import Experiment
    from babaisai.report.summary import summarise
    from babaisai.report.terminal import print_summary

    flags.update(suite=flags["suite"] or None, extra_body=_json(flags["extra_body"]))
    runs, finished = run_experiment(Experiment.from_flags(**flags))
    if runs:
        print_summary(summarise(runs), brief=True)
    if not finished:
        sys.exit("The run is not finished. See above for why, and for how to go on.")


def _parameter(name: str, declared: Field[Any]) -> Parameter:
    flag, default = declared.metadata, declared.default
    # A switch that is off by default needs no --no-NAME.
    spelling = [f"--{name.replace('_', '-')}"] if default is False else []
    text = _MODE_HELP if name == "mode" else flag["help"]
    option = typer.Option(*spelling, metavar=flag["metavar"], help=text)
    takes = flag["takes"] or declared.type
    annotation: Any = Annotated[takes, option]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


eval_command.__signature__ = Signature(  # type: ignore[attr-defined]
    [_parameter(name, declared) for name, declared in SETTINGS.items()]
)


def _json(text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(
            f'--extra-body is not JSON: {error}. Write it as {{"top_k": 20}}.'
        ) from None
