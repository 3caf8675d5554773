"""The rounds of an adaptive test. A round is chosen only once every earlier trial has a reply."""

from collections.abc import Iterable, Mapping, Sequence

from babaisai.runs.contents import Trial
from babaisai.runs.folder import RunFolder
from babaisai.scores.adaptive import next_knot, next_round
from babaisai.tasks.modes.mode import Mode
from babaisai.tasks.suites import Suite

Wins = Mapping[str, Sequence[bool]]  # for each family, in the order of its knots


def is_under_way(folder: RunFolder) -> bool:
    suite = folder.task.adaptive
    return bool(suite and not folder.record.suites[suite.name].finished)


def trials_to_come(folder: RunFolder) -> int:
    """The most that rounds which are not chosen yet may ask."""
    task = folder.task
    if not is_under_way(folder):
        return 0
    most = min(task.settings.trials or 0, sum(rung.knots for rung in task.suites[0].knots))
    return max(most - task.trials, 0)


def choose_round(folder: RunFolder) -> None:
    """Add the next round to the run, or end the test. A stored round is never chosen again."""
    task = folder.task
    stored = folder.contents.trials(task.mode.interactive)
    asked = [trial for trial in stored if task.covers(trial.question, trial.generation)]
    model, size = folder.record.settings["model"], task.settings.trials or 0
    folder.add_round(round_after(wins_in(asked, task.mode), task.suites[0], model, size))


def round_after(wins: Wins, suite: Suite, model: str, size: int) -> dict[str, int]:
    """How many more knots of each family a test of this size asks. Nothing if it is over."""
    results = {rung.pushes: wins.get(rung.family, ()) for rung in suite.knots}
    available = {rung.pushes: rung.knots for rung in suite.knots}
    more = (next_knot if model == "human" else next_round)(available, results, size)
    return {rung.family: more[rung.pushes] for rung in suite.knots if rung.pushes in more}


def wins_in(trials: Iterable[Trial], mode: Mode) -> Wins:
    wins: dict[str, list[bool]] = {}
    for trial in sorted(trials, key=lambda trial: trial.question.level):
        wins.setdefault(trial.question.family, []).append(_is_won(trial, mode))
    return wins


def _is_won(trial: Trial, mode: Mode) -> bool:
    if trial.episode:
        return trial.episode.won
    return mode.reward(trial.question.test, trial.replies[-1]) == 1
