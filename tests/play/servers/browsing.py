"""What a person does on the pages."""

import base64
import os

from babaisai.game import parse_board
from babaisai.plans import solve
from babaisai.views import read_picture

ARROWS = {"u": "ArrowUp", "d": "ArrowDown", "l": "ArrowLeft", "r": "ArrowRight"}
PHONES = [(390, 844), (844, 390)]
SMALL_PHONE = (360, 640)


def sees(page, selector, text):
    page.locator(selector).filter(has_text=text).first.wait_for()


def is_in_view(page, locator):
    """Whether all of it is on the screen, with nothing over it."""
    return locator.evaluate(
        """(node) => {
            const { left, top, right, bottom } = node.getBoundingClientRect();
            const corners = [[left + 4, top + 4], [right - 4, bottom - 4]];
            return corners.every((corner) => node.contains(document.elementFromPoint(...corner)));
        }"""
    )


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]


def translatable(page):
    """The text that a browser would translate."""
    return page.evaluate(
        """() => [...document.body.querySelectorAll("*")]
            .filter((node) => node.translate)
            .flatMap((node) => [...node.childNodes].map((child) => child.nodeValue))
            .join(" ")"""
    )


def photograph(page, name):
    """With BABAISAI_SCREENSHOTS=DIR, for a look at what the test saw."""
    if folder := os.environ.get("BABAISAI_SCREENSHOTS"):
        size = "{width}x{height}".format(**page.viewport_size)
        page.screenshot(path=f"{folder}/{name}-{size}.png")


def word(page, name):
    return page.locator("#choices").get_by_role("button", name=name, exact=True, disabled=False)


def click_words(page, words):
    for name in words:
        word(page, name).click()


def submit(page, action=None):
    question = page.get_attribute("body", "data-question")
    action() if action else page.click("#submit")
    page.wait_for_selector(f"body:not([data-question='{question}'])", state="attached")


def board_on(page):
    source = page.locator("#question img").last.get_attribute("src")
    return read_picture(base64.b64decode(source.partition(",")[2]), horizontal=True)


def knot_on(page):
    head, *rows = page.locator("#question table").last.evaluate(
        "(table) => [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent))"
    )
    assert head == ["", *map(str, range(1, len(head)))]
    assert [row[0] for row in rows] == [*map(str, range(1, len(rows) + 1))]
    return parse_board("\n".join(" ".join(row[1:]) for row in rows))


def right_words(page):
    """Stands in for the person: it has only the picture on the page."""
    steps = solve(board_on(page)).plan.steps
    return [word for verb, words in steps for word in (verb, *words) if word != "is"]
