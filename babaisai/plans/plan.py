"""Plans, and what it means for moves in the game to carry one out."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from babaisai.game import Board, Piece, colour_of
from babaisai.game.grammar import Rule

Verb = Literal["break", "make", "goto"]
Words = tuple[str, ...]  # a rule, or a noun with an optional colour before it


class Step(NamedTuple):
    verb: Verb
    words: Words

    def __str__(self) -> str:
        return f"{self.verb}[{' '.join(self.words)}]"


@dataclass(frozen=True)
class Plan:
    """Steps in order. The plan with no steps is `none`: the claim that a board cannot be won."""

    steps: tuple[Step, ...]

    def __str__(self) -> str:
        return ", ".join(map(str, self.steps)) or "none"

    def __repr__(self) -> str:
        return f"Plan({str(self)!r})"

    @property
    def length(self) -> int:
        """The number of rule changes that it lists."""
        return sum(step.verb != "goto" for step in self.steps)

    def renamed(self, renaming: Mapping[str, str]) -> "Plan":
        def rename(words: Words) -> Words:
            return tuple(renaming.get(word, word) for word in words)

        return Plan(tuple(Step(verb, rename(words)) for verb, words in self.steps))


def active_rules(board: Board) -> frozenset[Words]:
    return _as_words(board.rules)


@lru_cache(maxsize=4096)
def _as_words(rules: tuple[Rule, ...]) -> frozenset[Words]:
    return frozenset(tuple(str(rule).split()) for rule in rules)


def changes_of(before: Board, after: Board) -> list[Step]:
    """What one move changed, in reference order: breaks, then makes."""
    if before.rules == after.rules:
        return []
    old, new = active_rules(before), active_rules(after)
    breaks = [Step("break", rule) for rule in sorted(old - new)]
    return breaks + [Step("make", rule) for rule in sorted(new - old)]


def turns(board: Board, moves: Iterable[str]) -> Iterator[tuple[Board, list[Step]]]:
    """The board after each move, with the rule changes of that move, up to a win."""
    for move in moves:
        before, board = board, board.play(move)
        yield board, changes_of(before, board)
        if board.won:
            return


def goto_for(noun: str, colour: str | None, rules: frozenset[Words]) -> Step:
    """The last step in reference form: it gives a colour only if the win rule does."""
    narrowed = (colour, noun, "is", "win") in rules and (noun, "is", "win") not in rules
    return Step("goto", (colour, noun) if colour and narrowed else (noun,))


def plan_of(board: Board, moves: str) -> Plan | None:
    """The reference form of what the moves do, or None if they do not win."""
    return plan_from(board, list(turns(board, moves)))


def plan_from(board: Board, played: list[tuple[Board, list[Step]]]) -> Plan | None:
    """As `plan_of`, for turns that have been played already."""
    end = played[-1][0] if played else board
    if not end.won:
        return None
    rules = active_rules(end)
    goto = min(goto_for(_noun(piece), colour_of(piece), rules) for piece in end.winners)
    return Plan((*(change for _, changes in played for change in changes), goto))


def progress(
    steps: tuple[Step, ...], done: int, changes: list[Step], board: Board
) -> tuple[int, int] | None:
    """How many steps are done after a move, and how many of its changes went unlisted.

    None if the move departs from the plan. A final goto is left for `wins_as_told`.
    """
    left = list(changes)
    while done < len(steps) and steps[done] in left:
        left.remove(steps[done])
        done += 1
    makes = [change for change in changes if change.verb == "make"]
    if left and (not makes or any(make in left for make in makes)):
        return None
    while not board.won and done < len(steps) - 1 and stands_on(board, steps[done]):
        done += 1
    return done, len(left)


def stands_on(board: Board, step: Step) -> bool:
    """Whether the step is a goto, and a YOU object is on its object."""
    return step.verb == "goto" and any(
        _named(piece, step.words) for you in board.having("you") for piece in board.at(you.x, you.y)
    )


def wins_as_told(board: Board, steps: tuple[Step, ...], done: int) -> bool:
    """Whether all that was left was the final goto, and the board is won on its object."""
    at_goto = done == len(steps) - 1 and steps[-1].verb == "goto"
    return at_goto and any(_named(piece, steps[-1].words) for piece in board.winners)


def length_if_carried_out(board: Board, plan: Plan, moves: str) -> int | None:
    """Replay moves in the game: the rule changes they cause, or None if they are not the plan."""
    state, length, end = progress(plan.steps, 0, [], board), 0, board
    for end, changes in turns(board, moves):
        state = state and progress(plan.steps, state[0], changes, end)
        length += len(changes)
    return length if state and wins_as_told(end, plan.steps, state[0]) else None


def opening_of(board: Board, steps: tuple[Step, ...], moves: str) -> str | None:
    """The moves up to where the steps are done; None if they do something else."""
    state = progress(steps, 0, [], board)
    for played, (now, changes) in enumerate(turns(board, moves), start=1):
        state = state and progress(steps, state[0], changes, now)
        if not state:
            return None
        arrived = state[0] == len(steps) - 1 and not now.won and stands_on(now, steps[-1])
        if state[0] == len(steps) or arrived or wins_as_told(now, steps, state[0]):
            return moves[:played]
    return None


def _noun(piece: Piece) -> str:
    return "text" if piece.word else piece.name


def _named(piece: Piece, words: Words) -> bool:
    return words in ((_noun(piece),), (colour_of(piece), _noun(piece)))
