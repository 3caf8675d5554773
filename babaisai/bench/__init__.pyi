from .baselines import BASELINES as BASELINES
from .evaluation import evaluate as evaluate
from .lessons import prompt_messages as prompt_messages
from .results import load_results as load_results
from .runs import Run as Run
from .runs import load_runs as load_runs
from .suite import suites as suites
