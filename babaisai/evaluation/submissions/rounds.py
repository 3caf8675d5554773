"""The rounds of a submitted adaptive test: finding them in a run, and holding them to the rule."""

from collections import Counter
from collections.abc import Iterable

from babaisai.errors import UserError
from babaisai.evaluation.rounds import Wins, round_after, wins_in
from babaisai.evaluation.submissions.format import Asked, Round
from babaisai.runs.contents import Contents
from babaisai.runs.run import Run
from babaisai.tasks.modes.registry import mode_of_run
from babaisai.tasks.suites import load_suites


def find_rounds(run: Run, name: str) -> tuple[Round, ...]:
    """A run stores its questions in order, but only the last --trials that it was given.

    For a round that was chosen under an earlier one, this finds a size that chooses it.
    """
    (suite,), wins, record = load_suites(name), _wins(run, name), run.suites[name]
    questions = Contents.read(run.folder).questions.values()
    order = [question.family for question in questions if question.suite == name]
    ends = {(family, size[1]) for family, test in record.tests.items() for size in test.sizes}
    widest = 3 * sum(rung.knots for rung in suite.knots)  # all larger sizes choose alike
    rounds: list[Round] = []

    def is_next(knots: dict[str, int]) -> bool:
        is_whole = all((family, len(before[family]) + n) in ends for family, n in knots.items())
        return bool(knots) and is_whole and Counter(order[: sum(knots.values())]) == knots

    while order:
        before, last = _so_far(wins, rounds), record.trials or 0
        for size in [last, *range(min(last - 1, widest), 0, -1)]:
            if is_next(knots := round_after(before, suite, run.model, size)):
                break
        else:
            raise UserError(
                f"Its round {len(rounds) + 1} is not one that a test of up to {last} trials asks. "
                "If it was begun with a larger --trials, run it again with that."
            )
        rounds.append(Round(trials=size, knots=knots))
        del order[: sum(knots.values())]
    return tuple(rounds)


def check_rounds(run: Run, name: str, asked: Asked) -> None:
    """Each round must be the rule's choice after the earlier ones, and the last must end it."""
    (suite,), wins, last = load_suites(name), _wins(run, name), asked.trials or 0
    steps = [*((each.trials, each.knots) for each in asked.rounds), (last, {})]
    for number, (size, knots) in enumerate(steps):
        where, before = f"asked.{name}.rounds.{number}", _so_far(wins, asked.rounds[:number])
        if size > last:
            raise UserError(f"{where}.trials is more than the test's {last} trials.")
        due = round_after(before, suite, run.model, size)
        for family in suite.tests:
            if (has := knots.get(family, 0)) != (needs := due.get(family, 0)):
                level = len(before[family]) + min(has, needs)
                raise UserError(
                    f"{where} has {has} of {family}, where the adaptive rule asks {needs}. The "
                    f"trial (family {family}, level {level}) is "
                    f"{'missing' if has < needs else 'not due'} there."
                )


def _wins(run: Run, name: str) -> Wins:
    trials = (trial for trial in run.trials if trial.question.suite == name)
    return dict.fromkeys(run.suites[name].tests, ()) | {
        **wins_in(trials, mode_of_run(run.settings))
    }


def _so_far(wins: Wins, rounds: Iterable[Round]) -> Wins:
    counts = sum((Counter(each.knots) for each in rounds), Counter())
    return {family: own[: counts[family]] for family, own in wins.items()}
