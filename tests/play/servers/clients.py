"""A real MCP client, called from ordinary test code."""

from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal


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
