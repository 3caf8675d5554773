"""A real MCP client against the real command, on each transport."""

import base64
import json
import random
import re
import shutil
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters, stdio_client

from babaisai.files import shipped
from babaisai.game import load_board, load_levels, parse_board
from babaisai.levels import generate
from babaisai.play.catalogue import Catalogue
from babaisai.play.kept_games import KeptGames
from babaisai.play.log import replay
from babaisai.play.servers.mcp_server import build_server
from babaisai.views import as_text, read_picture, read_text_view
from tests.play.servers.clients import RoughClient, connected, on_stdio
from tests.support import FULL


@pytest.fixture(scope="module")
def connect(serving, tmp_path_factory):
    def players(transport, levels):
        folder = tmp_path_factory.mktemp("mcp")
        arguments = ["mcp", "--levels-from", str(levels)]
        if transport == "stdio":
            yield from playing(on_stdio(*arguments, cwd=folder), folder)
            return
        with serving(*arguments, "--port", 0, cwd=folder) as (url, _):
            yield from playing(Client(url), folder)

    return players


def playing(client, folder):
    with connected(client, folder / "runs" / "games") as player:
        yield player


@pytest.fixture(scope="module", params=["stdio", "http"])
def player(request, connect, level_folder):
    yield from connect(request.param, level_folder)


@pytest.fixture(params=["stdio", "http"])
def ruins_player(request, connect, reference_data):
    yield from connect(request.param, reference_data)


def test_baba_is_evals_tools_keep_their_arguments(player):
    tools = player.tools()
    assert {tool.name: tool.input_schema.get("required", []) for tool in tools} == {
        "enter_level": ["level"],
        "get_game_state": [],
        "execute_commands": ["commands"],
        "undo_multiple": ["n"],
        "restart_level": [],
        "leave_level": [],
        "game_rules": [],
        "list_levels": [],
        "move_to": ["x", "y"],
    }
    hints = {(it.annotations.destructive_hint, it.annotations.open_world_hint) for it in tools}
    assert hints == {(False, False)}
    assert "WIN" in player.result("game_rules").content[0].text
    assert player.result("game_rules", topic="push").content[0].text.startswith("PUSH: ")


def test_submerged_ruins_is_won_and_undone(ruins_player, reference_data):
    player = ruins_player
    moves = (reference_data / "submerged-ruins.moves").read_text(encoding="utf-8").strip()
    states = [player("enter_level", level="submerged-ruins")]
    states += [player("execute_commands", commands=move) for move in moves]
    assert [state["won"] for state in states] == [False] * 162 + [True]
    for earlier in reversed(states[:-1]):
        assert player("undo_multiple", n=1) | {"message": ""} == earlier | {"message": ""}
    assert player("execute_commands", commands=moves)["turn"] == 162
    assert not player("enter_level", level="goto_win")["won"]


def test_the_state_comes_in_every_view(player, level_folder):
    board = load_board(level_folder / "yard.txt")
    player("enter_level", level="yard")
    table, status = (block.text for block in player.result("get_game_state").content)
    assert table.startswith("y/x|")
    assert parse_board(table) == board
    assert status == "Level: yard\nTurn: 0\nActive rules: baba is you, flag is win"
    for view in ("dense", "grid"):
        assert read_text_view(player("get_game_state", view=view)["board"]) == board
    picture = player.result("enter_level", level="yard", view="picture").content[0]
    assert read_picture(base64.b64decode(picture.data)) == board
    assert player.result("execute_commands", commands="r").content[0].mime_type == "image/png"
    # Some clients show a model nothing but the structured content.
    assert read_text_view(player("get_game_state")["board"]) == board.play("r")


def test_a_ladder_level_is_won_with_its_moves(player):
    player("enter_level", level="ladder-16:3")
    assert player("execute_commands", commands=generate("ladder-16", 3).moves)["won"]


@pytest.mark.parametrize("again", ["restart_level", "enter_level"])
def test_a_win_does_not_carry_over(player, again):
    player("enter_level", level="corridor")
    assert player("execute_commands", commands="right,right,right,right")["won"]
    assert not player(again, **({"level": "yard"} if again == "enter_level" else {}))["won"]
    state = player("execute_commands", commands="right")
    assert (state["won"], state["turn"]) == (False, 1)


