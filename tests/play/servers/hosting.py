"""An evaluation of people, in a thread of this process."""

import queue
import re
import threading
from contextlib import contextmanager

import pytest

from babaisai import evaluate
from babaisai.evaluation.progress import Display
from babaisai.evaluation.transports import people
from babaisai.play.servers.local_server import LocalServer


@contextmanager
def hosting(out, **settings):
    """Gives the links that it prints. What is unanswered at the end is left so.

    A lone person skips the practice here, which keeps the tests of other things short.
    """
    said, is_over = queue.Queue(), threading.Event()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Display, "say", lambda _, text: said.put(text))
        # On loopback, whatever host is asked for.
        patch.setattr(people, "LocalServer", lambda app, port, _: LocalServer(app, port))
        patch.setattr(people.Person, "is_done", property(lambda _: is_over.is_set()))
        if "participants" not in settings:
            patch.setattr(people, "Practice", lambda _: None)
        settings = {"out": out, "quiet": True, "port": 0} | settings
        thread = threading.Thread(target=evaluate, args=["human"], kwargs=settings, daemon=True)
        thread.start()
        links = []
        while len(links) < settings.get("participants", 1):
            links += re.findall(r"http://\S+", said.get(timeout=300))
        try:
            yield links
        finally:
            is_over.set()
            thread.join()
