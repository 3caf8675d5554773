"""Which runs can be ranked together, and on which levels."""

from collections.abc import Collection
from dataclasses import dataclass
from statistics import median

import pandas as pd


@dataclass
class Group:
    labels: list[str]
    boards: dict[int, int]  # for each place at which all of them have a score, its board


def groups_of(scored: pd.DataFrame, incomplete: Collection[str]) -> list[Group]:
    """From trials with a `place` and a `board_number`. The group with the most runs comes first.

    An incomplete run with under half of the usual run's levels would leave the others little to
    be ranked on, so such runs are grouped among themselves, last.
    """
    boards = {
        str(label): dict(zip(own["place"].tolist(), own["board_number"].tolist(), strict=True))
        for label, own in scored[["label", "place", "board_number"]].groupby("label", sort=False)
    }
    usual = median(map(len, boards.values())) if boards else 0
    behind = {k: own for k, own in boards.items() if k in incomplete and len(own) < usual / 2}
    ahead = {label: own for label, own in boards.items() if label not in behind}
    return _gather(ahead) + _gather(behind)


def _gather(boards: dict[str, dict[int, int]]) -> list[Group]:
    groups: list[Group] = []
    for label in sorted(boards, key=lambda label: -len(boards[label])):
        for group in groups:
            places = group.boards.keys() & boards[label].keys()
            same = dict(group.boards.items() & boards[label].items())
            # Under two salts, a small family draws the same board now and then.
            if len(same) > len(places) / 2:
                group.labels.append(label)
                group.boards = same
                break
        else:
            groups.append(Group([label], boards[label]))
    return sorted(groups, key=lambda group: -len(group.labels))
