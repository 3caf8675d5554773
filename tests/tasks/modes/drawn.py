"""A drawn level, and the score of a reply to it."""

from babaisai import Reply
from babaisai.tasks.modes.registry import MODES
from babaisai.tasks.records import LevelRecord

REFERENCE = "break[wall is stop], make[key is win], goto[key]"
BOARD = """rules: horizontal
.    .    .    .  wall .        .   IS WIN
WALL IS   STOP .  wall .        .   .  .
.    .    .    .  wall .        KEY .  .
.    .    baba .  wall key:blue .   .  .
.    .    .    .  wall .        .   .  ball:red
BABA IS   YOU  .  wall BALL     .   .  ."""


def level(board=BOARD, plan=REFERENCE, **fields):
    proven = {"minimal": True, "unique": True} | fields
    return LevelRecord(family="drawn", version=1, fingerprint="", board=board, plan=plan, **proven)


def score(level, text, headline="exact", mode="plan", status="answered"):
    return MODES[mode].score(level, Reply(text, status), headline)
