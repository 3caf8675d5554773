from .commands import parse_commands as parse_commands
from .game import Game as Game
from .servers.human_model import HumanModel as HumanModel
