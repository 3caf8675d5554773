"""A relaxed game, in which all that the real one allows is possible. It refutes without search."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from babaisai.game import Board
from babaisai.game.words import COLOURS, DEFAULT_COLOURS
from babaisai.plans.plan import Plan, Step, goto_for
from babaisai.plans.relaxed.placements import placements, spellable
from babaisai.plans.relaxed.reach import Rules, Stage, begin, names, spread, traits
from babaisai.plans.relaxed.stages import Exits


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
        self._known_exits: dict[Stage, Exits] = {}

    def _spend(self, work: int = 1) -> None:
        self.effort -= work
        if self.effort < 0:
            raise TooWideError

    def _exits(self, stage: Stage) -> Exits:
        if stage not in self._known_exits:
            self._spend()
            self._known_exits[stage] = Exits(self.terrain, stage)
        return self._known_exits[stage]

    def follow(self, steps: tuple[Step, ...], wins: bool = True, exact: bool = False) -> Outlook:
        """Try the steps. With `wins`, the last must win. With `exact`, no change goes unlisted."""
        outlook, moved = Outlook(), 0
        layers: list[dict[Rules, tuple[Stage, int]]] = [{} for _ in range(len(steps) + 1)]
        layers[0][self.start.rules] = self.start, 0
        for done, step in enumerate(steps):
            for stage, unlisted in layers[done].values():
                exits = self._exits(stage)
                for cells, first in zip(exits.reach.tiles, self.start.tiles, strict=True):
                    moved |= first if cells != first or first & exits.move.pushable else 0
                if step.verb == "goto":
                    last = wins and done == len(steps) - 1
                    arrives = exits.reach.might_goto(stage.rules, step.words, last)
                    arrives |= not last and stage is self.start and self._starts_on(step)
                    onward = [(done + 1, stage, 0)] if arrives else []
                else:
                    onward = list(self._changes(exits, steps, done, exact, outlook))
                for end, after, extra in onward:
                    known, least = layers[end].get(after.rules, (after, unlisted + extra))
                    after = after if known is after else known.join(after)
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
        """Whether a YOU starts on the goto's object. Even on WIN, that is no win before a move."""
        named = [group for group in self.start.objects if names(step.words, group.kind)]
        return any(self.start.movers() & group.maybe for group in named)

    def _changes(
        self, exits: Exits, steps: tuple[Step, ...], done: int, exact: bool, outlook: Outlook
    ) -> Iterator[tuple[int, Stage, int]]:
        """Each way for one move to do the next steps: (steps done, next stage, unlisted)."""
        unlisted = 0 if exact else len(exits.rules)
        for end, group in exits.move.groups_doing(steps, done, unlisted):
            self._spend()
            if after := exits.after(group):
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
                exits, left = self._exits(stage), length - spent
                choices = exits.move.changes
                if left == 1:
                    choices = [c for c in choices if _hopeful(exits, (c,), 0)]
                for group in exits.move.groups(choices, left):
                    self._spend()
                    hopeful = group and _hopeful(exits, group, left - len(group))
                    if hopeful and (after := exits.after(group)):
                        layer = layers[spent + len(group)]
                        known = layer.get(steps + group)
                        layer[steps + group] = known.join(after[0]) if known else after[0]
        plans = (
            Plan((*steps, goto_for(noun, colour or DEFAULT_COLOURS.get(noun), stage.rules)))
            for steps, stage in layers[length].items()
            for noun, colour in self._exits(stage).reach.met(stage.rules, wins=True)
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
            firm = frozenset(rule for rule in kept if placements(self.terrain, still, rule))
            if before == (rules, firm):
                break
        if reach.met(rules, wins=True):
            return None
        if not reach.you:
            return "nothing is YOU"
        if any("win" in traits(rules, group.kind).properties for group in reach.objects):
            return "no YOU can ever get to an object that is WIN"
        return "no object can ever be made WIN"


def _hopeful(exits: Exits, changes: tuple[Step, ...], left: int) -> bool:
    """A quick test of the rules after some changes: something must move, and something win."""
    targets = _targets(exits.rules, exits.nouns, changes)
    return "you" in targets and (left > 0 or "win" in targets)


@lru_cache(maxsize=4096)
def _targets(before: Rules, nouns: frozenset[str], changes: tuple[Step, ...]) -> frozenset[str]:
    rules = before ^ {change.words for change in changes}
    subjects = nouns.union(rule[-1] for rule in rules)
    return frozenset(rule[-1] for rule in rules if rule[-3] in subjects)
