"""The notebooks run on results/, and what is stored in both is fit to publish."""

import json
import re
import runpy
from pathlib import Path

import pytest

from babaisai.runs.run import load_runs

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def texts(cells):
    """The text of each result. Pixels differ between versions of matplotlib."""
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert all(output["output_type"] in ("execute_result", "display_data") for output in outputs)
    return [re.sub(r"\s+", " ", "".join(output["data"]["text/plain"])) for output in outputs]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_gives_the_outputs_that_it_is_stored_with(path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    pytest.importorskip("ipykernel")
    notebook = nbformat.read(path, as_version=4)
    stored = texts(notebook.cells)
    nbclient.NotebookClient(notebook, timeout=600).execute(cwd=path.parent)
    assert texts(notebook.cells) == stored != []


def test_each_command_of_the_readme_has_its_finished_runs():
    commands = runpy.run_path(str(ROOT / "results" / "remake.py"))["commands"]()
    assert {
        "results/paper",
        "results/held-out",
        "results/ladder",
        "results/knots",
    } <= commands.keys()
    for folder in commands:
        runs = load_runs(ROOT / folder)
        assert runs and all(run.done == run.expected for run in runs)
        assert all(run.model.startswith("baseline/") for run in runs)


def test_what_is_stored_is_small_and_names_no_machine():
    files = [*NOTEBOOKS, *(ROOT / "results").rglob("*.json*")]
    assert len(NOTEBOOKS) == 5 and sum(path.stat().st_size for path in files) < 10_000_000
    for path in files:
        assert not re.search(r'[" ]/(home|tmp|work|root|Users)/', path.read_text("utf-8")), path
    for path in NOTEBOOKS:
        cells = json.loads(path.read_text("utf-8"))["cells"]
        assert all(cell["outputs"] for cell in cells if cell["cell_type"] == "code")
