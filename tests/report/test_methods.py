"""The paragraph of methods says what was run, and no more."""

import re

import pytest

from babaisai import UserError, __version__, evaluate, load_results, report
from babaisai.report.citations import BIBTEX
from tests.released.observing import LATEST
from tests.report.knotting import Player, take
from tests.report.test_article import ROOT


def test_one_private_run_with_its_own_prompt(tmp_path):
    (prompt := tmp_path / "terse.jinja").write_text("{% block task %}Plan:{% endblock %}")
    flags = {"seeds": 2, "generations": 3, "shots": 1, "salt": "hush-hush", "prompt": prompt}
    trials = evaluate("baseline/solver", "composition", out=tmp_path / "run", quiet=True, **flags)
    text = report.methods(trials)
    for fact in (
        f"babaisai {__version__}",
        f"the suite composition (version {trials['suite_version'][0]})",
        "had two levels, from two seeds, with three generations for each level",
        "private levels",
        "does not ship (terse)",
        "1 solved example, studied in a first turn",
        "6 trials, all of which were answered",
        "clustered by seed",
    ):
        assert fact in text
    assert not re.search("hush|horizon|effect|Holm|track|sampling|twin", text)
    with pytest.raises(UserError, match="no trials"):
        report.methods(trials[:0])


@pytest.mark.parametrize(
    ("folder", "facts"),
    [
        ("models", ["openai/m (reported as m-loopback)", "effort set to high or low", "unaided"]),
        ("agent", ["2 trials, of which 1 went unanswered", "at most 2 turns", "tools track"]),
        ("study", ["2 people", "differences between them"]),
    ],
)
def test_the_runs_of_a_past_release(folder, facts):
    text = report.methods(load_results(LATEST / "runs" / folder))
    assert [fact for fact in facts if fact not in text] == [] and "127.0.0.1" not in text


def test_an_adaptive_test_has_a_horizon_and_no_score(tmp_path):
    trials = take(tmp_path, Player("test/a", 8), trials=14)
    text = report.methods(trials)
    assert f"{len(trials)} knots in the adaptive test" in text and "number of pushes" in text
    assert "Korn" not in text


def test_the_entries_hold_the_facts_of_the_citation_file():
    facts = re.findall(
        r"(?:title|names?|year|repository-code|(?<!-)version): \"?([^\",}\n]+)",
        (ROOT / "CITATION.cff").read_text(),
    )
    entries = re.sub("[{}]", "", BIBTEX)
    assert len(facts) > 20 and [fact for fact in facts if fact.strip() not in entries] == []
