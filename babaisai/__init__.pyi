from .errors import UserError as UserError
from .evaluation.runner import evaluate as evaluate
from .game import Board as Board
from .game import load_board as load_board
from .game import parse_board as parse_board
from .integrations.trl.dataset import chat_rows as chat_rows
from .integrations.trl.environment import PlayEnvironment as PlayEnvironment
from .integrations.trl.rewards import reward as reward
from .levels import Level as Level
from .levels import families as families
from .levels import generate as generate
from .models import Message as Message
from .models import Model as Model
from .models import Picture as Picture
from .models import Reply as Reply
from .models import to_chat as to_chat
from .plans import Plan as Plan
from .plans import check as check
from .plans import parse_plan as parse_plan
from .plans import solve as solve
from .scores.trials import load_results as load_results
from .views import render as render

__version__: str
