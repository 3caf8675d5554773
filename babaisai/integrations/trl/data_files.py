"""Write rows as they come, in the layouts that Hugging Face `datasets` loads with images."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

from babaisai.errors import UserError
from babaisai.integrations.trl.rows import Row

_ROW_GROUP = 1_000
_PICTURES_IN_A_FOLDER = 1_000


def write_rows(rows: Iterator[Row], out: Path, overwrite: bool) -> None:
    """Nothing appears at `out` until all is written, so no half file passes for a whole one."""
    kind = out.suffix.lower()
    if kind not in (".parquet", ".jsonl", ""):
        raise UserError(f"Cannot write {out}. Give --out NAME.parquet, NAME.jsonl or a folder.")
    if kind == ".parquet" and not find_spec("pyarrow"):
        raise UserError(
            'Parquet needs pyarrow. In the clone, run: pip install ".[parquet]". '
            "Or give --out NAME.jsonl, which needs nothing."
        )
    file = out if kind else out / "metadata.jsonl"  # the name that `datasets` looks for
    pictures = file.with_name(f"{out.stem}-images" if kind else "images")
    targets = [file] if kind == ".parquet" else [pictures, file]
    for target in targets:
        _check_free(target, overwrite, is_folder=target is pictures)
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=file.parent) as folder:
        draft = Path(folder, file.name)
        if kind == ".parquet":
            _write_parquet(rows, draft)
        else:
            _write_lines(rows, draft, pictures.name, column="image" if kind else "file_name")
        for target in targets:
            if target is pictures and target.exists():
                shutil.rmtree(target)
            if Path(folder, target.name).exists():  # rows of text have no pictures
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


def _write_lines(rows: Iterator[Row], path: Path, pictures: str, column: str) -> None:
    """JSON Lines, with each picture in a file of its own."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for number, row in enumerate(rows):
            if "image" in row:
                name = f"{pictures}/{number // _PICTURES_IN_A_FOLDER:04}/{number:07}.png"
                (path.parent / name).parent.mkdir(parents=True, exist_ok=True)
                (path.parent / name).write_bytes(row.pop("image"))
                row = {column: name} | row
            file.write(json.dumps(row) + "\n")


def _write_parquet(rows: Iterator[Row], path: Path) -> None:
    import pyarrow as pa  # here, as each worker process imports this file
    from pyarrow.parquet import ParquetWriter

    rows = (
        row | {"image": {"bytes": row["image"], "path": None}} if "image" in row else row
        for row in rows
    )
    group = list(islice(rows, _ROW_GROUP))
    with ParquetWriter(path, _schema(group[0]), compression="zstd") as writer:
        while group:
            writer.write_table(pa.Table.from_pylist(group, writer.schema))
            group = list(islice(rows, _ROW_GROUP))


def _schema(row: Row) -> Any:
    """The note in its metadata is how `datasets` knows a column of images."""
    import pyarrow as pa

    # Only `rung` and `pushes` can be null, and in a curriculum the first rows may all lack them.
    schema = pa.Table.from_pylist([{k: 0 if v is None else v for k, v in row.items()}]).schema
    if "image" not in row:
        return schema
    image = pa.field("image", pa.struct({"bytes": pa.binary(), "path": pa.string()}))
    plain = [field for field in schema if not pa.types.is_nested(field.type)]
    features = {field.name: {"dtype": str(field.type), "_type": "Value"} for field in plain}
    note = {"info": {"features": {"image": {"_type": "Image"}, **features}}}
    return schema.set(0, image).with_metadata({"huggingface": json.dumps(note)})
