"""All the settings of an evaluation. Each is a flag of `eval` and an argument of `evaluate`.

This loads nothing that `babaisai --help` would have to wait for.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from babaisai.errors import UserError
from babaisai.files import PathLike
from babaisai.models import Policy, Price, Settings
from babaisai.models.keys import without_keys
from babaisai.settings import Origin, setting, settings_of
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
    label: str | None = setting(
        None, "TEXT", "The model's name in reports.", min_length=1, max_length=200
    )
    base_url: str | None = setting(None, "URL", "Another server for the provider's API.")
    server_moved: bool = setting(False, None, "Go on with a run whose server has a new address.")
    key_variable: str | None = setting(None, "NAME", "The variable that holds the key.")
    batch: bool = setting(False, None, "Use the provider's batches: half the price, up to a day.")
    concurrency: int | None = setting(None, "N", "Requests at once. Default: 8.", ge=1, le=1_000)
    price: str | Sequence[float] | None = setting(
        None, "IN,OUT[,CACHED[,WRITE]]", "Dollars per million tokens.", str
    )
    origin: Origin = field(default=Origin(), compare=False)

    def __post_init__(self) -> None:
        Policy.__post_init__(self)
        Settings.__post_init__(self)
        self.given_price()
        name = self.key_variable
        if name is not None and not (name.isidentifier() and without_keys(name) == name):
            raise UserError(  # which does not repeat it, as it may be the key
                "--key-variable takes a variable's name, such as LOCAL_KEY, not the key itself."
            )

    @classmethod
    def of(cls, flags: dict[str, Any], origin: Origin | None = None) -> Self:
        named = {MODEL_SETTINGS[name].name: value for name, value in flags.items()}
        return cls(**named, origin=origin or Origin())

    def given_price(self) -> Price | None:
        if self.price is None:
            return None
        text = self.price if isinstance(self.price, str) else ",".join(map(str, self.price))
        return Price.parse(text)


@dataclass(kw_only=True, repr=False)
class SharedSettings(TaskSettings):
    """What holds for all models."""

    experiment: PathLike | None = setting(
        None, "FILE", "A TOML file of models and settings. Flags override it.", Path
    )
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
    export_requests: PathLike | None = setting(
        None, "FILE", "Write what can be asked now as OpenAI batch lines. Send nothing.", Path
    )
    import_replies: PathLike | None = setting(
        None, "FILE", "Store the replies to exported requests. Send nothing.", Path
    )
    participants: int | None = setting(
        None, "N", "With --model human: a study, with a private link for each.", ge=1, le=100
    )
    host: str | None = setting(None, "HOST", "Of the page for people. Default: 127.0.0.1.")
    port: int | None = setting(
        None, "N", "Of the page for people. Default: one that --out decides.", ge=0, le=65_535
    )
    dry_run: bool = setting(False, None, "Print requests, tokens and price. Send nothing.")
    quiet: bool = setting(False, None, "Show no progress.")

    @property
    def by_files(self) -> bool:
        return bool(self.export_requests or self.import_replies)


MODEL_SETTINGS = settings_of(ModelSettings)
SETTINGS = {"model": MODEL_SETTINGS["model"]} | settings_of(SharedSettings) | MODEL_SETTINGS
