"""Suites: which families give the examples, which give the tests, and what counts as right."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from babaisai.errors import UserError, unknown
from babaisai.files import PathLike, line_of, parse_toml, read_text, read_toml, shipped
from babaisai.levels import families, load_family
from babaisai.levels.family import expanded
from babaisai.levels.ladder.rungs import Ladder
from babaisai.levels.layout import Layout
from babaisai.levels.names import EVERY_RUNG, FAMILY_FILE, check_name, shipped_name
from babaisai.tasks.records import LevelRecord

MAX_NESTING = 100  # files that include one another
OPTIONS = ("same_objects", "allow_none", "explain_all")  # as a run folder lists them
_NEEDS_BOTH = "a suite needs both examples and tests, or else rotate, or include"


class Size(NamedTuple):
    seeds: int = 5
    levels: int = 1  # for each family and seed
    generations: int = 5


USUAL_SIZE = Size()


class NumberedLevel(NamedTuple):
    level: LevelRecord
    number: int  # within its family and seed
    pair: int | None  # shared by two levels that count only together


class Rung(NamedTuple):
    family: str  # its name
    pushes: int
    knots: int  # how many it has


@dataclass(frozen=True, eq=False)
class StoredLevels:
    """A suite's levels as an earlier run holds them. No family is loaded, and no salt is needed."""

    examples: Sequence[Sequence[LevelRecord]]  # for each seed
    tests: Sequence[Sequence[NumberedLevel]]  # for each seed
    example_versions: dict[str, int | str]
    boards: dict[str, int]  # for each family, in one level: two where they come in pairs
    salt_check: dict[str, str]  # empty unless that run was private


@dataclass(frozen=True)
class Suite:
    """One set of examples and its tests. Families are given by name, or by the path of a file."""

    name: str
    description: str
    examples: tuple[str, ...]
    tests: tuple[str, ...]
    headline: str = "exact"
    same_objects: bool = False
    paired: bool = False
    allow_none: bool = False
    explain_all: bool = False
    fixed: tuple[LevelRecord, ...] = ()  # levels from files, which stand in for drawn ones
    fixed_examples: bool = False  # the same for every seed and salt
    size: Size = USUAL_SIZE  # where the flags give none
    stored: StoredLevels | None = None  # of a frozen test set, which stand in for drawn ones
    knots: tuple[Rung, ...] = ()  # for each of the tests, if those are knots
    adaptive: bool = False  # whether each run chooses among the knots, by its own results
    version: int | str | None = None  # of its levels, if it states one

    @property
    def is_drawn(self) -> bool:
        """Whether any number of seeds and levels can be had."""
        return not (self.fixed or self.stored or self.knots)

    @property
    def example_versions(self) -> dict[str, int | str]:
        if self.stored:
            return self.stored.example_versions
        return {family.name: family.version for family in map(load_family, self.examples)}

    @property
    def has_ladder(self) -> bool:
        if self.stored:
            return any(test.level.choices for test in self.stored.tests[0])
        tests = () if self.fixed else self.tests
        return any(isinstance(load_family(test).source, Ladder) for test in tests)


class _SuiteFile(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, str_strip_whitespace=True)

    description: str = ""
    version: int | None = Field(None, ge=1)
    include: list[str] = []
    rotate: list[str] = []
    examples: list[str] = []
    tests: list[str] = []
    headline: Literal["exact", "valid"] = "exact"
    same_objects: bool = False
    paired: bool = False
    allow_none: bool = False
    explain_all: bool = False
    fixed_examples: bool = False
    adaptive: bool = False
    seeds: int = Field(USUAL_SIZE.seeds, ge=1, le=10_000)
    levels: int = Field(USUAL_SIZE.levels, ge=1, le=10_000)
    generations: int = Field(USUAL_SIZE.generations, ge=1, le=1_000)

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if self.include:
            if extra := sorted(self.model_fields_set - {"include", "description"}):
                raise ValueError(f"include cannot go with {extra[0]}. Move that to another file")
        elif self.rotate:
            if self.examples or self.tests or len(self.rotate) < 2:
                raise ValueError("rotate takes two or more families, and no examples or tests")
        elif not self.tests:
            raise ValueError(_NEEDS_BOTH)
        return self


def suites() -> dict[str, str]:
    """The name and description of each suite that we ship."""
    return {name: read_toml(path, _SuiteFile).description for name, path in _shipped().items()}


