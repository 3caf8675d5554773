"""What holds on any board: turns end, repeat exactly, and survive being written down."""

import pickle
import random
from dataclasses import replace

import pytest

from babaisai import UserError
from babaisai.game import Board, Piece, facing_matters, is_core, parse_board, words
from babaisai.game.limits import MAX_PIECES, MAX_STACK, MAX_TRAIL
from babaisai.game.memory import Memory
from babaisai.game.pieces import Frame
from babaisai.game.turn import phases
from babaisai.game.turn.world import World
from babaisai.play import Game
from tests.support import FULL

BOARDS = 2000 if FULL else 200
NOUNS = ("baba", "keke", "rock")


def random_board(rng, sentence, loose_words, stack_words=True):
    """Mostly well-formed rules, as loose words alone would hardly ever spell one."""
    width, height = 8, 8
    pieces = []
    for y in range(0, height, rng.choice((1, 2))):
        row = ("baba", "is", "you") if y == 0 else sentence(rng)[:width]
        start = rng.randint(0, width - len(row))
        pieces += [Piece(name, start + x, y, word=True) for x, name in enumerate(row)]
    for _ in range(rng.randint(4, 20)):
        x, y = rng.randrange(width), rng.randrange(height)
        if rng.random() < 0.8:
            colour = rng.choice((None, None, "red"))
            pieces.append(Piece(rng.choice(NOUNS), x, y, False, colour, rng.choice("udlr")))
        elif stack_words or all(piece[1:3] != (x, y) for piece in pieces):
            pieces.append(Piece(rng.choice(loose_words), x, y, word=True))
    blocks = {(rng.randrange(width), rng.randrange(height))} - {p[1:3] for p in pieces}
    return Board(width, height, tuple(pieces), frozenset(blocks), rng.random() < 0.3)


def any_sentence(rng):
    def noun():
        return ["not"] * (rng.random() < 0.1) + [rng.choice(NOUNS * 3 + words.SPECIAL_NOUNS)]

    def quality():
        return ["not"] * (rng.random() < 0.05) + [rng.choice(words.PROPERTIES)]

    def target():
        return noun() if rng.random() < 0.2 else quality()

    row = [rng.choice(words.PREFIXES)] * (rng.random() < 0.15)
    row += [rng.choice(words.COLOURS)] * (rng.random() < 0.1) + noun()
    if rng.random() < 0.25:
        relation = rng.choice(words.RELATIONS)
        row += [relation, *(quality() if relation == "feeling" else noun())]
    verb = rng.choice(words.VERBS) if rng.random() < 0.3 else "is"
    row += [verb, *(target() if verb in ("is", "write") else noun())]
    row += ["and", *target()] * (rng.random() < 0.5)
    if rng.random() < 0.1:
        index = rng.randrange(len(row))
        row[index : index + 1] = [f"({letter})" for letter in row[index]]
    return row


def core_sentence(rng):
    target = rng.choice((*NOUNS, *words.CORE_PROPERTIES, "you", "push", "stop", "push", "stop"))
    return [*["red"] * (rng.random() < 0.2), rng.choice(NOUNS), "is", target]


def test_turns_end_repeat_and_round_trip_with_all_the_words():
    rng, used = random.Random(0), set()
    for _ in range(BOARDS):
        start = board = random_board(rng, any_sentence, [*sorted(words.KEYWORDS), "(m)", "(e)"])
        used.update(word for rule in board.rules for word in str(rule).split())
        moves, boards = "", []
        while len(moves) < 8 and len(board.pieces) < 200 and not board.won:
            moves += rng.choice("udlrw")
            twin = parse_board(str(board))
            assert twin == replace(board, too_complex=False)
            assert (str(twin), twin.rules) == (str(board), board.rules)
            boards.append(board)
            board = board.play(moves[-1])
            assert str(twin.play(moves[-1])) == str(board), (str(start), moves)
            assert all(0 <= p.x < 8 and 0 <= p.y < 8 for p in board.pieces)
            assert board.blocks.isdisjoint(piece[1:3] for piece in board.pieces)
        game = Game(pickle.loads(pickle.dumps(start)))
        game.execute(moves)
        assert game.board == board
        assert hash(game.board) == hash(board)
        game.compact()  # so that undo has to play the moves again
        for earlier in reversed(boards):
            game.undo()
            assert game.board == earlier, (str(start), moves)
    assert used | {"and"} >= words.KEYWORDS


