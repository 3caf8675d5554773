"""Scripted models that each make one known mistake. Their replies are test inputs, never results.

Each spoils a level's reference. None uses the code that finds causes. Where a mistake cannot be
made on a level, the model returns None, and that level's request fails.
"""

import random
import re
from functools import cache
from itertools import chain, cycle, islice, repeat

from babaisai import Reply, check, evaluate, parse_board, solve
from babaisai.evaluation.transports.transport import Transport
from babaisai.levels.knots.search import shortest_win
from babaisai.plans import parse_plan
from babaisai.plans.plan import turns
from babaisai.runs.costs.meter import RequestMeter

BACK = dict(zip("udlr", "durl", strict=True))
NO_RULE, REACH = "rule that is not there", "word that cannot be reached"
SOLID, DEAD_END, SHORT = "move into something solid", "dead end", "stop short of the win"


def steps_of(level):
    return level.plan.split(", ")


def invented_noun(level, rng):
    steps = steps_of(level)
    at = rng.randrange(len(steps))
    steps[at] = re.sub(r"\[\w+", "[ghost", steps[at])
    return None if "ghost" in level.board.lower() else steps


def inactive_rule_broken(level, rng):
    board = parse_board(level.board)
    noun = rng.choice(sorted(piece.name for piece in board.pieces if not piece.word))
    rule = f"{noun} is {rng.choice(['stop', 'win', 'you'])}"
    return None if rule in map(str, board.rules) else [f"break[{rule}]", *steps_of(level)]


def win_never_made(level, rng):
    *steps, goto = steps_of(level)
    return [*steps[:-1], goto] if steps and re.fullmatch(r"make.* win\]", steps[-1]) else None


@cache
def _joined(board, moves):
    return {str(changes[0]) for _, changes in turns(parse_board(board), moves) if changes[1:]}


def skipping_a_break(level, rng, before):
    steps = steps_of(level)
    gates = [at for at, step in enumerate(steps) if re.fullmatch(r"break.* stop\]", step)]
    joined = _joined(level.board, level.moves)  # whose break need not be listed
    gates = [at for at in gates if steps[at + 1].startswith(before) and steps[at] not in joined]
    return [step for at, step in enumerate(steps) if at != gates[-1]] if gates else None


def break_skipped_before_words(level, rng):
    return skipping_a_break(level, rng, ("make", "break"))


def break_skipped_before_goto(level, rng):
    return skipping_a_break(level, rng, "goto")


def _up_to_wrong_choice(level, rng):
    """A choice of order is left out, as its look-alike also needs another door to be open."""
    choices = [choice for choice in level.choices if choice.kind != "order"]
    choice = choices and rng.choice(choices)
    return choice and [*steps_of(level)[: choice.step - 1], choice.wrong]


def wrong_choice(level, rng):
    steps = _up_to_wrong_choice(level, rng)
    return steps and steps + steps_of(level)[len(steps) :]


def wrong_choice_then_nonsense(level, rng):
    steps = _up_to_wrong_choice(level, rng)
    return steps and [*steps, "goto[ghost]"]


def rule_in_corner_broken(level, rng):
    """Nothing can get behind its tiles."""
    board = parse_board(level.board)
    for y in (0, board.height - 1):
        rule = " ".join(piece.name for x in range(3) for piece in board.at(x, y) if piece.word)
        if rule in map(str, board.rules):
            return [f"break[{rule}]", *steps_of(level)]
    return None


def last_step_dropped(level, rng):
    return steps_of(level)[:-1] or None


def later_steps_dropped(level, rng):
    steps = steps_of(level)
    return steps[: rng.randrange(len(steps))] or None


def needless_break(level, rng):
    board, steps = parse_board(level.board), steps_of(level)
    plans = ([f"break[{rule}]", *steps] for rule in board.rules)
    return next((plan for plan in plans if check(board, ", ".join(plan), 5000).moves), None)


def bumps_after(level, moves):
    board = parse_board(level.board).play(moves)
    places = [[you[1:3] for you in board.play(move).having("you")] for move in "wudlr"]
    return [move for move, now in zip("udlr", places[1:], strict=True) if now == places[0] != []]


