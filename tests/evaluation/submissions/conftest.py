"""Three honest submissions, which tests copy: of knots, of a fixed suite and of episodes."""

import pytest

from babaisai import evaluate
from babaisai.evaluation.submissions.submission import submit
from tests.evaluation.submissions.entries import KINDS, Player


@pytest.fixture(scope="session")
def honest(tmp_path_factory):
    """For each kind, KIND is the submission and runs/KIND is its run."""
    top = tmp_path_factory.mktemp("honest")
    for kind, flags in KINDS.items():
        evaluate(Player(), out=top / "runs" / kind, price="1,10", salt="", quiet=True, **flags)
        submit(top / "runs" / kind, top / kind)
    return top
