"""The words that the real game brings in late, or only in its editor, each on a drawn board."""

import pytest

from babaisai.game import facing_matters, is_core, parse_board
from babaisai.play.glossary import glossary, names_on
from babaisai.views import as_text, read_picture, read_text_view, render
from tests.game.drawn import play

CASES = [
    # LEVEL. Once it is gone, so is the strip.
    ("LEVEL IS WIN", "baba", "w", "baba !"),
    ("LEVEL IS WIN AND FLOAT", "baba", "w", "baba"),
    ("LEVEL IS WIN / SKULL IS DEFEAT", "baba skull", "r", ". skull !"),
    ("LEVEL IS YOU / FLAG IS WIN", "flag", "w", "flag !"),
    ("LEVEL IS DEFEAT", "baba rock", "w", ". rock"),
    ("LEVEL IS HOT / ICE IS MELT", "ice rock", "w", ". rock"),
    ("LEVEL IS MELT / LAVA IS HOT", "lava rock", "w", ". ."),
    ("LEVEL IS WEAK", "baba rock", "w", ". ."),
    ("LEVEL IS WEAK AND SAFE", "baba rock", "w", "baba rock"),
    ("LEVEL IS ROCK", "baba .", "w", ". ."),
    ("LEVEL IS ROCK / LEVEL IS LEVEL", "baba .", "w", "baba ."),
    ("LEVEL IS SHIFT", "rock / .", "w", ". / rock"),
    ("LEVEL IS SHIFT AND YOU / TEXT IS FLOAT", ". . rock", "lw", "rock . ."),
    ("LEVEL IS SHIFT AND PUSH / TEXT IS FLOAT", "baba . rock", "l", "baba rock ."),
    ("LEVEL MAKE ROCK", "baba .", "w", "baba+rock rock"),
    ("LEVEL EAT ROCK", "rock key", "w", ". key"),
    ("LEVEL NEAR ROCK IS WIN", "baba . . rock", "w", "baba . . rock !"),
    ("KEY ON LEVEL IS BOX", "key", "w", "box"),
    ("ROCK IS LEVEL", "baba . rock", "rr", ". baba level"),
    ("LEVEL IS PUSH", "baba level .", "r", ". baba level"),
    ("ALL IS BOX", "level key", "w", "level box"),
    ("ROCK IS SINK", "rock", "w", "rock"),
    # Winning and leaving
    ("ORB IS BONUS / ORB HAS KEY", "baba orb", "r", ". baba+key"),
    ("ORB IS BONUS / LEVEL IS YOU", "orb", "w", "orb"),
    ("FLAG IS END", "baba flag", "r", ". flag+baba !"),
    ("ROCK IS DONE AND SAFE / ROCK HAS KEY", "rock", "w", "."),
    ("ALL IS DONE", "baba rock", "w", ". . !"),
    # WRITE, REVERT and letters
    ("ROCK WRITE WIN AND KEY", "rock", "w", "KEY+WIN"),
    ("ROCK WRITE ALL", "rock", "w", "ALL"),
    ("ROCK WRITE WIN / ROCK IS ROCK", "rock", "w", "rock"),
    ("ROCK WRITE WIN / ROCK WRITE NOT WIN", "rock", "w", "rock"),
    ("KEY IS BOX / BOX IS ICE / ICE IS REVERT", "key ice", "www", "key ice"),
    ("KEY IS ICE / ICE IS REVERT AND BOX", "key ice", "ww", "key box"),
    ("KEY IS ICE / ICE IS REVERT AND ICE", "key", "ww", "ice"),
    ("KEY WRITE WIN / TEXT ON TILE IS REVERT", "tile+key", "ww", "tile+key"),
    ("BABA IS (W) (I) (N)", "baba", "w", "baba !"),
    ("(BA) (BA) (I) (S) WIN", "baba", "w", "baba !"),
    ("(B) (A) (B) (A) (B) (A) IS WIN", "baba", "w", "baba !"),
    ("BABA IS (W) (I)+(O) (N) (G)", "baba", "w", "baba !"),
    ("BABA IS (W) (N) (I)", "baba", "w", "baba"),
    ("BABA IS (N) (O) (T) WIN / BABA IS WIN", "baba", "w", "baba"),
    ("BABA (O) (N) ROCK IS KEY", "baba rock", "w", "baba rock"),
    ("BABA IS (X)", "baba (A) .", "r", ". baba (A)"),
    ("BABA IS X", "baba x", "w", "x x"),
    # Destroying, and not being destroyed
    ("BABA EAT WALL / WALL IS STOP", "baba wall", "r", ". baba"),
    ("BABA EAT WALL / WALL IS STOP AND SAFE", "baba wall", "r", "baba wall"),
    ("BABA EAT WALL / WALL IS STOP AND FLOAT", "baba wall", "r", "baba wall"),
    ("BABA EAT KEY / WALL IS STOP", "baba key+wall", "r", "baba key+wall"),
    ("BABA EAT KEY / KEY IS YOU", "baba key .", "r", ". baba key"),
    ("BABA EAT SKULL / SKULL IS DEFEAT", "baba skull", "r", ". baba"),
    ("KEY EAT BABA", "baba key", "r", ". key"),
    ("KEY EAT KEY", "key+key key", "w", "key key"),
    ("BABA IS SAFE / SKULL IS DEFEAT / WATER IS SINK", "baba skull water", "rr", ". skull baba"),
    ("BABA IS SAFE AND WEAK", "baba #", "r", "baba #"),
    ("BABA IS SAFE AND OPEN / DOOR IS SHUT AND STOP", "baba door+door", "r", ". baba"),
    ("ALL IS SAFE / BABA IS OPEN / DOOR IS SHUT AND STOP", "baba door", "r", "baba door"),
    ("BOX IS BOOM", "ice box+key ice", "w", "ice . ice"),
    ("BOX IS BOOM AND BOOM / KEY IS FLOAT", "ice ice box key", "w", "ice . . key"),
    # Moving, and not moving
    ("KEKE IS AUTO", "keke . .", "www", ". . keke"),
    ("KEKE IS AUTO AND MOVE", "keke . .", "w", ". . keke"),
    ("KEKE IS NUDGERIGHT AND NUDGERIGHT", "keke@l . .", "w", ". . keke"),
    ("KEKE IS NUDGELEFT AND AUTO", ". . keke@d / . . . / . . .", "ww", ". . . / . . . / keke . ."),
    ("KEKE IS NUDGEUP", ". / KEY / keke", "w", "KEY / keke / ."),
    ("KEKE IS NUDGEDOWN AND SLEEP", "keke / .", "w", "keke / ."),
    ("KEY IS FALLRIGHT", "key . . BOX .", "w", ". . key BOX ."),
    ("KEY IS FALLLEFT AND FALL", ". . key / . # #", "w", ". . . / key # #"),
    ("KEY IS FALLUP", ". / . / key", "w", "key / . / ."),
    ("KEY IS FALLUP AND FALL", ". / key / .", "w", ". / key / ."),
    ("ROCK IS STILL AND PUSH", "baba rock .", "r", "baba rock ."),
    ("ROCK IS STILL AND FALL / BELT IS SHIFT", "belt+rock . / . .", "w", "belt+rock . / . ."),
    ("ROCK IS STILL / STAR IS TELE", "star+rock star", "w", "star+rock star"),
    ("ROCK IS STILL AND STOP / BABA IS SWAP", "baba rock", "r", "baba rock"),
    ("BABA IS STILL AND WEAK", "baba .", "r", "baba ."),
    ("BABA IS LOCKEDLEFT", "baba . .", "rl", ". baba ."),
    ("KEKE IS LOCKEDRIGHT AND MOVE", ". keke .", "w", "keke . ."),
    ("TEXT IS LOCKEDUP", ". / KEY / baba", "u", ". / KEY / baba"),
    ("KEY IS LOCKEDDOWN AND FALL", "key / .", "w", "key / ."),
    ("BABA IS PHANTOM / WALL IS STOP", "baba wall KEY . #", "rrrr", ". wall KEY baba #"),
    ("ROCK IS PHANTOM AND PUSH / WALL IS STOP", "baba rock wall", "r", ". baba wall+rock"),
    ("HAND IS HOLD", "baba hand .", "rr", ". hand+baba ."),
    ("BABA IS HOLD", "baba key .", "rr", ". . key+baba"),
    ("BABA IS HOLD AND FLOAT", "baba key .", "rr", ". key baba"),
    ("BABA IS REVERSE", ". baba .", "r", "baba . ."),
    ("ROCK IS REVERSE AND PUSH", "baba rock .", "r", ". baba rock"),
    ("KEY IS REVERSE AND FALL", ". / key / .", "w", "key / . / ."),
    ("KEKE FEAR BABA", "baba . keke . .", "r", ". baba . keke ."),
    ("KEKE FEAR BABA / KEKE FEAR BABA", "baba keke . .", "w", "baba . . keke"),
    ("KEKE FEAR ROCK", "rock keke rock / . . .", "w", "rock . rock / . keke ."),
    ("KEKE FEAR ROCK", "rock keke # / . . .", "w", "rock keke # / . . ."),
    ("BABA ON TILE IS BACK", "baba . . tile", "rrr", ". . baba tile"),
    ("IDLE BABA IS BACK", "baba . . .", "rrrwww", ". baba . ."),
    ("KEY ON BABA IS BOX / IDLE BOX IS BACK", "baba key", "rww", ". baba+key"),
    # Turning
    ("KEKE IS TURN AND AUTO", "keke . / . .", "ww", ". . / . keke"),
    ("KEKE IS DETURN AND AUTO", ". . / keke .", "ww", ". keke / . ."),
    ("KEKE IS TURN AND DETURN AND AUTO", "keke . .", "ww", ". . keke"),
    ("KEKE IS AUTO AND UP AND LEFT", ". . / . keke@u", "ww", "keke . / . ."),
    ("KEKE FOLLOW BABA / KEKE IS AUTO", "baba . keke #", "ww", "baba keke . #"),
    ("KEKE FOLLOW KEY / KEKE IS AUTO", "key keke # / . key .", "ww", "key . # / . key+keke ."),
    # Conditions
    ("IDLE KEKE IS MOVE", "keke . .", "rwr", ". keke ."),
    ("NOT IDLE AND LONELY KEKE IS MOVE", "keke . . .", "rwr", ". . keke ."),
    ("KEY WITHOUT ROCK IS BOX / ICE WITHOUT KEY IS BOX", "key ice", "w", "box ice"),
    ("KEY WITHOUT KEY IS BOX / ICE WITHOUT ICE IS BOX", "key ice ice", "w", "box ice ice"),
    ("KEY NOT WITHOUT ROCK IS BOX", "key . rock", "w", "box . rock"),
    ("ALL FEELING HOT IS BOX / KEY IS HOT", "key ice", "w", "box ice"),
    ("BABA FEELING WIN IS WIN", "baba", "w", "baba"),
    ("POWERED BABA IS WIN / KEY ON BABA IS POWER", "baba . key", "rr", ". . key+baba !"),
    ("POWERED2 BABA IS WIN / KEY IS POWER", "baba key", "w", "baba key"),
    (
        "POWERED3 BABA IS WIN / POWERED2 KEY IS POWER3 / KEY IS POWER2",
        "baba+key",
        "w",
        "baba+key !",
    ),
    ("KEY NEXTTO ROCK IS BOX", "rock+key key / . key", "w", "rock+key box / . key"),
    ("KEY SEEING ROCK IS BOX / ROCK IS STOP", "key ICE key . rock", "w", "key ICE box . rock"),
    ("KEY ABOVE ROCK IS BOX", "key / # / rock / key", "w", "box / # / rock / key"),
    ("KEY BELOW ROCK IS BOX", "key / rock / . / key", "w", "key / rock / . / box"),
    # Rules about rules
    ("WALL IS STOP AND BROKEN", "baba wall", "r", ". wall+baba"),
    ("BABA ON TILE IS BROKEN", "baba tile .", "rr", ". tile+baba ."),
    ("ROCK MIMIC BABA", "rock .", "r", ". rock"),
    ("ROCK MIMIC TEXT", "baba rock .", "r", ". baba rock"),
    ("ROCK MIMIC BABA / KEY MIMIC ROCK", "key .", "r", "key ."),
    ("ROCK MIMIC BABA / ROCK MIMIC NOT BABA", "rock .", "r", "rock ."),
    ("ROCK ON ICE MIMIC BABA", "ice+rock . .", "rr", "ice rock ."),
    ("KEY IS GROUP2 / ICE IS GROUP / GROUP2 IS BOX", "key ice", "w", "box ice"),
    ("KEY IS GROUP / GROUP IS GROUP3 / GROUP3 IS BOX", "key ice", "w", "box ice"),
    ("BABA IS HIDE AND SAD AND WONDER", "baba .", "r", ". baba"),
]

