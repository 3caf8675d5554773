"""Reading the commands out of a reply."""

import random
import textwrap
from itertools import groupby

import pytest

from babaisai.tasks.modes.move_lists import MOST_READ, read_commands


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
        ("Moves: R3 U", "r r r u"),
        ("Moves: rd2", "r d d"),
        ("Moves: rd x2", "r d r d"),
        ("Moves: 2rul", "r r u l"),
        ("Moves: (right, up) x2, left", "r u r u l"),
        ("Moves: u (rd)^2 l", "u r d r d l"),
        ("Moves: rrd (3 moves)", "r r d"),
        ("Moves: right\n\nUp next is the reason.", "r"),
        ("Moves:\nrrd\n\nIn words:\n- rr (to the rock)\n- d (wins)", "r r d"),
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
        "Moves: left (push it) x2",
        "Moves: u 2x(rd)",
        "Moves: rrd ... llu",
        "Moves:\nrrd\n(repeat that five times)\nllu",
        "Moves: up\nNo, better moves: go round the rock",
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
    for endless in ("right 9999, " * 999, "r9999" * 999, "(r9)x20 " * 150, "r" * 10**6):
        assert MOST_READ < len(read_commands(f"Moves: {endless}")) < 3 * MOST_READ


WORDS = {"u": "up", "d": "down", "l": "left", "r": "right"}


def runs(moves, form, alone="{m}"):
    counted = [(move, len(list(same))) for move, same in groupby(moves)]
    return [(form if n > 1 else alone).format(m=m, n=n, word=WORDS[m]) for m, n in counted]


def lines(moves, form, width=24):
    parts = enumerate(textwrap.wrap(moves, width))
    return "\n".join(
        form.format(part=part, n=n + 1, first=n * width + 1, last=n * width + len(part))
        for n, part in parts
    )


def groups(moves):
    return " ".join(textwrap.wrap(moves, 5))


LONG_ANSWERS = {
    "one word": lambda m: f"Moves: {m}",
    "capitals": lambda m: f"**Moves:** {groups(m).upper()}.",
    "wrapped": lambda m: f"Moves: {textwrap.fill(groups(m))}",
    "paragraphs": lambda m: "Moves: " + lines(m, "{part}\n"),
    "fence": lambda m: f"Moves:\n```text\n{textwrap.fill(groups(m))}\n```\nThat wins.",
    "marker in a fence": lambda m: f"```\nMoves: {groups(m)}\n```",
    "ticks": lambda m: "Moves: " + lines(m, "`{part}`"),
    "words": lambda m: "Moves: " + ", ".join(WORDS[move] for move in m),
    "commas": lambda m: "Moves: " + ",".join(m.upper()),
    "hyphens": lambda m: "Moves: " + "-".join(m.upper()),
    "bars": lambda m: "Moves: " + groups(m).replace(" ", " | "),
    "arrows": lambda m: "Moves: " + groups(m).translate(str.maketrans("udlr", "↑↓←→")),
    "R3 U": lambda m: "Moves: " + " ".join(runs(m, "{m}{n}")).upper(),
    "R3U": lambda m: "Moves: " + "".join(runs(m, "{m}{n}")).upper(),
    "R3 U1": lambda m: "Moves: " + textwrap.fill(" ".join(runs(m, "{m}{n}", "{m}1"))),
    "3R U": lambda m: "Moves: " + " ".join(runs(m, "{n}{m}")),
    "R×3 U": lambda m: "Moves: " + " ".join(runs(m, "{m}×{n}")),
    "right x3": lambda m: "Moves: " + ", ".join(runs(m, "{word} x{n}", "{word}")),
    "a sum after": lambda m: f"Moves: {groups(m)} ({len(m):,} moves)",
    "a sum after words": lambda m: f"Moves: {' '.join(m)} ({len(m)} moves)",
    "a sum below": lambda m: f"Moves: {groups(m)}\n({len(m)} moves)\nTotal moves: {len(m):,}",
    "a sum before": lambda m: f"**Moves ({len(m)} in all):**\n{groups(m)}",
    "a remark after": lambda m: f"Moves: {m}\n\nThis takes {len(m)} moves: first the rock.",
    "running sums": lambda m: "Moves:\n" + lines(m, "{part} ({last})"),
    "ranges": lambda m: "Moves:\n" + lines(m, "{first}-{last}: {part}"),
    "numbered": lambda m: "Moves:\n" + lines(m, "{n}. `{part}` (push ROCK to (3, 4))"),
    "dashes": lambda m: "Moves:\n" + lines(m, "- {part} — ROCK IS YOU is made"),
    "inline remarks": lambda m: "Moves: " + lines(m, "{part}, (push IS) ").replace("\n", ""),
    "asides": lambda m: "Moves: " + lines(m, "{part}\n(now the rock or the key)"),
    "labels": lambda m: "Moves:\n" + lines(m, "**Phase {n} (free the key):** {part}"),
    "headings": lambda m: "Moves:\n\n" + lines(m, "Push the rock down:\n{part}\n"),
    "comments": lambda m: "Moves:\n```\n" + lines(m, "# part {n}\n{part}  # push IS") + "\n```",
    "a heading": lambda m: f"## Moves\n\n{lines(m, '{part}')}\n\nThat wins.",
    "no marker": lambda m: "So the whole way is\n\n" + lines(m, "{part}\n"),
}


@pytest.mark.parametrize("form", LONG_ANSWERS)
@pytest.mark.parametrize("length", [300, 1_500])
def test_a_long_win_is_read_whole(form, length):
    moves = "".join(random.Random(length).choices("udlr", k=length))
    reply = "First moves: rr, then the rock.\n" * ("marker" not in form) * 200
    assert "".join(read_commands(reply + LONG_ANSWERS[form](moves)) or "") == moves
