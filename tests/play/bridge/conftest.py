"""A game folder with the mod, and a stand-in that runs a frame whenever the bridge waits."""

from types import SimpleNamespace

import pytest

from babaisai.game import parse_board
from babaisai.play.bridge import connection, installer
from tests.play.bridge.levels import YARD
from tests.play.bridge.stand_in import StandIn


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "Baba Is You"
    (folder / "Data" / "Worlds" / "baba").mkdir(parents=True)
    installer.install(folder / "Data")
    return folder


@pytest.fixture
def start_game(folder, monkeypatch):
    """Time is counted in frames, so no test waits. `each_frame` lets a test step in."""

    def start(level=YARD, **options):
        game, clock = StandIn(folder, **options), SimpleNamespace(seconds=0)
        game.each_frame = lambda: None
        game.open("Yard", parse_board(level, warn=False))

        def sleep(_):
            clock.seconds += 1 / 20
            game.each_frame()
            game.frame()

        time = SimpleNamespace(sleep=sleep, monotonic=lambda: clock.seconds)
        monkeypatch.setattr(connection, "time", time)
        return game

    return start


@pytest.fixture
def game(start_game):
    return start_game()
