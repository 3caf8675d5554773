"""The rounds of an adaptive test. A round is chosen only once every earlier trial has a reply."""

from babaisai.runs.contents import Trial
from babaisai.runs.folder import RunFolder
from babaisai.scores.adaptive import next_knot, next_round
from babaisai.tasks.modes.mode import Mode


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
    (suite,) = task.suites
    stored = folder.contents.trials(task.mode.interactive)
    asked = [trial for trial in stored if task.covers(trial.question, trial.generation)]
    asked.sort(key=lambda trial: trial.question.level)
    results = {
        rung.pushes: [_is_won(it, task.mode) for it in asked if it.question.family == rung.family]
        for rung in suite.knots
    }
    available = {rung.pushes: rung.knots for rung in suite.knots}
    choose = next_knot if folder.record.settings["model"] == "human" else next_round
    more = choose(available, results, task.settings.trials or 0)
    folder.add_round(
        {rung.family: more[rung.pushes] for rung in suite.knots if rung.pushes in more}
    )


def _is_won(trial: Trial, mode: Mode) -> bool:
    if trial.episode:
        return trial.episode.won
    return mode.reward(trial.question.test, trial.replies[-1]) == 1
