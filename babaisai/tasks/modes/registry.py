"""The modes by name."""

from babaisai.errors import unknown
from babaisai.tasks.modes.mode import Mode
from babaisai.tasks.modes.plan import PlanMode
from babaisai.tasks.modes.play import PlayMode
from babaisai.tasks.modes.probe import ProbeMode
from babaisai.tasks.modes.replan import ReplanMode

MODES = {mode.name: mode for mode in (PlanMode(), ProbeMode(), PlayMode(), ReplanMode())}
DEFAULT_MODE = PlanMode.name
DEFAULT_MODE_FOR_FILES = PlayMode.name


def find_mode(name: str) -> Mode:
    if name not in MODES:
        raise unknown("mode", str(name), MODES)
    return MODES[name]
