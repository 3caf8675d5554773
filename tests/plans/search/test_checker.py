"""What `check`, `solve` and `carry_out` say of drawn boards."""

import pytest

from babaisai import UserError, check, parse_board, solve
from babaisai.plans import carry_out, guess_plan

WALLED = parse_board("""
rules: horizontal
.    .    .    . wall . .         .   IS WIN
WALL IS   STOP . wall . .         .   .  .
.    .    .    . wall . KEY       .   .  DOOR
.    baba .    . wall . .         .   .  .
.    .    .    . wall . key:green .   door:red .
BABA IS   YOU  . wall . .         .   .  .
""")

JAMMED = parse_board("""
rules: horizontal
WALL IS  STOP wall DOOR IS   WIN
.    .   .    wall .    .    .
.    KEY baba wall key  .    door
.    .   .    wall .    .    .
BABA IS  YOU  wall .    .    .
.    .   .    wall .    .    .
""")

ROW = parse_board("BABA IS YOU .\nKEY IS WIN .\nball baba key door")


@pytest.mark.parametrize(
    ("board", "plan", "length"),
    [
        (WALLED, "break[wall is stop], make[key is win], goto[key]", 2),
        (WALLED, "break[wall is stop], goto[door], make[key is win], goto[green key]", 2),
        (JAMMED, "break[baba is you], make[key is you], goto[door]", 2),
        (JAMMED, "make[key is you], break[baba is you], goto[door]", 2),
        (JAMMED, "make[key is you], goto[door]", 2),
        (ROW, "goto[ball], goto[key]", 0),
    ],
)
def test_a_valid_plan_comes_with_winning_moves(board, plan, length):
    result = check(board, plan)
    assert (result.verdict, result.length) == ("valid", length)
    assert board.play(result.moves).won


@pytest.mark.parametrize(
    ("board", "plan", "kind", "reason"),
    [
        (WALLED, "make[ball is win], goto[ball]", "absent", "no word tile BALL"),
        (WALLED, "break[wall is stop], make[key is win], goto[red key]", "absent", "no red key"),
        (WALLED, "break[key is win], goto[key]", "wrong-edit", "not active"),
        (WALLED, "make[wall is stop], goto[key]", "wrong-edit", "active already"),
        (WALLED, "make[win is key], goto[key]", "wrong-edit", "not a rule"),
        (WALLED, "break[wall is stop], goto[key]", "not-win", "KEY is not WIN"),
        (WALLED, "break[wall is stop], make[key is win]", "not-win", "end with a goto"),
        (WALLED, "make[key is win], goto[key]", "blocked", "the way to the words"),
        (WALLED, "break[wall is stop], make[door is win], goto[door]", "unpushable", "into line"),
        (WALLED, "none", "winnable", "can be won"),
        (JAMMED, "goto[door]", "blocked", "no YOU can get onto the door"),
        (JAMMED, "break[wall is stop], goto[door]", "unpushable", "apart"),
        (ROW, "goto[door], goto[key]", "blocked", "without winning"),
    ],
)
def test_an_invalid_plan_comes_with_a_reason(board, plan, kind, reason):
    result = check(board, plan)
    assert (result.verdict, result.kind, result.moves) == ("invalid", kind, None)
    assert reason in result.reason


def test_a_rule_that_would_break_on_the_way_is_seen_without_search():
    board = parse_board("""
        rules: horizontal
        .    .  .   .    . . . DOOR IS   WIN
        .    IS .   STOP . . . .    .    .
        .    .  .   baba . . . KEY  IS   WIN
        ball .  .   .    . . . .    .    .
        BABA IS YOU .    . . . .    BALL .
    """)
    assert check(board, "make[ball is win], goto[ball]", budget=1).verdict == "invalid"
    assert check(board, "break[key is win], make[ball is win], goto[ball]").verdict == "valid"


def test_a_spent_budget_is_undecided_and_never_invalid():
    assert (
        check(WALLED, "break[wall is stop], make[key is win], goto[key]", 2).verdict == "undecided"
    )
    assert solve(WALLED, budget=2).verdict == "undecided"


def test_bad_arguments_are_refused():
    with pytest.raises(UserError, match="No plan found"):
        check(ROW, "walk about")
    with pytest.raises(UserError, match="budget"):
        solve(ROW, budget=0)


def test_solve_lists_the_break_before_the_make_of_one_move():
    solution = solve(JAMMED)
    assert str(solution.plan) == "break[baba is you], make[key is you], goto[door]"
    assert JAMMED.play(solution.moves).won


def test_none_is_valid_on_an_unwinnable_board():
    board = parse_board(str(JAMMED).replace("KEY", "."))
    assert solve(board).verdict == "unwinnable"
    assert check(board, "Plan: none").verdict == "valid"


def test_other_words_are_searched_in_the_game_itself():
    board = parse_board("""
        BABA  IS   YOU  #     FLAG IS WIN
        WATER IS   SINK #     ROCK IS PUSH
        #     #    #    #     #    #  #
        baba  rock .    water .    .  flag
    """)
    assert (str(solve(board).plan), solve(board).moves) == ("goto[flag]", "rrrrrr")
    assert check(board, "goto[rock]").verdict == "invalid"
    assert solve(parse_board(str(board).replace("rock", "."))).verdict == "unwinnable"


def test_a_step_is_carried_out_so_that_the_board_stays_winnable():
    board = parse_board("""
        rules: horizontal
        #    .   .    .    .    #
        #    KEY IS   STOP .    #
        .    .   .    .    .    .
        .    .   baba .    .    .
        #    .   IS   WIN  #    key
        #    #   #    #    #    #
        BABA IS  YOU  #    #    #
    """)
    assert str(solve(board).plan) == "break[key is stop], make[key is win], goto[key]"
    for step in solve(board).plan.steps:
        assert solve(board).verdict == "solved"
        board = board.play(carry_out(board, str(step)).moves)
    assert board.won


def test_a_step_off_the_shortest_plan_is_carried_out_too():
    board = WALLED.play(carry_out(WALLED, "break[wall is stop]").moves)
    board = board.play(carry_out(board, "goto[door]").moves)
    assert {piece.name for piece in board.at(8, 4)} == {"door", "baba"}
    assert solve(board).verdict == "solved"
    assert carry_out(board, "make[door is win]").kind == "unpushable"


def test_a_guess_ignores_where_things_lie():
    assert str(guess_plan(JAMMED)) == "break[wall is stop], goto[door]"


@pytest.mark.parametrize("step", ["make[key win]", "make[key=win]", "make[win]", "break[wall]"])
def test_a_step_that_is_not_a_rule_is_invalid(step):
    for result in (check(WALLED, f"{step}, goto[key]"), carry_out(WALLED, f"{step}, goto[key]")):
        assert (result.verdict, result.kind) == ("invalid", "wrong-edit")
        assert "is not a rule" in result.reason
