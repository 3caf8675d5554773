"""The running package as a wheel, whether it is a checkout or was installed. No registry has it."""

import base64
import hashlib
import re
from importlib.metadata import distribution, version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from babaisai.files import shipped

_PACKAGE = Path(__file__).parents[2]
_METADATA = ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE")


def write_wheel(folder: Path) -> None:
    """Beside it, `constraints.txt` holds its dependencies to the versions that are in use here."""
    installed = distribution("babaisai")
    release = f"babaisai-{installed.version}"
    about = f"{release}.dist-info"
    files = _files_in(_PACKAGE, "babaisai")
    for data in ("prompts", "envs"):
        files |= _files_in(shipped(data), f"babaisai/_data/{data}")
    published = shipped("results", "published.toml")
    files["babaisai/_data/results/published.toml"] = published.read_bytes()
    files |= {f"{about}/{name}": (installed.read_text(name) or "").encode() for name in _METADATA}
    record = "".join(f"{name},sha256={_hash(it)},{len(it)}\n" for name, it in files.items())
    files[f"{about}/RECORD"] = f"{record}{about}/RECORD,,\n".encode()

    folder.mkdir(parents=True)
    with ZipFile(folder / f"{release}-py3-none-any.whl", "w") as wheel:
        for name, content in files.items():
            entry = ZipInfo(name)  # with no date, so that all tasks share one layer of an image
            entry.external_attr = 0o644 << 16
            wheel.writestr(entry, content, ZIP_DEFLATED)
    needed = (re.split(r"[^\w-]", it)[0] for it in installed.requires or () if ";" not in it)
    (folder / "constraints.txt").write_text("".join(f"{it}=={version(it)}\n" for it in needed))


def _files_in(folder: Path, name_in_wheel: str) -> dict[str, bytes]:
    return {
        f"{name_in_wheel}/{path.relative_to(folder).as_posix()}": path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path.parent.name != "__pycache__"
    }


def _hash(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
