"""Reading the commands out of a reply."""

import pytest

from babaisai.tasks.modes.move_lists import MAX_COMMANDS, read_commands


@pytest.mark.parametrize(
    ("reply", "commands"),
    [
        ("Moves: up\nNo.\n**Moves:** `rrd`.", "r r d"),
        ("Moves: Right, right, then undo\nThat should win.", "r r undo"),
        ("Moves:\n1. up\n2. left\n\nGood luck.", "u l"),
        ("Moves:\n1. up - behind the word\n\n2. left (to push it)", "u l"),
        ('```json\n{"moves": ["down", "idle"]}\n```', "d w"),
        ('{\n"moves": [\n"down",\n"idle"\n],\n"why": "to wait"\n}', "d w"),
        ("Let me think.\nright, up", "r u"),
        ("I will go:\nright\nright\nup", "r r u"),
        ("Moves: right<|im_end|>", "r"),
        ("Moves: right<some_new_token>", "r"),
        ("<answer>Moves: right</answer>", "r"),
        ("<answer>right, up</answer> That wins.", "r u"),
        (r"Moves: \boxed{right}", "r"),
        (r"Moves: $\boxed{\text{right, left}}$", "r l"),
        (r"The answer is \boxed{rrd}", "r r d"),
        ("Moves: <|begin_of_box|>right, up<|end_of_box|>", "r u"),
        ("Moves: [RIGHT], [UP]", "r u"),
        ("Moves: right (to push the key), up [which wins]", "r u"),
        ("Moves: rrd (right, right, down)", "r r d"),
        ("Moves: right, up\n\nTotal moves: 2", "r u"),
        ("Moves: right x3, up", "r r r u"),
        ("Moves: right 3", "r r r"),
        ("Moves: right 2 up 1", "r r u"),
        ("Moves: 2 right, 2x up", "r r u u"),
        ("Moves: R2, U", "r r u"),
        ("Moves: right (2 steps), move up twice, left (×2)", "r r u u l l"),
        ("Moves: right three times", "r r r"),
    ],
)
def test_spellings(reply, commands):
    assert read_commands(reply) == commands.split()


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Moves: up or down",
        "Moves: up (or down)",
        "Moves: up\nor\nMoves: down",
        "Moves: right 3 up",
        "Moves: right, up (2 moves)",
        "Moves: (right, up) x2",
        "Moves: right (until the wall)",
        "Moves: right - up - left",
        "Moves:\n1. right\n2. up to the key\n3. left",
        "Moves: right\nup as far as it goes",
        "1. push the key\n2. up",
    ],
)
def test_what_could_mean_two_things_is_unread(reply):
    assert read_commands(reply) is None


def test_a_huge_count_is_too_many_and_is_not_spelled_out():
    assert MAX_COMMANDS < len(read_commands("Moves: " + "right 9999, " * 999)) < 3 * MAX_COMMANDS
