"""Made-up trials in the shape of `load_results`. They are test inputs, never results."""

import pandas as pd

from babaisai.scores.columns import COLUMNS
from tests.tasks.modes.drawn import BOARD, REFERENCE, level, score

_DETOUR = "break[wall is stop], make[wall is stop], "
# A reply to the drawn level for each outcome.
_REPLIES = {
    "exact": REFERENCE,
    "spelled-otherwise": REFERENCE.replace("goto[key]", "goto[blue key]"),
    "other-minimal": REFERENCE.replace("goto[key]", "goto[blue key]"),
    "not-minimal": _DETOUR + REFERENCE,
    "undecided": _DETOUR * 101 + REFERENCE,
    "absent": "goto[door]",
    "not-win": "goto[key]",
    "blocked": "make[key is win], goto[key]",
}


def trial(outcome="exact", proven=None, **fields):
    """A row with the real score of a reply that has this outcome; or else with `fields` alone."""
    model, headline = fields.get("model", "test/a"), fields.get("headline", "exact")
    status = outcome if outcome in ("truncated", "refused", "error") else "answered"
    row = dict.fromkeys(COLUMNS) | {
        "model": model,
        "run": model.replace("/", "-"),
        "suite": "room",
        "family": "goto_win",
        "seed": 0,
        "level": 0,
        "generation": 0,
        "status": status,
        "outcome": outcome,
        "headline": headline,
        "reference": REFERENCE,
        "board": BOARD,
        "unique": True,
        "private": False,
        "adaptive": False,
        "mode": "plan",
        "view": "image",
        "shots": 10,
        "study": True,
    }
    if outcome != "error" and "mode" not in fields:
        reply = _REPLIES.get(outcome, "...")
        row |= vars(score(level(**proven or {}), reply, headline, status=status)) | {"reply": reply}
        assert row["outcome"] == outcome
    row |= fields
    place = "/".join(str(row[name]) for name in ("family", "seed", "level"))
    return row | {"folder": row["folder"] or row["run"], "fingerprint": row["fingerprint"] or place}


def frame(rows):
    return pd.DataFrame(list(rows), columns=list(COLUMNS)).astype(COLUMNS)


def grid(right, families=("goto_win",), seeds=5, levels=1, generations=5, **fields):
    """Trials that are exact where `right(family, seed, level, generation)` holds."""
    return [
        trial(
            "exact" if right(family, seed, level, generation) else "not-win",
            family=family,
            seed=seed,
            level=level,
            generation=generation,
            **fields,
        )
        for family in families
        for seed in range(seeds)
        for level in range(levels)
        for generation in range(generations)
    ]


def always(*_):
    return True


def never(*_):
    return False
