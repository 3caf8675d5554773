"""The bank's knots are fair and never change, and a damaged file of knots is refused."""

import json
from dataclasses import replace

import pytest

from babaisai import generate, parse_board
from babaisai.errors import UserError
from babaisai.levels import load_family
from babaisai.levels.knots.bank import check_knots, shipped_shapes
from babaisai.levels.knots.certificate import fault_in
from babaisai.levels.knots.knot import Knot, count_fresh, shape_of, transposed
from babaisai.levels.knots.search import random_wins, shortest_win
from babaisai.levels.level import MOVES_ALLOWED, renamed
from tests.knots import RUNGS, mined_file
from tests.support import FULL

# A change to a rung's knots is a new version beside the old.
PINNED = {
    "knot-4": (32, "f107891cc4c1"),
    "knot-6": (32, "12a4fe323479"),
    "knot-8": (32, "247d6ae62442"),
    "knot-12": (32, "b102aa0e6860"),
    "knot-16": (32, "3368fe20a769"),
    "knot-24": (32, "831e0446e3bb"),
    "knot-32": (32, "d1648ac94b95"),
    "knot-48": (32, "6c37f7e53321"),
    "knot-64": (32, "45691e6bcf18"),
    "knot-96": (12, "5bc7c863bff3"),
    "knot-128": (6, "a300d6d81669"),
    "knot-192": (6, "cf264122b674"),
}
HARD = [name for name in RUNGS if load_family(name).source.rung >= 16]


def knots_of(family):
    return load_family(family).source.knots


def test_the_bank_never_changes():
    assert {name: (len(b := load_family(name).source), b.checksum) for name in RUNGS} == PINNED
    assert len(shipped_shapes()) == sum(count for count, _ in PINNED.values()) + 12


@pytest.mark.parametrize("family", RUNGS)
def test_every_knot_wins_and_a_sample_is_proven(family):
    knots = knots_of(family)
    assert len({(knot.seed, knot.run) for knot in knots}) == len(knots)
    for knot in knots:
        assert knot.board.play(knot.moves).won and knot.signed() == knot
    for knot in knots if FULL else knots[-1:]:
        assert fault_in(knot) is None


@pytest.mark.parametrize("family", HARD)
def test_blind_play_gets_nowhere(family):
    knots = knots_of(family)
    tries = 1_000 if FULL else 50
    wins = [random_wins(knot.board, MOVES_ALLOWED * len(knot.moves), tries) for knot in knots]
    assert sum(wins) / len(knots) < 0.02
    constants = [knot.moves for knot in knots] + [
        way * 500 for way in ("rd", "lu", "rdlu", "uurrddl")
    ]
    for reply in constants if FULL or len(knots[0].moves) < 100 else constants[-6:]:
        won = [knot.board.play(reply[: MOVES_ALLOWED * len(knot.moves)]).won for knot in knots]
        assert sum(won) <= 1


def knot_from(text, rung, **changes):
    found = shortest_win(parse_board(text))
    fields = {"text": text, "moves": found.moves, "pushes": found.pushes} | changes
    return Knot(rung=rung, seed=0, salt_check="", run=0, **fields).signed()


def test_the_certificate_names_each_condition_that_fails():
    fair = knots_of("knot-16")[0]
    cases = {
        "do not end in a win": fair.model_copy(update={"moves": fair.moves[:-1]}),
        "not within 15%": fair.model_copy(update={"rung": 24}),
        "not 15": fair.model_copy(update={"pushes": 15}),
        "a word that knots do not": knot_from(
            fair.text.replace("baba", "wall").replace("BABA", "WALL"), 16
        ),
        "with 0 changes": knot_from(
            "BABA IS YOU # # # #\nFLAG IS WIN # # # #\n# # # # # # #\nbaba IS . . flag . .", 4
        ),
        "joint steps": knot_from(
            "BABA IS YOU # #\nFLAG IS WIN # #\nbaba # # # #\n# # # # #\nbaba . . . flag", 4
        ),
    }
    for fault, knot in cases.items():
        assert fault in fault_in(knot)


def test_a_push_is_stale_once_it_ends_a_run_of_three_that_was_made_before():
    assert [count_fresh(list(text)) for text in ("a", "abab", "abcabc", "abcabcabc")] == [
        1,
        4,
        5,
        5,
    ]


def test_a_shape_ignores_names_and_transposing_only():
    board = generate("knot-8", 0).board
    assert shape_of(transposed(renamed(board, {"baba": "moon", "moon": "baba"}))) == shape_of(board)
    assert shape_of(replace(board, pieces=board.pieces[1:])) != shape_of(board)


def test_a_salt_only_disguises_a_knot():
    plain, *salted = (generate("knot-16", 3, salt=salt) for salt in ("", "a", "b", "c"))
    assert len({level.board for level in (plain, *salted)}) == 4
    for level in salted:
        assert shape_of(level.board) == shape_of(plain.board) and level.board.play(level.moves).won


def test_the_bank_is_neither_for_training_nor_for_examples():
    with pytest.raises(UserError, match="test set"):
        generate("knot-8", split="train")
    tests = {knot.board for name in RUNGS for knot in knots_of(name)}
    assert not tests & {generate("knot-4", seed, split="example").board for seed in range(12)}


def edited(path, **changes):
    first, *rest = path.read_text().splitlines(True)
    path.write_text(json.dumps(json.loads(first) | changes) + "\n" + "".join(rest))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"moves": "w"}, "line 1: this knot's moves do not win"),
        ({"pushes": 5}, "line 1: this knot has been edited"),
        ({"rung": 999}, "line 1: this knot is damaged"),
        ({"text": "BABA IS\nYOU"}, "line 1: this knot's board cannot be read"),
    ],
)
def test_an_edited_file_is_refused(tmp_path, changes, message):
    edited(path := mined_file(tmp_path), **changes)
    with pytest.raises(UserError, match=message):
        load_family(path)


def test_a_forged_checksum_does_not_get_past_the_proof(tmp_path):
    path = tmp_path / "forged.jsonl"
    path.write_text(
        knots_of("knot-8")[0]
        .model_copy(update={"rung": 16, "pushes": 16})
        .signed()
        .model_dump_json()
    )
    for use in (lambda: generate(path), lambda: list(check_knots(path))):
        with pytest.raises(UserError, match="is not fair, as its moves make 8 pushes, not 16"):
            use()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no knots"),
        ('{"text": "baba"}\n', "not a file of knots"),
        (None, "the knot of line 1"),
    ],
)
def test_other_files_are_refused(tmp_path, text, message):
    path = mined_file(tmp_path)
    path.write_text(path.read_text() * 2 if text is None else text)
    with pytest.raises(UserError, match=message):
        load_family(path)


def test_a_file_saved_on_windows_has_the_same_knots(tmp_path):
    path = mined_file(tmp_path)
    (saved := tmp_path / "saved.jsonl").write_text(
        path.read_text() + "\n", "utf-16", newline="\r\n"
    )
    assert load_family(f"{saved}:knot-8").version == load_family(f"{path}:knot-8").version != 1
