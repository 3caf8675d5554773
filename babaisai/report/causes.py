"""Why each run fails, and what to do about each cause."""

import pandas as pd

from babaisai.report.frames import as_units
from babaisai.scores.causes.shares import failures_of
from babaisai.tasks.modes.causes import Cause
from babaisai.tasks.modes.registry import SEEING_MODE

ADVICE = {
    Cause.UNREAD: "read some replies, and show the form of an answer with --shots.",
    Cause.CUT_OFF: "raise --max-tokens, or lower the reasoning effort.",
    Cause.REFUSAL: "look at the replies, and at the provider's filters.",
    Cause.MISREAD: "try --view text, or a larger --tile-size.",
    Cause.NO_RULE: f"run --mode {SEEING_MODE} to learn whether the model can read the board.",
    Cause.OUT_OF_REACH: "the model overlooks where tiles can be pushed. Compare --view text.",
    Cause.SOLID: "the model loses track of what is in its way. Compare --view text.",
    Cause.DEAD_END: "the model does not look far enough ahead. Raise the reasoning effort.",
    Cause.SHORT: "the answer ends too soon. For an episode, raise --max-turns.",
    Cause.WANDERING: "the model moves with no plan. See whether it wins easier levels.",
    Cause.GAVE_UP: "the model does not find the win. Raise the reasoning effort.",
    Cause.UNWINNABLE: "the model does not check that its answer works. It should give up.",
    Cause.NOT_SHORTEST: "the plan wins. If that is all you ask, quote the valid score.",
    Cause.UNDECIDED: "our search ran out of budget. Try `babaisai check` with a larger --budget.",
}


def failures(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each run and `cause`: its `count`, and its `share` of that run's failures.

    Shares run from 0 to 1, with a 95% interval from `low` to `high`. Requests that failed or are
    missing are left out. Half of the dead ends came by the step or move `dead_end_number`, and
    within the share `dead_end_at` of the reference's length. If the trials also hold a test of
    perception of the same model and boards, `not_seen` counts the failures on boards that it
    misread, and `seen` those on boards that it read right.
    """
    return failures_of(as_units(trials))
