"""The modes by name."""

from collections.abc import Mapping
from typing import Any

from babaisai.errors import unknown
from babaisai.tasks.modes.mode import Mode
from babaisai.tasks.modes.moves import MovesMode
from babaisai.tasks.modes.plan import PlanMode
from babaisai.tasks.modes.play import PlayMode
from babaisai.tasks.modes.probe import ProbeMode
from babaisai.tasks.modes.replan import ReplanMode

MODES = {
    mode.name: mode for mode in (PlanMode(), ProbeMode(), PlayMode(), ReplanMode(), MovesMode())
}
DEFAULT_MODE = PlanMode.name
DEFAULT_MODE_FOR_FILES = PlayMode.name
DEFAULT_MODE_FOR_KNOTS = MovesMode.name
SEEING_MODE = ProbeMode.name
IN_MOVES = "--mode moves or --mode play"  # for advice


def find_mode(name: str) -> Mode:
    if name not in MODES:
        raise unknown("mode", str(name), MODES)
    return MODES[name]


def mode_of_run(settings: Mapping[str, Any]) -> Mode:
    """The mode in the version that a stored run was asked in."""
    return type(find_mode(settings["mode"]))(settings.get("mode_version", 1))
