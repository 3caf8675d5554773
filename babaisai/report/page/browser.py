"""The data of the trial browser. Each distinct value is stored once, and trials point to it."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from babaisai.errors import printable
from babaisai.report.page.animations import Animations
from babaisai.report.page.episodes import EVENTS, Episodes
from babaisai.report.page.texts import Texts
from babaisai.report.wording import OUTCOME_COLOURS, OUTCOMES, count
from babaisai.runs.contents import Trial
from babaisai.runs.format import read_run_record
from babaisai.runs.run import Run
from babaisai.tasks.modes.interactive import InteractiveMode
from babaisai.tasks.modes.registry import MODES, find_mode
from babaisai.tasks.records import digest

_PLACE = ("suite", "family", "seed", "level", "generation")
_COPIED = (
    *("label", *_PLACE, "pair", "outcome", "correct", "mode", "view", "plan", "reference"),
    *(
        "reason",
        "misstep",
        "renaming",
        "moves_made",
        "participant",
        "fatal_move",
        "pushes",
        "partial",
    ),
)
_MOVES = {
    "animation": "moves",
    "reference_animation": "reference_moves",
    "misstep_animation": "moves_to_misstep",
}


class BrowserData(NamedTuple):
    json: str  # safe in a script element
    left_out: list[str]  # sentences


def browser_data(trials: pd.DataFrame, runs: Sequence[Run]) -> BrowserData | None:
    """Private runs are left out. None if there are no other trials."""
    trials = trials[~trials["private"]].reset_index(drop=True)
    if trials.empty:
        return None
    keys = _run_keys(runs)
    stored = {
        (str(run.folder), *trial.question.place, trial.generation): trial
        for run in runs
        for trial in run.trials
    }
    needed = trials[["folder", "board", *_COPIED, *_MOVES.values()]]
    rows = needed.astype(object).where(needed.notna(), None).to_dict("records")
    texts, episodes = Texts(), Episodes(Animations())
    shown: dict[int, dict[str, Any]] = {}
    # Runs and families take turns, so each has some animations even if the budget runs out.
    ranks = trials.groupby(["folder", "suite", "family"]).cumcount()
    for index in ranks.sort_values(kind="stable").index:
        row = rows[index]
        trial = stored[tuple(row[name] for name in ("folder", *_PLACE))]
        shown[index] = _shown(row, trial, keys[row["folder"]], texts, episodes)

    values: dict[tuple[type, Any], int] = {}
    numbers = [
        [values.setdefault((type(v), v), len(values)) for v in shown[index].values()]  # 1 == True
        for index in trials.index
    ]
    data = {
        **episodes.animations.as_data(),
        "columns": list(shown[0]),
        "trials": numbers,
        "values": [printable(value) if kind is str else value for kind, value in values],
        "texts": texts.as_data(),
        "planning": [mode.name for mode in MODES.values() if "valid" in mode.measures],
        "outcomes": OUTCOMES,
        "colours": OUTCOME_COLOURS,
        "events": EVENTS,
    }
    # With no "<" in it, no reply can close the script element that holds it.
    safe = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return BrowserData(safe, _left_out(list(shown.values()), texts))


def _left_out(shown: list[dict[str, Any]], texts: Texts) -> list[str]:
    limit, notes = texts.limit(), []
    if shortened := texts.longer_than(limit):
        notes.append(
            f"To keep this page small, a reply or its reasoning loses its middle if it is over "
            f"{limit:,} characters long. That holds for {count(shortened, 'text')}."
        )
    if lacking := sum(trial["lacks_moves"] for trial in shown):
        notes.append(
            f"Moves or the boards of later turns are left out of {count(lacking, 'trial')}, as the "
            "page has no room for them. A report of fewer runs has room for more."
        )
    if differing := sum(trial["differs"] for trial in shown):
        notes.append(
            f"This version cannot retrace {count(differing, 'episode')}. The stored results "
            "count, and are shown without the boards of later turns."
        )
    return notes


def _run_keys(runs: Sequence[Run]) -> dict[str, str]:
    """Each run's key in a link. A label would not do, as it changes when other runs are added."""
    keys = {}
    for run in runs:
        settings = {name: value for name, value in run.settings.items() if name != "endpoint"}
        created = read_run_record(run.folder).created
        keys[str(run.folder)] = digest(created, settings, run.folder.resolve().name)[:8]
    uses = Counter(keys.values())
    for run in runs:
        if uses[key := keys[str(run.folder)]] > 1:  # copies of one folder
            keys[str(run.folder)] = digest(key, run.name)[:8]
    return keys


def _shown(
    row: dict[Any, Any], trial: Trial, run_key: str, texts: Texts, episodes: Episodes
) -> dict[str, Any]:
    mode, replies, animations = find_mode(row["mode"]), trial.replies, episodes.animations
    start, at_once = (row["board"], row["renaming"]), mode.takes_moves and not mode.interactive
    shown: dict[str, Any] = {
        **{name: row[name] for name in _COPIED},
        "run": run_key,
        "question": trial.question.id[:10],
        "board": animations.board(*start),
        "replies": tuple((texts.number(r.text), texts.number(r.reasoning)) for r in replies),
        "turns": None,
        # A reply that is all moves is shown beside the reference.
        "moves": (row["moves"] or "", row["reference_moves"] or "") if at_once else None,
        "differs": False,
        "lacks_moves": False,
    }
    moves = {name: row[column] for name, column in _MOVES.items() if row[column]}
    if isinstance(mode, InteractiveMode):
        episode = episodes.show(mode, trial, replies, row["renaming"])
        shown["turns"], shown["differs"] = tuple(episode.turns), episode.differs
        shown["lacks_moves"] = not (episode.differs or episode.turns[0].span)
        if episode.commands:  # with those that were taken back
            moves["animation"] = episode.commands
    drawn = {name: animations.animation(*start, commands) for name, commands in moves.items()}
    shown["lacks_moves"] |= None in drawn.values()
    return shown | dict.fromkeys(_MOVES) | drawn