def test_the_view_survives_a_transformation_and_the_loss_of_you(player):
    player("enter_level", level="changes")
    player("execute_commands", commands="u")
    state = player("get_game_state")
    assert "key is door" in state["rules"]
    assert "door:red" in state["board"]
    player("execute_commands", commands="dd")
    state = player("get_game_state")
    assert (state["level"], state["turn"], state["rules"]) == ("changes", 3, ["key is door"])
    assert "control nothing" in state["message"]
    assert "baba is you" in player("undo_multiple", n=1)["rules"]


def test_baba_is_win_wins(player):
    player("enter_level", level="self")
    state = player("execute_commands", commands=["left"])
    assert state["won"]
    assert "baba is win" in state["rules"]


def test_bad_calls_change_nothing(player):
    player("enter_level", level="yard")
    player("execute_commands", commands="rd")
    before = player("get_game_state")
    assert "'jump'" in player.refusal("execute_commands", commands="right,undo,jump")
    assert "positive" in player.refusal("undo_multiple", n=-1)
    assert "fixed block" in player.refusal("move_to", x=6, y=7)
    assert "outside" in player.refusal("move_to", x=0, y=1)
    assert "Did you mean 'yard'" in player.refusal("enter_level", level="yrad")
    assert "OFTEN" in player.refusal("enter_level", level="chancy")
    assert "view" in player.refusal("get_game_state", view="film")
    assert player("get_game_state") == before


def test_move_to_counts_as_the_table_does(player):
    player("enter_level", level="yard")
    state = player("move_to", x=7, y=7)
    assert (state["won"], state["turn"]) == (True, 9)


@pytest.mark.parametrize("call", [("leave_level", {}), ("execute_commands", {"commands": "quit"})])
def test_a_game_that_was_left_is_gone(player, call):
    player("enter_level", level="yard")
    player(call[0], **call[1])
    assert "not in a level" in player.refusal("get_game_state")


def test_families_and_tutorials_are_won_by_their_solutions(player):
    player("enter_level", level="two_room-make_you", seed=4)
    assert player("execute_commands", commands=generate("two_room-make_you", 4).moves)["won"]
    for level in load_levels(shipped("envs", "tutorial")):
        player("enter_level", level=level.name)
        assert player("execute_commands", commands=level.solution)["won"], level.name


def test_the_list_names_what_is_unsupported(player):
    levels = {level["name"]: level for level in player("list_levels")["levels"]}
    assert "OFTEN" in levels["chancy"]["problem"]
    assert levels["corridor"] == {"name": "corridor", "group": "file", "title": "The corridor"}
    assert levels["make_win"]["group"] == "family"
    assert len(player("list_levels", contains="THE CORRIDOR")["levels"]) == 1


def test_no_tool_tells_a_solution_or_reads_outside_the_folder(player, level_folder):
    results = [player.result("list_levels"), player.result("enter_level", level="corridor")]
    results += [player.result("get_game_state", view=view) for view in ("dense", "grid")]
    assert not re.search("rrrwwwr|solution", repr(results))
    outside = level_folder.parent / "outside"
    family = next(shipped("envs", "families").rglob("*.toml"))
    for name in ("../outside", "../outside.txt", str(outside), f"{outside}.txt", str(family)):
        assert "Unknown level" in player.refusal("enter_level", level=name)
        assert "Unknown topic" in player.refusal("game_rules", topic=name)


def test_fifty_games_at_once_keep_apart_and_each_log_replays(player, level_folder):
    start = load_board(level_folder / "yard.txt")
    shutil.rmtree(player.logs)
    player.logs.mkdir()
    ends = {}

    async def play(name):
        rng, moves = random.Random(name), ""
        await player.client.call_tool("enter_level", {"level": "yard", "game": name})
        for _ in range(4):
            moves += (more := "".join(rng.choices("udlr", k=2)))
            call = {"commands": more, "game": name}
            state = (await player.client.call_tool("execute_commands", call)).structured_content
            assert state["board"] == as_text(start.play(moves), "table")
            assert (state["game"], state["turn"]) == (name, len(moves))
        ends[name] = moves

    async def play_all():
        async with anyio.create_task_group() as group:
            for number in range(50):
                group.start_soon(partial(play, f"game {number}"))

    player.portal.call(play_all)
    assert len(ends) == 50
    logged = [replay(log)[1].moves for log in player.logs.glob("*.jsonl")]
    assert sorted(logged) == sorted(ends.values())


