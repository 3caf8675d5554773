"""The calls behind the page of `babaisai play`. Each browser tab has a game of its own."""

from dataclasses import asdict
from typing import Any

from starlette.applications import Starlette

from babaisai.files import data_url, wording
from babaisai.play.explanations import glossary
from babaisai.play.open_games import LoggedGame, OpenGames
from babaisai.play.servers.pages import page_app
from babaisai.views import png

_MAX_SIDE_PIXELS = 1_800


def play_app(games: OpenGames) -> Starlette:
    def levels() -> dict[str, Any]:
        return {"levels": [asdict(listing) for listing in games.catalogue.listings()]}

    def enter(game: str, level: str, moves: str = "") -> dict[str, Any]:
        games.enter(game, level, moves=moves)
        with games.use(game) as logged:
            return _state(logged)

    def execute(game: str, commands: str) -> dict[str, Any]:
        with games.use(game) as logged:
            logged.execute(commands)
            return _state(logged)

    def walk(game: str, x: int, y: int) -> dict[str, Any]:
        with games.use(game) as logged:
            logged.move_to(x, y)
            return _state(logged)

    calls = {"/levels": levels, "/enter": enter, "/execute": execute, "/walk": walk}
    return page_app("play", calls)


def _state(logged: LoggedGame) -> dict[str, Any]:
    board, renaming = logged.game.board, logged.puzzle.renaming
    tile_size = max(32, min(96, _MAX_SIDE_PIXELS // (max(board.width, board.height) + 2)))
    return {
        "level": logged.puzzle.name,
        "title": logged.puzzle.title,
        "picture": data_url(png(board, tile_size, renaming)),
        "width": board.width,
        "height": board.height,
        "horizontal": board.horizontal,
        "you": next(((piece.x, piece.y) for piece in board.having("you")), None),
        "won": board.won,
        "turn": logged.game.turns,
        "moves": logged.game.moves,
        "rules": logged.rules(),
        "warning": logged.warning(),
        "words": _words(logged),
    }


def _words(logged: LoggedGame) -> list[tuple[str, str, str]]:
    """For all that is or was on the board: its name as shown, its usual name, and its meaning."""
    pieces, texts = (*logged.game.start.pieces, *logged.game.board.pieces), wording("human")["play"]
    explained = glossary(frozenset(piece.name for piece in pieces), logged.puzzle.renaming)
    usual = logged.legend()
    words = [(shown, usual.get(shown, shown), meaning) for shown, meaning in explained["words"]]
    for noun, look in explained["sprites"]:
        words.append((noun, noun, texts["noun"].format(noun=noun, look=look)))
    if logged.game.board.blocks:
        words.append(("grey cell", "grey cell", texts["block"]))
    return words
