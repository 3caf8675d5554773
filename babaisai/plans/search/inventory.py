"""The faults of a plan that follow from which words and objects exist, wherever they lie."""

from collections import Counter
from typing import Literal, NamedTuple

from babaisai.game import Board, colour_of, is_core
from babaisai.plans.plan import Step, Words, active_rules
from babaisai.plans.relaxed.placements import is_rule

FailureKind = Literal["absent", "wrong-edit", "not-win", "blocked", "unpushable", "winnable"]


class Fault(NamedTuple):
    kind: FailureKind
    reason: str
    step: int
    certain: bool = True  # False if a break that went unlisted could still put it right


def faults(board: Board, steps: tuple[Step, ...], wins: bool) -> list[Fault]:
    """What is absent first, then step by step. With `wins`, the last step has to win."""
    core = is_core(board)  # other words can create tiles and objects, or grant WIN in other ways
    found = _absent(board, steps) if core else []
    rules, doubtful = set(active_rules(board)), set[Words]()
    for i, (verb, words) in enumerate(steps):
        if verb == "goto":
            continue
        if core and not is_rule(words):
            found.append(Fault("wrong-edit", f"{shout(words)} is not a rule", i))
        elif verb == "break" and words not in rules:
            found.append(Fault("wrong-edit", f"{shout(words)} is not active to be broken", i))
        elif verb == "make" and words in rules:
            reason = f"{shout(words)} is active already"
            found.append(Fault("wrong-edit", reason, i, words not in doubtful))
        if verb == "make":
            doubtful = rules - {words}
            rules.add(words)
        else:
            rules.discard(words)
    last = len(steps) - 1
    if wins and steps[last].verb != "goto":
        found.append(Fault("not-win", "a plan has to end with a goto", last))
    elif wins and core and not _may_be_win(steps[last].words, rules):
        found.append(Fault("not-win", f"{shout(steps[last].words)} is not WIN by then", last))
    return found


def _may_be_win(goal: Words, rules: set[Words]) -> bool:
    """A noun with no colour, in the goal or in the rule, fits any colour."""
    subjects = [rule[:-2] for rule in rules if rule[-3:] == (goal[-1], "is", "win")]
    return any(subject == goal or len(subject) == 1 or len(goal) == 1 for subject in subjects)


def _absent(board: Board, steps: tuple[Step, ...]) -> list[Fault]:
    tiles = Counter(piece.name for piece in board.pieces if piece.word)
    objects = {(piece.name, colour_of(piece)) for piece in board.pieces if not piece.word}
    targets = {rule[-1] for rule in active_rules(board)}
    found = []
    for i, (verb, words) in enumerate(steps):
        if verb != "goto":
            if missing := Counter(words) - tiles:
                word = next(iter(missing))
                amount = "no second" if tiles[word] else "no"
                found.append(Fault("absent", f"there is {amount} word tile {word.upper()}", i))
            continue
        targets |= {step.words[-1] for step in steps[:i] if step.verb == "make"}
        present = any(words in ((noun,), (colour, noun)) for noun, colour in objects)
        if not present and words[-1] not in targets:
            found.append(Fault("absent", f"there is no {' '.join(words)} on the board", i))
    return found


def shout(words: Words) -> str:
    return " ".join(words).upper()
