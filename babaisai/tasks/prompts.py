"""Turn the Jinja blocks of prompts/, and a user's replacements for them, into text."""

import re
import traceback
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, nodes
from jinja2.sandbox import SandboxedEnvironment

from babaisai.errors import UserError, unknown
from babaisai.files import PathLike, read_text, shipped
from babaisai.tasks.records import Parts, digest

BLOCKS = (
    *("game", "task", "positions", "examples", "study"),
    *("notes", "rules", "limit", "test", "turn", "silence"),
)
MAX_PROMPT_BYTES = 1_000_000

_JINJA = SandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_PICTURE = re.compile("\0([0-9]+)\0")  # no text file can hold this character
_COMMENT = re.compile(r"\{#.*?(?:#\}|\Z)", re.DOTALL)


class Prompt:
    """The wording for one mode. Each block comes from the last file that defines it."""

    def __init__(self, *files: PathLike | None) -> None:
        self._files = files
        self._blocks: dict[str, tuple[PathLike, Template]] = {}
        wordings = []
        usual = [shipped("prompts", name) for name in ("limit.jinja", "base.jinja")]
        for file in filter(None, [*usual, *files]):
            # Editors differ in these, and they must not set two runs apart.
            lines = read_text(file, MAX_PROMPT_BYTES).split("\n")
            source = "\n".join(line.rstrip() for line in lines)
            compiled = _compile(source, Path(file))
            self._blocks |= dict.fromkeys(compiled.blocks, (file, compiled))
            wordings.append(_COMMENT.sub("", source).split())
        self.fingerprint = digest(wordings[1:])  # limit.jinja says why it is left out

    @cached_property
    def with_full_rules(self) -> "Prompt":
        """For knots. A run keeps its mode's fingerprint, so that it can hold other suites too."""
        return Prompt(shipped("prompts", "moves.jinja"), *self._files)

    def render(self, block: str, boards: Sequence[str] = (), **variables: Any) -> str:
        """One block's text, in which each of `boards` must appear."""
        if block not in self._blocks:
            return ""
        file, template = self._blocks[block]
        try:
            text = "".join(template.blocks[block](template.new_context(variables)))
        except Exception as error:  # a template is a user's program, and may fail in any way
            frames = traceback.extract_tb(error.__traceback__)
            inside = [frame.lineno or 0 for frame in frames if frame.filename == "<template>"]
            line = template.get_corresponding_lineno(inside[-1]) if inside else 1
            raise UserError(
                f"{file}, line {line}: {error}. "
                f"The block {block} has these variables: {', '.join(sorted(variables))}."
            ) from None
        if not all(board in text for board in boards):
            shown = "example.board" if block == "examples" else "board"
            raise UserError(f"{file}: the block {block} leaves out a board. Add {{{{ {shown} }}}}.")
        return text.strip()


def picture(number: int) -> str:
    """What stands in a template's text for the picture of a message's nth board."""
    return f"\0{number}\0"


def split(*blocks: str) -> Parts:
    """Rendered blocks as the parts of one message."""
    pieces = _PICTURE.split(re.sub(r"\n{3,}", "\n\n", "\n\n".join(blocks)))
    parts = (int(piece) if n % 2 else piece.strip() for n, piece in enumerate(pieces))
    return tuple(part for part in parts if part != "")


@lru_cache(maxsize=32)
def _compile(source: str, file: Path) -> Template:
    try:
        tree = _JINJA.parse(source)
        template = _JINJA.from_string(source)
    except TemplateSyntaxError as error:
        raise UserError(f"{file}, line {error.lineno}: {str(error.message).rstrip('.')}.") from None
    except (RecursionError, SyntaxError):
        raise UserError(f"{file} is nested too deeply. Simplify it.") from None
    for node in tree.body:
        if isinstance(node, nodes.Block):
            if node.name not in BLOCKS:
                raise UserError(
                    f"{file}, line {node.lineno}: {unknown('block', node.name, BLOCKS)}"
                )
        elif line := _stray_line(node):
            raise UserError(
                f"{file}, line {line}: this is outside any block, so it would never be sent. "
                "Put it between {% block task %} and {% endblock %}, or in another block."
            )
    if not template.blocks:
        raise UserError(
            f"{file} has no block. Add one, as in {{% block task %}}...{{% endblock %}}."
        )
    return template


def _stray_line(node: nodes.Node) -> int | None:
    for child in node.nodes if isinstance(node, nodes.Output) else [node]:
        if not isinstance(child, nodes.TemplateData):
            return child.lineno
        if text := child.data.lstrip():
            return child.lineno + child.data.removesuffix(text).count("\n")
    return None
