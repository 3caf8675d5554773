"""The tutorial's commands run in order, and print what the page shows."""

import re
import shlex
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs/tutorial.md").read_text(encoding="utf-8")
# Each command, with the output that the page shows before the next command, if any.
STEPS = re.findall(r"```sh\nbabaisai (.*)\n```\n[^`]*(?:```text\n([^`]*)```)?", PAGE)


def lines(text):
    """Without padding, and without prices, which change with the installed genai-prices."""
    return [re.sub(r"\$[\d.]+", "$", line.rstrip()) for line in text.splitlines()]


def pattern(shown):
    return "".join(
        r"(.*\n)*" if line == "..." else re.escape(line) + "\n" for line in lines(shown or "...")
    )


def test_the_commands_print_what_the_page_shows(cli, server, tmp_path, monkeypatch):
    monkeypatch.delenv("BABAISAI_SALT", raising=False)
    assert len(STEPS) == len(re.findall(r"^babaisai ", PAGE, re.MULTILINE))
    assert sum(bool(shown) for _, shown in STEPS) == PAGE.count("```text")
    sent = []
    for command, shown in STEPS:
        before = len(server.requests)
        arguments = shlex.split(command.replace("http://127.0.0.1:8000/v1", server.url()))
        result = cli(*arguments, env={"COLUMNS": "80"})
        printed = "\n".join(lines(result.stderr + result.stdout)) + "\n"
        assert result.returncode == 0, printed
        assert re.fullmatch(pattern(shown), printed), f"{command} printed:\n{printed}"
        sent.append(len(server.requests) - before)
    # Only the hosted and the local run send anything: neither the dry run nor the resumed one.
    assert [count for count in sent if count] == [80, 80]
    assert (tmp_path / "level.png").exists()
    report = (tmp_path / "runs/report.html").read_text(encoding="utf-8")
    assert all(name in report for name in ("baseline/goto", "gpt-5-mini", "my-model"))
