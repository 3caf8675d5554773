"""Which runs share a label, and how labels are worded and ordered."""

import json

from babaisai import report
from babaisai.report.charts.style import colours
from babaisai.report.labels import labelled, run_labels
from tests.scores.frames import always, frame, grid, never, trial


def test_runs_of_one_model_are_never_pooled():
    rows = [
        *grid(always),
        *grid(never, run="again"),
        *grid(never, run="text", view="text"),
        *grid(never, run="zero", shots=0, study=False),
        *grid(never, run="unstudied", study=False),
    ]
    assert list(report.overview(frame(rows)).index) == [
        "test/a (test-a)",
        "test/a (again)",
        "test/a (text view)",
        "test/a (0-shot)",
        "test/a (no study)",
    ]


def test_runs_that_differ_only_in_their_suites_share_a_row():
    table = report.overview(frame([*grid(always), *grid(never, run="other", suite="hall")]))
    assert table.to_dict("index") == {"test/a": {"room": "100.0 (47–100)", "hall": "0.0 (0–53)"}}


def test_a_participant_is_named_in_place_of_the_study_whatever_its_folder_is_called():
    runs = [
        trial(model="human", participant=number, folder=f"{place}/human-study/{number}")
        for place in ("pooled-adults", "children")
        for number in (1, 2)
    ]
    assert run_labels(runs, [["room"]] * 4)[1] == (
        "human (pooled, pooled-adults)",
        "human (participant 2, pooled-adults)",
    )


def test_charts_group_runs_by_model_in_rising_effort_and_repeat_no_colour():
    efforts, rows = ["low", "medium", "high"], grid(always, model="other")
    for model in "dcba":
        for number, effort in sorted(enumerate(efforts), key=lambda pair: pair[1]):
            fields = {"settings": json.dumps({"reasoning_effort": effort}), "run": model + effort}
            rows += grid(
                always, generations=1, model=model, cost=1 + number, overhead_cost=0, **fields
            )
    trials = labelled(frame(rows))
    labels = [f"{model} (reasoning_effort {effort})" for model in "abcd" for effort in efforts]
    (legend,) = report.cost_chart(trials).legends
    assert [text.get_text() for text in legend.texts][:13] == [*labels, "other"]
    assert len(set(colours(trials).values())) == 13


def test_text_that_was_not_aligned_is_marked_only_beside_text_that_was():
    old = trial(view="text")
    new = trial(view="text", model="test/b", settings=json.dumps({"align": True}))
    labels = labelled(frame([old, new, trial(model="test/c")]))["label"]
    assert list(labels) == ["test/a (text view, unaligned)", "test/b (text view)", "test/c"]
    assert labelled(frame([old]))["label"].item() == "test/a (text view)"
