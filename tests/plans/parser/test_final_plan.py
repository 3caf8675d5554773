"""Reading the final plan out of a reply."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from babaisai import Plan, UserError, parse_plan
from babaisai.plans import Step
from babaisai.plans.parser.final_plan import MAX_REPLY_CHARS

FULL = "break[wall is stop], make[key is win], goto[key]"


@pytest.mark.parametrize(
    "reply",
    [
        f"The wall is in the way.\nPlan: {FULL}",
        f"\ufeff**Plan**: `{FULL}`.",
        f"### Final Plan\n\n```text\n{FULL}\n```\n\nThen goto[door] is not needed.",
        f"Plan: goto[ball]\n\nOn second thoughts, no.\n\n**Revised plan:** {FULL}",
        f"Plan: {FULL}\nAn alternative plan: goto[door] would fail.",
        f"Plan: {FULL}\ngoto[door] would fail.",
        f"Plan: {FULL}. goto[key] then wins.",
        f"Plan: {FULL}\n\n{FULL}",
        f"Plan: {FULL}\n{FULL}",
        f"Plan: goto[ball]\nWait, that is wrong. So the plan is: {FULL}",
        f"{FULL}\n\nHere break[wall is stop] opens the way, and goto[key] wins.",
        f"1. We must break[wall is stop].\n2. Then make[key is win].\n\n{FULL}",
        f"So {FULL}: $\\boxed{{{FULL}}}$",
        f"I tried goto[ball].</think>So the plan is {FULL}",
        f"<think>Plan: goto[ball]</think>\n{FULL}",
        f"<answer>{FULL}</answer>",
        f"{FULL}\n\nHere make[key is win] comes second.",
        "Plan:\n- break[wall is stop]\n- make[key is win]\n- goto[key]",
        "Plan:\n* **break[wall is stop]**\n* **make[key is win]**\n* **goto[key]**",
        "Plan:\n1. break[wall is stop] - opens the way\n2. make[key is win] (push)\n3. goto[key]",
        "Step 1: break[wall is stop]\nStep 2: make[key is win]\nStep 3: goto[key]",
        "Plan: first break[wall is stop], which opens the way, make[key is win] and goto[key]",
        "Plan: break wall is stop, make key is win, goto key",
        "Plan: break[wall is stop]; make[key, is, win]; go_to['key']",
        r"Plan: $\text{break}[\text{wall is stop}] \to \texttt{make[key is win]}, goto\[key\]$",
        "Ｐｌａｎ：break［wall is stop］，make[key\u00a0is win], goto[key]",
        json.dumps({"plan": FULL.split(", "), "note": "goto[door] fails"}),
        json.dumps({"text": f"Not goto[door].\nPlan: {FULL}"}),
        f"Plan: goto[ball]\nWait.\nUpdated Plan: {FULL}",
        f"Plan: goto[ball]\nThat fails, so my new plan is {FULL}.",
        f"Plan: goto[ball]\n\n## Corrected plan\n{FULL}",
        f"Plan: goto[ball]\n\nPlan (revised): {FULL}",
        f"Plan: goto[ball]\n<answer>{FULL}</answer>\nAs goto[ball] fails.",
        f"Plan: {FULL}\n\nAnswer: goto[key]",
        f"Plan: {FULL}\n\nFirst, break wall is stop, then go to the door.",
        f"Plan: {FULL}\nGo to the key.",
        f"Plan: {FULL}\nI rejected goto[door].",
        f"<plan>{FULL}</plan> Not goto[door].",
        "<step>break[wall is stop]</step><step>make[key is win]</step><step>goto[key]</step>",
        "<one>break[wall is stop]</one>\n<two>make[key is win], goto[key]</two>",
        "Plan: break[wall is stop] (push it up), make[key is win], goto[key]",
        "Plan: break[wall is stop] (up, not down) → make[key is win], goto[key]",
        "Plan: break[wall is stop] (not make[wall is win]), make[key is win], goto[key] (it wins)",
        "Plan: break[wall is stop] [push it up], make[key is win], goto[key]",
        "Plan: break[wall is stop], make key is win, goto[key]",
        "Plan:\n1. break wall is stop\n2. make key is win\n3. go to the key",
        "Plan:\nbreak[wall is stop] (push it up)\nmake[key is win] (push it in)\ngoto[key]",
        "Plan:\n1. break[wall is stop] - before goto[key]\n2. make[key is win]\n3. goto[key]",
        "Plan:\n- break[wall is stop]: walls do not block\n\n- make[key is win]\n\n- goto[key]",
        "| # | Step | Why |\n|-|-|-|\n| 1 | break[wall is stop] | so it is not STOP |\n"
        "| 2 | make[key is win] | for goto[key] |\n| 3 | goto[key] | wins |",
        "Plan:\n| Step | Why |\n|-|-|\n| break[wall is stop] | no wall |\n"
        "| make[key is win] | a goal |\n| goto[key] | wins |",
        "## Plan\n### Step 1: break[wall is stop]\nPush it up, but not far.\n"
        "### Step 2: make[key is win]\nThen goto[key] will win.\n### Step 3: goto[key]",
        "### Step 1\nbreak[wall is stop]\n\nIt is not hard.\n### Step 2\nmake[key is win]\n"
        "### Step 3\n`goto[key]`",
        "### Open the room\nbreak[wall is stop]\n### Name a goal\nmake[key is win]\n"
        "### Win\ngoto[key]",
        "**1. Open the room**\nbreak[wall is stop]\n\n**2. A goal**\nmake[key is win]\n\n"
        "**3. Win**\ngoto[key]",
        "1. **Open:** break[wall is stop]\n   - This lets us goto[key].\n2. make[key is win]\n"
        "3. goto[key]",
        "First we break[wall is stop].\nThen we can make[key is win].\nFinally we goto[key].",
        f"1. break[wall is stop] opens the way\n2. make[key is win] gives a goal\n\nPlan: {FULL}",
        json.dumps(
            [
                {"step": 1, "action": "break", "rule": "wall is stop", "why": "it is in our way"},
                {"make": "key is win"},
                {"type": "goto", "target": "key"},
            ],
            indent=2,
        ),
    ],
)
def test_spellings_of_one_plan(reply):
    assert str(parse_plan(reply)) == FULL


@pytest.mark.parametrize(
    ("reply", "plan"),
    [
        ("Plan: none", "none"),
        ("goto[key] fails.\n**Plan:** None (the key is out of reach).", "none"),
        ("none", "none"),
        ("Plan: none\nWait.\nPlan: goto[key]", "goto[key]"),
        ("Plan: goto[('green', 'key')]", "goto[green key]"),
        ("Plan: goto[gray wall]", "goto[grey wall]"),
        ("Plan:\n1. goto[key]\n2. goto[door]", "goto[key], goto[door]"),
        ("Plan: goto[key], goto[door]", "goto[key], goto[door]"),
        ("Plan: make[key is win]", "make[key is win]"),
        ("Plan: goto[key] or goto[door]", None),
        ("Plan: goto[key or door]", None),
        ("Plan: push[key], goto[door]", None),
        ("Plan: goto[key]\nNo, wait.\nPlan: I cannot tell.", None),
        ("Plan: none of these words help me", None),
        ("None of the rules say WIN.", None),
        ("Plan: goto[]", None),
        (None, None),
        ("Plan: goto[key] (or goto[ball])", None),
        ("Plan: goto[key], or none", None),
        ("Plan: none, or goto[key]", None),
        ("Plan: goto[key]\nor\nPlan: goto[ball]", None),
        ("Plan: goto[key]\nAlternative plan: goto[ball]", None),
        ("Plan: goto[ball]\nHm.\nPlan 2: goto[key]", None),
        ("Plan: goto[ball]\nThe ball cannot be reached.\nAnswer: none", None),
        ("goto[key]\n\nNote that goto[door] would do.", None),
        ("Plan A: goto[key]\nPlan B: goto[ball]", None),
        ("Plan: goto[ball]\nWait, it should be goto[key].", None),
        ("Plan: goto[ball]\nThe wall is in the way.\nbreak[wall is stop], goto[ball]", None),
        ("Plan: break[wall is stop, goto[key]", None),
        ("Plan: break[wall is stop] but push it up, goto[key]", None),
        ("Plan: break[wall is stop]\n\nWith that done we can goto[key].", None),
        ("We must break[wall is stop].\nThat lets us goto[key].", None),
        ('[{"action": "push", "object": "key"}, {"action": "goto", "object": "key"}]', None),
        ("We need not break[wall is stop].\ngoto[key]", "goto[key]"),
        ("Plan:\n1. goto[key] - fetch it\n2. goto[door]", "goto[key], goto[door]"),
        ("Plan: goto[key] (fetch it), goto[door]", "goto[key], goto[door]"),
        ("Plan: goto<key>", "goto[key]"),
        ("[BABA] [IS] [YOU] holds.\nPlan: GOTO[KEY]", "goto[key]"),
    ],
)
def test_other_replies(reply, plan):
    parsed = parse_plan(reply)
    assert (parsed and str(parsed)) == plan


def test_one_step_may_be_followed_by_talk_of_later_ones():
    reply = "Plan: break[wall is stop]\n\nAfter that I will goto[key]."
    assert str(parse_plan(reply, whole=False)) == "break[wall is stop]"


def test_a_renaming_is_undone():
    renaming = {"win": "stop", "stop": "win"}
    assert str(parse_plan("break[wall is win], make[key is stop], goto[key]", renaming)) == FULL


WORDS = st.sampled_from(["key", "red", "is", "win", "baba", "x9", "box", "pad", "end", "think"])
STEPS = st.builds(
    Step,
    st.sampled_from(["break", "make", "goto"]),
    st.lists(WORDS, min_size=1, max_size=4).map(tuple),
)
NOISE = st.sampled_from(
    [*"[](){}<>\\*\n ,:$", "goto", "make", "Plan:", "<think>", "key", "or", "1."]
)


@given(st.lists(STEPS, max_size=6), st.text())
def test_a_printed_plan_reads_back(steps, before):
    plan = Plan(tuple(steps))
    assert parse_plan(f"{before.replace('<', '')}\nPlan: {plan}") == plan


@given(st.lists(NOISE | st.text(max_size=3), max_size=60).map("".join))
def test_any_text_gives_a_plan_or_none(reply):
    plan = parse_plan(reply)
    assert plan is None or parse_plan(str(plan)) == plan


@pytest.mark.parametrize(
    "unit", ["goto[", "Plan: ", " ", "\n", "<think></think>", "make[a], \n\n1", "<a></a>", '{"']
)
def test_a_megabyte_of_near_misses_is_read(unit):
    assert str(parse_plan(unit * (10**6 // len(unit)) + "\nPlan: goto[key]")) == "goto[key]"
    assert parse_plan(unit * (10**5 // len(unit)) + "\nFinal plan: goto[]\n" + "x" * 3_000) is None


def test_a_reply_over_the_limit_is_refused():
    with pytest.raises(UserError, match="over the limit"):
        parse_plan("x" * (MAX_REPLY_CHARS + 1))
