from .family import Family as Family
from .family import load_family as load_family
from .generating import draw as draw
from .generating import generate as generate
from .level import STEP_LIMIT as STEP_LIMIT
from .level import Level as Level
from .level import split_of as split_of
from .names import families as families
