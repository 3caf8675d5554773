"""The MCP tools on the running game, through the real mod."""

import base64
from dataclasses import replace

import pytest
from filelock import FileLock
from mcp import Client

from babaisai.errors import UserError
from babaisai.game import parse_board, words
from babaisai.play.bridge import connection, installer
from babaisai.play.bridge.answers import find_answer
from babaisai.play.bridge.connection import Connection
from babaisai.play.bridge.live_game import WORDING, LiveGames
from babaisai.play.log import replay
from babaisai.play.servers.mcp_server import build_server
from babaisai.views import as_text
from tests.play.bridge.levels import NEXT, SOLUTION, YARD
from tests.play.servers.clients import connected
from tests.support import rows

START = parse_board(YARD)


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"


@pytest.fixture
def games(folder, logs):
    return LiveGames(Connection(folder), logs, "grid")


@pytest.fixture
def player(games):
    with connected(Client(build_server(games, "grid", WORDING))) as player:
        yield player


def play(games, commands=None):
    """Without a client, which is slower to start."""
    with games.use("default") as live:
        if commands:
            live.execute(commands)
        return live.position


def after(moves):
    return as_text(START.play(moves))


def replayed(logs):
    return sorted((game.moves, game.won) for _, game in map(replay, logs.iterdir()))


def test_each_tool_plays_the_open_level(game, player, logs):
    assert player("list_levels")["levels"] == [{"name": "Yard", "group": "live"}]
    assert "Only the game's owner" in player.refusal("enter_level", level="make_win:3")
    assert "only one" in player.refusal("get_game_state", game="second")
    state = player("enter_level", level="yard")
    assert (state["board"], state["turn"], state["won"]) == (after(""), 0, False)
    assert state["rules"] == ["baba is you", "flag is win", "rock is push"]
    assert player("execute_commands", commands="right,right,down")["board"] == after("rrd")
    assert player("undo_multiple", n=2)["board"] == after("r")
    assert "positive" in player.refusal("undo_multiple", n=-1)
    assert player("restart_level")["board"] == after("")
    assert player("undo_multiple", n=5)["turn"] == 0
    picture = player.result("get_game_state", view="picture").content[0]
    assert base64.b64decode(picture.data).startswith(b"\x89PNG")
    assert "noun" in player.result("game_rules", topic="rock").content[0].text
    state = player("move_to", x=6, y=5)
    assert (state["won"], state["turn"]) == (True, 6)
    assert "stays open" in player("leave_level")["message"]
    assert "quit" not in game.commands
    assert [won for _, won in replayed(logs)] == [True]


@pytest.mark.parametrize(
    ("lua", "delay", "counts_idle"),
    [("lua51", 0, True), ("lua52", 20, False), ("lua53", 5, True), ("lua54", 0, False)],
)
def test_undo_takes_back_one_move_however_the_game_counts(
    start_game, games, logs, lua, delay, counts_idle
):
    start_game(lua=lua, delay=delay, counts_idle=counts_idle)
    moves = "rwwrw"
    play(games, moves)
    for turn in reversed(range(len(moves))):
        position = play(games, "undo")
        assert (position.turn, as_text(position.board)) == (turn, after(moves[:turn]))
    assert play(games, f"d,restart,{SOLUTION},rr").won
    assert replayed(logs) == [(SOLUTION, True)]


def test_a_win_is_shown_though_the_map_opens_at_once_and_does_not_stick(game, games):
    game.after_win = lambda: game.open("Map", parse_board("cursor ."), level_type="1")
    won = play(games, SOLUTION + "ll")
    assert (won.won, won.title, as_text(won.board)) == (True, "Yard", after(SOLUTION))
    with pytest.raises(UserError, match="owner must open a level"):
        play(games, "r")
    assert len(game.commands) == len(SOLUTION)
    game.open("Next", parse_board(NEXT))
    assert not play(games).won


def test_a_win_that_the_game_tells_late_is_shown_and_logged(game, games, logs):
    assert not play(games, "r").won
    game.hook("level_win")
    assert play(games).won
    with pytest.warns(UserWarning, match="line 3: our engine does not play this"):
        assert replayed(logs) == [("r", True)]


def test_there_is_no_board_in_a_menu_or_on_a_map_of_no_stated_type(game, games):
    game.open("Map", parse_board("cursor ."), level_type="")
    with pytest.raises(UserError, match="a map or a menu"):
        play(games)
    game.boot()
    with pytest.raises(UserError, match="a map or a menu"):
        play(games)


