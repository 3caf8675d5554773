"""The calls behind the page of `babaisai play`. Each browser tab has a game of its own."""

from dataclasses import asdict
from typing import Any

from pydantic import BaseModel
from starlette.applications import Starlette

from babaisai.files import data_url
from babaisai.game.words import COLOURS, KEYWORDS
from babaisai.play.explaining import meaning
from babaisai.play.open_games import LoggedGame, OpenGames
from babaisai.serve.pages import call_route, file_routes
from babaisai.views import png

_MAX_SIDE_PIXELS = 1_800


class _Nothing(BaseModel):
    pass


class _InGame(BaseModel):
    game: str


class _Enter(_InGame):
    level: str


class _Commands(_InGame):
    commands: str


class _Walk(_InGame):
    x: int
    y: int


def play_app(games: OpenGames) -> Starlette:
    def levels(_: _Nothing) -> dict[str, Any]:
        return {"levels": [asdict(listing) for listing in games.catalogue.listings()]}

    def enter(body: _Enter) -> dict[str, Any]:
        games.enter(body.game, body.level)
        with games.use(body.game) as logged:
            return _state(logged)

    def execute(body: _Commands) -> dict[str, Any]:
        with games.use(body.game) as logged:
            logged.execute(body.commands)
            return _state(logged)

    def walk(body: _Walk) -> dict[str, Any]:
        with games.use(body.game) as logged:
            logged.move_to(body.x, body.y)
            return _state(logged)

    return Starlette(
        routes=[
            *file_routes("play"),
            call_route("/levels", _Nothing, levels),
            call_route("/enter", _Enter, enter),
            call_route("/execute", _Commands, execute),
            call_route("/walk", _Walk, walk),
        ]
    )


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
