"""The `generate` command."""

from pathlib import Path
from typing import Annotated

import typer

from babaisai.errors import printable

app = typer.Typer()


@app.command()
def generate(
    families: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FAMILY]...",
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
    """Write certified levels of the training split, with picture, text, plan and moves."""
    from babaisai.training.dataset import write_dataset

    write_dataset(
        families or [],
        out.expanduser(),
        count,
        seed=seed,
        tile_size=tile_size,
        workers=workers,
        scheduler=scheduler,
        overwrite=overwrite,
    )
    print(printable(f"Wrote {count:,} {'level' if count == 1 else 'levels'} to {out}"))
