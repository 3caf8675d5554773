"""The `mine` command."""

from pathlib import Path

import typer

from babaisai.cli.options import option, switch
from babaisai.errors import UserError, printable
from babaisai.files import expand_home, standing_salt

app = typer.Typer()

_MOST_KNOTS = 100_000


@app.command()
def mine(
    pushes: int | None = option(None, "N", "The rung: the fewest pushes that win, 4 to 256."),
    count: int = option(1, "N", "Knots of this rung and seed that the file should hold."),
    out: Path | None = option(None, "FILE", "A .jsonl file. The same command goes on with it."),
    seed: int = option(0, "N", "Another seed finds other knots."),
    salt: str | None = option(
        None, "SECRET", "Mine a private set. It is safer to set BABAISAI_SALT."
    ),
    workers: int | None = option(None, "N", "Processes. Default: one for each core."),
    scheduler: str | None = option(None, "ADDRESS", "Run on this Dask cluster."),
    check: bool = switch("--check", "Prove the knots of --out again, or else those of the bank."),
) -> None:
    """Search for new knots: small boards whose shortest win is long."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    from babaisai.levels.knots import miner
    from babaisai.levels.knots.knot import HIGHEST_RUNG, LOWEST_RUNG
    from babaisai.workers import check_workers

    if check:
        return _check(expand_home(out) if out else None, pushes)
    if pushes is None or not LOWEST_RUNG <= pushes <= HIGHEST_RUNG:
        raise UserError(f"Give --pushes from {LOWEST_RUNG} to {HIGHEST_RUNG}, as in --pushes 24.")
    if not 1 <= count <= _MOST_KNOTS:
        raise UserError(f"--count must be from 1 to {_MOST_KNOTS:,}, not {count}.")
    if not 0 <= seed < 10**18:
        raise UserError(f"--seed must be 0 or more, with at most 18 digits, not {seed}.")
    if not out or out.suffix.lower() != ".jsonl":
        raise UserError("Name a file that ends in .jsonl, as in --out knots.jsonl.")
    check_workers(workers, scheduler)

    columns = f"knot-{pushes}", BarColumn(), MofNCompleteColumn(), "{task.description}"
    with Progress(*columns, TimeElapsedColumn(), console=Console(stderr=True)) as progress:
        bar = progress.add_task("", total=count)

        def show(found: int, runs: int) -> None:
            progress.update(bar, completed=found, description=f"from {runs:,} runs")

        secret = standing_salt() if salt is None else salt
        new = miner.mine(
            expand_home(out),
            pushes,
            count,
            seed=seed,
            salt=secret,
            workers=workers,
            scheduler=scheduler,
            show=show,
        )
    kind = "private " if secret else ""
    print(printable(f"Added {new:,} {kind}{'knot' if new == 1 else 'knots'} to {out}"))


def _check(file: Path | None, rung: int | None) -> None:
    from babaisai.levels.knots.bank import check_knots

    for name, knots in check_knots(file, rung):
        pushes = [knot.pushes for knot in knots]
        print(
            f"{name}: {len(knots):,} proven, of {min(pushes)} to {max(pushes)} pushes", flush=True
        )
