"""The ladder's levels. BABAISAI_FULL=1 runs 100 seeds of each rung; add -s to see the figures."""

import random
from collections import Counter
from pathlib import Path

import pytest

from babaisai import UserError, check, generate, parse_plan, solve
from babaisai.game import is_core
from babaisai.levels import load_family
from babaisai.levels.ladder.choices import KINDS, Draft, Pair
from babaisai.levels.randomness import SeededRandom
from babaisai.plans import guess_plan, plan_of
from babaisai.plans.plan import active_rules
from babaisai.plans.search.missteps import first_misstep
from babaisai.plans.search.wanderer import play_by, wander
from tests.levels.samples import sample
from tests.plans.wrong_plans import one_step_off
from tests.support import FULL

RUNGS = (2, 3, 4, 6, 8, 12, 16)
every_rung = pytest.mark.parametrize("rung", RUNGS)


def levels(rung, few=2):
    return [sample(f"ladder-{rung}", seed)[0] for seed in range(100 if FULL else few)]


def erring_once(level, choice):
    """The plan and moves of a player who follows the reference, but for one wrong choice."""
    wrong = parse_plan(choice.wrong).steps[0].words
    wanted = [step.words for step in level.plan.steps if step.verb == "make"]

    def merit(change):
        rules = active_rules(change.board)
        return [rule in rules for rule in (wrong, *wanted)]

    return play_by(level.board, lambda changes: max(changes, key=merit))


@every_rung
def test_the_moves_carry_out_the_only_shortest_plan(rung):
    family = load_family(f"ladder-{rung}")
    for level in levels(rung):
        board = level.board
        assert board.play(level.moves).won and len(level.moves) <= family.max_steps
        assert plan_of(board, level.moves) == level.plan and len(level.plan.steps) == rung
        assert is_core(board) and (board.width, board.height) == family.size
        assert len({(p.x, p.y) for p in board.pieces}) == len(board.pieces)
        assert not any(piece.colour for piece in board.pieces)
        assert level.minimal and level.unique and solve(board).plan == level.plan
    print(f"\nladder-{rung}:", Counter(c.kind for x in levels(rung) for c in x.choices))


@every_rung
def test_a_wrong_choice_goes_on_until_it_is_decided_and_is_a_dead_end(rung):
    least = load_family(f"ladder-{rung}").source.rung.lookahead
    assert least >= min(rung - 1, 2)
    for level in levels(rung)[: None if FULL else 1]:
        assert level.choices
        for choice in level.choices:
            plan, moves = erring_once(level, choice)
            assert str(plan.steps[choice.step - 1]) == choice.wrong
            assert plan.length >= choice.decided - 1 >= choice.step + least - 1
            assert solve(level.board.play(moves)).verdict == "unwinnable"
            assert first_misstep(level.board, plan, level.plan)[:2] == (choice.step, True)
    distances = [c.decided - c.step for level in levels(rung) for c in level.choices]
    print(f"\nladder-{rung}: decided {min(distances)} to {max(distances)} steps on")


@pytest.mark.parametrize("kind", KINDS)
def test_a_room_looks_the_same_whichever_way_its_coin_falls(kind):
    class Heads(Draft):
        toss = staticmethod(Pair)

    class Tails(Draft):
        toss = staticmethod(lambda one, other: Pair(other, one))

    drafts = [side(SeededRandom("room"), 9, "baba", list("abcdefgh")) for side in (Heads, Tails)]
    for draft in drafts:
        KINDS[kind].build(draft)
    heads, tails = drafts
    assert heads.rooms == tails.rooms
    assert heads.choices[0].wrong in map(str, tails.steps) and heads.steps != tails.steps


def distance(change):
    return len(change.moves)


PLAYERS = {
    "random": wander,
    "nearest": lambda board: play_by(board, lambda changes: min(changes, key=distance)),
    "farthest": lambda board: play_by(board, lambda changes: max(changes, key=distance)),
    "lookahead": lambda board: wander(board, sight=2),
}


def share_won(player, boards):
    return sum(board.play(PLAYERS[player](board)[1]).won for board in boards) / len(boards)


@pytest.mark.parametrize("rung", RUNGS if FULL else [8])
def test_players_that_do_not_plan_lose(rung):
    drawn = levels(rung, few=12)
    boards = [level.board for level in drawn]
    won = {player: share_won(player, boards) for player in PLAYERS}
    won["rules-only"] = sum(check(b, guess_plan(b)).verdict == "valid" for b in boards) / len(drawn)
    plans = {level.plan for level in drawn}
    constant = max(sum(check(b, plan).verdict == "valid" for b in boards) for plan in plans)
    won["constant"] = constant / len(drawn)
    print(f"\nladder-{rung}:", won)
    slack = 0 if FULL else 0.1  # one more of the few levels
    most = {6: 0.25, 8: 0.10, 12: 0.05, 16: 0.05}.get(rung, 1)
    assert max(won["random"], won["nearest"], won["farthest"]) <= most + slack
    assert rung < 12 or won["lookahead"] <= 0.25
    assert rung < 4 or max(won["rules-only"], won["constant"]) < 0.1


def test_the_same_players_win_where_no_planning_is_needed():
    """So that their losses on the ladder say something of the ladder."""
    family, seeds = ("depth-8", 100) if FULL else ("depth-4", 6)
    boards = [sample(family, seed)[0].board for seed in range(seeds)]
    won = {player: share_won(player, boards) for player in PLAYERS}
    print("\ndepth:", won)
    assert won["random"] >= 0.5 and won["lookahead"] >= 0.5
    assert share_won("lookahead", [level.board for level in levels(3, few=10)]) == 1


def test_plans_that_are_one_step_off_are_decided():
    rng = random.Random(0)
    drawn = [level for rung in RUNGS for level in levels(rung)] * (10 if FULL else 3)
    verdicts = Counter(check(x.board, one_step_off(x, rng)).verdict for x in drawn)
    print(verdicts)
    assert verdicts["undecided"] <= 0.01 * verdicts.total() < verdicts["invalid"]


PAGE = (Path(__file__).parents[2] / "docs/explanation/ladder.md").read_text(encoding="utf-8")
HIGHER = PAGE.partition("```toml\n")[2].partition("```")[0]


def test_a_family_file_can_ask_for_a_higher_rung(tmp_path):
    (file := tmp_path / "higher.toml").write_text(HIGHER, encoding="utf-8")
    level = generate(f"{file}:ladder-20", 0)
    assert len(level.plan.steps) == 20 and plan_of(level.board, level.moves) == level.plan
    assert min(choice.decided - choice.step for choice in level.choices) >= 4


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[7, 8]", "[1, 2]", "no mix of 1 to 2 choices gives ladder-20 its 20 steps"),
        ("[28, 24]", "[7, 7]", r"do not fit into a size of \[7, 7\]"),
        ("more_nouns", 'kinds = ["scarse"]\nmore_nouns', "scarce"),
        ('"bat"', '"key"', "all different"),
        ("depth = 20", "depth = 2000", "48"),
    ],
)
def test_a_file_that_asks_too_much_is_told_what_to_change(tmp_path, old, new, message):
    (file := tmp_path / "higher.toml").write_text(HIGHER.replace(old, new), encoding="utf-8")
    with pytest.raises(UserError, match=message):
        generate(f"{file}:ladder-20", 0)
