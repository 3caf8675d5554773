"""A scripted player, and a submission's files as a cheat would edit them."""

import json
import shutil
from contextlib import contextmanager
from types import SimpleNamespace

from babaisai import solve
from babaisai.evaluation.submissions.format import Line, Summary
from babaisai.models import Reply, Usage
from babaisai.views import read_text_view
from tests.evaluation.test_knots import player
from tests.support import rows

_SMALL = {"view": "text", "seeds": 1, "levels": 2, "generations": 1}
KINDS = {
    "knots": {"suite": "knots", "trials": 20},
    "fixed": {"suite": "composition", "shots": 1, **_SMALL, "generations": 2},
    "episodes": {"suite": "goto_win", "mode": "play", "max_turns": 4, **_SMALL},
}


class Player:
    """It knows short knots, and solves other boards. An episode takes it two turns."""

    def __init__(self, name="scripted", around="{}"):
        self.name, self.around = name, around

    def __call__(self, messages):
        return Reply(self.around.format(self.answer(messages)), usage=Usage(1000, 100, cached=10))

    def answer(self, messages):
        text = messages[-1].text
        if len(messages) == 1:
            return "I have studied them."
        grid = text.split("```")[-2].strip("\n")
        if grid.split()[0] == "1":
            return player(6)(SimpleNamespace(messages=messages))
        best = solve(read_text_view(grid, horizontal=True))
        if "Moves left" not in text:
            return f"Plan: {best.plan}"
        return "Moves: idle" if len(messages) == 2 else f"Moves: {best.moves}"


@contextmanager
def edited(original, copy, mend=False):
    """Gives the summary and the lines of a copy. With `mend`, their hashes are made to fit."""
    shutil.copytree(original, copy)
    summary = json.loads((copy / "summary.json").read_text(encoding="utf-8"))
    lines = rows(copy / "replies.jsonl")
    yield summary, lines
    for kind, fields in [(Summary, summary), *((Line, line) for line in lines)] if mend else ():
        fields["hash"] = kind.model_validate_json(json.dumps(fields)).fresh_hash()
    (copy / "summary.json").write_text(json.dumps(summary), encoding="utf-8")
    (copy / "replies.jsonl").write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
