"""Measure charts and compile LaTeX, as a publisher would."""

import re
import shutil
import subprocess
import zlib
from itertools import combinations
from unittest import mock

import pytest
from matplotlib.text import Text

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def check_pdf(pdf, width):
    """Its size is exact, its fonts are embedded outlines, and no type is under 7 points."""
    across, down = map(float, re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+) \]", pdf).groups())
    assert across == 72 * width and down <= 72 * 7.5
    assert b"/Type3" not in pdf
    assert pdf.count(b"/FontFile2") == pdf.count(b"/Type /FontDescriptor") > 0
    content = zlib.decompress(re.search(rb"stream\n(.*?)\nendstream", pdf, re.DOTALL)[1])
    assert min(map(float, re.findall(rb"([\d.]+) Tf", content))) >= 7


def check_texts(name, chart):
    """Draw it as a PDF, in which every text must lie on the page and clear of all others."""
    boxes, draw = [], Text.draw

    def measure(text, renderer):
        if text.get_visible() and text.get_text():
            boxes.append((text.get_text(), text.get_window_extent(renderer).frozen()))
        draw(text, renderer)

    with mock.patch.object(Text, "draw", measure):
        pdf = chart.as_bytes("pdf")
    width, height = 72 * chart.get_size_inches()
    for text, box in boxes:
        assert min(box.x0, box.y0, width - box.x1, height - box.y1) >= 0, (name, text)
    for (text, box), (other, its) in combinations(boxes, 2):
        assert not box.overlaps(its), (name, text, other)
    assert boxes
    return pdf


def compile_article(folder, body, options="twocolumn", cites=False):
    """By the steps in docs/how-to/papers.md. It returns the last log, which has no complaint."""
    (folder / "article.tex").write_text(
        rf"\documentclass[{options}]{{article}}\usepackage{{booktabs,graphicx}}"
        f"\n\\begin{{document}}\n{body}\n\\end{{document}}\n",
        "utf-8",
    )
    latex = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "article"]
    for step in [latex, ["bibtex", "article"], latex, latex] if cites else [latex]:
        result = subprocess.run(step, cwd=folder, capture_output=True, errors="replace")
        assert result.returncode == 0, result.stdout[-400:]
    log = (folder / "article.log").read_text("latin-1")
    assert not re.findall(r"Overfull.*|Float too large.*|Missing character.*", log)
    assert not (cites and "undefined" in log)
    return log
