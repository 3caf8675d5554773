"""The ways to answer. Each has a file here, a template in `prompts/`, and a place in this list."""

from babaisai.errors import unknown
from babaisai.modes.mode import Mode
from babaisai.modes.plan import PlanMode
from babaisai.modes.play import PlayMode
from babaisai.modes.probe import ProbeMode
from babaisai.modes.replan import ReplanMode

MODES = {mode.name: mode for mode in (PlanMode(), ProbeMode(), PlayMode(), ReplanMode())}
DEFAULT_MODE = PlanMode.name
DEFAULT_MODE_FOR_FILES = PlayMode.name


def find_mode(name: str) -> Mode:
    if name not in MODES:
        raise unknown("mode", str(name), MODES)
    return MODES[name]
