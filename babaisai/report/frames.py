"""The scores of some trials as DataFrames, for notebooks."""

from babaisai.scores.averages import outcomes as outcomes
from babaisai.scores.averages import overview as overview
from babaisai.scores.averages import scores as scores
from babaisai.scores.comparison import compare as compare
from babaisai.scores.horizon import horizons as horizons
from babaisai.scores.participants import participants as participants
from babaisai.scores.ranks import ranking as ranking
