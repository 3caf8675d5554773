"""Replies with long plans. Those in `long_replies/` are invented and model-labelled.

Each starts with a line "@@ NAME", which names its plan or says "unread". `$a` stands for a step.
"""

import random
import re
from pathlib import Path
from string import Template

import pytest

from babaisai import parse_plan
from babaisai.tasks.modes.listings import read_listing
from babaisai.tasks.modes.move_lists import read_commands

NAMES = {
    "a": "break[wall is stop]",
    "b": "make[rock is door]",
    "c": "break[baba is you]",
    "d": "make[keke is you]",
    "e": "break[lava is defeat]",
    "f": "make[flag is win]",
    "g": "goto[flag]",
    "x": "make[door is stop]",
    "y": "make[keke is defeat]",
    "z": "goto[ball]",
    "Q": "make[door is stop], make[rock is door], make[ball is win], goto[ball]",
    "S": "break[fence is stop], goto[ball]",
}
NAMES["P"] = ", ".join(NAMES[name] for name in "abcdefg")


def cases():
    for path in sorted(Path(__file__).with_name("long_replies").iterdir()):
        found = re.split(r"^@@ (\w+)\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
        for number, (name, text) in enumerate(zip(found[1::2], found[2::2], strict=True)):
            reply = Template(text.strip()).safe_substitute(NAMES)
            plan = None if name == "unread" else NAMES[name]
            yield pytest.param(reply, plan, id=f"{path.stem}-{number}")


def read(reply, **options):
    plan = parse_plan(reply, **options)
    return plan and str(plan)


@pytest.mark.parametrize(("reply", "plan"), list(cases()))
def test_a_reply_is_read_alike_with_and_without_long_thoughts_before_it(reply, plan):
    assert read(reply) == plan
    thoughts = "I look at the tiles again, one row at a time.\n" * 800
    if not reply.startswith("<|im_start|>"):  # an echo of the prompt can only come first
        assert read(f"{thoughts}\n{reply}") == plan


NOUNS = ["wall", "rock", "key", "door", "lava", "water", "hedge", "fence", "skull", "tree", "star"]
HEADINGS = [
    *("", "Room {n}", "Room {n}:", "**Room {n}**", "### Room {n}", "Gate {n} (no choice here)"),
    *("The next door:", "**Getting past it**", "Room {n}\nWe can only push.", "# part {n}"),
]
BULLETS = ["", "- ", "* ", "  - ", "• ", "1. ", "{i}. ", "{i}) ", "{j}. ", "Step {i}: "]
LINES = [
    *("{s}", "{s} - {r}", "{s} ({r})", "{s}: {r}", "{s}  # {r}", "{s}\n   {r}", "`{s}` — {r}"),
    *("**{s}**. {r}.", "{s}, because {r}", "{s}; {r}", "{s}\n    - {r}", "{s}\n{r}."),
]
REMARKS = [
    *("it no longer blocks us", "we cannot reach the goal without it", "same push as before"),
    *("wait until the way is clear", "the wrong order fails", "it must come before {later}"),
    *("this sets up {later}", "possible thanks to {earlier}", "do not {other}"),
    *("not {other}, which would trap us", "{other} would lose", "the other push gives {other}"),
]


@pytest.mark.parametrize("seed", range(5))
def test_no_layout_of_a_plan_loses_a_step_or_adds_one(seed):
    rng = random.Random(seed)
    for _ in range(100):
        nouns = rng.sample(NOUNS, rng.randint(4, len(NOUNS)))
        steps = [f"{rng.choice(['make', 'break'])}[{noun} is stop]" for noun in nouns]
        steps += ["make[flag is win]", "goto[flag]"]
        heading, bullet, line = map(rng.choice, (HEADINGS, BULLETS, LINES))
        lines = [rng.choice(["Plan:", "**Plan:**", "## Plan", "Final plan:"])]
        for index, step in enumerate(steps):
            if heading and index % 3 == 0:
                lines.append(rng.choice(["", "\n"]) + heading.format(n=index // 3 + 1))
            named = {"earlier": steps[index // 2], "later": rng.choice(steps[index:][-3:])}
            remark = rng.choice(REMARKS).format(other="make[baba is defeat]", **named)
            remark = "fine" if step in remark else remark
            lines.append(
                bullet.format(i=index + 1, j=index % 3 + 1) + line.format(s=step, r=remark)
            )
        assert read("\n".join(lines)) == ", ".join(steps), "\n".join(lines)


def test_a_plan_may_make_a_rule_again_that_it_has_broken():
    steps = ["make[key is you]", "break[key is you]", "make[key is you]", "goto[flag]"]
    reply = "Plan:\n" + "\n".join(f"Room {n}\n- {step}" for n, step in enumerate(steps, start=1))
    assert read(reply) == ", ".join(steps)


@pytest.mark.parametrize(
    "after",
    [
        "\n\nLater:\n$b",
        " - this sets up $b",
        ", etc.",
        "\n\nExample 2:\nPlan: $g",
    ],
)
def test_one_step_of_an_episode_is_not_joined_to_what_follows(after):
    assert read(Template(f"Plan: $a{after}").substitute(NAMES), whole=False) == NAMES["a"]


@pytest.mark.parametrize(
    "question", ["\n\nExample 3:\n", "<|im_end|><|im_start|>user\nAnd this?\n"]
)
def test_moves_and_listings_end_where_the_model_runs_on(question):
    assert read_commands(f"Moves: right, up{question}Moves: left") == read_commands("right, up")
    own, invented = (f"Objects: {noun} (1, 2)\nRules: none" for noun in ("key", "ball"))
    assert str(read_listing(f"{own}{question}{invented}", {})) == own


@pytest.mark.parametrize(
    "unit", ["|", "|-", "~~a", '"why": "', "Example 1:\n", "make[a]" + "(" * 390, "not make[a] "]
)
def test_a_long_reply_is_read_whole_if_its_plan_is_announced_only_in_passing(unit):
    """A pattern that took quadratic time would run into the limit on a test's time."""
    assert read(unit * (10**6 // len(unit)) + "\nSo the plan is goto[key]") == "goto[key]"
