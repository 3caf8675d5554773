"""Choose the example and test levels of a suite and seed, or read a folder of levels as a suite.

Asking for more only adds to the end, so a larger run or another control has the same levels.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import count, cycle, islice
from pathlib import Path

from babaisai.errors import UserError
from babaisai.files import PathLike, shipped
from babaisai.game import load_board, load_levels
from babaisai.levels import Level, draw, load_family
from babaisai.levels.family import Family
from babaisai.plans import solve
from babaisai.tasks.records import LevelRecord, digest
from babaisai.tasks.suites import NumberedLevel, Suite

_MOST_REPEATS = 50  # in a row; after that the family has run out of boards, and may repeat

Draw = tuple[LevelRecord, ...]  # one level, or a pair


def example_levels(suite: Suite, seed: int, shots: int, salt: str = "") -> list[LevelRecord]:
    """The families take turns. Which one leads, and so may have one more, goes round by seed."""
    if suite.stored:
        return list(suite.stored.examples[seed][:shots])
    if suite.fixed_examples:
        seed, salt = 0, ""

    def stream(family: str) -> Iterator[LevelRecord]:
        for (levels,) in _fresh([family], seed, "example", salt):
            yield from levels

    streams = [stream(family) for family in suite.examples]
    first = seed % max(len(streams), 1)
    return [next(each) for each in islice(cycle(streams), first, first + shots)]


def levels_to_test(suite: Suite, seed: int, draws: int, salt: str = "") -> list[NumberedLevel]:
    """Family by family, the levels of that many draws."""
    if suite.fixed:
        return [NumberedLevel(level, 0, None) for level in suite.fixed]
    if stored := suite.stored:
        return [t for t in stored.tests[seed] if t.number < draws * stored.boards[t.level.family]]
    if suite.knots:
        return [
            NumberedLevel(_knot(family, load_family(family), seed, index, salt), index, None)
            for family, rung in zip(suite.tests, suite.knots, strict=True)
            for index in range(min(draws, rung.knots))
        ]
    groups = [suite.tests] if suite.same_objects else [(family,) for family in suite.tests]
    cast = "shared" if suite.same_objects else ""
    found: dict[str, list[NumberedLevel]] = {family: [] for family in suite.tests}
    for group in groups:
        for index, row in enumerate(islice(_fresh(group, seed, "test", salt, cast), draws)):
            for family, levels in zip(group, row, strict=True):
                pair = index if suite.paired and len(levels) > 1 else None
                for level in levels:
                    found[family].append(NumberedLevel(level, len(found[family]), pair))
    return [level for levels in found.values() for level in levels]


def practice_level(horizontal: bool, is_knot: bool) -> LevelRecord:
    path = shipped("envs", "practice-knot.txt" if is_knot else "practice.txt")
    board = replace(load_board(path), horizontal=horizontal)
    solution = solve(board)
    return LevelRecord(
        family="practice",
        version=1,
        fingerprint=digest(str(board)),
        board=str(board),
        plan=str(solution.plan),
        moves=solution.moves,
        minimal=True,
        unique=True,
    )


def suite_of_files(folder: PathLike, prepare: Callable[[LevelRecord], LevelRecord]) -> Suite:
    """Each level is a family of its own."""
    found: list[tuple[str, LevelRecord | str]] = []
    for file in load_levels(folder):
        if file.board is None:
            found.append((file.name, str(file.problem)))
            continue
        wins = file.solution and file.board.play(file.solution).won
        board = str(file.board)
        level = LevelRecord(
            family=file.name,
            version=digest(board),
            fingerprint=digest(board),
            board=board,
            moves=file.solution if wins else None,
        )
        found.append((file.name, level))
    levels, name = usable_levels(folder, found, prepare), Path(folder).resolve().name
    tests = tuple(level.family for level in levels)
    return Suite(name, f"The levels of {name}.", (), tests, "valid", fixed=levels)


def usable_levels(
    folder: PathLike,
    found: Iterable[tuple[str, LevelRecord | str]],
    prepare: Callable[[LevelRecord], LevelRecord],
) -> tuple[LevelRecord, ...]:
    """Each name has a level or a fault. Faults, and what `prepare` refuses, are listed."""
    levels, skipped = [], []
    for name, level in found:
        try:
            if isinstance(level, str):
                raise UserError(level)
            levels.append(prepare(level))
        except UserError as error:
            skipped.append(f"\n  {name}: {error}")
    if not levels:
        raise UserError(f"{folder} has no level that can be used.{''.join(skipped)}")
    if skipped:
        total = len(levels) + len(skipped)
        warnings.warn(f"Skipping {len(skipped)} of {total} levels:{''.join(skipped)}", stacklevel=3)
    return tuple(levels)


def _fresh(
    families: Sequence[str], seed: int, split: str, salt: str, cast: str = ""
) -> Iterator[list[Draw]]:
    """A draw of each family, from the same index, again and again, leaving out repeats."""
    seen: set[str] = set()
    repeats = 0
    for index in count():
        draws = [draw(name, seed, index, split=split, salt=salt, cast=cast) for name in families]
        records = [tuple(map(level_record, levels)) for levels in draws]
        boards = {level.board for levels in records for level in levels}
        if boards & seen and repeats < _MOST_REPEATS:
            repeats += 1
            continue
        if boards & seen:
            seen.clear()
        seen |= boards
        repeats = 0
        yield records


@lru_cache(maxsize=1024)  # for each round of each run, until the `family` is read anew
def _knot(name: str, family: Family, seed: int, index: int, salt: str) -> LevelRecord:
    return level_record(draw(name, seed, index, salt=salt)[0])


def level_record(level: Level) -> LevelRecord:
    texts = {"board": str(level.board), "plan": str(level.plan), "fingerprint": level.fingerprint}
    return LevelRecord.model_validate(vars(level) | texts)
