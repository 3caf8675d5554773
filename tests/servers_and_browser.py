"""Real servers in processes of their own, and a real browser."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest


@pytest.fixture(scope="session")
def serving():
    """Run a command that serves, and give the address that it prints."""

    @contextmanager
    def serve(*arguments, cwd):
        command = [sys.executable, "-m", "babaisai", *map(str, arguments)]
        with subprocess.Popen(
            command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
        ) as process:
            try:
                output = ""
                while not (url := re.search(r"http://127\.0\.0\.1:\S+", output)):
                    line = process.stdout.readline()
                    assert line, output
                    output += line
                yield url[0], process
            finally:
                process.kill()

    return serve


@pytest.fixture(scope="module")
def chromium():
    api = pytest.importorskip("playwright.sync_api")
    names = "chromium-headless-shell", "chromium", "chromium-browser"  # the quickest first
    executable = next(filter(None, map(shutil.which, names)), None)
    if not executable:
        pytest.skip("Chromium is not on PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])


@pytest.fixture
def new_page(chromium):
    """Opens tabs, in which a script error or a request to any other host fails the test."""
    faults, tabs = [], []

    def open_tab(width=1280, height=800):
        phone = dict.fromkeys(("has_touch", "is_mobile"), min(width, height) < 500)
        tabs.append(tab := chromium.new_page(viewport={"width": width, "height": height}, **phone))
        tab.set_default_timeout(120_000)
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("request", lambda r: re.match("data:|http://127.0.0.1:", r.url) or faults.append(r))
        return tab

    yield open_tab
    for tab in tabs:
        tab.close()
    assert not faults


@pytest.fixture
def page(new_page):
    return new_page()
