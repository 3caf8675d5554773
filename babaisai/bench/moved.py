"""Names that 0.1.0 exported from this package, and that live elsewhere."""

from babaisai.runs.reading import Run, load_runs
from babaisai.runs.table import load_results
from babaisai.tasks.suites import suites

__all__ = ["Run", "load_results", "load_runs", "suites"]
