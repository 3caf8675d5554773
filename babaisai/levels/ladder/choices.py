"""The rooms of a ladder level: its choices, then the tolls and the gates that decide them.

Each choice bars the way until one of its two options is taken, and either option clears it. A coin
says which is right. The room looks the same either way: only a later room shows the answer. That
is a toll, where one of two nouns has to be made DEFEAT, or a gate, which one of them has to open.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from babaisai.levels.ladder.floor_plan import Room
from babaisai.levels.level import Choice
from babaisai.levels.randomness import SeededRandom
from babaisai.plans import Step

_GATES_IN_A_ROOM = 5


class Pair(NamedTuple):
    right: str
    wrong: str


@dataclass
class Draft:
    """A level, room by room, with the steps that win it."""

    rng: SeededRandom
    depth: int
    player: str
    nouns: list[str]  # not used yet; those at the end may have no sprite
    rooms: list[Room] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    passable: list[Pair] = field(default_factory=list)  # the noun that each option lets one pass
    tolls: list[Pair] = field(default_factory=list)  # the wrong noun of each will be DEFEAT
    doors: list[str] = field(default_factory=list)  # objects that have to stay harmless
    harmless: str = ""  # what every scarce word is
    heirs: Pair | None = None  # the objects to which YOU can be handed

    def __post_init__(self) -> None:
        self.goal = self.thing()
        self.prize = Pair(self.goal, "#")  # what the goal is in the end
        self.draw(f"{self.player}<")

    def thing(self) -> str:
        """A noun for an object on the board."""
        return self.nouns.pop(0)

    def word(self) -> str:
        """A noun that has no object at the start."""
        return self.nouns.pop()

    def hazard(self) -> str:
        return self.rng.pick(("stop", "defeat"))

    def toss(self, one: str, other: str) -> Pair:
        return Pair(*self.rng.shuffled((one, other)))

    def draw(self, picture: str, **nouns: str) -> None:
        """Add a room. `{a}` is an object of the noun `a`, and `{A}` is its word."""
        words = {name.upper(): noun.upper() for name, noun in nouns.items()}
        rows = picture.format(**nouns, **words).strip().split("\n")
        self.rooms.append([row.split() for row in rows])

    def choose(self, kind: str, right: Step, wrong: Step) -> None:
        self.steps.append(right)
        self.choices.append(Choice(kind, len(self.steps), str(wrong), decided=self.depth))

    def finish(self) -> None:
        """Add the rooms that decide the choices, and the goal."""
        for toll in self.tolls:
            self._pass_word(toll.wrong, toll.right, "defeat")
        if self.heirs:  # the wrong one dies at its toll; any other choice is felt only at the goto
            self._pass_word(self.heirs.wrong, self.heirs.right, "defeat")
            self.choices = [
                replace(choice, decided=len(self.steps)) if choice.kind == "hand-over" else choice
                for choice in self.choices
            ]
        else:
            self.draw("{A} IS YOU", a=self.player)
        if len(self.steps) < self.depth - 1:
            self._pass_word(*self.prize, "win")
        else:
            self.draw("{A} IS WIN \n {B} # #", a=self.prize.right, b=self.prize.wrong)
        self._gates()
        self.steps.append(Step("goto", (self.prize.right,)))

    def _pass_word(self, noun: str, stuck: str, target: str) -> None:
        """A word that has to be pushed into a rule, and beside it one that cannot move."""
        room = """
            # {B}  # #  #
            > {A}< . IS {T}"""
        self.draw(room, a=noun, b=stuck, t=target)
        self.steps.append(_make(noun, target))

    def _gates(self) -> None:
        """A gate has two doorways, and one passable object lets the player through.

        The first gate of the chain has rock in one doorway, so it settles one choice. That bars a
        doorway of the next gate, which settles another, and so on. Then the gates are shuffled.
        """
        chain = self.rng.shuffled(self.passable)
        needed = [pair.right for pair in chain] + ["."]
        barred = ["#"] + [pair.wrong for pair in chain]
        gates = list(zip(needed, barred, strict=True)) if chain else []
        gates = self.rng.shuffled(gates + [(door, "#") for door in self.doors])
        for start in range(0, len(gates) or 1, _GATES_IN_A_ROOM):
            columns = [[">", ">"]]
            for gate in gates[start : start + _GATES_IN_A_ROOM]:
                columns += [self.rng.shuffled(gate), [".", "."]]
            is_last = start + _GATES_IN_A_ROOM >= len(gates)
            columns[len(columns) - bool(gates) :] = [[self.goal, "."] if is_last else ["<", "<"]]
            self.rooms.append(list(zip(*columns, strict=True)))


def _make(noun: str, target: str) -> Step:
    return Step("make", (noun, "is", target))


def _break(noun: str, target: str) -> Step:
    return Step("break", (noun, "is", target))


def _scarce(draft: Draft) -> None:
    """One word can turn either of two barriers into something harmless."""
    a, b = draft.thing(), draft.thing()
    draft.harmless = harmless = draft.harmless or draft.word()
    room = """
        {A} IS .   > >
        <   .  {H} # >
        {B} IS .   > >"""
    draft.draw(room, a=a, b=b, h=harmless)
    draft.draw("{A} IS {T} \n {B} IS {T}", a=a, b=b, t=draft.hazard())
    opened = draft.toss(a, b)
    draft.passable.append(opened)
    draft.choose("scarce", _make(opened.right, harmless), _make(opened.wrong, harmless))


def _hazard(draft: Draft) -> None:
    """STOP or DEFEAT lies in the way, and has to go to one of two nouns."""
    a, b, hazard = draft.thing(), draft.thing(), draft.hazard()
    room = """
        {A} IS .   > >
        <   .  {T} # >
        {B} IS .   > >"""
    draft.draw(room, a=a, b=b, t=hazard)
    spared = draft.toss(a, b)
    draft.passable.append(spared)
    draft.choose("hazard", _make(spared.wrong, hazard), _make(spared.right, hazard))


def _shift(draft: Draft) -> None:
    """A door's rule can be broken only by giving its STOP or DEFEAT to one of two nouns."""
    a, b, door, hazard = draft.thing(), draft.thing(), draft.thing(), draft.hazard()
    room = """
        {A} IS .   > #
        {D} IS {T} > {d}<
        {B} IS .   > #"""
    draft.draw(room, a=a, b=b, d=door, t=hazard)
    spared = draft.toss(a, b)
    draft.passable.append(spared)
    draft.steps.append(_break(door, hazard))
    draft.choose("shift", _make(spared.wrong, hazard), _make(spared.right, hazard))