def test_a_board_that_was_emptied_is_shown_and_can_be_undone(game, games):
    game.play = lambda board, move: replace(board, pieces=())
    assert play(games, "r").board.pieces == ()
    assert as_text(play(games, "undo").board) == after("")


def test_commands_for_a_board_that_the_owner_has_changed_are_refused(game, player, logs):
    player("execute_commands", commands="r")
    game.command(b"down")
    assert "Unknown command" in player.refusal("execute_commands", commands="jump")
    assert "Nothing was done" in player.refusal("execute_commands", commands="r")
    assert player("get_game_state")["board"] == after("rd")
    game.command(b"right")
    state = player("get_game_state")
    assert (state["turn"], "someone else" in state["message"]) == (3, True)
    assert player("execute_commands", commands="r,undo,undo,u")["board"] == after("rdu")
    game.undo()
    assert player("restart_level")["board"] == after("")
    assert replayed(logs) == [("", False), ("r", False), ("u", False)]


@pytest.mark.parametrize("frame", range(3))
def test_a_run_of_commands_stops_when_the_owner_presses_a_key(game, games, frame):
    def press_once():
        if len(game.commands) == 2 and not game.due:
            game.due.append((game.clock + frame + 1, lambda: game.command(b"down")))

    game.each_frame = press_once
    with pytest.raises(UserError, match=r"Someone else.*The rest were dropped"):
        play(games, "rrrrr")
    assert game.commands == ["right", "right", "down"]


def test_a_paused_game_gives_an_error_and_does_not_run_the_command_later(game, games):
    play(games, "r")
    with games.use("default") as live:
        game.paused = True
        with pytest.raises(UserError, match=r"did not answer.*carried out: 0"):
            live.execute("dd")
    with pytest.raises(UserError, match="did not answer"):
        play(games)
    game.paused = False
    game.frame()
    assert as_text(play(games).board) == after("r")
    assert game.commands == ["right"]


def test_a_command_that_the_game_had_begun_before_a_pause_is_announced(start_game, player):
    game = start_game(delay=5)
    game.each_frame = lambda: setattr(game, "paused", bool(game.commands))
    assert "perhaps one more" in player.refusal("execute_commands", commands="rr")
    game.each_frame, game.paused = lambda: None, False
    assert "took effect late" in player.refusal("execute_commands", commands="rr")
    assert player("get_game_state")["board"] == after("r")


def test_a_request_that_a_killed_server_left_is_run_once_even_if_the_game_restarts(game, games):
    request, seen = game.data / installer.REQUEST, []
    game.each_frame = lambda: seen.append(request.read_text(encoding="ascii"))
    play(games, "r")
    for restart in (False, True):
        request.write_text(seen[-1], encoding="ascii")
        if restart:
            game.boot()
            game.open("Yard", START)
        for _ in range(40):
            game.frame()
        assert game.commands == ["right"]


def test_a_game_that_restarts_during_a_call_gets_no_more_of_its_commands(game, games):
    def restart():
        if game.commands:
            game.boot()
            game.open("Yard", START)
            game.each_frame = lambda: None

    game.each_frame = restart
    with pytest.raises(UserError, match="restarted the game"):
        play(games, "rrr")
    assert (game.commands, play(games).turn) == (["right"], 0)


def test_a_mod_that_is_loaded_twice_acts_once(game, games):
    game.load_mods()
    play(games, "r")
    assert game.commands == ["right"]


def test_a_half_written_answer_is_never_read(game, games):
    path = game.data / "Worlds" / "baba" / "world_data.txt"
    play(games)
    old = path.read_bytes()
    play(games, "rr")
    new, number = path.read_bytes(), game.stored[b"seal"].decode().partition("_")[0]
    whole = find_answer(game.data, number)
    assert as_text(whole.position.board) == after("rr")
    outcomes = set()
    for cut in range(0, len(new), 3):
        for torn in (new[:cut], new[:cut] + old[cut:], old[:cut] + new[cut:]):
            path.write_bytes(torn)
            outcomes.add(find_answer(game.data, number))
    assert outcomes == {None, whole}


def test_the_answer_is_found_in_whichever_world_is_open(game, games):
    play(games)
    (game.data / "Worlds" / "a pack").mkdir()
    game.world = "a pack"
    assert play(games, "r").turn == 1


