"""Step by step: each reply is the next step of a plan, which a search carries out."""

from functools import lru_cache

from babaisai.game import Board
from babaisai.modes.interactive import GameEpisode, InteractiveMode
from babaisai.modes.mode import Episode, Planner, read_plan
from babaisai.plans import Plan, carry_out
from babaisai.plans.plan import turns
from babaisai.tasks.lessons import Facts, Question

_carry_out = lru_cache(maxsize=4096)(carry_out)


class ReplanMode(InteractiveMode):
    name = "replan"
    title = "step by step"

    def baseline_answer(self, board: Board, facts: Facts, planner: Planner) -> str:
        """The first step; with its make, if one push does both."""
        plan, moves = planner(board, True)
        changes = next((changes for _, changes in turns(board, moves or "") if changes), [])
        both = len(changes) > 1 and changes[-1].verb == "make"
        step = Plan((changes[0], changes[-1]) if both else plan.steps[:1])
        return f"Plan: {step.renamed(dict(facts.renaming))}"

    def can_read(self, reply: str) -> bool:
        return read_plan(reply, whole=False) is not None

    def start(self, question: Question) -> Episode:
        return ReplanEpisode(question)


class ReplanEpisode(GameEpisode):
    endings = ("won", "quit", "stuck")  # as there is no undo

    def act(self, reply: str) -> str:
        plan = read_plan(reply, self.question.record.test, whole=False)
        if plan is None:
            return "unread"
        verbs = sorted(step.verb for step in plan.steps)
        if not verbs:
            return "quit"
        if len(verbs) > 1 and verbs != ["break", "make"]:
            return "too-many"
        result = _carry_out(self.board, plan)
        if result.verdict != "valid":
            return result.verdict
        return self.execute([result.moves]) if result.moves else "done"