def with_bump(level, rng, moves, change, end=None):
    """`change` makes the rest from a bump and the moves that were to come."""
    places = range(len(moves))[:end]
    for at in rng.sample(places, len(places)):
        if bumps := bumps_after(level, moves[:at]):
            return moves[:at] + change(rng.choice(bumps), moves[at:])
    return None


def move_swapped_for_bump(level, rng):
    return with_bump(level, rng, level.moves, lambda bump, rest: bump + rest[1:])


def detour_through_wall(level, rng):
    """It believes that it went in, and so steps back."""
    return with_bump(level, rng, level.moves, lambda bump, rest: bump + BACK[bump] + rest)


def swapped_and_unfinished(level, rng):
    half = len(level.moves) // 2
    return with_bump(level, rng, level.moves, lambda bump, rest: bump + rest[1:-1], half)


def straight_on_into_wall(level, rng):
    return with_bump(level, rng, level.moves, lambda bump, rest: bump * rng.randint(1, 4))


def moves_used_up_on_a_wall(level, rng):
    count = level.move_limit - len(level.moves) + 1
    return with_bump(level, rng, level.moves, lambda bump, rest: bump * count + rest)


def last_move_dropped(level, rng):
    return level.moves[:-1] or None


def later_moves_dropped(level, rng):
    return level.moves[: rng.randrange(len(level.moves))] or None


def harmless_bump(level, rng, moves):
    return moves and with_bump(level, rng, moves, str.__add__)


def harmless_bump_then_short(level, rng):
    return harmless_bump(level, rng, level.moves[: -rng.randint(1, 4)])


def harmless_bumps_then_short(level, rng):
    return harmless_bump(level, rng, harmless_bump_then_short(level, rng))


@cache
def _ruin(level_board, reference, is_knot):
    """Some of the reference, and a few other moves with no bump, after which no win is left."""
    rng, start = random.Random(reference), parse_board(level_board)
    for _ in range(12):
        good = reference[: rng.randrange(len(reference))]
        board, bad = start.play(good), ""
        for _ in range(40):
            move = rng.choice("udlr")
            after = board.play(move)
            if [p[1:3] for p in after.pieces] != [p[1:3] for p in board.pieces]:
                board, bad = after, bad + move
        if board.won:
            continue
        if shortest_win(board).exhausted if is_knot else solve(board, 5000).verdict == "unwinnable":
            return good, bad
    return None


def ruinous_moves(level, rng):
    ruin = _ruin(level.board, level.moves, bool(level.rung))
    return ruin and "".join(ruin)


def ruinous_moves_then_the_rest(level, rng):
    ruin = _ruin(level.board, level.moves, bool(level.rung))
    return ruin and "".join(ruin) + level.moves[len(ruin[0]) :]


def harmless_bump_then_ruin(level, rng):
    ruin = _ruin(level.board, level.moves, bool(level.rung))
    return ruin and (good := harmless_bump(level, rng, ruin[0])) and good + ruin[1]


def pacing(level, rng):
    board = parse_board(level.board)
    cells = sorted(piece[:3] for piece in board.pieces)
    for move in set("udlr").difference(bumps_after(level, "")):
        if sorted(piece[:3] for piece in board.play(move + BACK[move]).pieces) == cells:
            return (move + BACK[move]) * level.move_limit
    return None


OF_STEPS = {
    NO_RULE: [invented_noun, inactive_rule_broken, win_never_made],
    REACH: [break_skipped_before_words, rule_in_corner_broken],
    SOLID: [break_skipped_before_goto],
    DEAD_END: [wrong_choice, wrong_choice_then_nonsense],
    SHORT: [last_step_dropped, later_steps_dropped],
    "valid plan, not the reference": [needless_break],
}
OF_MOVES = {
    SOLID: [
        *(move_swapped_for_bump, detour_through_wall),
        *(swapped_and_unfinished, straight_on_into_wall, moves_used_up_on_a_wall),
    ],
    DEAD_END: [ruinous_moves, ruinous_moves_then_the_rest, harmless_bump_then_ruin],
    SHORT: [
        *(last_move_dropped, later_moves_dropped),
        *(harmless_bump_then_short, harmless_bumps_then_short),
    ],
    "wandering": [pacing],
}


