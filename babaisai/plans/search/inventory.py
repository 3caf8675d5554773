"""What is wrong with a plan on paper: from the words and objects present, wherever they lie."""

from collections import Counter
from typing import Literal, NamedTuple

from babaisai.game import Board, colour_of, is_core
from babaisai.plans.plan import Step, Words, active_rules
from babaisai.plans.relaxed.relaxation import is_rule

FailureKind = Literal["absent", "wrong-edit", "not-win", "blocked", "unpushable", "winnable"]


class Fault(NamedTuple):
    kind: FailureKind
    reason: str
    step: int
    certain: bool = True  # False if a break that went unlisted could still put it right


def faults(board: Board, steps: tuple[Step, ...]) -> list[Fault]:
    """In order of how much they explain: what is absent first, then step by step."""
    # Other words can create tiles and objects, or grant WIN in other ways.
    core = is_core(board)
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
    return found


def final_fault(board: Board, steps: tuple[Step, ...]) -> list[Fault]:
    """Whether the last step can be a win, even if no rule breaks unlisted."""
    last = len(steps) - 1
    if steps[last].verb != "goto":
        return [Fault("not-win", "a plan has to end with a goto", last)]
    if not is_core(board):  # other words can grant WIN in other ways
        return []
    rules = set(active_rules(board))
    for verb, words in steps:
        if verb == "make" and is_rule(words):
            rules.add(words)
        elif verb == "break":
            rules.discard(words)
    *colour, noun = steps[last].words
    for *narrowed, subject, _, target in rules:
        if (subject, target) == (noun, "win") and (not (narrowed and colour) or narrowed == colour):
            return []
    return [Fault("not-win", f"{shout(steps[last].words)} is not WIN by then", last)]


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
