"""A real MCP client, called from ordinary test code."""

import asyncio
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress

import psutil
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client


class Player:
    def __init__(self, portal, client, logs=None):
        self.portal, self.client, self.logs = portal, client, logs
        self.results = []

    def result(self, tool, **arguments):
        self.results.append(self.portal.call(self.client.call_tool, tool, arguments))
        return self.results[-1]

    def __call__(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content
        return result.structured_content

    def burst(self, calls):
        """Send all at once. A call that gets no result has its exception in place of one."""

        async def together():
            sent = (self.client.call_tool(tool, arguments) for tool, arguments in calls)
            return await asyncio.gather(*sent, return_exceptions=True)

        self.results += (results := self.portal.call(together))
        return results

    def refusal(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert result.is_error
        return result.content[0].text

    def tools(self):
        return self.portal.call(self.client.list_tools).tools


@contextmanager
def connected(client, logs=None):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Player(portal, client, logs)


def on_stdio(*arguments, errors=None, **where):
    """A client that starts the command."""
    command = ["-m", "babaisai", *map(str, arguments)]
    server = StdioServerParameters(command=sys.executable, args=command, **where)
    return Client(stdio_client(server, errors or sys.__stderr__))


class RoughClient:
    """Sends bursts. During those whose numbers are in `fatal`, it kills its server."""

    def __init__(self, serving, transport, arguments, folder, fatal, rng):
        self._serving, self._transport, self._folder = serving, transport, folder
        self._arguments, self._fatal, self._rng = arguments, fatal, rng
        self._running, self._player = ExitStack(), None
        self.bursts = self.kills = self.cut_off = 0
        self.results, self.printed = [], ""

    def burst(self, calls):
        """The results that came."""
        self._player = self._player or self._start()
        self.bursts += 1
        if self.bursts not in self._fatal:
            results = self._player.burst(calls)
            assert not any(isinstance(each, BaseException) for each in results), results
        else:
            killer = threading.Timer(self._rng.uniform(0, 0.006 * len(calls)), self._server.kill)
            killer.start()
            results = []
            with suppress(Exception):  # as the whole client may fall with its connection
                results = [r for r in self._player.burst(calls) if not isinstance(r, BaseException)]
            killer.join()
            self.kills, self.cut_off = self.kills + 1, self.cut_off + len(calls) - len(results)
            self.close()
        self.results += results
        return results

    def close(self):
        with suppress(Exception):
            self._running.close()
        self._player = None

    def _start(self):
        enter, earlier = self._running.enter_context, set(psutil.Process().children())
        if self._transport == "stdio":
            errors = enter((path := self._folder / "errors.txt").open("a"))
            player = enter(connected(on_stdio(*self._arguments, errors=errors, cwd=self._folder)))
            (self._server,) = set(psutil.Process().children()) - earlier
            self._running.callback(lambda: setattr(self, "printed", path.read_text("utf-8")))
            return player
        url, self._server = enter(self._serving(*self._arguments, "--port", 0, cwd=self._folder))
        self._running.callback(self._read_terminal)
        return enter(connected(Client(url)))

    def _read_terminal(self):
        self._server.kill()
        self.printed += self._server.stdout.read()
