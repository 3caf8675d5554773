"""The game: boards, the rule language, turns and level files. Plain Python."""

from babaisai.game import words
from babaisai.game.board import ENGINE, Board, facing_matters, is_core
from babaisai.game.grammar import Rule
from babaisai.game.level_files import LevelFile, load_board, load_levels, parse_board
from babaisai.game.pieces import Piece, colour_of