LETTERS = "(BA) (BA) IS YOU .\nKEKE IS (M) (O) (V)\nbaba level keke@u (E) (1)"


@pytest.mark.parametrize(("rules", "before", "moves", "after"), CASES)
def test_drawn_case(rules, before, moves, after):
    assert play(rules, before, moves) == after


def test_level_tele_scatters_by_the_seed():
    rows = "LEVEL IS TELE\nbaba . ."
    assert len({parse_board(f"seed: {seed}\n{rows}").play("w").pieces for seed in range(4)}) == 4


def test_what_pieces_remember_is_part_of_the_board():
    board = parse_board("BABA IS YOU BACK\nKEY IS BOX REVERT\nbaba . . key").play("r")
    assert str(board).splitlines()[:3] == [
        "piece 1,2,0 trail: 0,2,baba",
        "piece 3,2,0 was: key",
        "piece 3,2,0 trail: 3,2,key",
    ]
    assert parse_board(str(board)) == board != parse_board(as_text(board))


def test_those_headers_may_be_typed_loosely():
    loose = parse_board("Letters\tspell : WIN  baba\nLevel faces:r\n(W)")
    assert str(loose) == "letters spell: baba win\nlevel faces: r\n(W)"


def test_a_board_with_only_letters_or_level_objects_is_beyond_the_core():
    assert not is_core(parse_board("BABA IS (W) (I) (N)"))
    assert not is_core(parse_board("BABA IS YOU level"))


def test_every_view_shows_letters_and_level_objects():
    board = parse_board(LETTERS)
    assert facing_matters(board)  # MOVE can be spelled
    for form in ("grid", "table", "dense"):
        assert read_text_view(as_text(board, form)) == board
    assert read_picture(render(board)) == board


def test_a_prompt_explains_letters_and_what_they_can_spell():
    explained = glossary(names_on([parse_board(LETTERS)]), {})
    assert {"(1)", "move", "level"} <= dict(explained["words"]).keys()
    assert all(name.isalpha() for name, _ in explained["sprites"])


def test_a_lone_capital_is_still_a_noun_and_draws_a_hint():
    with pytest.warns(UserWarning, match=r"For a letter tile, write \(W\)"):
        assert [str(rule) for rule in parse_board("BABA IS W").rules] == ["baba is w"]
