"""The example of the relaxed game in docs/explanation/plans.md."""

import re
from pathlib import Path

from babaisai import check, parse_board

PAGE = (Path(__file__).parents[2] / "docs/explanation/plans.md").read_text(encoding="utf-8")
BOARD = parse_board(re.search(r"```\n(rules: horizontal.*?)```", PAGE, re.DOTALL)[1])


def test_the_tile_on_the_edge_is_refuted_with_no_search():
    result = check(BOARD, "make[key is win], goto[key]", budget=1)
    assert (result.verdict, result.kind) == ("invalid", "unpushable")


def test_the_loose_tile_needs_the_search():
    verdicts = [check(BOARD, "make[ball is win], goto[ball]", n).verdict for n in (1, 10_000)]
    assert verdicts == ["undecided", "valid"]
