"""Recorded games from other implementations and from people replay the same here."""

import json

from babaisai.game import colour_of, load_board, load_levels, parse_board
from babaisai.game.solutions import winning_move
from tests.support import rows


def contents(board):
    return board.blocks, sorted((p.x, p.y, p.name, p.word, str(colour_of(p))) for p in board.pieces)


def wins_on_last_move(board, moves):
    before = board.play(moves[:-1])
    return not before.won and before.play(moves[-1]).won


def test_traces_of_the_papers_code(reference_data):
    traces = rows(reference_data / "reference-traces.jsonl")
    for trace in traces:
        board = parse_board(trace["level"])
        assert str(board) == trace["level"]
        after = board.play(trace["moves"])
        assert contents(after) == contents(parse_board(trace["after"])), trace
        assert after.won == trace["won"], trace


def test_episodes_won_in_balrog(reference_data):
    episodes = rows(reference_data / "balrog-wins.jsonl")
    for episode in episodes:
        assert wins_on_last_move(parse_board(episode["level"]), episode["moves"]), episode


def test_submerged_ruins(reference_data):
    moves = (reference_data / "submerged-ruins.moves").read_text(encoding="utf-8").strip()
    assert len(moves) == 162
    assert wins_on_last_move(load_board(reference_data / "submerged-ruins.txt"), moves)


def test_keke_levels_win_on_the_stated_move(reference_data):
    path = reference_data / "keke-levels.json"
    stated = [entry["wins_at"] for entry in json.loads(path.read_text(encoding="utf-8"))["levels"]]
    assert len(stated) == 156
    assert [winning_move(level.board, level.solution) for level in load_levels(path)] == stated
