"""The `eval` command. Its flags are made from the settings of an experiment."""

import sys
from inspect import Parameter, Signature
from typing import Any

import typer
from typer.core import TyperCommand

from babaisai.cli.options import is_given, option
from babaisai.errors import UserError, flag, printable

app = typer.Typer()

_MODE_HELP = (
    "Answer by plan, moves, probe, play or replan. "
    "Default: plan, or moves for knots, or play with --levels-from."
)
_LISTS = ("model", "suite")  # the flags that take several values


def run_eval(context: typer.Context, **flags: Any) -> None:
    # Imports wait until a command runs, so that `babaisai --help` is quick.
    from babaisai.evaluation.experiment import Experiment
    from babaisai.evaluation.runner import run_experiment
    from babaisai.report.summary import summarise
    from babaisai.report.terminal import print_summary
    from babaisai.report.warnings import MOST_APART

    given = {name: value for name, value in flags.items() if is_given(context, name)}
    experiment = Experiment.from_flags(**_values_of(given, context.meta["typed"]))
    runs, unfinished = run_experiment(experiment)
    if unfinished and experiment.settings.by_files:
        return  # this is no failure: more replies are yet to be imported
    if runs:
        print_summary(summarise(runs, texts=False, causes=False), brief=True)
    if unfinished:
        which = f"The run is not finished for {printable(', '.join(unfinished))}"
        if len(unfinished) > MOST_APART:  # too many to name
            which = f"{len(unfinished)} runs are not finished"
        sys.exit(f"{which}. See above for why, and for how to go on.")


def _values_of(flags: dict[str, Any], typed: list[str]) -> dict[str, Any]:
    """A flag holds for all models, though users often mean it for the one before it."""
    has_several_models = len(flags.get("model", [])) > 1 or "experiment" in flags
    typed = [word.partition("=")[0] for word in typed]
    for name, values in flags.items():
        if name in _LISTS or not isinstance(values, list):
            continue
        places = [number for number, word in enumerate(typed) if word == flag(name)]
        is_crossed = _is_crossed(name) and "--model" not in typed[min(places) : max(places)]
        if len(set(values)) > 1 and has_several_models and not is_crossed:
            raise UserError(
                f"{flag(name)} is given {len(values)} times, but it holds for every "
                "--model, not only for the one before it. Give each model its own settings in an "
                "experiment file, and run it with --experiment FILE."
            )
        flags[name] = list(dict.fromkeys(values)) if _is_crossed(name) else values[-1]
    return flags


def _is_crossed(name: str) -> bool:
    """Whether each of a flag's values makes a run: they do if they affect a reply."""
    from babaisai.models import Settings
    from babaisai.tasks.settings import CONDITIONS

    return name in (*CONDITIONS, *Settings.model_fields)


def _parameter(name: str) -> Parameter:
    from babaisai.evaluation.settings import CROSSED, SETTINGS
    from babaisai.settings import flag_type

    field = SETTINGS[name]
    kind: Any = flag_type(field)
    default, text = field.default, _MODE_HELP if name == "mode" else str(field.description)
    text += " May be repeated." * (name in _LISTS or (_is_crossed(name) and kind is not bool))
    # A model's flag takes a list too, so that a second value is not lost in silence.
    if name in _LISTS or (name in CROSSED and kind is not bool):
        text += "" if default is None else f"  [default: {default}]"
        kind, default = list[kind] | None, None
    spelling = [flag(name)] if default is False else []  # such a switch needs no --no-NAME
    declared = option(default, field.title, text, *spelling)
    return Parameter(name, Parameter.KEYWORD_ONLY, default=declared, annotation=kind)


class _FlagsFromSettings(TyperCommand):
    """Makes its flags only once they are needed, as the settings take a while to load."""

    def parse_args(self, context: Any, args: list[str]) -> list[str]:
        context.meta["typed"] = list(args)
        return super().parse_args(context, args)

    def get_params(self, context: Any) -> list[Any]:
        from babaisai.evaluation.settings import SETTINGS

        if not self.params:
            first = Parameter("context", Parameter.KEYWORD_ONLY, annotation=typer.Context)
            run_eval.__signature__ = Signature([first, *map(_parameter, SETTINGS)])  # type: ignore[attr-defined]
            (alone := typer.Typer(add_completion=False)).command()(run_eval)
            command = typer.main.get_command(alone)
            self.params, self.callback = command.params, command.callback
        return super().get_params(context)


@app.command("eval", cls=_FlagsFromSettings)
def _eval() -> None:
    """Evaluate models and print their scores. Run the same command again to resume."""
