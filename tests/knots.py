"""Knots for the tests of all that poses them."""

from babaisai import families
from babaisai.levels.names import shipped_files

RUNGS = [name for name in families() if name.startswith("knot-")]
TOP_RUNG = RUNGS[-1]


def mined_file(folder):
    """Two knots of rung 4 and three of rung 8. Away from the bank, they count as a user's own."""
    lines = [
        line
        for rung, count in (("knot-4", 2), ("knot-8", 3))
        for line in shipped_files()[rung].read_text(encoding="utf-8").splitlines(True)[:count]
    ]
    (folder / "mined.jsonl").write_text("".join(lines), encoding="utf-8")
    return folder / "mined.jsonl"