def is_shipped(name: str) -> bool:
    """Whether a name is that of one of our suites or families, or of a turn of a rotation."""
    suite, slash, family = name.partition("/")
    return bool(shipped_name(name) or (suite in _shipped() and (not slash or shipped_name(family))))


def load_suites(names: PathLike | Sequence[PathLike]) -> tuple[Suite, ...]:
    """The suites behind some names: of our suites, of a user's files, or of single families."""
    loader = _Loader()
    listed = names if isinstance(names, list | tuple) else [names]
    found = _distinct(chain.from_iterable(loader.load(str(name), Path()) for name in listed))
    if not found:
        raise UserError("No suite was given. Name one, such as paper.")
    for suite in found:
        pairs = {load_family(family).pair for family in (*suite.examples, *suite.tests)}
        if "impossible" in pairs and not suite.allow_none:
            warnings.warn(
                f"The suite {suite.name} has boards that cannot be won, but its prompt does not "
                "allow that answer. Add allow_none = true to its file.",
                stacklevel=2,
            )
    return found


class _Loader:
    """Reads each file once, however many others include it."""

    def __init__(self) -> None:
        self._done: dict[Path, tuple[Suite, ...]] = {}
        self._open: list[Path] = []

    def load(self, name: str, folder: Path) -> tuple[Suite, ...]:
        if own := FAMILY_FILE.fullmatch(name):
            path = folder / own["path"]
            if path.suffix.lower() == ".jsonl":
                tests = tuple(expanded(folder / name))
                return (_of_knots(Suite(path.name, f"The knots of {path.name}.", (), tests)),)
            if own["name"] or {"board", "kind"} & parse_toml(read_text(path), path).keys():
                return (_of_one_family(str(folder / name)),)
            return self._file(path)
        if name in _shipped():
            return self._file(_shipped()[name])
        if family := shipped_name(name):
            return (_of_one_family(family),)
        rotation = _shipped().get(name.partition("/")[0])
        for suite in self._file(rotation) if rotation else ():
            if suite.name == name:
                return (suite,)
        if os.path.isdir(folder / name):  # noqa: PTH112
            raise UserError(f"{name} is a folder. Only `eval --suite` takes a run folder.")
        if "/" in name and not rotation and not name.startswith("env/"):
            raise UserError(f"There is no suite or run folder {name[:200]!r}. Check the path.")
        check_name(name)
        raise unknown("suite", name, [*_shipped(), *families()])

    def _file(self, path: Path) -> tuple[Suite, ...]:
        whole = path.resolve()
        if whole in self._open:
            raise UserError(f"{path} includes itself. Take it out of the list.")
        if len(self._open) == MAX_NESTING:
            raise UserError(f"{path} lies over {MAX_NESTING} includes deep. Include it directly.")
        if whole not in self._done:
            self._open.append(whole)
            file = read_toml(path, _SuiteFile)
            self._done[whole] = self._included(file, path) or _suites_in(file, path)
            self._open.pop()
        return self._done[whole]

    def _included(self, file: _SuiteFile, path: Path) -> tuple[Suite, ...]:
        found: list[Suite] = []
        for name in file.include:
            try:
                found += self.load(name, path.parent)
            except UserError as error:
                if (path.parent / name).is_file():  # the error names the file that is at fault
                    raise
                raise _at_line(path, "include", name, error) from None
        return _distinct(found)


def _shipped() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("envs", "suites").glob("*.toml"))}


def _distinct(found: Iterable[Suite]) -> tuple[Suite, ...]:
    by_name: dict[str, Suite] = {}
    for suite in found:
        if by_name.setdefault(suite.name, suite) != suite:
            raise UserError(f"Two different suites are named {suite.name!r}. Rename a file.")
    return tuple(by_name.values())


@cache
def _main_suites() -> tuple[Suite, ...]:
    groups = "paper", "shuffled", "frontier", "ladder"
    return tuple(suite for group in groups for suite in _Loader().load(group, Path()))


