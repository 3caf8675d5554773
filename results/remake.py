"""Run the baselines' commands in README.md again, then their submissions and the notebooks."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def commands() -> dict[str, list[str]]:
    """The arguments for each folder in the README's table of baselines."""
    readme = (ROOT / "results" / "README.md").read_text(encoding="utf-8")
    found = re.findall(r"^\| .* `babaisai (eval .*--out (results/[\w/-]+))` \|$", readme, re.M)
    return {folder: shlex.split(command) for command, folder in found}


def main() -> None:
    import nbformat
    from nbclient import NotebookClient

    for folder, arguments in commands().items():
        for run in (ROOT / folder).glob("baseline-*"):
            shutil.rmtree(run)
        subprocess.run([sys.executable, "-m", "babaisai", *arguments], cwd=ROOT, check=True)
    for folder in ("results/knots", "results/ladder"):
        arguments = ["submit", folder, "--out", "leaderboard/submissions"]
        subprocess.run([sys.executable, "-m", "babaisai", *arguments], cwd=ROOT, check=True)
    for path in sorted((ROOT / "notebooks").glob("*.ipynb")):
        notebook = nbformat.read(path, as_version=4)
        NotebookClient(notebook, record_timing=False).execute(cwd=path.parent)
        nbformat.write(notebook, path)


if __name__ == "__main__":
    main()
