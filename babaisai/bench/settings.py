"""All the settings of an evaluation. Each is a flag of `eval` and an argument of `evaluate`.

This loads nothing that `babaisai --help` would have to wait for.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from babaisai.files import PathLike
from babaisai.models import Policy, Price, Settings
from babaisai.settings import setting, settings_of
from babaisai.tasks.settings import TaskSettings


@dataclass(frozen=True, kw_only=True, repr=False)  # an address may hold a key
class ModelSettings(Policy, Settings):
    """What each model has of its own."""

    model: Any = setting(
        None,
        "PROVIDER/NAME",
        "openai/NAME, google/NAME, anthropic/NAME, baseline/NAME or human. "
        "May be repeated. Default: the baselines.",
        list[str],
    )
    base_url: str | None = setting(None, "URL", "Another server for the provider's API.")
    concurrency: int | None = setting(None, "N", "Requests at once. Default: 8.", ge=1, le=1_000)
    price: str | Sequence[float] | None = setting(
        None, "IN,OUT[,CACHED[,WRITE]]", "Dollars per million tokens.", str
    )

    def __post_init__(self) -> None:
        Policy.__post_init__(self)
        Settings.__post_init__(self)
        self.given_price()

    def given_price(self) -> Price | None:
        if self.price is None:
            return None
        text = self.price if isinstance(self.price, str) else ",".join(map(str, self.price))
        return Price.parse(text)


@dataclass(kw_only=True, repr=False)
class SharedSettings(TaskSettings):
    """What holds for all models."""

    out: PathLike | None = setting(
        None, "DIR", "Gets a folder for each model. Default: runs.", Path
    )
    max_cost: float | None = setting(
        None,
        "DOLLARS",
        "Stop before the run, with its earlier parts, costs more.",
        ge=0,
        allow_inf_nan=False,
    )
    dry_run: bool = setting(False, None, "Print requests, tokens and price. Send nothing.")
    quiet: bool = setting(False, None, "Show no progress.")


MODEL_SETTINGS = settings_of(ModelSettings)
SETTINGS = {"model": MODEL_SETTINGS["model"]} | settings_of(SharedSettings) | MODEL_SETTINGS
