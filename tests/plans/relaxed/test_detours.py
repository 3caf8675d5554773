"""Plans with needless steps, on boards with too many positions to search, are decided cheaply."""

from itertools import islice

from babaisai import check, parse_board
from babaisai.evaluation.preview import trial_level
from babaisai.plans import carry_out
from babaisai.tasks.records import board_of
from tests.plans.wrong_plans import plausible_plans
from tests.support import FULL

BUDGET = 32_000

SPARE_WORDS = parse_board("""
rules: horizontal
.    .  .    .    . wall .    .   .    IS   WIN
WALL IS STOP .    . wall ball .   .    .    .
.    .  .    .    . wall .    .   .    BALL .
.    .  .    baba . wall .    .   .    .    .
.    .  .    .    . wall .    KEY .    .    .
.    .  .    .    . wall .    .   .    .    .
BABA IS YOU  .    . wall .    .   .    .    .
""")

CORNERED = parse_board("""
rules: horizontal
key  .  .    . .    wall . . KEY IS   WIN
WALL .  STOP . .    wall . . .   .    .
.    .  .    . baba wall . . .   .    .
.    .  .    . IS   wall . . .   .    .
.    .  .    . .    wall . . .   DOOR .
.    .  .    . .    wall . . .   .    .
BABA IS YOU  . .    wall . . .   .    .
""")

TWO_WINS = parse_board("""
rules: horizontal
.    .  ball .    .    wall . .    . IS   WIN
WALL IS .    .    .    wall . .    . .    .
.    .  .    .    baba wall . .    . BALL .
.    .  .    key  .    wall . .    . .    .
DOOR IS WIN  STOP .    wall . .    . .    .
.    .  .    .    .    wall . .    . .    .
BABA IS YOU  .    .    wall . .    . KEY  .
""")


def test_a_rule_made_along_an_edge_cannot_be_broken_again():
    board = board_of(trial_level("figure6", "two_room-make_wall_win", 4, 0, "").board)
    steps = "break[wall is stop], make[ball is stop], make[wall is win], break[ball is stop]"
    for result in check(board, f"{steps}, goto[wall]", BUDGET), carry_out(board, steps, BUDGET):
        assert (result.verdict, result.kind) == ("invalid", "unpushable")
        assert result.reason.startswith("Step 4, break[ball is stop]")


def test_a_word_that_pushes_another_is_left_where_it_did():
    """To close the wall from its far side takes both spare words, and BALL is then shut in."""
    plan = "break[wall is stop], make[wall is stop], make[ball is win], goto[ball]"
    assert check(SPARE_WORDS, plan, BUDGET).verdict == "invalid"


def test_a_tile_in_the_way_of_a_goto_is_followed_push_by_push():
    """DOOR can only push STOP into the top row, where it bars the way to the key."""
    plan = "make[wall is stop], make[wall is door], break[wall is stop], goto[key]"
    assert check(CORNERED, plan, BUDGET).kind == "blocked"


def test_a_valid_detour_is_found_away_from_the_nearest_place_for_its_rule():
    plan = "make[ball is win], break[ball is win], make[ball is win], goto[ball]"
    assert check(TWO_WINS, plan, 8_000).verdict == "undecided"
    result = check(TWO_WINS, plan, BUDGET)
    assert result.verdict == "valid"
    assert TWO_WINS.play(result.moves).won


def test_plausible_plans_are_all_decided():
    for board, plan in islice(plausible_plans(), 10_000 if FULL else 600):
        assert check(board, plan, 100_000).verdict != "undecided", f"{board}\n{plan}"
