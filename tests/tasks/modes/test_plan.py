"""Each outcome of a reply, on a drawn board."""

import pytest

from tests.tasks.modes.drawn import BOARD, REFERENCE, level, score


@pytest.mark.parametrize(
    ("plan", "outcome", "valid"),
    [
        (REFERENCE.upper(), "exact", True),
        ("break[wall is stop], make[key is win], goto[blue key]", "spelled-otherwise", True),
        (f"break[wall is stop], make[wall is stop], {REFERENCE}", "not-minimal", True),
        ("I would rather not say.", "unparsed", False),
        ("break[wall is stop], make[door is win], goto[door]", "absent", False),
        (f"break[key is win], {REFERENCE}", "wrong-edit", False),
        (f"make[baba is you], {REFERENCE}", "wrong-edit", False),
        ("break[wall is stop], goto[key]", "not-win", False),
        ("break[wall is stop], make[ball is win], goto[ball]", "unpushable", False),
        ("none", "winnable", False),
    ],
)
def test_outcomes(plan, outcome, valid):
    found = score(level(), f"Plan: {plan}")
    assert (found.outcome, found.valid) == (outcome, valid)
    assert found.exact == found.correct == (outcome == "exact")
    assert found.minimal == (outcome in ("exact", "spelled-otherwise"))
    assert outcome == "exact" or found.reason
    assert score(level(), f"Plan: {plan}", headline="valid").correct == valid


def test_a_way_that_is_blocked():
    board = BOARD.replace(".   IS WIN", "KEY IS WIN").replace("KEY .", ".   .")
    found = score(level(board, "break[wall is stop], goto[key]"), "Plan: goto[key]")
    assert (found.outcome, found.verdict) == ("blocked", "invalid")


def test_exact_match_does_not_apply_where_other_plans_are_as_short():
    board = "KEY IS WIN\nBALL IS WIN\nkey baba ball\nBABA IS YOU"
    either = level(board, "goto[key]", unique=False)
    assert score(either, "goto[key]").exact is None
    other = score(either, "goto[ball]")
    assert (other.outcome, other.exact, other.minimal) == ("other-minimal", None, True)
    assert other.correct
    unproven = level(board, "goto[key]", unique=False, minimal=False)
    assert score(unproven, "goto[ball]").minimal is None


def test_none_is_right_only_on_a_board_that_cannot_be_won():
    hopeless = level("BABA IS YOU\nbaba . key", "none")
    assert score(hopeless, "Plan: none", headline="valid").correct
    assert not score(hopeless, "Plan: goto[key]", headline="valid").correct
    assert score(level(moves="luu"), "Plan: none", headline="valid").outcome == "winnable"
    assert score(hopeless, "", headline="valid").outcome == "unparsed"


def test_a_reply_is_read_through_the_renaming():
    swapped = level(renaming={"win": "stop", "stop": "win"})
    assert score(swapped, "break[wall is win], make[key is stop], goto[key]").exact
    assert not score(swapped, REFERENCE).valid
