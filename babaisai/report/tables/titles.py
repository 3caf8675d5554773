"""How tables and charts name suites, measures and runs."""

from collections.abc import Iterable, Sequence

from babaisai.scores.labels import Record
from babaisai.tasks.modes.registry import find_mode

_MOST_LISTED = 6


def heading(suite: str, mode: str) -> str:
    return suite if find_mode(mode).follows_paper else f"{suite}, {find_mode(mode).title}"


def short_names(names: Sequence[str]) -> list[str]:
    """Names without the leading words that they all share."""
    ends = [end + 1 for end, sign in enumerate(names[0]) if sign in "-/" and len(names) > 1]
    start = max((end for end in ends if len({name[:end] for name in names}) == 1), default=0)
    # "depth-2" would become a bare number.
    return [name[start:] if name[start:][:1].isalpha() else name for name in names]


def listed(suites: Iterable[str]) -> str:
    """Rotations such as `held-out/...` are named once."""
    names = list(dict.fromkeys(suite.split("/")[0] for suite in suites))
    if len(names) > _MOST_LISTED:
        names[_MOST_LISTED - 1 :] = [f"{len(names) - _MOST_LISTED + 1} more suites"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def coverage(run: Record) -> str:
    """The suites that a row of the ranking covers, and what its score measures."""
    return f"{heading(listed(run['suites']), run['mode'])} (score: {run['measure']})"


def marked_label(label: str, partial: bool, failed: int = 0) -> str:
    """With a mark if some of the run's trials have no score."""
    marks = ["partial"] if partial else []
    if failed:
        marks.append(f"{failed:,} failed")
    return f"{label} [{', '.join(marks)}]" if marks else label


def is_unmetered(model: str) -> bool:
    """Baselines and people use no tokens."""
    return model.startswith("baseline/") or model == "human"
