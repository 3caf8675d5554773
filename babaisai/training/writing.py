"""Write rows as they come, in the layouts that Hugging Face `datasets` loads with images."""

import itertools
import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from babaisai.errors import UserError

Row = dict[str, Any]
Write = Callable[[list[Row]], None]

_ROW_GROUP = 1_000
_PICTURES_IN_A_FOLDER = 1_000
_TYPES = {"version": "int64", "seed": "int64", "unique": "bool"}


@contextmanager
def writing(out: Path, overwrite: bool) -> Iterator[Write]:
    """Nothing appears at `out` until all is written, so no half file passes for a whole one."""
    kind = out.suffix.lower()
    if kind not in (".parquet", ".jsonl", ""):
        raise UserError(f"Cannot write {out}. Give --out NAME.parquet, NAME.jsonl or a folder.")
    file = out if kind else out / "metadata.jsonl"  # the name that `datasets` looks for
    pictures = file.with_name(f"{out.stem}-images" if kind else "images")
    targets = [file] if kind == ".parquet" else [pictures, file]
    for target in targets:
        _check_free(target, overwrite, is_folder=target is pictures)
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=file.parent) as folder:
        draft = Path(folder, file.name)
        column = "image" if kind else "file_name"
        writer = _parquet(draft) if kind == ".parquet" else _lines(draft, pictures.name, column)
        with writer as write:
            yield write
        for target in targets:
            if target is pictures and target.exists():
                shutil.rmtree(target)
            Path(folder, target.name).replace(target)


def _check_free(target: Path, overwrite: bool, is_folder: bool) -> None:
    if not target.exists():
        return
    ours = target.is_dir() == is_folder and all(
        entry.stem.isdigit() and (entry.is_dir() or entry.suffix == ".png")
        for entry in target.rglob("[!.]*")
    )
    if not ours:
        raise UserError(f"{target} exists, and is not from this command. Give another --out.")
    if not overwrite:
        raise UserError(f"{target} exists. Give another --out, or --overwrite.")


@contextmanager
def _lines(path: Path, pictures: str, column: str) -> Iterator[Write]:
    """JSON Lines, with each picture in a file of its own."""
    numbers = itertools.count()

    def write(rows: list[Row]) -> None:
        for row in rows:
            folder, place = divmod(number := next(numbers), _PICTURES_IN_A_FOLDER)
            name = f"{pictures}/{folder:04}/{number:07}.png"
            if place == 0:
                (path.parent / name).parent.mkdir(parents=True)
            (path.parent / name).write_bytes(row.pop("image"))
            file.write(json.dumps({column: name} | row) + "\n")

    with path.open("w", encoding="utf-8", newline="\n") as file:
        yield write


@contextmanager
def _parquet(path: Path) -> Iterator[Write]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    waiting: list[Row] = []
    writer = None

    def flush() -> None:
        nonlocal writer
        writer = writer or ParquetWriter(path, _schema(waiting[0]), compression="zstd")
        writer.write_table(pa.Table.from_pylist(waiting, writer.schema))
        waiting.clear()

    def write(rows: list[Row]) -> None:
        waiting.extend(row | {"image": {"bytes": row["image"], "path": None}} for row in rows)
        if len(waiting) >= _ROW_GROUP:
            flush()

    try:
        yield write
        if waiting:
            flush()
    finally:
        if writer:
            writer.close()


def _schema(row: Row) -> Any:
    """The note in its metadata is how `datasets` knows a column of images."""
    import pyarrow as pa

    types = {name: _TYPES.get(name, "string") for name in row if name != "image"}
    features = {name: {"dtype": kind, "_type": "Value"} for name, kind in types.items()}
    note = {"info": {"features": {"image": {"_type": "Image"}, **features}}}
    image = pa.struct({"bytes": pa.binary(), "path": pa.string()})
    return pa.schema([("image", image), *types.items()], {"huggingface": json.dumps(note)})
