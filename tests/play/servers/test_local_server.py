"""Other sites cannot drive our servers. Every request here goes to a server of the test's own."""

import http.client
import json
import threading
from urllib.parse import urlsplit

import pytest

from babaisai.errors import UserError
from babaisai.play import HumanModel
from babaisai.play.catalogue import Catalogue
from babaisai.play.open_games import OpenGames
from babaisai.play.servers.local_server import LOOPBACK, LocalServer, answers_to
from babaisai.play.servers.mcp_server import Address, build_server, http_server
from babaisai.play.servers.play_page import play_app


@pytest.fixture(scope="module", params=["mcp", "play", "human"])
def post(request, tmp_path_factory):
    """Sends one good call to the server, with some headers changed, and gives the status."""
    games = OpenGames(Catalogue(), logs := tmp_path_factory.mktemp("logs"))
    if request.param == "human":
        with HumanModel(open_browser=False) as human:
            yield poster(human.start(), "/question", {"showing": "old"})
        return
    if request.param == "mcp":
        server, _ = http_server(build_server(games), Address(LOOPBACK, 0), "mcp", logs)
        call = "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    else:
        server, call = LocalServer(play_app(games)), ("/levels", {})
    thread = threading.Thread(target=server.run)
    thread.start()
    yield poster(server.url, *call)
    server.stop()
    thread.join()


def poster(url, path, body):
    port = urlsplit(url).port

    def post(headers, padding=0):
        usual = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        changed = {key: value.format(port=port) for key, value in headers.items()}
        connection = http.client.HTTPConnection(LOOPBACK, port, timeout=60)
        try:
            connection.request("POST", path, json.dumps(body) + " " * padding, usual | changed)
            return connection.getresponse().status
        finally:
            connection.close()

    return post


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Origin": "http://127.0.0.1:{port}"}, 200),
        ({"Host": "localhost:{port}", "Origin": "http://localhost:{port}"}, 200),
        ({"Host": "site.example:{port}", "Origin": "http://site.example:{port}"}, 421),
        ({"Host": "localhost.site.example"}, 421),
        ({"Host": "site.example@localhost"}, 421),
        ({"Host": ""}, 421),
        ({"Origin": "https://site.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(post, headers, status):
    assert post(headers) == status


def test_a_form_and_a_huge_body_are_refused(post):
    assert post({"Content-Type": "text/plain"}) in (400, 415)
    assert post({}, padding=200_001) == 413


def test_a_server_opened_to_the_network_answers_to_addresses_but_not_to_other_names():
    assert answers_to("192.0.2.7:8000", bound="0.0.0.0")
    assert not answers_to("192.0.2.7:8000", bound=LOOPBACK)
    assert not answers_to("site.example:8000", bound="0.0.0.0")


def test_a_port_in_use_is_named():
    with HumanModel(open_browser=False) as first:
        port = urlsplit(first.start()).port
        with pytest.raises(UserError, match=f"port {port}"):
            HumanModel(port, open_browser=False).start()
