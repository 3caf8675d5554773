"""Guess a plan from the words, objects and rules on a board, ignoring where anything lies.

Where a guess is right, the positions did not matter. `guess_plan` knows the mechanisms of the
frontier families, and infers which are in use from the words that belong to no rule.
"""

from collections import Counter
from collections.abc import Iterator

from babaisai.game import Board
from babaisai.game.words import COLOURS, is_noun
from babaisai.plans.plan import Plan, Step, Words, active_rules
from babaisai.plans.search.checker import carry_out


def guess_plan(board: Board) -> Plan:
    """Clear each barrier, then win, in the ways that the spare words suggest."""
    rules = sorted(active_rules(board))
    tiles = Counter(piece.name for piece in board.pieces if piece.word)
    spare = tiles - Counter(word for rule in rules for word in rule)
    objects = {piece.name for piece in board.pieces if not piece.word}
    barriers = [rule for rule in rules if rule[-1] in ("stop", "defeat") and rule[-3] in objects]
    steps = [step for rule in barriers for step in _clear(rule, spare, objects, rules)]
    ending = _win(rules, spare, tiles, objects, {rule[-3] for rule in barriers})
    return Plan((*steps, *ending) if ending else ())


def wins_by_trying(board: Board, turns: int, budget: int) -> bool:
    """Whether it wins to ask for one likely step after another, when a search carries each out."""
    tried: set[tuple[Board, Step]] = set()
    for _ in range(turns):
        step = next((step for step in _likely_steps(board) if (board, step) not in tried), None)
        if step is None or board.won:
            break
        tried.add((board, step))
        if (done := carry_out(board, Plan((step,)), budget)).verdict == "valid":
            board = board.play(done.moves or "")
    return board.won


def _likely_steps(board: Board) -> Iterator[Step]:
    rules = sorted(active_rules(board))
    goals = [rule[:-2] for rule in rules if rule[-1] == "win"]
    tiles = {piece.name for piece in board.pieces if piece.word}
    nouns = sorted({piece.name for piece in board.pieces if not piece.word} & tiles)
    yield from (Step("goto", goal) for goal in goals)
    yield from (Step("break", rule) for rule in rules if rule[-1] in ("stop", "defeat"))
    for target in "win", *(goal[-1] for goal in goals):
        wanted = [(noun, "is", target) for noun in nouns if noun != target]
        yield from (Step("make", rule) for rule in wanted if rule not in rules)


def _clear(
    barrier: Words, spare: Counter[str], objects: set[str], rules: list[Words]
) -> list[Step]:
    noun = barrier[-3]
    named = objects | {rule[-3] for rule in rules}
    harmless = sorted(word for word in +spare if is_noun(word) and word not in named)
    for target in "push", *harmless:
        if (needed := Counter((noun, "is", target))) <= spare:
            spare.subtract(needed)
            return [Step("make", (noun, "is", target))]
    return [Step("break", barrier)]


def _win(
    rules: list[Words], spare: Counter[str], tiles: Counter[str], objects: set[str], dull: set[str]
) -> list[Step]:
    wins = [rule[:-2] for rule in rules if rule[-1] == "win"]
    players = [rule for rule in rules if rule[-1] == "you"]
    dull = dull | {rule[-3] for rule in players}
    # The likeliest goal has a word to spare, and is neither a barrier nor the player.
    nouns = sorted(objects & tiles.keys(), key=lambda noun: (spare[noun] < 1, noun in dull, noun))
    goal = nouns[0] if nouns else ""
    for won in wins:
        if won[-1] not in objects and spare[won[-1]] > 0 and spare[goal] > 0:
            return [Step("make", (goal, "is", won[-1])), Step("goto", won)]
    for won in wins:
        if won[-1] in objects and not (spare["win"] > 0 and spare[goal] > 0):
            return [Step("goto", won)]
    if not (goal and tiles["is"] and tiles["win"]):
        return []
    named = (*[colour for colour in COLOURS if spare[colour] > 0][:1], goal)
    taken = [Step("break", (*won, "is", "win")) for won in wins[:1] if spare["win"] < 1]
    return [*taken, Step("make", (*named, "is", "win")), Step("goto", named)]
