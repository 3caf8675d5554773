"""The `generate` command."""

from pathlib import Path
from typing import Annotated

import typer

from babaisai.errors import UserError, printable

app = typer.Typer()


@app.command()
def generate(
    families: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FAMILY",
            help="Names or family files, which take turns. Default: the paper's 53.",
        ),
    ] = None,
    count: Annotated[int, typer.Option(metavar="N", help="Levels in all.")] = 1000,
    out: Annotated[
        Path,
        typer.Option(
            metavar="PATH",
            help="NAME.parquet, NAME.jsonl, or a folder for JSON Lines and pictures.",
        ),
    ] = Path("levels.parquet"),
    seed: Annotated[int, typer.Option(metavar="N", help="Each family's first seed.")] = 0,
    split: Annotated[
        str, typer.Option(metavar="NAME", help="train, or test for held-out rows.")
    ] = "train",
    chat: Annotated[
        bool, typer.Option("--chat", help="Add an evaluation's prompt and the right completion.")
    ] = False,
    view: Annotated[
        str | None,
        typer.Option("--view", metavar="VIEW", help="With --chat: image (default), text or both."),
    ] = None,
    mode: Annotated[
        str | None,
        typer.Option("--mode", metavar="MODE", help="With --chat: the way to answer, as in eval."),
    ] = None,
    prompt: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="With --chat: Jinja blocks that replace ours."),
    ] = None,
    max_turns: Annotated[
        int | None,
        typer.Option(metavar="N", help="With --chat: replies in an episode. Default: 30."),
    ] = None,
    tile_size: Annotated[int, typer.Option(metavar="N", help="Pixels for each cell.")] = 32,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Processes. Default: one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace what an earlier run wrote to --out.")
    ] = False,
) -> None:
    """Write certified levels to train on, with picture, text, plan and moves."""
    from babaisai.integrations.trl.dataset import write_dataset

    posing = {"view": view, "mode": mode, "prompt": prompt, "max_turns": max_turns}
    given = {name: value for name, value in posing.items() if value is not None}
    if given and not chat:
        raise UserError(f"--{next(iter(given)).replace('_', '-')} shapes a prompt. Add --chat.")
    count = write_dataset(
        families or [],
        out.expanduser(),
        count,
        seed=seed,
        tile_size=tile_size,
        split=split,
        chat=given if chat else None,
        workers=workers,
        scheduler=scheduler,
        overwrite=overwrite,
    )
    print(printable(f"Wrote {count:,} {'level' if count == 1 else 'levels'} to {out}"))
