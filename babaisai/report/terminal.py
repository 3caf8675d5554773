"""Print a report, in plain text that reads the same on a screen and in a file."""

import os
import shutil
import sys
from collections.abc import Sequence

from babaisai.bench.runs import Folders
from babaisai.report.layout import Table, as_terminal, paragraph
from babaisai.report.summary import Summary, load_summary
from babaisai.report.tables import LEGEND, all_tables


def print_report(folders: Folders, *, brief: bool = True) -> None:
    """Print the scores of the runs below some folders; unless `brief`, outcomes and pass@k too."""
    print_summary(load_summary(folders), brief=brief)


def print_summary(summary: Summary, *, brief: bool) -> None:
    legend = [] if summary.trials.empty else [LEGEND]
    print_blocks([*all_tables(summary, brief=brief), *legend, *summary.warnings])


def print_blocks(blocks: Sequence[Table | str]) -> None:
    screen = sys.stdout.isatty()
    width = min(max(shutil.get_terminal_size().columns, 40), 110) if screen else 80
    # Only terminals that announce themselves are sure to know the escape for bold.
    bold = screen and os.environ.get("TERM", "dumb") != "dumb" and not os.environ.get("NO_COLOR")
    text = "\n\n".join(
        paragraph(block, width) if isinstance(block, str) else as_terminal(block, width, bold)
        for block in blocks
    )
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    for sign, plain in (("±", "+/-"), ("–", "-"), ("×", "x")):
        if not sign.encode(encoding, "ignore"):
            text = text.replace(sign, plain)
    print(text.encode(encoding, "backslashreplace").decode(encoding))