def _plan(level, steps):
    return Reply(f"Plan: {parse_plan('Plan: ' + ', '.join(steps)).renamed(level.renaming)}")


def _one_by_one(level, steps):
    """A break that one push does with a make is one turn with it."""
    joined = _joined(level.board, level.moves)
    text = re.sub(r"([^;]+);(?=make)", lambda it: it[1] + ";,"[it[1] in joined], ";".join(steps))
    return [_plan(level, [turn]) for turn in text.split(";")]


def _script(mode, mistake):
    """A model's replies to a level. An episode's player then gives up, or else keeps at it."""

    def replies(level, rng):
        if not level.moves or not (answer := mistake(level, rng)):
            return None
        if mode == "plan":
            return [_plan(level, answer)]
        if mode == "replan":
            own, right = _one_by_one(level, answer), _one_by_one(level, steps_of(level))
            wrong = next(n for n, turn in enumerate(own) if [turn] != right[n : n + 1])
            again = Reply("Plan: none") if rng.random() < 0.5 else own[wrong]
            return chain(own[: wrong + 1], repeat(again))
        waits = mistake in OF_MOVES[SHORT] or (mistake in OF_MOVES[DEAD_END] and rng.random() < 0.5)
        return chain(
            [Reply(f"Moves: {answer}")], repeat(Reply(f"Moves: {'idle' if waits else 'quit'}"))
        )

    return replies


def _always(*replies):
    return lambda level, rng: cycle(replies)


def models_for(mode):
    """For each model's name, its cause and its script."""
    word = "Plan" if mode in ("plan", "replan") else "Moves"
    models = {
        "prose": ("unread answer", _always(Reply("A hard one, which I would rather discuss."))),
        "silence": ("unread answer", _always(Reply(""))),
        "cut_off": ("cut-off reply", _always(Reply("First I would", "truncated"))),
        "refusing": ("refusal", _always(Reply("No.", "refused"))),
    }
    if mode == "probe":
        wrong = Reply("Objects: ghost (1, 1)\nRules: baba is you")
        return models | {"seeing_ghosts": ("misread board", _always(wrong))}
    giving_up = Reply("Moves: quit" if mode == "play" else f"{word}: none")
    models["giving_up"] = "giving up", _always(giving_up)
    kinds = OF_STEPS if word == "Plan" else OF_MOVES
    for cause, mistakes in kinds.items():
        if mode != "replan" or cause in (NO_RULE, REACH, SOLID, DEAD_END):
            models |= {mistake.__name__: (cause, _script(mode, mistake)) for mistake in mistakes}
    return models


class Scripts(Transport):
    """Answers with a script, which is given the whole level. Each generation has its own luck."""

    def __init__(self, *scripts, name="scripted"):
        self.scripts, self.name = scripts, name

    def run(self, jobs, ledger, display):
        (job,) = jobs
        while requests := list(job.pending.requests()):
            for request in requests:
                level, place = job.pending.episode(request).question.record.test, request.place
                script = self.scripts[place.generation % len(self.scripts)]
                replies = script(level, random.Random(f"{level.board}{place.generation}"))
                reply = next(islice(replies or (), place.turn, None), None)
                reply = reply or Reply("", "error", error="No such mistake can be made here.")
                meter = RequestMeter(ledger, job.folder, place, request.messages)
                meter.start()
                meter.answered(reply)
                job.folder.add_reply(place, reply, meter.payment(reply))


def take(out, mode, models, **flags):
    """One run in which each model is a generation. Its trials get `maker` and `expected`."""
    player = Scripts(*(script for _, script in models.values()))
    flags = {"view": "text", "shots": 0, "quiet": True, "generations": len(models)} | flags
    trials = evaluate(player, out=out, mode=mode, **flags)
    return trials.assign(
        maker=[list(models)[number] for number in trials["generation"]],
        expected=[list(models.values())[number][0] for number in trials["generation"]],
    )
