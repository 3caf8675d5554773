"""Plans that a model might well give. Most are wrong, and some are valid."""

import random
from collections import Counter
from collections.abc import Iterator
from itertools import count

from babaisai import generate, parse_plan
from babaisai.game import Board, colour_of
from babaisai.game.words import COLOURS, CORE_PROPERTIES, is_noun
from babaisai.levels import Level
from babaisai.levels.names import paper_families
from babaisai.plans import Plan, Step
from babaisai.plans.plan import Words, active_rules
from babaisai.plans.relaxed.placements import is_rule
from babaisai.tasks.draws import levels_to_test
from babaisai.tasks.records import board_of
from babaisai.tasks.suites import load_suites

Steps = list[Step]


def plausible_plans(first_seed: int = 0, each: int = 10) -> Iterator[tuple[Board, Plan]]:
    """Without end: seed by seed, up to `each` other plans for every board of the paper."""
    for seed in count(first_seed):
        rng, levels = random.Random(seed), _levels(seed)
        for board, reference in levels:
            plans = [_altered(board, reference, rng.choice(levels)[1], rng) for _ in range(each)]
            yield from ((board, plan) for plan in dict.fromkeys(plans) if plan != reference)


def one_step_off(level: Level, rng: random.Random) -> Plan:
    """The reference with a step dropped, swapped with another, or given another word."""
    steps = list(level.plan.steps)
    i, j = rng.sample(range(len(steps)), 2)
    how = rng.choice(["change", "drop", "swap"])
    if how == "drop":
        del steps[i]
    elif how == "swap":
        steps[i], steps[j] = steps[j], steps[i]
    else:
        verb, words = steps[i]
        old = words[-1] if verb == "goto" else rng.choice([words[-3], words[-1]])
        others = {p.name for p in level.board.pieces if is_noun(p.name)}
        if verb != "goto" and old == words[-1]:
            others |= set(CORE_PROPERTIES)
        new = rng.choice(sorted(others - {old}))
        steps[i] = Step(verb, tuple(new if word == old else word for word in words))
    return Plan(tuple(steps))


def _levels(seed: int) -> list[tuple[Board, Plan]]:
    """A level of each family, and the trial boards of the `paper` suite."""
    drawn = [generate(family, seed) for family in paper_families()]
    tested = [x.level for suite in load_suites("paper") for x in levels_to_test(suite, seed, 1)]
    return [(level.board, level.plan) for level in drawn] + [
        (board_of(level.board), parse_plan(level.plan)) for level in tested
    ]


def _altered(board: Board, reference: Plan, other: Plan, rng: random.Random) -> Plan:
    steps = list(other.steps if rng.random() < 0.05 else reference.steps)
    ways = [_slip, _new_word, _extra_goto, _new_player, _from_scratch, _detour, _detour, _detour]
    for alter in rng.choices(ways, k=rng.choice([1, 1, 2])):
        steps = alter(board, steps, rng)
    return Plan(tuple(steps))


def _slip(board: Board, steps: Steps, rng: random.Random) -> Steps:
    """A step is dropped, moved or repeated."""
    *changes, last = steps
    if changes:
        step = changes.pop(rng.randrange(len(changes)))
        for _ in range(rng.randint(0, 2)):
            changes.insert(rng.randint(0, len(changes)), step)
    return [*changes, last]


def _new_word(board: Board, steps: Steps, rng: random.Random) -> Steps:
    """A noun gives way to another, in one step or in all."""
    chosen = rng.randrange(len(steps))
    old = rng.choice([word for word in steps[chosen].words if is_noun(word)])
    renamed = Plan(tuple(steps)).renamed({old: rng.choice(_nouns(board))}).steps
    everywhere = rng.random() < 0.5
    return [renamed[i] if everywhere or i == chosen else step for i, step in enumerate(steps)]


def _extra_goto(board: Board, steps: Steps, rng: random.Random) -> Steps:
    at = rng.randrange(len(steps))
    return [*steps[:at], _any_goto(board, rng), *steps[at:]]


def _new_player(board: Board, steps: Steps, rng: random.Random) -> Steps:
    at = rng.randrange(len(steps))
    handover = [Step("make", (rng.choice(_nouns(board)), "is", "you"))]
    for rule in sorted(_rules_after(board, steps[:at])):
        if rule[-1] == "you" and rng.random() < 0.6:
            handover.insert(rng.randint(0, len(handover)), Step("break", rule))
    return [*steps[:at], *handover, *steps[at:]]


def _detour(board: Board, steps: Steps, rng: random.Random) -> Steps:
    """A rule is made or broken for no reason, and most often put back later."""
    start, end = sorted(rng.choices(range(len(steps)), k=2))
    away = _any_change(board, steps[:start], rng)
    back = [Step("make" if away.verb == "break" else "break", away.words)]
    if rng.random() < 0.2:
        back = []
    return [*steps[:start], away, *steps[start:end], *back, *steps[end:]]


def _from_scratch(board: Board, steps: Steps, rng: random.Random) -> Steps:
    """Two to six steps that make sense on paper."""
    steps = []
    for _ in range(rng.randint(1, 4)):
        walks = rng.random() < 0.1
        steps.append(_any_goto(board, rng) if walks else _any_change(board, steps, rng))
    won = sorted(rule[:-2] for rule in _rules_after(board, steps) if rule[-1] == "win")
    if won:
        return [*steps, Step("goto", rng.choice(won))]
    noun = rng.choice(_nouns(board))
    return [*steps, Step("make", (noun, "is", "win")), Step("goto", (noun,))]


def _any_change(board: Board, before: Steps, rng: random.Random) -> Step:
    """The break of an active rule, or the make of another that the tiles can spell."""
    active = _rules_after(board, before)
    tiles = Counter(piece.name for piece in board.pieces if piece.word)
    rules = [(noun, "is", target) for noun in _nouns(board) for target in sorted(tiles)]
    if colours := sorted(tiles.keys() & COLOURS):
        rules += [(rng.choice(colours), *rule) for rule in rules if rng.random() < 0.3]
    rules = [r for r in rules if is_rule(r) and r not in active and Counter(r) <= tiles]
    if active and (not rules or rng.random() < 0.35):
        return Step("break", rng.choice(sorted(active)))
    return Step("make", rng.choice(rules))


def _any_goto(board: Board, rng: random.Random) -> Step:
    objects = {(colour_of(p) or "", p.name) for p in board.pieces if not p.word}
    colour, noun = rng.choice(sorted(objects))
    return Step("goto", (colour, noun) if colour and rng.random() < 0.2 else (noun,))


def _nouns(board: Board) -> list[str]:
    return sorted({piece.name for piece in board.pieces if piece.word and is_noun(piece.name)})


def _rules_after(board: Board, steps: Steps) -> set[Words]:
    rules = set(active_rules(board))
    for verb, words in steps:
        if verb == "make":
            rules.add(words)
        elif verb == "break":
            rules.discard(words)
    return rules
