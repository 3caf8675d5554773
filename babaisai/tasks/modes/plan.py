"""The paper's mode: one reply gives a whole plan, which is compared and then played out."""

from dataclasses import replace
from functools import lru_cache
from typing import ClassVar

from babaisai.errors import UserError
from babaisai.game import Board
from babaisai.models import Reply
from babaisai.plans import Check, Plan, check, solve
from babaisai.plans.search.missteps import first_misstep
from babaisai.tasks.lessons import Facts
from babaisai.tasks.modes.causes import Cause, Diagnosis, cause_of_step, share_before
from babaisai.tasks.modes.mode import UNANSWERED, EpisodeResult, Mode, Planner, Score, read_plan
from babaisai.tasks.records import LevelRecord, board_of


class PlanMode(Mode):
    name = "plan"
    title = "whole plan"
    measures: ClassVar = {"exact": "exact match", "valid": "valid", "minimal": "minimal"}
    follows_paper = True
    answer = "plan"

    def baseline_answer(self, board: Board, facts: Facts, planner: Planner) -> str:
        plan, _ = planner(board, facts.allow_none)
        return f"Plan: {plan.renamed(dict(facts.renaming))}"

    def prepare(self, level: LevelRecord) -> LevelRecord:
        solution = solve(board_of(super().prepare(level).board))
        if solution.verdict != "solved":
            raise UserError(f"the search for a reference plan found it {solution.verdict}.")
        found = {"plan": str(solution.plan), "moves": solution.moves, "minimal": True}
        return level.model_copy(update=found)

    def score(
        self, level: LevelRecord, reply: Reply, headline: str, result: EpisodeResult | None = None
    ) -> Score:
        """The `headline` is the measure that counts as correct in this suite: exact or valid."""
        if reply.status in UNANSWERED:
            score = _wrong(reply.status, UNANSWERED[reply.status])
        elif plan := read_plan(reply.text, level):
            score = _judge(plan, level, headline)
            refuted = plan if score.verdict == "invalid" else None
            score = replace(score, plan=str(plan), refuted=refuted)
        else:
            score = _wrong("unparsed", "No plan could be read from the reply.")
        # Exact match applies only where one plan is proven to be the only shortest one.
        exact = (score.outcome == "exact") if level.unique else None
        return replace(score, exact=exact)

    def diagnose(self, level: LevelRecord, score: Score) -> Diagnosis:
        if score.refuted and score.refuted.steps:
            return _diagnosis(level.board, score.refuted, level.reference)
        return super().diagnose(level, score)

    def reward(self, level: LevelRecord, reply: Reply) -> float:
        score = self.score(level, reply, "valid")
        if not score.valid:
            return 0.0
        return 0.5 if score.minimal is False else 1.0


def _judge(plan: Plan, level: LevelRecord, headline: str) -> Score:
    right = Score("exact", correct=True, verdict="valid", valid=True, minimal=level.minimal or None)
    if str(plan) == level.plan:
        return replace(right, moves=level.moves)
    if not plan.steps and level.moves:  # the stored moves refute it, with no search
        return _wrong("winnable", "The board can be won, as the reference shows.", "invalid")
    found = _check(level.board, plan)
    if found.verdict != "valid":
        return _wrong(found.kind or "undecided", found.reason, found.verdict)

    valid = replace(right, correct=headline == "valid", moves=found.moves)
    if level.reference and (found.length or 0) > level.reference.length:
        reason = f"It changes {found.length} rules where {level.reference.length} will do."
        return replace(valid, outcome="not-minimal", reason=reason, minimal=False)
    if level.unique:
        reason = "It does what the reference does, in other words."
        return replace(valid, outcome="spelled-otherwise", reason=reason)
    # Where no one plan is proven to be the shortest, exact match would be unfair to the others.
    reason = "It is no longer than the reference."
    return replace(valid, outcome="other-minimal", reason=reason, correct=True)


def _wrong(outcome: str, reason: str, verdict: str | None = None) -> Score:
    return Score(outcome, False, verdict=verdict, valid=False, minimal=False, reason=reason)


@lru_cache(maxsize=65_536)
def _diagnosis(board: str, plan: Plan, reference: Plan | None) -> Diagnosis:
    """Where no one step is proven to be at fault, the checker's account stands."""
    if reference and reference.steps[: len(plan.steps)] == plan.steps:
        return Diagnosis(Cause.SHORT)  # even if its last break can be done only with the next make
    checked, found = _check(board, plan), first_misstep(board_of(board), plan, reference)
    if found is None:
        is_short = checked.kind == "not-win" and plan.steps[-1].verb != "goto"
        step = plan.steps[checked.step]
        return Diagnosis(Cause.SHORT if is_short else cause_of_step(step, checked.kind))
    cause = cause_of_step(plan.steps[found.step - 1], found.kind or checked.kind)
    early = share_before(found.step, len(reference.steps) if reference else 0)
    return Diagnosis(
        Cause.DEAD_END if found.dead_end else cause,
        dead_end_at=early if found.dead_end else None,
        misstep=found.describe(plan),
        misstep_number=found.step,
        dead_end=found.dead_end,
        moves_to_misstep=found.moves,
    )


@lru_cache(maxsize=65_536)
def _check(board: str, plan: Plan) -> Check:
    return check(board_of(board), plan)
