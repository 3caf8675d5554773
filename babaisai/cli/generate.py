"""The `generate` command."""

from pathlib import Path

import typer

from babaisai.cli.options import TILE_SIZE, argument, option, switch
from babaisai.errors import UserError, flag, printable

app = typer.Typer()


@app.command()
def generate(
    families: list[str] | None = argument(
        None, "NAME", "Families, suites, their files or mined files. Default: the paper's 53."
    ),
    count: int | None = option(None, "N", "Levels in all. Default: 1000, or the split's knots."),
    out: Path = option(
        Path("levels.parquet"),
        "PATH",
        "NAME.parquet, NAME.jsonl, or a folder for JSON Lines and pictures.",
    ),
    seed: int = option(0, "N", "Each family's first seed."),
    split: str | None = option(None, "NAME", "train (default), or test for held-out rows."),
    curriculum: bool = switch("--curriculum", "Order the rows by rung, from easy to hard."),
    chat: bool = switch("--chat", "Add an evaluation's prompt and the right completion."),
    view: str | None = option(
        None, "VIEW", "With --chat: image (default), text (for knots) or both.", "--view"
    ),
    mode: str | None = option(
        None, "MODE", "With --chat: the way to answer, as in eval. Knots use moves.", "--mode"
    ),
    prompt: Path | None = option(None, "FILE", "With --chat: Jinja blocks that replace ours."),
    max_turns: int | None = option(None, "N", "With --chat: replies in an episode. Default: 30."),
    tile_size: int = TILE_SIZE,
    workers: int | None = option(None, "N", "Processes. Default: one for each core."),
    scheduler: str | None = option(None, "ADDRESS", "Run on this Dask cluster."),
    overwrite: bool = switch("--overwrite", "Replace what an earlier run wrote to --out."),
) -> None:
    """Write certified levels to train on, with picture, text, plan and moves."""
    from babaisai.integrations.trl.dataset import write_dataset

    posing = {"view": view, "mode": mode, "prompt": prompt, "max_turns": max_turns}
    given = {name: value for name, value in posing.items() if value is not None}
    if given and not chat:
        raise UserError(f"{flag(next(iter(given)))} shapes a prompt. Add --chat.")
    count = write_dataset(
        families or [],
        out.expanduser(),
        count,
        seed=seed,
        tile_size=tile_size,
        split=split,
        curriculum=curriculum,
        chat=given if chat else None,
        workers=workers,
        scheduler=scheduler,
        overwrite=overwrite,
    )
    print(printable(f"Wrote {count:,} {'level' if count == 1 else 'levels'} to {out}"))
