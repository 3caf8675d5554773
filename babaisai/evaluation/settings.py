"""The settings of an evaluation. Each is a flag of `eval` and an argument of `evaluate`."""

from pathlib import Path
from typing import Any

from pydantic import field_validator

from babaisai.errors import UserError
from babaisai.models import Policy, Price, Settings
from babaisai.models.keys import without_keys
from babaisai.runs.format import Track
from babaisai.settings import SettingsModel, setting
from babaisai.tasks.settings import CONDITIONS, TaskSettings


class ModelSettings(Policy, Settings):
    """What each model has of its own."""

    model: Any = setting(
        None,
        "PROVIDER/NAME",
        "openai/NAME, google/NAME, anthropic/NAME, baseline/NAME or human. Default: the baselines.",
    )
    label: str | None = setting(
        None, "TEXT", "The model's name in reports.", min_length=1, max_length=200
    )
    track: Track | None = setting(
        None,
        "NAME",
        "unaided if the player can run no code, or tools. Default: tools, unless we know better.",
    )
    base_url: str | None = setting(
        None, "URL", "Another server for the provider's API.", repr=False
    )
    server_moved: bool = setting(False, None, "Go on with a run whose server has a new address.")
    key_variable: str | None = setting(None, "NAME", "The variable that holds the key.", repr=False)
    batch: bool = setting(False, None, "Use the provider's batches: half the price, up to a day.")
    concurrency: int | None = setting(
        None, "N", "The most requests in flight. Default: 8.", ge=1, le=1_000
    )
    price: Price | None = setting(None, "IN,OUT[,CACHED[,WRITE]]", "Dollars per million tokens.")

    @field_validator("price", mode="before")
    @classmethod
    def _read_price(cls, price: Any) -> Price | None:
        if price is None:
            return None
        is_list = hasattr(price, "__iter__") and not isinstance(price, str)
        return Price.parse(",".join(map(str, price)) if is_list else str(price))

    @field_validator("key_variable")
    @classmethod
    def _is_no_key(cls, name: str | None) -> str | None:
        if name is not None and not (name.isidentifier() and without_keys(name) == name):
            raise UserError(  # which does not repeat it, as it may be the key
                "--key-variable takes a variable's name, such as LOCAL_KEY, not the key itself."
            )
        return name


class CommandSettings(SettingsModel):
    """What holds for all models, and does not change what is asked."""

    experiment: Path | None = setting(
        None, "FILE", "A TOML file of models and settings. Flags override it."
    )
    out: Path | None = setting(None, "DIR", "Where each model gets a run folder. Default: runs.")
    max_cost: float | None = setting(
        None,
        "DOLLARS",
        "Stop before the run, with its earlier parts, costs more.",
        ge=0,
        allow_inf_nan=False,
    )
    export_requests: Path | None = setting(
        None, "FILE", "Write what can be asked now as OpenAI batch lines. Send nothing."
    )
    import_replies: Path | None = setting(
        None, "FILE", "Store the replies to exported requests. Send nothing."
    )
    participants: int | None = setting(
        None, "N", "With --model human: run a study, with a private link for each.", ge=1, le=100
    )
    host: str | None = setting(None, "HOST", "Serve the page for people here. Default: 127.0.0.1.")
    port: int | None = setting(
        None, "N", "The port of that page. Default: one that --out decides.", ge=0, le=65_535
    )
    dry_run: bool = setting(False, None, "Print the requests, tokens and price. Send nothing.")
    quiet: bool = setting(False, None, "Show no progress.")

    @property
    def by_files(self) -> bool:
        return bool(self.export_requests or self.import_replies)

    @property
    def sends(self) -> bool:
        return not (self.dry_run or self.by_files)


MODEL_SETTINGS = {name: it for name, it in ModelSettings.model_fields.items() if it.description}
SETTINGS = {
    "model": MODEL_SETTINGS["model"],
    **TaskSettings.model_fields,
    **CommandSettings.model_fields,
    **MODEL_SETTINGS,
}
CROSSED = (*MODEL_SETTINGS, *CONDITIONS)  # a list of their values makes a run for each
OUR_PROMPT = "default"  # in a list of prompt files
