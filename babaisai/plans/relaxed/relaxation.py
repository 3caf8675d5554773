"""A relaxed game, in which all that the real one allows is possible. It refutes without search."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from babaisai.game import Board
from babaisai.game.words import COLOURS, DEFAULT_COLOURS
from babaisai.plans.plan import Plan, Step, goto_for
from babaisai.plans.relaxed.placements import is_rule, placings, spellable
from babaisai.plans.relaxed.reach import (
    Reach,
    Rules,
    Stage,
    begin,
    join,
    names,
    spread,
    traits,
    winners,
)
from babaisai.plans.relaxed.stages import Turning

__all__ = ["Outlook", "Relaxation", "TooWideError", "is_rule"]


class TooWideError(Exception):
    """The relaxed game branches too much to be of use."""


@dataclass
class Outlook:
    """What the relaxed game says of some steps."""

    possible: bool = False
    furthest: int = 0  # the most steps that might be done
    unlisted: int = 0  # the fewest unlisted changes that doing them all might take
    sites: dict[tuple[int, int], int] = field(default_factory=dict)  # (step, axis): subject's cells
    fixed: int = 0  # cells that nothing ever enters or leaves
    ends: tuple[Stage, ...] = ()  # what the board might be after them


class Relaxation:
    """For a board of core words. It counts its work, and gives up when `effort` is spent."""

    def __init__(self, board: Board, effort: int, barriers: bool = True) -> None:
        self.terrain, self.start = begin(board, barriers)
        self.effort = effort
        self._turnings: dict[Stage, Turning] = {}

    def _spend(self, work: int = 1) -> None:
        self.effort -= work
        if self.effort < 0:
            raise TooWideError

    def _turning(self, stage: Stage) -> Turning:
        if stage not in self._turnings:
            self._spend()
            self._turnings[stage] = Turning(self.terrain, stage)
        return self._turnings[stage]

    def follow(self, steps: tuple[Step, ...], wins: bool = True, exact: bool = False) -> Outlook:
        """Try the steps, the last of which `wins`. If `exact`, no change goes unlisted."""
        outlook, moved = Outlook(), 0
        layers: list[dict[Rules, tuple[Stage, int]]] = [{} for _ in range(len(steps) + 1)]
        layers[0][self.start.rules] = self.start, 0
        for done, step in enumerate(steps):
            for stage, unlisted in layers[done].values():
                turning = self._turning(stage)
                for cells, first in zip(turning.reach.tiles, self.start.tiles, strict=True):
                    moved |= first if cells != first or first & turning.move.pushable else 0
                if step.verb == "goto":
                    last = wins and done == len(steps) - 1
                    arrives = might_goto(stage.rules, turning.reach, step, last)
                    arrives |= not last and stage is self.start and self._starts_on(step)
                    onward = [(done + 1, stage, 0)] if arrives else []
                else:
                    onward = list(self._changes(turning, steps, done, exact, outlook))
                for end, after, extra in onward:
                    known, least = layers[end].get(after.rules, (after, unlisted + extra))
                    after = after if known is after else join(known, after)
                    layers[end][after.rules] = after, min(least, unlisted + extra)
                    outlook.furthest = max(outlook.furthest, end)
        outlook.possible = bool(layers[-1])
        outlook.ends = tuple(stage for stage, _ in layers[-1].values())
        outlook.unlisted = min((unlisted for _, unlisted in layers[-1].values()), default=0)
        for group in self.start.objects:
            moved |= group.maybe  # an object under a word might come to life and push from there
        outlook.fixed = ~self.terrain.floor | (sum(self.start.tiles) & ~moved if wins else 0)
        return outlook

    def _starts_on(self, step: Step) -> bool:
        """Before the first move, a YOU can be on what is WIN and not have won."""
        rules, _, objects = self.start
        movers = [group for group in objects if "you" in traits(rules, group.kind).properties]
        named = [group for group in objects if names(step.words, group.kind)]
        return any(mover.maybe & group.maybe for mover in movers for group in named)

    def _changes(
        self, turning: Turning, steps: tuple[Step, ...], done: int, exact: bool, outlook: Outlook
    ) -> Iterator[tuple[int, Stage, int]]:
        """Each way for one move to do the next steps: (steps done, next stage, unlisted)."""
        unlisted = 0 if exact else len(turning.rules)
        for end, group in turning.move.groups_doing(steps, done, unlisted):
            self._spend()
            if after := turning.after(group):
                for i in range(done, end):
                    for way in after[1][steps[i].words] if steps[i].verb == "make" else ():
                        cells = way.cells(len(way.tiles) - 3)
                        outlook.sites[i, way.axis] = outlook.sites.get((i, way.axis), 0) | cells
                yield end, after[0], len(group) - (end - done)

    def candidates(self, length: int) -> list[Plan]:
        """Every plan in reference form, with that many changes, that might be valid."""
        layers: list[dict[tuple[Step, ...], Stage]] = [{} for _ in range(length + 1)]
        layers[0][()] = self.start
        for spent in range(length):
            for steps, stage in layers[spent].items():
                turning, left = self._turning(stage), length - spent
                choices = turning.move.changes
                if left == 1:
                    choices = [c for c in choices if _hopeful(turning, (c,), 0)]
                for group in turning.move.groups(choices, left):
                    self._spend()
                    hopeful = group and _hopeful(turning, group, left - len(group))
                    if hopeful and (after := turning.after(group)):
                        layer = layers[spent + len(group)]
                        known = layer.get(steps + group)
                        layer[steps + group] = join(known, after[0]) if known else after[0]
        plans = (
            Plan((*steps, goto_for(noun, colour or DEFAULT_COLOURS.get(noun), stage.rules)))
            for steps, stage in layers[length].items()
            for noun, colour in winners(stage.rules, self._turning(stage).reach)
        )
        return list(dict.fromkeys(plans))

    def hopeless(self, stage: Stage | None = None) -> str | None:
        """Why the board cannot be won, even if each rule that might be made could come and go."""
        stage = stage or self.start
        rules = firm = stage.rules
        colours = [tile for colour in COLOURS for tile in self.terrain.tiles_of.get(colour, ())]
        while True:
            reach = spread(self.terrain, stage._replace(rules=rules), firm)
            still = [c if c.bit_count() == 1 else 0 for c in reach.tiles]
            before = rules, firm
            rules = rules.union(spellable(self.terrain, reach.tiles))
            kept = firm if all(still[tile] for tile in colours) else ()
            firm = frozenset(rule for rule in kept if placings(self.terrain, still, rule))
            if before == (rules, firm):
                break
        if winners(rules, reach):
            return None
        if not reach.you:
            return "nothing is YOU"
        if any("win" in traits(rules, group.kind).properties for group in reach.objects):
            return "no YOU can ever get to an object that is WIN"
        return "no object can ever be made WIN"


def might_goto(rules: Rules, reach: Reach, step: Step, wins: bool) -> bool:
    return any(
        names(step.words, group.kind)
        and group.maybe & reach.you
        and wins == ("win" in traits(rules, group.kind).properties)
        for group in reach.objects
    )


def _hopeful(turning: Turning, changes: tuple[Step, ...], left: int) -> bool:
    """A quick test of the rules after some changes: something must move, and something win."""
    targets = _targets(turning.rules, turning.nouns, changes)
    return "you" in targets and (left > 0 or "win" in targets)


@lru_cache(maxsize=4096)
def _targets(before: Rules, nouns: frozenset[str], changes: tuple[Step, ...]) -> frozenset[str]:
    rules = before ^ {change.words for change in changes}
    subjects = nouns.union(rule[-1] for rule in rules)
    return frozenset(rule[-1] for rule in rules if rule[-3] in subjects)
