"""Where an invalid plan went wrong."""

import pytest

from babaisai import check, parse_board, parse_plan
from babaisai.plans.plan import turns
from babaisai.plans.search.missteps import first_misstep

# Each BOX can turn only one of two barriers into a box. The key and the fence are the ones to turn.
TWO_CHOICES = """rules: horizontal
#    #    TREE  IS  .   .     . # KEY  IS    .   .    .  #
.    .    .     .   BOX #     . . .    .     BOX #    .  #
.    #    FENCE IS  .   .     . # STAR IS    .   .    .  .
.    #    #     #   #   #     # # #    #     #   #    #  baba
.    #    .     .   .   .     . . #    TREE  IS  STOP #  #
.    #    .     #   #   #     # . #    FENCE IS  STOP #  #
.    .    KEKE  .   IS  WIN   # . #    #     #   #    #  #
#    #    #     #   #   #     . . #    #     #   KEY  IS STOP
.    .    .     #   .   fence . # #    #     #   STAR IS STOP
keke tree .     key .   star  . # BABA IS    YOU #    #  #"""
KEY, STAR, FENCE, TREE = (f"make[{noun} is box]" for noun in ("key", "star", "fence", "tree"))
END = "make[keke is win], goto[keke]"
REFERENCE = parse_plan(f"{KEY}, {FENCE}, {END}")


@pytest.mark.parametrize("reference", [None, REFERENCE], ids=["alone", "with the reference"])
@pytest.mark.parametrize(
    ("plan", "step", "dead_end"),
    [
        (f"{STAR}, {FENCE}, {END}", 1, True),
        (f"{KEY}, {TREE}, {END}", 2, True),
        (f"{STAR}, {TREE}, {END}", 1, True),
        (f"{STAR}, make[moon is win], goto[moon]", 1, True),
        (f"{FENCE}, {KEY}, {END}", 1, False),
        (f"{KEY}, {END}", 2, False),
        (f"{KEY}, {FENCE}, break[tree is stop], {END}", 3, False),
        (f"{KEY}, {FENCE}, goto[keke]", 3, False),
        (f"{KEY}, {FENCE}, make[keke is win], goto[tree]", 4, False),
    ],
)
def test_the_first_step_that_cannot_be_done_or_leaves_no_win(plan, step, dead_end, reference):
    board, plan = parse_board(TWO_CHOICES), parse_plan(plan)
    assert check(board, plan).verdict == "invalid"
    found = first_misstep(board, plan, reference)
    assert (found.step, found.dead_end) == (step, dead_end)
    made = [change for _, changes in turns(board, found.moves) for change in changes]
    assert made == list(plan.steps[: step if dead_end else step - 1])


def test_giving_up_you_on_an_open_board_is_a_dead_end():
    board = parse_board(". . . . .\nBABA IS YOU . key\n. baba . . .\nKEY IS WIN . .")
    plan = parse_plan("break[baba is you], goto[key]")
    described = first_misstep(board, plan).describe(plan)
    assert described == "Step 1, break[baba is you], can be done, but then no win is left."


@pytest.mark.parametrize("plan", ["none", KEY])
def test_a_plan_that_only_stops_short_has_no_misstep(plan):
    assert first_misstep(parse_board(TWO_CHOICES), parse_plan(plan)) is None
