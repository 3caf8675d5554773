"""The calls behind the page of `babaisai play`. Each browser tab has a game of its own."""

from dataclasses import asdict
from typing import Any

from starlette.applications import Starlette

from babaisai.files import data_url
from babaisai.game.words import COLOURS, KEYWORDS
from babaisai.play.explaining import meaning
from babaisai.play.open_games import LoggedGame, OpenGames
from babaisai.serve.pages import page_app
from babaisai.views import png

_MAX_SIDE_PIXELS = 1_800


def play_app(games: OpenGames) -> Starlette:
    def levels() -> dict[str, Any]:
        return {"levels": [asdict(listing) for listing in games.catalogue.listings()]}

    def enter(game: str, level: str) -> dict[str, Any]:
        games.enter(game, level)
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
    words = {piece.name for piece in logged.game.start.pieces if piece.word} & KEYWORDS
    return {
        "level": logged.puzzle.name,
        "title": logged.puzzle.title,
        "picture": data_url(png(board, tile_size, renaming)),
        "width": board.width,
        "height": board.height,
        "horizontal": board.horizontal,
        "won": board.won,
        "turn": logged.game.turns,
        "rules": logged.rules(),
        "warning": logged.warning(),
        "words": sorted(
            (renaming.get(word, word), word, meaning(word)) for word in words - {"is", *COLOURS}
        ),
    }
