"""The commands on single levels: `list`, `show`, `solve` and `check`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import typer

from babaisai.cli.options import SALT, TILE_SIZE, argument, option, switch
from babaisai.errors import UserError, printable
from babaisai.levels.names import parse_level_name

if TYPE_CHECKING:
    from babaisai.game import Board
    from babaisai.levels import Level
    from babaisai.plans import Solution
    from babaisai.tasks.records import LevelRecord

app = typer.Typer()

Topic = Literal["families", "suites", "baselines", "tutorial"]
Form = Literal["grid", "table", "dense"]

LEVEL = argument(..., "LEVEL", "A family, FAMILY:SEED, a tutorial level or a file.")
SEED = option(None, "N", "The seed, for a family.  [default: 0]")
INDEX = option(0, "N", "Which of the seed's test levels.", min=0)
SUITE = option(None, "NAME", "Take the level that a trial of this suite has.")
BUDGET = option(1_000_000, "N", "States to search before answering undecided.")
JSON = switch("--json", "Print the result as JSON.")

_SPENT = "The search used up its budget. Raise --budget."


@app.command("list")
def list_command(
    topic: Topic | None = argument(None, None, "Only these."),
    levels_from: Path | None = option(None, "DIR", "List the level files in a folder instead."),
) -> None:
    """List the families, suites, baselines and tutorial levels."""
    from babaisai.evaluation.transports.baselines import BASELINES
    from babaisai.game import load_levels
    from babaisai.levels import families, load_family
    from babaisai.levels.lookup import tutorial
    from babaisai.tasks.suites import suites

    if levels_from:
        files = load_levels(levels_from)
        return _print_listing({level.name: level.problem or level.title for level in files})
    listings = {
        "families": lambda: {name: load_family(name).description for name in families()},
        "suites": suites,
        "baselines": lambda: BASELINES,
        "tutorial": lambda: {level.name: level.title for level in tutorial()},
    }
    if topic:
        return _print_listing(listings[topic]())
    for name, listing in listings.items():
        print(f"{name.title()}:")
        _print_listing(listing(), indent="  ")
        print()


def _print_listing(descriptions: dict[str, str], indent: str = "") -> None:
    width = min(24, max(map(len, descriptions)))
    for name, description in descriptions.items():
        print(printable(f"{indent}{name:{width}}  {description}"))


@app.command()
def show(
    level: str = LEVEL,
    seed: int | None = SEED,
    index: int = INDEX,
    suite: str | None = SUITE,
    out: Path | None = option(
        None,
        "PATH",
        "Save the picture (.png) or the level file (.txt). With --prompt, a folder for "
        "the prompt and its pictures.",
        "--out",
        "-o",
    ),
    form: Form | None = option(None, None, "Print a text view as models get it."),
    tile_size: int = TILE_SIZE,
    prompt: bool = switch("--prompt", "Print the full prompt for this suite or family."),
    view: str | None = option(None, None, "With --prompt: image, text or both, as in eval."),
    mode: str | None = option(None, None, "With --prompt: plan, moves, probe, play or replan."),
    salt: str = SALT,
) -> None:
    """Show a level as text or a picture, with its plan; or the full prompt."""
    if prompt:
        from babaisai.evaluation.preview import prompt_messages, transcript

        name, seed = parse_level_name(level, seed)
        flags = {"mode": mode, "view": view, "salt": salt, "tile_size": tile_size}
        messages = prompt_messages(suite or name, seed, name if suite else None, index, **flags)
        return print(printable(transcript(messages, out)))

    board, drawn = _find(level, seed, index, suite, salt)
    renaming = drawn.renaming if drawn else None
    if out:
        _save(board, out, tile_size, renaming)
    if form:
        from babaisai.views import as_text

        print(as_text(board, form, renaming))
    else:
        print(printable(str(board)))
    print(f"\nRules: {', '.join(map(str, board.rules)) or 'none'}")
    if drawn:
        _print_reference(drawn)
    if out:
        print(f"Saved {printable(str(out))}")


def _find(
    level: str, seed: int | None, index: int, suite: str | None, salt: str
) -> tuple["Board", "Level | LevelRecord | None"]:
    if suite is None:
        from babaisai.levels.lookup import find_board
        from babaisai.play.log import refuse_log

        refuse_log(level)
        return find_board(level, seed, index, salt)
    from babaisai.evaluation.preview import trial_level
    from babaisai.tasks.records import board_of

    found = trial_level(suite, *parse_level_name(level, seed), index, salt)
    return board_of(found.board), found


def _save(board: "Board", path: Path, tile_size: int, renaming: dict[str, str] | None) -> None:
    suffix = path.suffix.lower()
    if suffix == ".png":
        from babaisai.views import png

        data = png(board, tile_size, renaming)
    elif suffix in (".txt", ".level"):
        data = f"{board}\n".encode()
    else:
        raise UserError(f"Cannot tell what to save as {path.name}. End it with .png or .txt.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def _print_reference(level: "Level | LevelRecord") -> None:
    proven = "the only shortest plan" if level.unique else "a shortest plan, among others"
    if not level.minimal:
        proven = "it wins; a shorter plan is not ruled out"
    if level.pushes:
        proven = f"no win has fewer than its {level.pushes} pushes"
    print(f"Plan: {level.plan}")
    if level.moves:
        print(f"Moves: {level.moves}")
    print(f"Proven: {proven if level.moves else 'unwinnable'}")
    for choice in level.choices:
        trap = f"{choice.wrong} would go on until step {choice.decided}"
        print(f"Choice at step {choice.step} ({choice.kind}): {trap}")
    if level.renaming:
        pairs = (f"{real.upper()} as {shown.upper()}" for real, shown in level.renaming.items())
        print(f"Models see: {', '.join(pairs)}")


@app.command()
def solve(
    level: str = LEVEL,
    seed: int | None = SEED,
    index: int = INDEX,
    suite: str | None = SUITE,
    gif: Path | None = option(None, "FILE", "Save the moves as an animated GIF."),
    tile_size: int = TILE_SIZE,
    budget: int = BUDGET,
    salt: str = SALT,
    as_json: bool = JSON,
) -> None:
    """Find a shortest plan and its moves, or prove that there is none. Knots go by pushes."""
    from babaisai import plans

    board, drawn = _find(level, seed, index, suite, salt)
    found = None if drawn and drawn.rung else plans.solve(board, budget)
    if found is None or (found.verdict == "undecided" and not found.moves):
        found = _by_pushes(board, budget) or found or plans.Solution("undecided", reason=_SPENT)
    plan = str(found.plan) if found.plan else None
    _print_result(as_json, verdict=found.verdict, plan=plan, moves=found.moves, reason=found.reason)
    if gif and not found.moves:
        raise UserError(f"There are no winning moves to animate, so {gif} was not written.")
    if gif and found.moves:
        from babaisai.views import save_gif

        gif.parent.mkdir(parents=True, exist_ok=True)
        save_gif(board, found.moves, gif, tile_size, drawn.renaming if drawn else None)


def _by_pushes(board: "Board", budget: int) -> "Solution | None":
    """A knot is too deep for the search by plans, even when it is saved as a level file."""
    from babaisai.levels.knots.search import MOST_POSITIONS, fits, shortest_win
    from babaisai.plans import Solution, plan_of
    from babaisai.plans.search.searcher import require_budget

    require_budget(budget)
    if not fits(board) or not (win := shortest_win(board, min(budget, MOST_POSITIONS))).moves:
        return None
    reason = f"No win has fewer than its {win.pushes} pushes. A shorter plan is not ruled out."
    return Solution("solved", plan_of(board, win.moves), win.moves, reason)


@app.command()
def check(
    level: str = LEVEL,
    plan: list[str] = argument(..., "PLAN", 'Such as "make[key is win], goto[key]", or none.'),
    seed: int | None = SEED,
    index: int = INDEX,
    suite: str | None = SUITE,
    budget: int = BUDGET,
    salt: str = SALT,
    as_json: bool = JSON,
) -> None:
    """Say whether a plan is valid: with moves if it is, and with the reason if it is not."""
    from babaisai import plans
    from babaisai.plans.search.checker import as_plan
    from babaisai.plans.search.missteps import first_misstep

    (board, drawn), given = _find(level, seed, index, suite, salt), as_plan(" ".join(plan))
    if drawn and drawn.rung and str(given) == str(drawn.plan):  # which may be too deep to search
        result = plans.Check("valid", drawn.moves, "These moves carry out the plan and win.")
    else:
        result = plans.check(board, given, budget)
    misstep = first_misstep(board, given) if result.verdict == "invalid" else None
    fields = {name: getattr(result, name) for name in ("verdict", "kind", "moves", "reason")}
    _print_result(as_json, **fields, misstep=misstep and misstep.describe(given))


def _print_result(as_json: bool, **fields: str | None) -> None:
    lines = [f"{name.title()}: {value}" for name, value in fields.items() if value]
    print(json.dumps(fields) if as_json else printable("\n".join(lines)))
