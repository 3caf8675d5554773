"""Each word on a drawn board: the rules, a strip of cells, some moves, and the strip afterwards.

`/` parts rules, and rows. BABA IS YOU is always there. A `!` at the end marks a win.
"""

import re

import pytest

from babaisai.game import parse_board
from babaisai.game.words import KEYWORDS

CASES = [
    ("", "baba . .", "rrr", ". . baba"),
    ("", "baba baba .", "rr", ". . baba+baba"),
    ("", "baba # .", "r", "baba # ."),
    ("BABA IS STOP", "baba baba .", "rr", ". baba baba"),
    ("BABA IS PUSH", "baba baba . .", "r", ". baba baba ."),
    ("FLAG IS WIN", "baba flag .", "rr", ". flag+baba . !"),
    ("BABA IS WIN", "baba .", "w", "baba . !"),
    ("WALL IS STOP", "baba wall", "r", "baba wall"),
    ("ROCK IS PUSH", "baba rock rock .", "rr", ". baba rock rock"),
    ("ROCK IS PUSH / ROCK IS STOP", "baba rock+KEY .", "r", ". baba rock+KEY"),
    ("ROCK IS PUSH / WALL IS STOP", "baba rock+wall .", "r", "baba rock+wall ."),
    ("SKULL IS DEFEAT / SKULL IS WIN", "baba skull", "r", ". skull"),
    ("BABA IS DEFEAT", "baba .", "w", ". ."),
    ("RED KEY IS WIN", "baba key:blue key:red", "r", ". key:blue+baba key:red"),
    ("BLUE RED KEY IS WIN", "baba key:blue key:red", "rr", ". key:blue key:red+baba !"),
    ("GREY WALL IS STOP / WHITE BABA IS PUSH", "baba wall", "r", "baba wall"),
    ("GREEN KEY IS BALL", "key:green key", "w", "ball:green key"),
    (
        "PURPLE KEY IS BALL / YELLOW KEY IS BOX",
        "key:purple key:yellow",
        "w",
        "ball:purple box:yellow",
    ),
    ("KEY IS DOOR / DOOR IS KEY", "key door", "w", "door key"),
    ("KEY IS DOOR / KEY IS BALL", "key", "w", "ball+door"),
    ("KEY IS DOOR / KEY IS KEY", "key", "w", "key"),
    ("KEY IS DOOR / RED KEY IS KEY", "key:red key", "w", "key:red door"),
    ("KEKE IS ROCK / ROCK IS MOVE", ". keke@l .", "ww", "rock . ."),
    ("ROCK IS PULL", "rock rock baba .", "r", ". rock rock baba"),
    ("ROCK IS PULL", "baba rock .", "r", "baba rock ."),
    ("ROCK IS PULL AND PUSH", "baba rock .", "rl", "baba rock ."),
    ("KEKE IS MOVE", "keke . .", "ww", ". . keke"),
    ("KEKE IS MOVE", "keke . .", "www", ". keke ."),
    ("KEKE IS MOVE / KEKE IS MOVE", "keke . .", "w", ". . keke"),
    ("KEKE IS+IS MOVE", "keke . .", "w", ". . keke"),
    ("KEKE IS MOVE+BEST", "keke . .", "w", ". keke ."),
    ("BABA IS MOVE", "baba . .", "r", ". . baba"),
    ("WATER IS SINK", "baba KEY water", "r", ". baba ."),
    ("WATER IS SINK", "baba water water", "r", ". . water"),
    ("LAVA IS HOT / BABA IS MELT", "baba lava", "r", ". lava"),
    ("LAVA IS HOT", "baba lava", "r", ". lava+baba"),
    ("ICE IS HOT AND MELT", "ice", "w", "."),
    ("KEY IS OPEN AND PUSH / DOOR IS SHUT AND STOP", "baba key door", "r", ". baba ."),
    ("KEY IS OPEN / DOOR IS SHUT", "key+door+door", "w", "door"),
    ("KEY IS OPEN AND YOU / DOOR IS SHUT AND YOU", "key door .", "r", ". key door"),
    ("BABA IS FLOAT / WATER IS SINK / FLAG IS WIN", "baba water flag", "rr", ". water flag+baba"),
    ("BABA AND FLAG IS FLOAT / FLAG IS WIN", "baba flag", "r", ". flag+baba !"),
    ("BABA IS FLOAT / WALL IS STOP", "baba wall", "r", "baba wall"),
    ("WATER IS SINK", "BABA IS . FLOAT+water baba", "l", "BABA IS FLOAT water+baba ."),
    ("ICE IS WEAK AND STOP", "baba ice", "r", ". baba"),
    ("BOX IS WEAK AND PUSH", "baba box .", "r", ". baba box"),
    ("BOX IS WEAK AND PUSH", "baba box #", "r", ". baba #"),
    ("BABA IS WEAK", "baba #", "r", ". #"),
    ("KEKE IS WEAK AND MOVE", ". keke # keke #", "w", "keke . # . #"),
    ("STAR IS TELE", "baba star . star", "r", ". star . star+baba"),
    ("STAR IS TELE", "baba star . star", "rw", ". star+baba . star"),
    ("STAR AND MOON IS TELE", "baba star moon", "r", ". star+baba moon"),
    ("BELT IS SHIFT", "baba belt belt .", "r", ". belt belt+baba ."),
    ("BELT IS SHIFT / BELT IS SHIFT", "baba belt . .", "r", ". belt . baba"),
    ("BELT IS SHIFT", "belt+KEY belt@d+BOX / . .", "w", "belt belt+KEY / . BOX"),
    ("BOX IS WEAK AND HAS KEY", "baba box", "r", ". baba+key"),
    ("BOX HAS KEY / BOX IS ROCK", "box", "w", "rock"),
    ("BOX HAS TEXT AND IS HOT AND MELT", "box", "w", "BOX"),
    ("WALL IS STOP / WALL IS NOT STOP", "baba wall", "r", ". wall+baba"),
    ("WALL IS NOT NOT STOP", "baba wall", "r", "baba wall"),
    ("NOT BABA IS PUSH", "baba rock key .", "r", ". baba rock key"),
    ("KEY IS DOOR / KEY IS NOT DOOR", "key", "w", "key"),
    ("KEY IS NOT KEY", "key", "w", "."),
    ("TEXT IS NOT PUSH", "baba KEY .", "r", ". KEY+baba ."),
    ("ROCK IS TEXT", "rock", "w", "ROCK"),
    ("FLAG+ROCK IS WIN+PUSH", "baba rock flag .", "r", ". baba rock flag"),
    ("FLAG ON ROCK IS WIN", "baba flag flag+rock", "rr", ". flag flag+rock+baba !"),
    ("KEY ON ROCK AND ROCK IS BOX", "rock+key rock+rock+key", "w", "rock+key rock+rock+box"),
    ("KEY NOT ON ROCK IS BOX", "rock+key key", "w", "rock+key box"),
    ("KEY ON NOT ROCK IS BOX", "rock+key ice+key key", "w", "rock+key ice+box key"),
    ("KEY NEAR ROCK IS BOX", "rock . . / . key key", "w", "rock . . / . box key"),
    ("KEY FACING ROCK IS BOX", "key rock key", "w", "box rock key"),
    ("KEY FACING UP IS BOX", "key key@u", "w", "key box"),
    ("LONELY KEY IS BOX", "key ice+key", "w", "box ice+key"),
    ("NOT LONELY KEY IS BOX", "key ice+key", "w", "key ice+box"),
    ("ROCK IS FALL AND PUSH", "rock / rock / . / .", "w", ". / . / rock / rock"),
    ("KEY IS FALL AND OPEN / DOOR IS SHUT AND STOP", "key / . / door", "w", ". / . / ."),
    ("BABA IS SWAP / WALL IS STOP", "baba wall", "r", "wall baba"),
    ("ROCK IS SWAP AND PUSH", "baba rock .", "r", "rock baba ."),
    ("ROCK IS WORD", "rock IS KEY", "w", "key IS KEY"),
    ("", "rock IS WORD # rock IS KEY", "w", "rock IS WORD # rock IS KEY"),
    ("ICE IS MORE / WALL IS STOP", ". . ice wall .", "w", ". ice ice wall ."),
    ("BABA MAKE ROCK", "baba . .", "rwr", ". rock baba+rock"),
    ("ROCK IS EMPTY", "rock", "w", "."),
    ("EMPTY IS ROCK", ". baba .", "w", "rock baba rock"),
    ("EMPTY IS STOP", "baba ice .", "rr", ". ice+baba ."),
    ("EMPTY IS YOU", ". KEY .", "r", ". . KEY"),
    ("EMPTY IS YOU AND WIN", ".", "w", ". !"),
    ("ROCK AND KEY IS GROUP / GROUP IS PUSH", "baba rock key ice", "r", ". baba rock ice+key"),
    ("KEY ON ICE IS GROUP / GROUP IS BOX", "key ice+key", "w", "key ice+box"),
    ("ALL IS PUSH", "baba rock key .", "r", ". baba rock key"),
    ("ROCK IS ALL", "rock key", "ww", "rock+baba+key key"),
    ("KEKE IS MOVE AND LEFT", ". keke .", "w", "keke . ."),
    ("KEKE IS MOVE AND RIGHT", ". keke@l .", "w", ". . keke"),
    ("KEKE IS MOVE AND UP", ". / keke", "w", "keke / ."),
    ("KEKE IS MOVE AND DOWN", "keke / .", "w", ". / keke"),
    ("BABA IS SLEEP", "baba .", "r", "baba ."),
    ("BABA IS BEST AND TINTED AND WIN", "baba", "w", "baba !"),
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
    # Corners that recorded solutions point to
    ("BALL IS KEY / BALL IS KEY", "ball", "w", "key+key"),
    ("BALL IS KEY / BALL IS KEY / BALL IS BEST", "ball", "w", "key+key"),
    ("BABA ON TILE AND NOT KEY IS WIN", "baba tile", "r", ". tile+baba"),
    ("BABA ON NOT KEY AND TILE IS WIN", "baba tile+ice", "r", ". tile+ice+baba !"),
    ("KEY ON ICE IS GROUP / GROUP ON ICE IS BOX", "ice+key", "w", "ice+box"),
    ("KEY IS FALL / BOX IS WEAK", "key / box / .", "w", ". / . / key"),
    ("KEY IS FALL AND OPEN / KEY HAS BALL / DOOR IS SHUT", "key / . / door", "w", ". / ball / ."),
    ("KEY AND BALL IS OPEN / DOOR IS SHUT", "door+key+ball", "w", "key"),
    ("TEXT ON TILE IS MORE / TEXT IS NOT PUSH", "tile+KEY BOX", "w", "tile+KEY BOX+KEY"),
    (
        "ICE IS PULL",
        "ice KEY+ice ice baba .",
        "r",
        ". KEY+ice ice ice baba",
    ),
    (
        "BABA IS OPEN AND SHUT / BABA HAS KEY / KEY IS BOX",
        "baba baba BOX .",
        "r",
        "key key . BOX",
    ),
]


