"""Messages in, Reply out. Knows nothing of the game, and loads an SDK only to send a request."""

from babaisai.models.caller import Caller, Retry
from babaisai.models.catalogue import PROVIDERS, estimate_tokens, load_model
from babaisai.models.chat import to_chat
from babaisai.models.failures import FatalError
from babaisai.models.messages import AnswerForm, Message, Model, Picture, Reply, Tool, Usage
from babaisai.models.own_model import as_model
from babaisai.models.prices import FREE, Price
from babaisai.models.providers.provider import Provider
from babaisai.models.settings import Policy, Settings
