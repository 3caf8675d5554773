"""Plans: reading one out of a reply, checking it, and finding the shortest."""

from babaisai.plans.blind_guess import guess_plan
from babaisai.plans.parser.final_plan import parse_plan
from babaisai.plans.plan import Plan, Step, plan_of
from babaisai.plans.search.checker import Check, carry_out, check
from babaisai.plans.search.solver import Solution, solve
