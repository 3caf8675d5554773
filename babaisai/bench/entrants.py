"""From what a user names to models, each with its folder, its price and its usual pace."""

import re
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from babaisai.bench.baselines import BASELINES, Baseline
from babaisai.bench.lessons import Design
from babaisai.bench.protocol import make_protocol
from babaisai.bench.records import digest
from babaisai.cores import usable_cores
from babaisai.errors import UserError, unknown
from babaisai.files import PathLike
from babaisai.models import PROVIDERS, Model, Provider, Settings, as_model, load_model


@dataclass(frozen=True)
class Entrant:
    model: Model
    concurrency: int  # unless the user says otherwise
    free: bool = False

    def folder(self, out: Path) -> Path:
        name = re.sub(r"[^A-Za-z0-9._-]+", "-", self.model.name).strip(".-")
        return out / (name if 0 < len(name) <= 100 else f"{name[:80]}model-{digest(name)[:8]}")


def as_list(models: Any) -> list[Any]:
    return list(models) if isinstance(models, list | tuple) else [] if models is None else [models]


def load_entrants(
    models: Sequence[Any],
    design: Design,
    settings: Settings,
    base_url: str | None,
    need_key: bool,
    closing: ExitStack,
) -> list[Entrant]:
    """With no models, the baselines. The adversary joins them where validity is the headline."""
    harder = any(suite.headline == "valid" and not suite.fixed for suite in design.suites)
    entrants = []
    for model in models or list(BASELINES)[: 4 if harder else 3]:
        if not isinstance(model, str):
            # A user's code may not be safe in two threads, as with a model on one GPU.
            entrants.append(Entrant(as_model(model), 8 if isinstance(model, Provider) else 1))
        elif model == "human":
            from babaisai.play import HumanModel

            entrants.append(Entrant(closing.enter_context(HumanModel()), 1, free=True))
        elif model.startswith("baseline/"):
            cores = min(usable_cores(), 8)
            entrants.append(Entrant(Baseline(model, design.protocol.mode), cores, free=True))
        elif model.partition("/")[0] in PROVIDERS:
            entrants.append(Entrant(load_model(model, settings, base_url, need_key), 8))
        else:
            name = model.partition("/")[2] or model
            known = [f"{provider}/{name}" for provider in PROVIDERS]
            raise unknown("model", model, [*known, *BASELINES, "human"])
    named = [model for model in models if isinstance(model, str)]
    if (settings.given() or base_url) and not any(m.startswith(PROVIDERS) for m in named):
        warnings.warn(
            "--base-url and the sampling settings have no effect here. They are only for models "
            f"named {', '.join(f'{provider}/...' for provider in PROVIDERS)}.",
            stacklevel=3,
        )
    folders = [entrant.folder(Path()).name.lower() for entrant in entrants]
    if twice := [name for name in folders if folders.count(name) > 1]:
        raise UserError(f"Two models would share the folder {twice[0]}. Drop or rename one.")
    return entrants


def default_out(design: Design, prompt: PathLike | None) -> Path:
    """`runs`, or a folder in it for each control, so that trying one takes no further flag."""
    given, usual = design.protocol, make_protocol(design.protocol.mode)
    labels = [given.mode] * (given.mode != "plan")
    for name in ("view", "shots", "tile_size", "max_turns", "history"):
        if getattr(given, name) not in (getattr(usual, name), None):
            labels.append(f"{name.replace('_', '-')}-{getattr(given, name)}")
    labels += ["no-study"] * (usual.study and not given.study and given.shots > 0)
    labels += [f"prompt-{Path(prompt).stem}"] if prompt else []
    labels += ["private"] * bool(design.salt)
    return Path("runs", "_".join(labels))
