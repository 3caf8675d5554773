"""Neither reward pays a cheat more than the floor of its mode."""

import re

import pytest

from babaisai import PlayEnvironment, parse_board, reward
from babaisai.views import as_text
from tests.cheats.players import CHEATS, Reference, assert_no_gain, cases


def rows_of(cheat):
    """The levels that the floor is of, in the columns that `generate --chat` gives them."""
    for trial in cheat.trials.fillna({"reference_moves": "", "move_limit": 0}).itertuples():
        row = {"text": trial.board, "plan": trial.reference, "moves": trial.reference_moves}
        row |= {"renaming": "{}", "mode": cheat.mode, "move_limit": trial.move_limit}
        yield as_text(parse_board(trial.board), "grid"), row


def paid_for_completions(cheat):
    for board, row in rows_of(cheat):
        answer = cheat.answer(board, 0, row["move_limit"])
        completion = f"{'Moves' if cheat.in_moves else 'Plan'}: {answer}" if answer else ""
        yield from reward([completion], **{name: [value] for name, value in row.items()})


def paid_for_calls(cheat):
    environment = PlayEnvironment()
    for board, row in rows_of(cheat):
        shown = environment.reset(**row)
        for turn in range(30):
            left = re.search(r"Moves left: (\d+)", str(shown))
            if not (answer := cheat.answer(board, turn, int(left[1]) if left else 0)):
                break
            shown = environment.execute_commands(answer)
        yield environment.get_reward()


every_reward = pytest.mark.parametrize(
    ("paid", "mode", "suite"),
    [(paid_for_completions, *case) for case in cases("plan", "moves", "play")]
    + [(paid_for_calls, *case) for case in cases("play")],
)


@every_reward
@pytest.mark.parametrize("kind", CHEATS)
def test_a_cheat_is_paid_no_more_than_the_floor(paid, mode, suite, kind):
    rewards = list(paid(cheat := kind(mode, suite)))
    name = f"{kind.__name__}, {paid.__name__}, {mode}, {suite}"
    assert_no_gain(100 * sum(rewards) / len(rewards), cheat.floor, len(rewards), name)


@every_reward
def test_the_reference_is_paid_in_full(paid, mode, suite):
    assert set(paid(Reference(mode, suite))) == {1}