def test_the_configurations_work_as_pasted(cli, tmp_path):
    """The printed one is used with the older protocol, which many clients still speak."""
    manual = (Path(__file__).parents[3] / "docs/how-to/play.md").read_text(encoding="utf-8")
    documented = json.loads(re.search(r"```json\n(.*?)```", manual, re.DOTALL)[1])
    printed = json.loads(cli("mcp", "--print-config").stdout)
    path = {"PATH": str(Path(sys.executable).parent)}
    for configuration, mode in ((documented, {}), (printed, {"mode": "legacy"})):
        entry = configuration["mcpServers"]["babaisai"]
        server = StdioServerParameters(**entry, cwd=tmp_path, env=path)
        for player in playing(Client(stdio_client(server), **mode), tmp_path):
            if mode:  # a new process goes on with the game, in which no move has been made
                assert player("execute_commands", commands="idle")["turn"] == 1
            first = player("list_levels")["levels"][0]["name"]
            assert player("enter_level", level=first)["turn"] == 0


def test_a_salt_gives_private_levels_also_through_a_printed_configuration(cli, tmp_path):
    printed = cli("mcp", "--print-config", env={"BABAISAI_SALT": "a made-up salt"})
    entry = json.loads(printed.stdout)["mcpServers"]["babaisai"]
    server = StdioServerParameters(**entry, cwd=tmp_path)
    for player in playing(Client(stdio_client(server)), tmp_path):
        player("enter_level", level="make_win:3")
        shown = player("get_game_state", view="grid")["board"]
    salted, public = (generate("make_win", 3, salt=s).board for s in ("a made-up salt", ""))
    assert shown == as_text(salted, "grid") != as_text(public, "grid")
    assert "salt" in printed.stderr


def test_a_knot_is_listed_and_won(player):
    assert {"name": "knot-8", "group": "family"} in player("list_levels", contains="knot")["levels"]
    knot, state = generate("knot-8", 3), player("enter_level", level="knot-8:3", view="grid")
    assert read_text_view(state["board"]) == knot.board and "only" not in state["message"]
    assert player("execute_commands", commands=knot.moves)["won"]


def test_calls_sent_together_take_effect_in_order(player):
    calls = [("enter_level", {"level": "yard"}), *[("execute_commands", {"commands": "w"})] * 24]
    for _ in range(20 if FULL else 3):
        assert [each.structured_content["turn"] for each in player.burst(calls)] == list(range(25))


def test_a_game_outlives_its_server_until_it_is_left(tmp_path):
    def call(tool, salt="", **arguments):
        with connected(Client(build_server(KeptGames(Catalogue(salt=salt), tmp_path)))) as player:
            result = player.result(tool, game="../mine", **arguments)
        return result.structured_content or result.content[0].text

    level = generate("renamed", 3)
    first = call("enter_level", level="renamed", seed=3, view="grid")
    call("execute_commands", commands=f"idle, {level.moves[0]}")
    assert "not in a level" in call("get_game_state", salt="which gives another board")
    assert call("undo_multiple", n=2)["board"] == first["board"]
    assert call("execute_commands", commands=level.moves)["won"] and call("get_game_state")["won"]
    assert level.moves in [replay(log)[1].moves for log in tmp_path.glob("*.jsonl")]
    call("leave_level")
    assert "not in a level" in call("get_game_state")


@pytest.mark.skipif(not FULL, reason="each kill costs a start")
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_bursts_and_kills_lose_no_move_of_a_free_game(serving, transport, tmp_path):
    rng = random.Random(transport)
    fatal = rng.sample(range(2, 150), 12)
    with closing(RoughClient(serving, transport, ["mcp"], tmp_path, fatal, rng)) as client:
        for seed in range(50):
            level, game, seen = generate("make_win", seed), {"game": str(seed)}, 0
            while not client.burst([("enter_level", {"level": f"make_win:{seed}", **game})]):
                pass
            while seen < len(level.moves):
                for result in client.burst([("get_game_state", {"view": "grid", **game})]):
                    turn, board = (result.structured_content[key] for key in ("turn", "board"))
                    assert turn >= seen
                    assert board == as_text(level.board.play(level.moves[:turn]), "grid")
                    calls = [("execute_commands", {"commands": m, **game}) for m in level.moves]
                    done = client.burst(calls[turn:][: rng.randint(1, 25)])
                    seen = max([turn, *(each.structured_content["turn"] for each in done)])
    print(f"{client.kills} kills, {client.cut_off} calls cut off")
    assert client.kills == len(fatal)