def test_the_short_turn_agrees_with_the_full_one():
    rng = random.Random(1)
    for _ in range(BOARDS):
        board = random_board(rng, core_sentence, (*NOUNS, "is", "you"), stack_words=False)
        assert is_core(board)
        assert not facing_matters(board)
        frame = Frame(board.width, board.height, board.blocks, board.horizontal)
        for move in rng.choices("udlrw", k=10):
            if board.won or len(board.pieces) > 200:
                break
            pieces, *_, winners = phases.take_turn(World(frame, board.pieces, 0, Memory()), move)
            after = board.play(move)
            assert placed(after.pieces) == placed(pieces), (str(board), move)
            assert placed(after.winners) == placed(winners), (str(board), move)
            board = after


def placed(pieces):
    return sorted(str(piece[:5]) for piece in pieces)


@pytest.mark.parametrize(
    "text",
    [
        "KEY IS BOX\nKEY IS ICE\nBOX IS KEY\nICE IS KEY\nkey . .",
        "KEY HAS KEY AND KEY\nKEY IS HOT AND MELT\nkey . . . .",
        "ALL HAS ALL AND ALL\nALL IS WEAK . .\nkey+box . . . .",
    ],
)
def test_endless_multiplying_hits_the_limit_and_empties_the_board(text):
    board = parse_board(f"rules: horizontal\n{text}")
    for _ in range(30):
        board = board.play("w")
        assert len(board.pieces) <= MAX_STACK + 20
    assert board.too_complex
    assert board.pieces == ()
    assert not board.won


def test_spreading_hits_the_limit_on_pieces():
    rows = ["ICE IS MORE" + " ." * 97, *[" ".join(["ice+box"] * 50 + ["."] * 50)] * 99]
    board = parse_board("\n".join(rows))
    assert len(board.pieces) <= MAX_PIECES
    assert board.play("w").too_complex


def test_conditions_on_a_wide_emptiness_do_not_recurse():
    board = parse_board("\n".join(["EMPTY NEAR EMPTY IS FLOAT" + " ." * 45, *[". " * 50] * 49]))
    assert board.play("w") == board


@pytest.mark.parametrize(
    "rules",
    [
        "POWERED2 EMPTY IS POWER / POWERED3 EMPTY IS POWER2 / POWERED EMPTY IS POWER3",
        "EMPTY FEELING HOT IS MELT / EMPTY FEELING MELT IS HOT",
        "EMPTY NOT FEELING BROKEN IS BROKEN / EMPTY IS HOT AND MELT",
        "EMPTY SEEING EMPTY IS STOP / EMPTY IS RIGHT AND MORE",
        "GROUP IS GROUP2 / GROUP2 IS GROUP / EMPTY IS GROUP / GROUP MIMIC GROUP2",
    ],
)
def test_rules_that_depend_on_themselves_still_end(rules):
    rows = [row.split() for row in rules.split("/")] + [[]] * 20
    board = parse_board("\n".join(" ".join(row + ["."] * (20 - len(row))) for row in rows))
    assert board.play("w") == board


def test_a_trail_has_a_limit():
    board = parse_board("BABA IS YOU BACK\nbaba . . .").play("rl" * MAX_TRAIL)
    [(_, past)] = board.memory.pasts
    assert len(past.trail) == MAX_TRAIL


def test_a_word_rule_that_undoes_itself_still_ends():
    board = parse_board("ROCK IS WORD .\nrock IS NOT WORD")
    assert board.play("ww") == board


def test_playing_leaves_the_board_as_it_was():
    text = "BABA IS YOU .\nbaba KEY . ."
    board = parse_board(text)
    assert board.play("r") == board.play("R, ") != board
    assert str(board) == text
    assert [piece.name for piece in board.at(1, 1)] == ["key"]
    with pytest.raises(UserError, match="Unknown move 'x'"):
        board.play("rx")