def test_no_text_of_a_models_reaches_the_game(game, games, folder):
    attack = 'r"} command("quit") --'
    with pytest.raises(UserError, match="Unknown command"):
        play(games, attack)
    with pytest.raises(ValueError, match="no command"):
        Connection(folder).send(attack)
    assert game.commands == []


def test_two_servers_take_turns_and_notice_each_other(game, games, folder, logs, monkeypatch):
    other = LiveGames(Connection(folder), logs, "grid")
    play(games, "r")
    assert play(other, "r").turn == 2
    with pytest.raises(UserError, match="Nothing was done"):
        play(games, "r")
    monkeypatch.setattr(connection, "TIMEOUT", 0)
    with FileLock(game.data / installer.LOCK), pytest.raises(UserError, match="another babaisai"):
        play(games)


def test_a_fault_in_the_games_lua_is_reported_and_the_mod_goes_on(game, games):
    game.lua.execute(b'function command() error("a broken\\nmod") end')
    with pytest.raises(UserError, match=r"Lua failed: .*a broken mod"):
        play(games, "r")
    assert (play(games).turn, as_text(play(games).board)) == (0, after(""))


def test_an_undo_that_the_game_ignores_is_an_error(game, games):
    game.names.undo = lambda: None
    with pytest.raises(UserError, match="ignored the undo"):
        play(games, "r,undo")
    assert play(games).turn == 1


def test_a_game_that_still_runs_an_older_mod_is_refused(game, games):
    source = (game.data / installer.MOD).read_bytes()
    game.lua.execute(source.replace(b"VERSION = 1", b"VERSION = 0"))
    with pytest.raises(UserError, match="another version of the mod"):
        play(games)


@pytest.mark.parametrize("types", [None, {b"text_zoom": 2}])
def test_words_that_we_lack_are_shown_and_logged_but_not_vouched_for(
    start_game, player, logs, types
):
    game, later = start_game(types=types), min(words.UNSUPPORTED)
    game.extra_units = [(b"text_zoom", 4, 0), (f"text_{later}".encode(), 5, 0)]
    game.play = lambda board, move: board.play(move * 2)
    game.show()
    state = player("execute_commands", commands="r")
    cells = after("rr").split()
    assert state["board"].split() == [*cells[:4], "ZOOM", later.upper(), *cells[6:]]
    assert "ZOOM, so the listed rules may be wrong" in state["message"]
    assert "cannot explain" in player.result("game_rules", topic="zoom").content[0].text
    assert "Cannot plan a walk" in player.refusal("move_to", x=1, y=5)
    assert player("execute_commands", commands="drr")["won"]
    with pytest.warns(UserWarning, match="line 2: our engine does not play this") as warned:
        assert replayed(logs) == [("rdrr", True)]
    assert len(warned) == 1


def test_a_walk_stops_where_the_game_departs_from_our_engine(game, games, logs):
    play(games, "d")
    game.play = lambda board, move: board.play(move * 2)
    with games.use("default") as live, pytest.raises(UserError, match="stopped after r,"):
        live.move_to(3, 4)
    assert rows(next(logs.iterdir()))[-1]["commands"] == "r"


def test_odd_titles_and_names_stay_text(game, player, logs):
    names = [b"a b+c|d=\n[x]", b"text_\xff\x1b[2J", b"", b"text_", b"you", "é".encode() * 200]
    game.extra_units = [(name, x, 4) for x, name in enumerate(names)] + [(b"outside", -1, 9)]
    game.open(b"../\x1b[2J {x}=\r\n[general]\xff" + "猫".encode(), START)
    state = player("execute_commands", commands="r")
    assert state["level"] == "../\\x1b[2J {x}= [general]\ufffd猫"
    assert "\x1b" not in state["message"] + state["board"]
    assert len(parse_board(state["board"], warn=False).pieces) == len(START.pieces) + len(names)
    assert player("get_game_state", view="picture")["board"] == state["board"]
    assert replayed(logs) == [("r", False)]


def test_a_board_too_deep_for_our_grammar_is_still_shown(game, player):
    stack = [b"text_is", b"text_move", b"text_and", b"text_not"]
    game.extra_units = [(name, x, 4) for x in range(6) for name in stack]
    game.show()
    state = player("get_game_state")
    assert (state["rules"], state["board"].count("MOVE")) == ([], 6)
    assert "may be wrong or incomplete" in state["message"]
