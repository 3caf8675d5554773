"""Near misses of answers, and what must hold for any reply. Run this file to fuzz with them.

pip install atheris && python -m tests.tasks.modes.sloppy -max_total_time=600
"""

import sys
from functools import cache

ANSWERS = [
    "Plan: break[wall is stop], make[key is win], goto[green key]",
    "### Step 1: make[ball is win] (push it)\n| 2 | `goto[ball]` | wins |\nUpdated plan: none",
    '{"plan": [{"action": "make", "rule": "baba is win"}, {"goto": "baba"}]}',
    "Moves: right x3, 2 up (twice), undo\n1. rrd - a remark\n2. quit",
    "Objects: white baba, 2 red balls and a key\nRules:\n- baba is you\n- ball is win",
]
PIECES = [
    *"[](){}<>|\\*`$\n ,.:;\"'#-→0٣²\x00\ud800通",
    *("baba", "key", "ball", "door", "wall", "text", "is", "you", "win", "stop", "push", "red"),
    *("not", "and", "or", "then", "none", "make[", "break[", "goto[", "Plan:", "Moves:", "Rules:"),
    *("x999", "9" * 5_000, "restart", "<think>", "</think>", "[THINK]", "<answer>", "</answer>"),
    *("<|channel|>", "analysis", "assistantfinal", "<|im_end|>", "<|begin_of_box|>", "\\boxed{"),
]


@cache
def question(mode):
    from babaisai.evaluation.experiment import Experiment

    task = Experiment.from_flags(
        suite="make_win", mode=mode, shots=0, view="text", max_turns=2
    ).task
    return task.sample(task.suites[0]).questions[0]


def check_scoring(name, text):
    """The reply is sent back, played and scored."""
    from babaisai import Reply
    from babaisai.report.wording import OUTCOMES
    from babaisai.tasks.modes.registry import MODES

    mode, reply = MODES[name], Reply(text)
    episode = mode.start(question(name))
    while not episode.done:
        assert all(message.text for message in episode.messages())
        episode.advance(reply)
    score = mode.score(question(name).record.test, reply, "valid", episode.result)
    assert score.outcome in OUTCOMES and score.correct in (True, False)
    events = episode.result.events if episode.result else [score.outcome]
    assert mode.can_read(reply.text) == (events[0] not in ("unread", "unparsed"))


def fuzz():
    import random

    import atheris

    with atheris.instrument_imports(include=["babaisai"], exclude=["babaisai.plans.search.kernel"]):
        from babaisai.tasks.modes.registry import MODES

    def mutate(data, most, seed):
        """Half the time by bytes, and otherwise with a whole piece of an answer."""
        rng = random.Random(seed)
        if rng.random() < 0.5:
            return atheris.Mutate(data, most)
        piece, at = rng.choice(PIECES + ANSWERS), rng.randint(0, len(data))
        return (data[:at] + piece.encode(errors="replace") + data[at:])[:most]

    def score_in_every_mode(data):
        for name in MODES:
            check_scoring(name, data.decode(errors="replace"))

    atheris.Setup([*sys.argv, "-len_control=0"], score_in_every_mode, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    fuzz()
