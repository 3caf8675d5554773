"""The shape of the source, as docs/explanation/architecture.md describes it."""

import ast
import re
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from pathlib import Path

from babaisai.tasks.modes.registry import MODES

ROOT = Path(__file__).parents[1]
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "babaisai").rglob("*.py")
}


def nodes(path):
    return ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def imports(path):
    """Those inside functions count too."""
    for node in nodes(path):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                module = f"{node.module}.{alias.name}"
                yield module if module in SOURCES else node.module


def test_no_files_import_each_other_even_in_a_long_circle():
    graph = {name: set(imports(path)) & SOURCES.keys() for name, path in SOURCES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(SOURCES) > 100


def test_no_package_has_over_16_files():
    packages = {path.parent for path in SOURCES.values()}
    assert max(sum(path.is_file() for path in each.iterdir()) for each in packages) <= 16


def test_only_its_own_file_names_a_mode():
    # Two modes are named by words that also stand for other things: a column, a page, a command.
    names = "|".join(MODES)
    named = rf"""\b(probe|replan)\b|--mode ({names})|mode\S* ([=!]=+|in) \(?["']({names})\b"""
    files = [*SOURCES.values(), *(ROOT / "babaisai").rglob("*.js")]
    found = {
        path.relative_to(ROOT / "babaisai").as_posix()
        for path in files
        if path.stem not in MODES and re.search(named, path.read_text("utf-8"), re.IGNORECASE)
    }
    assert found == {"tasks/modes/registry.py", "cli/evaluate.py", "cli/levels.py"}


def test_what_is_imported_is_declared_and_nothing_else():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"]}
    imported = {name.partition(".")[0] for path in SOURCES.values() for name in imports(path)}
    in_extras = {"inspect_ai", "distributed", "boto3", "botocore", "pyarrow", "verifiers"}
    outside = imported - sys.stdlib_module_names - {"babaisai"} - in_extras
    makers = packages_distributions() | {"google": ["google-genai"]}
    assert {makers[name][0].lower().replace("_", "-") for name in outside} == declared


def test_the_walk_through_one_trial_passes_twelve_files_and_the_functions_that_it_names():
    page = (ROOT / "docs/explanation/architecture.md").read_text(encoding="utf-8")
    steps = re.findall(r"^\d+\. \*\*`(\S+)`\.\*\*[^`]*`(?:\w+\.)?(\w+)`", page, re.MULTILINE)
    assert len({file for file, _ in steps}) == len(steps) == 12
    for file, name in steps:
        assert name in [getattr(node, "name", "") for node in nodes(ROOT / "babaisai" / file)]


def test_the_files_that_the_docs_name_exist():
    pages = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").rglob("*.md"))
    named = set(re.findall(r"[` ](\w+/[\w/]+\.py)\b", pages))
    assert len(named) > 20
    assert [n for n in named if not ((ROOT / n).exists() or (ROOT / "babaisai" / n).exists())] == []