def _of_one_family(name: str) -> Suite:
    """A family as the first suite that tests it would pose it, or else with its own examples."""
    for suite in _main_suites():
        if name in suite.tests:
            return replace(suite, name=name, tests=(name,))
    family = load_family(name)
    version = family.version if shipped_name(name) else None
    suite = Suite(family.name, family.description, (name,), (name,), version=version)
    if family.knots:
        return _of_knots(replace(suite, examples=()))
    if isinstance(family.source, Layout):
        return suite
    if isinstance(family.source, Ladder):
        (ladder,) = _Loader().load("ladder", Path())
        own = {key: getattr(suite, key) for key in ("name", "description", "tests", "version")}
        return replace(ladder, **own)
    paired = family.pair == "twins"
    return replace(suite, headline="valid", paired=paired, allow_none=True, explain_all=True)


def _of_knots(suite: Suite) -> Suite:
    """By default it has every knot once, and short knots as its examples."""
    rungs = tuple(
        Rung(family.name, family.knots.rung, len(family.knots))
        for family in map(load_family, suite.tests)
        if family.knots
    )
    if len(rungs) < len(suite.tests):
        raise UserError(f"The suite {suite.name} tests knots and other families. Split it in two.")
    return replace(
        suite,
        examples=suite.examples or (expanded(EVERY_RUNG)[0],),
        headline="valid",
        explain_all=True,
        fixed_examples=True,
        size=Size(1, max(rung.knots for rung in rungs), 1),
        knots=rungs,
    )


def check_size(suite: Suite, given: Mapping[str, Any]) -> None:
    """Refuse what flags, or a suite's file, ask of knots in vain."""
    seeds, levels, generations = (given.get(name) or 0 for name in Size._fields)
    if seeds > 1:
        raise UserError(
            f"{suite.name} has the same knots in every seed. Leave out --seeds.", "seeds"
        )
    if suite.adaptive and (levels or generations > 1):
        name = "levels" if levels else "generations"
        raise UserError(
            f"{suite.name} is an adaptive test, which chooses its own knots and asks each once. "
            f"Give its size as --trials, in place of --{name}.",
            name,
        )
    fewest = min(suite.knots, key=lambda rung: rung.knots)
    if levels > fewest.knots:
        raise UserError(
            f"{fewest.family} has only {fewest.knots} of the {levels:,} knots that --levels asks "
            "for. Leave it out to have them all, and give --generations to ask each again.",
            "levels",
        )


def _suites_in(file: _SuiteFile, path: Path) -> tuple[Suite, ...]:
    options = file.model_dump(exclude={"include", "rotate", "examples", "tests", *Size._fields})
    options["size"] = Size(file.seeds, file.levels, file.generations)
    examples, tests, rotation = (
        _families(path, key, getattr(file, key)) for key in ("examples", "tests", "rotate")
    )
    if any(load_family(name).knots for name in tests):
        suite = _of_knots(Suite(path.stem, examples=examples, tests=tests, **options))
        given = file.model_dump(include={*Size._fields}, exclude_unset=True)
        try:
            check_size(suite, given)
        except UserError as error:
            cause = str(error).replace("--", "")
            raise UserError(
                f"{path}, line {line_of(read_text(path), error.setting)}: {cause}"
            ) from None
        return (replace(suite, size=suite.size._replace(**given)),)
    if file.adaptive or any(load_family(name).knots for name in (*rotation, *examples)):
        raise UserError(f"{path}: adaptive, and knots as examples, are only for tests of knots.")
    if not (rotation or examples):
        raise UserError(f"{path}: {_NEEDS_BOTH}.")
    if not rotation:
        return (Suite(path.stem, examples=examples, tests=tests, **options),)
    return tuple(
        Suite(
            f"{path.stem}/{load_family(held_out).name}",
            examples=tuple(family for family in rotation if family != held_out),
            tests=(held_out,),
            **options,
        )
        for held_out in rotation
    )


def _families(path: Path, key: str, names: list[str]) -> tuple[str, ...]:
    """The families of one key of a suite file, with paths that lead from its folder."""
    found: dict[str, str] = {}
    for name in names:
        own = FAMILY_FILE.fullmatch(name)
        family = str(path.parent / name) if own else name.removeprefix("env/")
        try:
            named = {shipped_name(it) or load_family(it).name: it for it in expanded(family)}
        except UserError as error:
            raise _at_line(path, key, name, error) from None
        if twice := named.keys() & found:
            raise _at_line(path, key, name, f"{key} has {min(twice)!r} twice. Remove one.")
        found |= named
    return tuple(found.values())


def _at_line(path: Path, key: str, name: str, error: object) -> UserError:
    return UserError(f"{path}, line {line_of(read_text(path), key, name)}: {error}")
