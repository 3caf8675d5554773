"""The data of the trial browser. Each distinct value is stored once, and trials point to it."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from babaisai.errors import printable
from babaisai.models import Reply
from babaisai.plans.parser import part
from babaisai.report.page.animations import Animations
from babaisai.report.page.episodes import EVENTS, show_episode
from babaisai.report.page.mistakes import mistake_of
from babaisai.report.page.texts import Texts
from babaisai.report.wording import OUTCOME_COLOURS, OUTCOMES, count
from babaisai.runs.contents import Trial
from babaisai.runs.run import Run
from babaisai.tasks.modes.interactive import InteractiveMode
from babaisai.tasks.modes.registry import MODES, mode_of_run
from babaisai.tasks.records import digest

_PLACE = ("suite", "family", "seed", "level", "generation")
_COPIED = (
    *("label", *_PLACE, "pair", "outcome", "correct", "mode", "view", "plan", "reference"),
    *("reason", "renaming", "moves_made", "participant", "pushes", "partial"),
    *("cause", "cause_turn", "misstep", "misstep_number"),
)
_USED = ("folder", "settings", "board", "cause_move", "dead_end")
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
    keys = run_keys(runs)
    stored = {
        (str(run.folder), *trial.question.place, trial.generation): trial
        for run in runs
        for trial in run.trials
    }
    needed = trials[[*_USED, *_COPIED, *_MOVES.values()]]
    texts, animations, shown = Texts(), Animations(), []
    for row in needed.astype(object).where(needed.notna(), None).to_dict("records"):
        trial = stored[tuple(row[name] for name in ("folder", *_PLACE))]
        shown.append(_shown(row, trial, keys[row["folder"]], texts, animations))

    values: dict[tuple[type, Any], int] = {}  # with their types, as 1 == True
    numbers = [[values.setdefault((type(v), v), len(values)) for v in it.values()] for it in shown]
    data = {
        **animations.as_data(),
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
    return BrowserData(safe, _left_out(shown, texts))


def _left_out(shown: list[dict[str, Any]], texts: Texts) -> list[str]:
    limit, notes = texts.limit(), []
    if shortened := texts.longer_than(limit):
        notes.append(
            f"To keep this page small, a reply or its reasoning loses its middle if it is over "
            f"{limit:,} characters long. That holds for {count(shortened, 'text')}."
        )
    if differing := sum(trial["differs"] for trial in shown):
        notes.append(
            f"This version cannot retrace {count(differing, 'episode')}. The stored results "
            "count, and are shown without the boards of later turns."
        )
    return notes


def run_keys(runs: Sequence[Run]) -> dict[str, str]:
    """Each run's key in a link. A label would not do, as it changes when other runs are added."""
    keys = {}
    for run in runs:
        settings = {name: value for name, value in run.settings.items() if name != "endpoint"}
        keys[str(run.folder)] = digest(run.created, settings, run.folder.resolve().name)[:8]
    uses = Counter(keys.values())
    for run in runs:
        if uses[key := keys[str(run.folder)]] > 1:  # copies of one folder
            keys[str(run.folder)] = digest(key, run.name)[:8]
    return keys


def _shown(
    row: dict[Any, Any], trial: Trial, run_key: str, texts: Texts, animations: Animations
) -> dict[str, Any]:
    mode, replies = mode_of_run(json.loads(row["settings"])), trial.replies
    start, at_once = (row["board"], row["renaming"]), mode.takes_moves and not mode.interactive
    shown: dict[str, Any] = {
        **{name: row[name] for name in _COPIED},
        "run": run_key,
        "question": trial.question.id[:10],
        "board": animations.board(*start),
        "replies": tuple(tuple(map(texts.number, _parted(reply))) for reply in replies),
        "turns": None,
        # A reply that is all moves is shown beside the reference.
        "moves": (row["moves"] or "", row["reference_moves"] or "") if at_once else None,
        "differs": False,
    }
    moves = {name: row[column] for name, column in _MOVES.items()}
    played = row["moves_to_misstep"] or row["moves"] or ""
    if isinstance(mode, InteractiveMode):
        episode = show_episode(mode, trial, replies)
        shown["turns"], shown["differs"] = tuple(episode.turns), episode.differs
        played = episode.commands  # with those that were taken back
        moves["animation"] = played or row["moves"]
    drawn = {name: animations.animation(*start, it) if it else None for name, it in moves.items()}
    return shown | drawn | {"mistake": mistake_of(row, played)}


def _parted(reply: Reply) -> tuple[str, str | None]:
    """Its answer and its reasoning, wherever that came. A text with no reasoning stays as it is."""
    reasoning, answer = part(reply.text, reply.reasoning)
    return reply.text if reasoning == (reply.reasoning or "").strip() else answer, reasoning
