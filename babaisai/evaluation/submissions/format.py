"""Version 1 of a submission: what its two files hold. See docs/reference/submissions.md.

These classes are the list of allowed fields, both for `submit` and for `verify`.
"""

import math
import re
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from babaisai.errors import printable
from babaisai.models import Price, Usage
from babaisai.runs.format import Track
from babaisai.tasks.records import digest

FORMAT = 1
SUMMARY, REPLIES = "summary.json", "replies.jsonl"

MAX_BYTES = {SUMMARY: 1_000_000, REPLIES: 20_000_000}
MAX_LINES = 50_000
MAX_REPLY = 100_000  # characters
MAX_TRIALS = 20_000
MAX_LEVELS = 10_000  # that have to be made again, with the examples
MAX_SEEDS = 100
_MAX_AMOUNT = 10**12  # of tokens, dollars or anything else


def _one_line(text: str) -> str:
    if printable(text).splitlines() != [text] or not text.strip():
        raise ValueError("must be one line of plain text")
    return text


def _https(link: str) -> str:
    if not re.fullmatch(r"""https://[\w.-]+(/[^\s"'<>\\]*)?""", link):
        raise ValueError("must be an address such as https://example.org/page")
    return link


def _in_range(amounts: Usage | Price) -> Usage | Price:
    if not all(0 <= (amount or 0) <= _MAX_AMOUNT for amount in vars(amounts).values()):
        raise ValueError(f"must have numbers from 0 to {_MAX_AMOUNT:,}")
    return amounts


Name = Annotated[str, Field(max_length=200), AfterValidator(_one_line)]
Count = Annotated[int, Field(ge=0, le=_MAX_AMOUNT)]
Positive = Annotated[int, Field(ge=1, le=10_000)]
Amount = Annotated[float, Field(ge=0, le=_MAX_AMOUNT)]
Share = Annotated[float, Field(ge=0, le=100)]
Tokens = Annotated[Usage, AfterValidator(_in_range)]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class Hashed(Part):
    """Anyone can work the hash out again, so it shows an edit but not who wrote something."""

    hash: Name

    def fresh_hash(self) -> str:
        free = {"hash", *Words.model_fields}
        return digest(self.model_dump(mode="json", exclude=free, exclude_none=True))


class TrialPlace(NamedTuple):
    suite: str
    family: str
    seed: int
    level: int
    generation: int

    def __str__(self) -> str:
        return "trial (" + ", ".join(f"{name} {it}" for name, it in self._asdict().items()) + ")"


class Line(Hashed):
    """A line of replies.jsonl: a trial, or one turn of an episode. The last turn has the score."""

    suite: Name
    family: Name
    seed: Count
    level: Count
    generation: Count
    turn: Count
    question: Name  # a hash of the board, and of all the words and pictures that posed it
    text: str = Field(max_length=MAX_REPLY)
    status: Literal["answered", "truncated", "refused"]
    usage: Tokens | None = None
    tier: Literal["batch"] | None = None
    cost: Amount | None = None  # if the price is `listed`
    outcome: Name | None = None
    correct: bool | None = None

    @property
    def trial(self) -> TrialPlace:
        return TrialPlace(self.suite, self.family, self.seed, self.level, self.generation)


class Words(Part):
    """What the submitter says of the entry. Only these may be edited by hand."""

    name: Name
    notes: Annotated[str, Field(max_length=300), AfterValidator(_one_line)] | None
    link: Annotated[Name, AfterValidator(_https)] | None


class Settings(Part):
    """Those that shape the messages."""

    mode: Name
    view: Name
    shots: Count
    study: bool
    align: bool
    tile_size: Count | None
    max_turns: Count | None
    history: Count | None


class Parameters(Part):
    """Those of the model, or of an agent's server."""

    temperature: float | None = Field(default=None, ge=0)
    top_p: float | None = Field(default=None, ge=0, le=1)
    max_tokens: Count | None = None
    reasoning_effort: Name | None = None
    thinking_budget: Count | None = None
    image_detail: Name | None = None
    extra: bool | None = None  # whether it had an --extra-body, which may hold anything
    mcp: bool | None = None
    rules: bool | None = None
    move_to: bool | None = None


class Round(Part):
    trials: Positive  # the --trials of the command that chose it
    knots: dict[Name, Positive] = Field(min_length=1)  # by family


class Asked(Part):
    """A fixed suite has the seeds, levels and generations of each command, or else has rounds."""

    version: Name
    sizes: tuple[tuple[Positive, Positive, Positive], ...] = Field(default=(), max_length=20)
    trials: Positive | None = None  # the --trials of an adaptive test
    rounds: tuple[Round, ...] = ()


class Overhead(Part):
    """What was spent on study turns and on attempts that failed."""

    usage: Tokens
    cost: Amount


class Claims(Words):
    """The part of the summary from which, with the replies, all the rest follows."""

    format: int
    model: Name
    model_versions: tuple[Name, ...] = Field(max_length=20)
    track: Track | None
    parameters: Parameters
    settings: Settings
    asked: dict[Name, Asked] = Field(min_length=1, max_length=200)  # by suite
    price: Annotated[Price, AfterValidator(_in_range)] | None
    listed: bool  # whether the price is from a list, and so each line has its own cost
    overhead: Overhead

    @property
    def is_baseline(self) -> bool:
        return self.model.startswith("baseline/")


class Scores(Part):
    """In per cent. An adaptive test as a whole has none, as it wins about half by design."""

    trials: Count
    score: Share | None
    low: Share | None
    high: Share | None
    floor: Share | None


class SuiteScores(Scores):
    size: Literal["standard", "smaller", "larger", "grown"]
    families: dict[Name, Scores]


class Horizon(Part):
    """None is infinite. A number beyond the rungs is an extrapolation."""

    unit: Name
    horizon: Amount | None
    low: Amount | None
    high: Amount | None
    floor: Amount | None
    rungs: tuple[Positive, Positive]
    levels: Count

    def as_row(self) -> dict[str, Any]:
        """As a report has a horizon. A submission lacks no trial, so it is no range."""
        row = {name: math.inf if value is None else value for name, value in self}
        return row | {"at_most": row["horizon"]}


class Summary(Hashed, Claims):
    """summary.json."""

    overall: Scores | None  # of the suites that are not adaptive
    suites: dict[Name, SuiteScores]
    horizons: dict[Name, Horizon]  # by scale
    tokens: Tokens | None
    cost: Amount | None
