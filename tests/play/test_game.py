import gc
import random

import pytest

from babaisai.errors import UserError
from babaisai.game import Board, parse_board
from babaisai.play import Game, parse_commands
from babaisai.play.commands import MAX_COMMANDS
from babaisai.play.game import MAX_TURNS

ROOM = """
BABA IS   YOU  .    .    .
.    .    .    .    .    .
baba .    rock .    .    .
.    .    .    .    .    .
ROCK IS   PUSH .    .    .
"""
CORRIDOR = "BABA IS YOU\nbaba . flag\nFLAG IS WIN"


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("rrdlw", "r r d l w"),
        ("right,up,left,down,idle", "r u l d w"),
        (" Right , UP,\nundo, restart_instant, quit,", "r u undo restart quit"),
        ("rr undo D", "r r undo d"),
        (["right", "ud"], "r u d"),
    ],
)
def test_commands_are_words_or_letters(text, commands):
    assert parse_commands(text) == commands.split()


@pytest.mark.parametrize("text", ["", " , ", "right,jump", "rrx", "r" * (MAX_COMMANDS + 1)])
def test_bad_commands_change_nothing(text):
    game = Game(parse_board(ROOM))
    with pytest.raises(UserError):
        game.execute(text)
    assert (game.board, game.turns, game.actions) == (game.start, 0, 0)


def test_a_win_drops_later_commands_and_can_be_undone():
    game = Game(parse_board(CORRIDOR))
    assert game.execute("rr,undo,l") == ["r", "r"]
    game.execute("l")
    assert (game.won, game.moves) == (True, "rr")
    game.execute("undo")
    assert (game.won, game.moves, game.actions) == (False, "r", 2)


def test_after_a_win_and_a_restart_one_move_does_not_win():
    game = Game(parse_board(CORRIDOR))
    game.execute("rr")
    game.restart()
    game.execute("r")
    assert (game.won, game.turns) == (False, 1)


def test_undo_agrees_with_playing_again_and_keeps_few_boards():
    def boards_in_memory():
        gc.collect()
        return sum(type(each) is Board for each in gc.get_objects())

    rng, game, moves = random.Random(0), Game(parse_board(ROOM)), ""
    before = boards_in_memory()
    for _ in range(150):
        more = "".join(rng.choices("udlrw", k=rng.randint(1, 90)))
        back = rng.choice([0, 1, 5, 33, 120])
        game.execute(more)
        if rng.random() < 0.1:
            game.compact()
        assert game.undo(back) == min(back, len(moves + more))
        moves = (moves + more)[: max(0, len(moves + more) - back)]
        assert (game.moves, game.board) == (moves, game.start.play(moves))
    assert boards_in_memory() - before <= 34 + len(moves) // 100
    with pytest.raises(UserError, match="positive"):
        game.undo(-1)


def test_a_game_has_a_longest_length():
    game = Game(parse_board(CORRIDOR))
    for _ in range(MAX_TURNS // MAX_COMMANDS):
        game.execute("w" * MAX_COMMANDS)
    with pytest.raises(UserError, match="at most"):
        game.execute("undo,r,r")
    assert (game.turns, game.board) == (MAX_TURNS, game.start)
    game.execute("restart,rr")
    assert game.won


def test_move_to_goes_round_what_it_would_push():
    game = Game(parse_board(ROOM))
    assert len(game.move_to(4, 2)) == 6
    assert [piece.name for piece in game.board.at(4, 2) + game.board.at(2, 2)] == ["baba", "rock"]
    assert game.move_to(4, 2) == ""


@pytest.mark.parametrize("rule", ["DEFEAT", "STOP", "PUSH", "WIN", "SINK", "PULL"])
def test_move_to_avoids_or_explains(rule):
    rows = f"BABA IS YOU # #\nLAVA IS {rule} # #\nbaba lava . . .\n"
    open_way = Game(parse_board(rows + ". . . . ."))
    assert open_way.move_to(3, 2) in ("drrru", "drrur")
    assert not open_way.won
    no_way = Game(parse_board(rows + ". # . . ."))
    with pytest.raises(UserError, match="every way is blocked"):
        no_way.move_to(3, 2)
    assert no_way.turns == 0


@pytest.mark.parametrize(
    ("cell", "why"),
    [
        ((9, 0), "outside the board"),
        ((-1, 0), "outside the board"),
        ((0, 4), "fixed block"),
        ((1, 3), "would destroy you"),
        ((3, 3), "would push or disturb the rock"),
        ((5, 3), "wall in that cell does not give way"),
    ],
)
def test_move_to_says_why_not(cell, why):
    board = """
    BABA IS    YOU  SKULL IS DEFEAT
    ROCK IS    PUSH WALL  IS STOP
    baba .     .    .     .  .
    .    skull .    rock  .  wall
    #    .     .    .     .  .
    """
    game = Game(parse_board(board))
    with pytest.raises(UserError, match=why):
        game.move_to(*cell)
    assert game.board == game.start


def test_move_to_wins_on_its_target_and_needs_a_you():
    game = Game(parse_board(CORRIDOR))
    assert (game.move_to(2, 1), game.won) == ("rr", True)
    with pytest.raises(UserError, match="won already"):
        game.move_to(0, 1)
    with pytest.raises(UserError, match="no object is YOU"):
        Game(parse_board("baba .")).move_to(1, 0)


def test_move_to_lets_others_move_and_steers_one_of_several():
    board = "BABA IS YOU KEKE IS MOVE\nkeke . . . . .\nbaba . . . . .\n. baba . . . ."
    game = Game(parse_board(board))
    assert game.move_to(4, 3) == "rrr"
    assert game.board.at(3, 1)[0].name == "keke"
