from .family import load_family as load_family
from .generator import draw as draw
from .generator import generate as generate
from .level import Level as Level
from .level import split_of as split_of
from .names import families as families
