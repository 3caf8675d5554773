"""Open the page of some runs in a real browser that is offline, and look at what it shows."""

import base64
import io
from unittest import mock

import numpy as np
import pytest
from PIL import Image

from babaisai.report.charts.figures import all_charts
from babaisai.report.page.document import page
from babaisai.report.summary import summarise
from babaisai.runs.run import load_runs


def write_page(file, *folders, charts=()):
    """Its address. Only the charts that are named are drawn, as they take most of the time."""

    def named(summary):
        return {name: chart for name, chart in all_charts(summary).items() if name in charts}

    with mock.patch("babaisai.report.page.document.all_charts", named if charts else lambda *_: {}):
        file.write_text(page(summarise(load_runs(folders))), encoding="utf-8")
    return file.as_uri()


@pytest.fixture(scope="module")
def visit(chromium):
    """Open an address afresh. A script error or a request fails the module."""
    faults = []
    tab = chromium.new_page(offline=True)
    tab.set_default_timeout(120_000)
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))

    def open_address(address, width=1280, height=720):
        tab.goto("about:blank")
        tab.set_viewport_size({"width": width, "height": height})
        tab.goto(address)
        tab.wait_for_selector("#count:not(:empty)")
        return tab

    yield open_address
    assert not faults


def pixels(canvas):
    url = canvas.evaluate("canvas => canvas.toDataURL()")
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))).convert("RGB"))
