from .baselines import BASELINES as BASELINES
from .evaluation import evaluate as evaluate
from .moved import Run as Run
from .moved import load_results as load_results
from .moved import load_runs as load_runs
from .moved import suites as suites
from .preview import prompt_messages as prompt_messages
