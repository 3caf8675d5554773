"""What mkdocs adds to the site: the help of every command, and the changelog."""

from pathlib import Path

from mkdocs.structure.files import File
from typer.main import get_command

from babaisai.cli import app

CHANGELOG = Path(__file__).parents[1] / "CHANGELOG.md"


def help_sections(command, name, parent=None):
    """A section with the text of `--help`, for a command and for each one below it."""
    context = command.make_context(name, [], parent, resilient_parsing=True, terminal_width=78)
    yield f"\n## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child_name, child in getattr(command, "commands", {}).items():
        yield from help_sections(child, child_name, context)


def on_files(files, config):
    text = CHANGELOG.read_text(encoding="utf-8").replace("](docs/", "](")
    files.append(File.generated(config, CHANGELOG.name, content=text))


def on_page_markdown(markdown, page, **_):
    if page.file.src_uri == "reference/commands.md":
        markdown += "".join(help_sections(get_command(app), "babaisai"))
    # The changelog lies beside docs/ in the repository, and one folder deeper in the site.
    return markdown.replace("../CHANGELOG.md", "CHANGELOG.md")
