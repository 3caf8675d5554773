"""A run's track: whether its player could run code. The two tracks are never ranked together.

A short search solves any knot, so a run is `unaided` only where we know that it had no such help,
or its user says so. Baselines are yardsticks for both tracks, and are on neither.
"""

import re
from collections.abc import Mapping
from typing import Any

from babaisai.errors import UserError
from babaisai.models.catalogue import PROVIDERS
from babaisai.runs.folder_names import Identity
from babaisai.runs.format import RunRecord, Track

# Fields of a request, and models, with which a provider runs tools on its own side.
_TOOL_FIELDS = (
    *("tools", "plugins", "mcp_servers", "web_search_options", "search_parameters"),
    *("enable_search", "enable_code_interpreter"),
)
_TOOL_MODELS = re.compile(r":online\b|-search-(?:preview|api)|deep-research|/(?:compound|sonar)\b")


def track_of(record: RunRecord) -> Track | None:
    return record.track or _track_by_name(record.settings)


def track_for(run: Identity, stored: RunRecord | None) -> Track | None:
    """`stored` is the run's record, if it has replies. It keeps its track unless one is given."""
    model, usual = run.settings["model"], _track_by_name(run.settings)
    if usual is None and run.is_known:
        return None
    if run.track == "unaided" and _offers_tools(run.settings):
        raise UserError(
            f"{model} has tools, by its name or its --extra-body, so it is not unaided. "
            "Leave out --track.",
            "track",
        )
    if run.track == "unaided" and stored and stored.track == "tools":
        raise UserError(
            f"The stored run of {model} is on the track tools. Give another --out for an unaided "
            "run. If this one was unaided from the start, change `track` in its run.json.",
            "track",
        )
    return run.track or (track_of(stored) if stored else usual if run.is_known else "tools")


def _track_by_name(settings: Mapping[str, Any]) -> Track | None:
    provider = settings["model"].partition("/")[0]
    if settings.get("parameters", {}).get("mcp"):  # an agent may have any name
        return "tools"
    if provider == "baseline":
        return None
    return "unaided" if provider in PROVIDERS and not _offers_tools(settings) else "tools"


def _offers_tools(settings: Mapping[str, Any]) -> bool:
    extra = settings.get("parameters", {}).get("extra", {})
    return any(map(extra.get, _TOOL_FIELDS)) or bool(_TOOL_MODELS.search(settings["model"]))
