"""The site builds from the commands and names of today, and no link is dead."""

import re
import shutil
from pathlib import Path

import pytest
from markdown import Markdown
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort

import babaisai
from babaisai import report

ROOT = Path(__file__).parents[2]
OUTSIDE = [ROOT / "README.md", *sorted((ROOT / "results").rglob("README.md"))]


def build_site(docs, site):
    build(
        load_config(str(ROOT / "mkdocs.yml"), docs_dir=str(docs), site_dir=str(site), strict=True)
    )


def html(page):
    return Markdown(extensions=["extra", "toc"]).convert(page.read_text(encoding="utf-8"))


def test_the_site_has_the_help_of_the_commands(tmp_path):
    build_site(ROOT / "docs", tmp_path)
    page = (tmp_path / "reference/commands/index.html").read_text(encoding="utf-8")
    assert "--max-cost DOLLARS" in page and "Usage: babaisai bridge install" in page


@pytest.mark.parametrize("target", ["nowhere.md", "tutorial.md#nowhere", "../results"])
def test_a_dead_link_fails_the_build(target, tmp_path):
    docs = shutil.copytree(ROOT / "docs", tmp_path / "docs")
    (docs / "index.md").write_text(f"[Dead]({target})", encoding="utf-8")
    with pytest.raises(Abort, match="1 warnings"):
        build_site(docs, tmp_path / "site")


@pytest.mark.parametrize("page", OUTSIDE, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_the_links_of_a_page_outside_the_site_lead_somewhere(page):
    links = re.findall(r'(?:href|src)="(?!https:)([^"#]*)#?([^"]*)"', html(page))
    assert links
    for path, anchor in links:
        target = page.parent / (path or page.name)
        assert target.exists(), path
        assert not anchor or f'id="{anchor}"' in html(target), f"{path}#{anchor}"


def test_the_python_reference_has_every_public_name():
    page = (ROOT / "docs/reference/python.md").read_text(encoding="utf-8")
    names = [*babaisai.__all__, *report.__all__]
    assert [name for name in names if not re.search(rf"`{name}\b", page)] == []
