"""Every level of the paper's families is fair, and stays what it is."""

import hashlib
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from babaisai import UserError, check, families, generate, parse_board, parse_plan, solve
from babaisai.levels import draw, split_of
from babaisai.levels.certificate import certify
from babaisai.levels.level import STEP_LIMIT
from babaisai.plans import plan_of
from tests.knots import RUNGS
from tests.levels.samples import sample
from tests.support import FULL

PAPER = families()[:53]
SEEDS = range(200 if FULL else 5)
PINNED = json.loads(Path(__file__).with_name("fingerprints.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("family", families()[:57])
def test_levels_are_certified(family):
    for seed in SEEDS:
        level = generate(family, seed)
        cells = [(piece.x, piece.y) for piece in level.board.pieces]
        assert len(set(cells)) == len(cells)
        assert level.minimal and level.unique and len(level.moves) <= STEP_LIMIT
        assert plan_of(level.board, level.moves) == level.plan == solve(level.board).plan
        assert check(level.board, level.plan).verdict == "valid"
        assert parse_board(str(level.board)) == level.board


def fingerprint(family):
    splits = [(0, "test"), (1, "test"), (2, "test"), (0, "example"), (0, "train")]
    prints = [x.fingerprint for seed, split in splits for x in sample(family, seed, split)]
    return hashlib.sha256(" ".join(prints).encode()).hexdigest()[:16]


@pytest.mark.parametrize("family", [name for name in families() if name not in RUNGS])
def test_levels_never_change(family):
    """A change to a family's levels is a new version beside the old."""
    assert fingerprint(family) == PINNED[family]


def test_levels_ignore_global_randomness_and_hash_seeds():
    names = ["two_room-make_you", "depth-4"]
    random.seed(1)
    np.random.seed(1)
    here = "".join(f"{generate(name, 3).fingerprint} {generate(name, 3).moves}\n" for name in names)
    code = f"""from babaisai import generate
for name in {names}: print((level := generate(name, 3)).fingerprint, level.moves)"""
    env = os.environ | {"PYTHONHASHSEED": "2" if os.getenv("PYTHONHASHSEED") == "1" else "1"}
    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True) == here


def test_nearby_seeds_share_no_levels():
    first, second = ({generate("two_room-goto_win", s, i).board for i in range(30)} for s in (0, 1))
    assert len(first) == 30 and not first & second


@pytest.mark.parametrize("split", ["example", "test", "train"])
def test_a_board_is_in_one_split(split):
    for family in "you_win", "twins":
        assert {split_of(level.board) for level in sample(family, 0, split)} == {split}


def test_a_salt_draws_other_levels():
    boards = {generate("two_room-make_you", 0, salt=salt).board for salt in ("", "a", "b", "a")}
    assert len(boards) == 3


def test_a_cast_gives_families_the_same_objects():
    names = ["break_stop-make_win-distr_obj_rule", "make_wall_win", "make_you-make_win"]
    for seed in range(5):
        boards = [draw(f"two_room-{name}", seed, cast="x")[0].board for name in names]
        objects = {frozenset((p.name, p.colour) for p in b.pieces if not p.word) for b in boards}
        assert len(objects) == 1


def test_subsets_fix_what_wins():
    def goals(family):
        return {generate(family, seed).plan.steps[-1].words[0] for seed in range(20)}

    assert goals("make_win-distr_obj#no_ball_win") == {"key", "door"}
    assert goals("env/make_win-distr_obj#only_ball_win") == {"ball"}


def test_a_second_plan_as_short_is_not_certified():
    """The layout of the paper's code for this family, which ours departs from."""
    text = """
        rules: horizontal
        .    .    .   ball . . .    . .   IS WIN
        .    .    .   .    . . .    . .   .  .
        .    baba IS  .    . . BALL . .   .  .
        .    .    .   .    . . .    . KEY IS WIN
        .    .    .   .    . . .    . .   .  .
        BABA IS   YOU .    . . .    . .   .  .
    """
    board, plan = parse_board(text), parse_plan("make[ball is win], goto[ball]")
    assert check(board, "make[ball is key], goto[key]").verdict == "valid"
    assert certify(board, [plan]) is None
    assert certify(parse_board(text.replace("baba IS", "baba .")), [plan]).plan == plan


def test_a_mistyped_name_gets_the_nearest():
    with pytest.raises(UserError, match="Did you mean 'two_room-make_you'"):
        generate("tworoom-makeyou")


def test_layouts_follow_the_reference_boards(reference_data):
    """Each base family has the same size and kinds of pieces, and rules in the same places."""

    def outline(board):
        generic = {"ball": "thing", "key": "thing", "door": "thing", "red": "hue"}
        generic |= {"green": "hue", "blue": "hue"}
        pieces = [(generic.get(p.name, p.name), p.word, p.x, p.y) for p in board.pieces]
        return (board.width, board.height, sorted(piece[:2] for piece in pieces)), set(pieces)

    lines = (reference_data / "reference-levels.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [row for row in map(json.loads, lines) if not row["covered"]]
    assert {row["env"] for row in rows} == {name for name in PAPER if "#" not in name}
    for family in {row["env"] for row in rows}:
        theirs = [outline(parse_board(row["level"])) for row in rows if row["env"] == family]
        ours = [outline(generate(family, seed).board) for seed in range(12)]
        assert all(mine[0] == theirs[0][0] for mine in ours), family
        always = [set.intersection(*(pieces for _, pieces in side)) for side in (theirs, ours)]
        moved = {piece for piece in always[0] ^ always[1] if piece[3] not in (3, 4)}
        assert not (
            moved if family == "two_room-make_win-distr_win_rule" else always[0] ^ always[1]
        )
