"""The `eval` command. Its flags are made from the settings of an experiment."""

import json
import sys
from dataclasses import Field
from inspect import Parameter, Signature
from typing import Annotated, Any, get_args

import typer

from babaisai.errors import UserError, printable
from babaisai.evaluation.settings import MODEL_SETTINGS, SETTINGS

app = typer.Typer()

_REPEATABLE = {name for name, each in MODEL_SETTINGS.items() if each.type is not bool} - {"model"}
_MODE_HELP = "plan, probe, play or replan. Default: plan, or play with --levels-from."


@app.command("eval")
def eval_command(context: typer.Context, **flags: Any) -> None:
    """Evaluate models and print their scores. Run the same command again to resume."""
    from babaisai.evaluation.experiment import Experiment
    from babaisai.evaluation.runner import run_experiment
    from babaisai.report.summary import summarise
    from babaisai.report.terminal import print_summary
    from babaisai.report.warnings import MOST_APART

    given = {name: value for name, value in flags.items() if is_given(context, name)}
    given = _one_value_each(given)
    if "extra_body" in given:
        given["extra_body"] = _json(given["extra_body"])
    experiment = Experiment.from_flags(**given)
    runs, unfinished = run_experiment(experiment)
    if unfinished and experiment.by_files:
        return  # as it should be, until the last replies are imported
    if runs:
        print_summary(summarise(runs, texts=False), brief=True)
    if unfinished:
        which = f"The run is not finished for {printable(', '.join(unfinished))}"
        if len(unfinished) > MOST_APART:
            which = f"{len(unfinished)} runs are not finished"
        sys.exit(f"{which}. See above for why, and for how to go on.")


def is_given(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def _one_value_each(flags: dict[str, Any]) -> dict[str, Any]:
    """A flag holds for all models, though users often mean it for the one before it."""
    for name in _REPEATABLE & flags.keys():
        values = flags[name]
        if len(set(values)) > 1 and (len(flags.get("model", [])) > 1 or "experiment" in flags):
            raise UserError(
                f"--{name.replace('_', '-')} is given {len(values)} times, but it holds for every "
                "--model, not only for the one before it. Give each model its own settings in an "
                "experiment file, and run it with --experiment FILE."
            )
        flags[name] = values[-1]
    return flags


def _parameter(name: str, declared: Field[Any]) -> Parameter:
    flag, default = declared.metadata, declared.default
    # A switch that is off by default needs no --no-NAME.
    spelling = [f"--{name.replace('_', '-')}"] if default is False else []
    text = _MODE_HELP if name == "mode" else flag["help"]
    takes = flag["takes"] or declared.type
    if name in _REPEATABLE:  # as a list, so that a second value is not lost in silence
        text += "" if default is None else f"  [default: {default}]"
        takes, default = list[(get_args(takes) or [takes])[0]] | None, None  # type: ignore[misc]
    option = typer.Option(*spelling, metavar=flag["metavar"], help=text)
    annotation: Any = Annotated[takes, option]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


eval_command.__signature__ = Signature(  # type: ignore[attr-defined]
    [Parameter("context", Parameter.KEYWORD_ONLY, annotation=typer.Context)]
    + [_parameter(name, declared) for name, declared in SETTINGS.items()]
)


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(
            f'--extra-body is not JSON: {error}. Write it as {{"top_k": 20}}.'
        ) from None