def _transform(draft: Draft) -> None:
    """The goal has to become one of two things, and only one of those can ever be WIN."""
    a, b = draft.word(), draft.word()
    room = """
        > > .   IS {A}
        > # {G} .  <
        > > .   IS {B}"""
    draft.draw(room, a=a, b=b, g=draft.goal)
    draft.prize = prize = draft.toss(a, b)
    draft.choose("transform", _make(draft.goal, prize.right), _make(draft.goal, prize.wrong))


def _hand_over(draft: Draft) -> None:
    """YOU has to go to one of two objects, and a toll will make one of them DEFEAT."""
    a, b = draft.thing(), draft.thing()
    room = """
        {A} IS .   >
        {P} IS YOU >
        {B} IS .   >"""
    draft.draw(room, a=a, b=b, p=draft.player)
    draft.draw("{a}< < {b}<", a=a, b=b)
    draft.heirs = heirs = draft.toss(a, b)
    draft.steps.append(_break(draft.player, "you"))
    draft.choose("hand-over", _make(heirs.right, "you"), _make(heirs.wrong, "you"))


def _order(draft: Draft) -> None:
    """Two doors must be opened, and whichever is first decides what a third object becomes."""
    a, b, changing, hazard = draft.word(), draft.word(), draft.thing(), draft.hazard()
    doors = {a: draft.thing(), b: draft.thing()}
    room = """
        {C} .  {A} #   #
        {D} IS {T} #   #
        >   .  .   {d} {e}<
        {E} IS {T} #   #
        {C} .  {B} #   #"""
    draft.draw(room, a=a, b=b, c=changing, d=doors[a], e=doors[b], t=hazard)
    first, second = toll = draft.toss(a, b)
    draft.tolls.append(toll)
    draft.doors.append(changing)
    draft.steps.append(_break(doors[first], hazard))
    draft.choose("order", _make(changing, first), _make(changing, second))
    draft.steps += [_break(doors[second], hazard), _make(changing, second)]


class Kind(NamedTuple):
    build: Callable[[Draft], None]
    steps: int  # with its toll
    things: int  # the nouns that it takes for objects
    words: int = 0  # and for words alone
    tolls: int = 0
    once: bool = False  # a level can have only one


KINDS = {
    "scarce": Kind(_scarce, steps=1, things=2, words=1),
    "hazard": Kind(_hazard, steps=1, things=2),
    "shift": Kind(_shift, steps=2, things=3),
    "transform": Kind(_transform, steps=1, things=0, words=2, once=True),
    "hand-over": Kind(_hand_over, steps=3, things=2, tolls=1, once=True),
    "order": Kind(_order, steps=5, things=3, words=2, tolls=1),
}