def play(rules, strip, moves):
    """Wall the rules in above the strip, and return the strip, without facings."""
    top = [row.split() for row in f"BABA IS YOU / {rules}".split("/")]
    rows = [row.split() for row in strip.split("/")]
    width = max(map(len, top + rows))
    lines = [" ".join(row + ["#"] * (width - len(row))) for row in [*top, [], *rows]]
    board = parse_board("\n".join(["rules: horizontal", *lines])).play(moves)
    after = re.sub("@.", "", str(board)).splitlines()[-len(rows) :]
    drawn = " / ".join(" ".join(line.split()[: len(rows[0])]) for line in after)
    return drawn + " !" * board.won


@pytest.mark.parametrize(("rules", "before", "moves", "after"), CASES)
def test_drawn_case(rules, before, moves, after):
    assert play(rules, before, moves) == after


def test_every_word_has_a_case():
    used = {word for rules, *_ in CASES for word in re.findall(r"\w+", rules.lower())}
    assert used | {"you"} >= KEYWORDS


def test_forming_baba_is_win_wins():
    board = parse_board("BABA IS YOU .\nIS . . .\n. WIN baba .")
    assert not board.won
    after = board.play("l")
    assert after.won
    assert [piece.name for piece in after.winners] == ["baba"]
    assert after.play("rrr") == after


