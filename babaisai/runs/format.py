"""Version 1 of the run format: what each file holds. See docs/reference/run-format.md.

Later releases may add fields with defaults. Anything else needs a new FORMAT.
"""

import contextlib
import json
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from babaisai.errors import UserError
from babaisai.files import read_bytes
from babaisai.models import Price, Usage
from babaisai.models.keys import without_secret_fields
from babaisai.tasks.modes.mode import EpisodeResult
from babaisai.tasks.records import LessonRecord, QuestionRecord, Record

FORMAT = 1

Track = Literal["unaided", "tools"]


class Place(Record):
    """Where a reply belongs. Its line holds these fields, those of the Reply, and the time."""

    id: str
    suite: str
    seed: int


class StudyPlace(Place):
    lesson: str


class TurnPlace(Place):
    """A trial, or one turn of an episode."""

    family: str
    level: int
    generation: int
    turn: int = 0
    question: str


class Payment(Record):
    """The rest of a reply's line."""

    attempts: tuple[int, ...] | None = None  # those that its usage accounts for
    cost: float | None = None


class AttemptRecord(Record):
    """One request on the wire. Its line is written before it is sent, and again if it fails."""

    attempt: int
    id: str  # of the reply that it asks for
    suite: str
    status: str  # sent, failed, continued, or unreported for a reply with no usage
    usage: Usage | None = None
    set_aside: Usage | None = None  # the most that it may be billed for, where usage is unknown
    cost: float | None = None
    tier: str | None = None
    lowered: int | None = None  # the limit on its tokens, if --max-cost could pay for no more
    after: int | None = None  # how many parts of its reply had come before it


class BatchRecord(Record):
    """Its line is written before the batch is created, and again when it has an id."""

    label: str
    created: float  # seconds since 1970
    attempts: tuple[int, ...]
    id: str | None = None  # the provider's
    lost: bool | None = None  # whether the provider does not show it, though it may exist


class EpisodeRecord(EpisodeResult):
    question: str
    generation: int


# In the order in which a run writes them.
FILES: dict[type[Record], str] = {
    LessonRecord: "lessons.jsonl",
    QuestionRecord: "questions.jsonl",
    AttemptRecord: "attempts.jsonl",
    BatchRecord: "batches.jsonl",
    StudyPlace: "studies.jsonl",
    TurnPlace: "replies.jsonl",
    EpisodeRecord: "episodes.jsonl",
}


class FamilyRecord(Record):
    version: int | str
    boards: int  # for each level asked for: two where levels come in pairs
    sizes: tuple[tuple[int, int, int], ...]  # seeds, levels and generations of each command

    def generations(self, seed: int, level: int) -> int:
        return max((g for seeds, n, g in self.sizes if seed < seeds and level < n), default=0)

    @property
    def trials(self) -> int:
        """How many trials all the commands asked for together."""
        seeds = sorted({0, *(size[0] for size in self.sizes)})
        levels = sorted({0, *(size[1] for size in self.sizes)})
        return self.boards * sum(
            (seed_end - seed) * (level_end - level) * self.generations(seed, level)
            for seed, seed_end in pairwise(seeds)
            for level, level_end in pairwise(levels)
        )


class SuiteRecord(Record):
    description: str
    headline: str
    paired: bool
    fixed_examples: bool = False
    options: dict[str, bool]
    examples: dict[str, int | str]  # family and version
    tests: dict[str, FamilyRecord]
    trials: int | None = None  # the size of an adaptive test, whose rounds are the tests' sizes
    finished: bool = True  # False while an adaptive test may choose more
    version: int | str | None = None  # of its levels; None in a run from before it was stored

    @property
    def adaptive(self) -> bool:
        return self.trials is not None


class SaltCheck(Record):
    nonce: str
    scrypt: str


class RunRecord(Record):
    """run.json."""

    format: int
    created: str
    settings: dict[str, Any]
    label: str | None = None  # the user's name for the run, which affects no reply
    prompt_name: str | None = None  # of the user's prompt file, without its folder and suffix
    track: Track | None = None  # None for a baseline, and in a run from before there were tracks
    salt_check: SaltCheck | None = None
    price: Price | None = None
    listed: bool = (
        False  # whether the price is from genai-prices, and so each line has its own cost
    )
    versions: dict[str, str]
    levels_fingerprint: str | None = None
    suites: dict[str, SuiteRecord]


def without_keys_in(settings: dict[str, Any]) -> dict[str, Any]:
    """A key in --extra-body does not affect a reply, and must reach no file."""
    if "parameters" not in settings:
        return settings
    return settings | {"parameters": without_secret_fields(settings["parameters"])}


def read_run_record(folder: Path) -> RunRecord:
    path = folder / "run.json"
    content, found = read_bytes(path), FORMAT
    with contextlib.suppress(ValueError, RecursionError, KeyError, TypeError):
        data = json.loads(content)
        found = data["format"]
        record = RunRecord.model_validate(data)
        if found == FORMAT and {"model", "mode", "view", "shots", "study"} <= {*record.settings}:
            return record.model_copy(update={"settings": without_keys_in(record.settings)})
    if found != FORMAT:
        raise UserError(
            f"{path} has format {str(found)[:20]}, and this release of babaisai reads format "
            f"{FORMAT}. Upgrade babaisai."
        )
    raise UserError(f"{path} is damaged, or is not from babaisai. Restore it, or move it away.")
