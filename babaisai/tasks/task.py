"""All that an evaluation asks, which is the same for every model. Lessons are built as needed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from babaisai.errors import UserError
from babaisai.game.words import CORE_PROPERTIES, PROPERTIES, is_noun
from babaisai.models import AnswerForm
from babaisai.play.explanations import glossary, names_on, standing_names
from babaisai.tasks.draws import example_levels, levels_to_test, practice_level
from babaisai.tasks.lessons import Facts, Lesson, Question, Wording
from babaisai.tasks.modes.mode import Mode
from babaisai.tasks.prompts import Prompt, split
from babaisai.tasks.records import (
    LessonRecord,
    LevelRecord,
    QuestionRecord,
    board_of,
    lesson_id,
    question_id,
)
from babaisai.tasks.settings import TaskSettings
from babaisai.tasks.suites import NumberedLevel, Rung, Size, Suite


@dataclass(eq=False)
class Task:
    settings: TaskSettings
    suites: tuple[Suite, ...]
    mode: Mode
    prompt: Prompt
    # The knots of each family that an adaptive test has chosen so far. Each run has its own.
    chosen: Counter[str] = field(default_factory=Counter)
    _lessons: dict[tuple[Any, ...], Lesson] = field(default_factory=dict, repr=False)

    def size(self, suite: Suite, family: str | None = None) -> Size:
        """A family of knots may have fewer levels than its suite."""
        given = (getattr(self.settings, name) for name in Size._fields)
        size = Size(*(value or usual for value, usual in zip(given, suite.size, strict=True)))
        if family is None or not suite.knots:
            return size
        most = sum(rung.knots for rung in self._rungs(suite) if rung.family == family)
        return size._replace(levels=min(size.levels, most))

    def _rungs(self, suite: Suite) -> tuple[Rung, ...]:
        if suite.adaptive:
            return tuple(rung._replace(knots=self.chosen[rung.family]) for rung in suite.knots)
        return suite.knots

    @property
    def adaptive(self) -> Suite | None:
        """The adaptive test, which is then the only suite."""
        return self.suites[0] if self.suites[0].adaptive else None

    def has_independent_levels(self, suite: Suite) -> bool:
        """Whether no examples vary with the seed, which would tie a seed's levels together."""
        return suite.fixed_examples or not self.settings.shots

    def suites_and_seeds(self) -> list[tuple[Suite, int]]:
        """One pair for each lesson, seed by seed."""
        every = [(suite, seed) for suite in self.suites for seed in range(self.size(suite).seeds)]
        return sorted(every, key=lambda place: place[1])

    def lesson(self, suite: Suite, seed: int, levels: int | None = None) -> Lesson:
        """By default, with the levels that are asked."""
        if levels is None:
            suite, levels = replace(suite, knots=self._rungs(suite)), self.size(suite).levels
        key = suite.name, seed, levels, suite.knots, self.settings.align, self.mode.version
        if key not in self._lessons:
            tests = levels_to_test(suite, seed, levels, self.settings.salt)
            self._lessons[key] = self._build(suite, seed, tests)
        return self._lessons[key]

    def sample(self, suite: Suite) -> Lesson:
        """The first level of each family in seed 0, which shows what the rest are like."""
        return self.lesson(suite, 0, 1)

    def practice(self) -> Lesson:
        """The first suite's instructions, no examples, and one board that is never tested."""
        settings = self.settings.model_copy(update={"shots": 0, "study": False})
        facts = self.sample(self.suites[0]).questions[0].facts
        level = practice_level(facts.horizontal, facts.is_knot)
        return replace(self, settings=settings).pose(level)

    def pose(self, *levels: LevelRecord) -> Lesson:
        """The first suite's lesson in seed 0, with only this level or pair as its questions."""
        tests = [NumberedLevel(level, number, None) for number, level in enumerate(levels)]
        return self._build(self.suites[0], 0, tests)

    @cached_property
    def boards(self) -> dict[str, Counter[str]]:
        """For each suite and family, the boards of one level: two where they come in pairs."""
        return {
            suite.name: Counter(question.record.family for question in self.sample(suite).questions)
            for suite in self.suites
        }

    def trials_per_seed(self, suite: Suite) -> int:
        sizes = ((n, self.size(suite, family)) for family, n in self.boards[suite.name].items())
        return sum(boards * size.levels * size.generations for boards, size in sizes)

    @property
    def trials(self) -> int:
        return sum(self.size(suite).seeds * self.trials_per_seed(suite) for suite in self.suites)

    def covers(self, question: QuestionRecord, generation: int) -> bool:
        """Whether a stored trial is one of this task's."""
        if not (suite := self._by_name.get(question.suite)):
            return False
        size = self.size(suite, question.family)
        return (
            question.level < self.boards[question.suite][question.family] * size.levels
            and question.seed < size.seeds
            and generation < size.generations
        )

    @cached_property
    def _by_name(self) -> dict[str, Suite]:
        return {suite.name: suite for suite in self.suites}

    def _build(self, suite: Suite, seed: int, tests: list[NumberedLevel]) -> Lesson:
        settings = self.settings
        examples = example_levels(suite, seed, settings.shots, settings.salt)
        boards = [board_of(example.board) for example in examples]
        explained = standing_names(suite.explain_all) | names_on(boards)
        if self.mode.has_full_rules:
            explained |= {*CORE_PROPERTIES}
        wording = self._wording(suite, explained, tests)

        examples = [wording.as_sent(example) for example in examples]
        answers = [self.mode.example_answer(example) for example in examples]
        blocks = [wording.block(name) for name in ("game", "task", "positions")]
        if examples:
            shown = [wording.shown(board, number) for number, board in enumerate(boards)]
            listed = [{"board": b, "answer": a} for b, a in zip(shown, answers, strict=True)]
            blocks.append(wording.block("examples", shown, examples=listed))
        if settings.study:
            blocks.append(wording.block("study"))
        parts = split(*blocks)
        record = LessonRecord(
            id=lesson_id(suite.name, seed, parts, examples),
            suite=suite.name,
            seed=seed,
            parts=parts,
            examples=tuple(examples),
        )
        last_example = answers[-1] if answers else None
        questions = [
            self._question(test, record, wording, explained, last_example)
            for test in (_with_stated_limits(tests) if self.mode.takes_moves else tests)
        ]
        message = wording.message(parts, boards, AnswerForm("notes"), cache=True)
        return Lesson(record, message, tuple(questions), wording)

    def _wording(self, suite: Suite, names: frozenset[str], tests: list[NumberedLevel]) -> Wording:
        first = tests[0].level
        renaming = first.renaming
        if any(test.level.renaming != renaming for test in tests):
            raise UserError(
                f"The suite {suite.name} tests renamed and plain families. Split it in two."
            )
        variables: dict[str, Any] = {
            **glossary(names, renaming),
            "word": {name: renaming.get(name, name) for name in CORE_PROPERTIES},
            "legend": sorted((shown, real) for real, shown in renaming.items()),
            "horizontal": not suite.fixed and board_of(first.board).horizontal,
            "view": self.settings.view,
            "study": self.settings.study,
            "max_turns": self.settings.max_turns,
            "allow_none": suite.allow_none,
            "explain_all": suite.explain_all,
            "knots": bool(suite.knots),
        }
        prompt = self.prompt.with_full_rules if variables["knots"] else self.prompt
        has_full_rules = self.mode.has_full_rules or variables["knots"]
        return Wording(prompt, self.settings, renaming, variables, has_full_rules)

    def _question(
        self,
        test: NumberedLevel,
        lesson: LessonRecord,
        wording: Wording,
        explained: frozenset[str],
        last_example: str | None,
    ) -> Question:
        level, board = wording.as_sent(test.level), board_of(test.level.board)
        new = names_on([board]) - explained
        differs = board.horizontal != wording.variables["horizontal"]
        horizontal = board.horizontal if differs else None
        notes = wording.block("notes", horizontal=horizontal, **glossary(new, wording.renaming))
        left, limit = self.mode.moves_left(level, 0), level.move_limit
        parts = split(notes, wording.block_with_board("test", board, left, move_limit=limit))
        record = QuestionRecord(
            id=question_id(lesson.id, test.number, parts, level),
            suite=lesson.suite,
            family=level.family,
            seed=lesson.seed,
            level=test.number,
            lesson=lesson.id,
            pair=test.pair,
            parts=parts,
            test=level,
        )
        facts = Facts(
            renaming=tuple(wording.renaming.items()),
            names=explained | new,
            horizontal=board.horizontal,
            allow_none=wording.variables["allow_none"],
            last_example=last_example,
            move_limit=limit,
            is_knot=level.rung is not None,
        )
        properties = [
            wording.renaming.get(name, name) for name in facts.names if name in PROPERTIES
        ]
        form = AnswerForm(
            self.mode.answer,
            nouns=tuple(sorted(filter(is_noun, facts.names))),
            properties=tuple(sorted(properties)),
            may_give_up=facts.allow_none or self.mode.interactive,
        )
        return Question(record, wording.message(parts, [board], form), facts, wording, notes)


def _with_stated_limits(tests: list[NumberedLevel]) -> Iterator[NumberedLevel]:
    """An unwinnable board gets the limit of its look-alike, as its own would give it away."""
    levels = {(test.level.family, test.number): test.level for test in tests}
    for test in tests:
        level = test.level
        if level.plan == "none":
            alike = levels.get((level.family, test.number ^ 1), level)  # they are drawn in pairs
            level = level.model_copy(update={"stated_limit": alike.move_limit})
        yield test._replace(level=level)
