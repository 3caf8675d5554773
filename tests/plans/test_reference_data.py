"""Plans against outside data."""

import pytest

from babaisai import check, load_board, parse_board, parse_plan
from babaisai.plans.plan import length_if_carried_out, plan_of
from tests.support import rows


@pytest.mark.parametrize("name", ["replies.jsonl", "wrapped-replies.jsonl", "long-replies.jsonl"])
def test_replies(reference_data, name):
    for row in rows(reference_data / name):
        plan = parse_plan(row["reply"])
        assert (plan and str(plan)) == row["plan"], row["reply"]


def test_plan_cases_agree_and_none_is_undecided(reference_data):
    for row in rows(reference_data / "plan-cases.jsonl"):
        verdicts = ("valid", "invalid") if row["verdict"] == "undecided" else (row["verdict"],)
        assert check(parse_board(row["level"]), row["plan"]).verdict in verdicts, row


def test_what_models_did_to_win_is_a_valid_plan(reference_data):
    for row in rows(reference_data / "balrog-wins.jsonl"):
        board = parse_board(row["level"])
        assert check(board, plan_of(board, row["moves"])).verdict == "valid", row


def test_the_solution_of_a_real_level_carries_out_its_own_plan(reference_data):
    board = load_board(reference_data / "submerged-ruins.txt")
    moves = (reference_data / "submerged-ruins.moves").read_text(encoding="utf-8").strip()
    plan = plan_of(board, moves)
    assert length_if_carried_out(board, plan, moves) == plan.length > 0