def test_a_rule_can_make_the_object_underfoot_win():
    assert parse_board("BABA IS YOU . .\nFLAG IS . WIN+flag baba").play("l").won


def test_breaking_the_win_rule_on_the_way_in_is_no_win():
    assert not parse_board("BABA IS YOU\n. baba .\nFLAG flag+IS WIN\n. . .").play("d").won


def test_the_level_goes_on_without_you():
    board = parse_board("BABA IS YOU .\n. baba . .\n. . . .\nKEKE IS MOVE keke@u")
    board = parse_board(str(board).replace("BABA IS", "BABA .")).play("rr")
    assert board.having("you") == ()
    assert [piece.name for piece in board.at(3, 1)] == ["keke"]


def test_of_two_pushes_the_first_in_reading_order_wins():
    after = play("KEKE IS MOVE", ". keke@d . / keke KEY . / . . .", "w")
    assert after == ". . . / . keke+keke . / . KEY ."


def test_tele_chooses_by_the_seed():
    rows = "BABA IS YOU . .\nSTAR IS TELE . .\nbaba star . star star"
    boards = [parse_board(f"seed: {seed}\n{rows}").play("r") for seed in range(8)]
    assert {board.having("you")[0].x for board in boards} == {3, 4}
    assert all(parse_board(str(board)).play("www") == board.play("www") for board in boards)
    assert parse_board(f"seed: 1\n{rows}") != parse_board(rows)
