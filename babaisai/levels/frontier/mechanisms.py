"""The parts that a frontier board is composed of: gates, then an ending, then decoys.

A part only makes a plan likely. The solver decides which plan a board really needs.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from babaisai.game.pieces import Cell
from babaisai.game.words import DEFAULT_COLOURS
from babaisai.levels.frontier.cave import Cave, NoRoomError, Room, Slot

Rule = tuple[str, ...]


@dataclass
class Builder:
    cave: Cave
    nouns: list[str]  # not used yet; the first is the player
    colours: list[str]
    zone: list[Room] = field(default_factory=list)  # where the player can get to by now
    sockets: list[Slot] = field(default_factory=list)
    spare: str | None = None  # a word that the last gate left loose in the newest room
    handed_over: bool = False
    fork: tuple[Cell, Slot] | None = None  # a loose word, and another slot that it could fill

    def __post_init__(self) -> None:
        self.rng = self.cave.rng
        self.zone.append(self.cave.island())
        self.player = self.nouns.pop(0)
        self.stand(self.player, self.zone[0])

    def noun(self) -> str:
        if not self.nouns:
            raise NoRoomError
        return self.nouns.pop()

    def any_noun(self) -> str:
        """The spare noun if there is one, so that it is needed twice."""
        return self.spare if self.spare and self.spare != "is" else self.noun()

    def room(self) -> Room:
        """Most often the newest, so that one step opens the way to the next."""
        return self.zone[-1] if self.rng.fraction() < 0.7 else self.rng.pick(self.zone)

    def stand(self, noun: str, cells: Sequence[Cell]) -> None:
        colour = None if noun in DEFAULT_COLOURS else self.rng.pick(self.colours)
        self.cave.stand(noun, colour, cells)

    def barrier(self, noun: str) -> Rule:
        return noun, "is", self.rng.pick(("stop", "defeat"))

    def door(self, noun: str, colour: str | None = None) -> None:
        """A new room, with an object in the way to it."""
        room, doorway = self.cave.annex(self.room())
        if colour:
            self.cave.stand(noun, colour, [doorway])
        else:
            self.stand(noun, [doorway])
        self.zone.append(room)

    def jam(self, rule: Rule) -> None:
        """A rule that cannot be broken. Most lie in a wall, so that they look breakable."""
        for room in self.rng.shuffled(self.zone) if self.rng.fraction() < 0.6 else ():
            try:
                self.cave.rule(room, rule, self.rng.below(len(rule)))
                return
            except NoRoomError:
                continue
        self.cave.bury(rule)

    def latch(self, rule: Rule) -> None:
        """A rule that one push breaks."""
        self.cave.rule(self.room(), rule, self.rng.below(3), pocket=True)

    def socket(self, rule: Rule, places: Sequence[int] = (-3, -3, -2, -1)) -> Slot:
        """A rule that lacks one word, and that word loose in the room."""
        place = self.rng.pick(places) % len(rule)
        if self.spare in [rule[place] for place in places]:
            place = rule.index(self.spare)
        room = self.zone[-1] if self.spare == rule[place] else self.room()
        return self.feed(self.cave.rule(room, rule, place, gap=True), rule[place])

    def swap(self, rule: Rule, noun: str) -> None:
        """A rule whose subject can be pushed out by another."""
        room = self.zone[-1] if self.spare == noun else self.room()
        self.feed(self.cave.rule(room, rule, 0, pocket=True), noun)

    def feed(self, slot: Slot, word: str) -> Slot:
        if word == self.spare and slot.room == self.zone[-1]:
            self.spare = None
        else:
            self.cave.drop(word, self.cave.feeding(slot), slot.room)
        self.sockets.append(slot)
        return slot

    def finish(self) -> None:
        if not self.handed_over:
            self.cave.bury((self.player, "is", "you"))


def _break_a_barrier(b: Builder) -> None:
    b.latch(b.barrier(noun := b.noun()))
    b.door(noun)


def _make_a_barrier_pushable(b: Builder) -> None:
    b.socket((noun := b.noun(), "is", "push"))
    b.door(noun)
    b.jam(b.barrier(noun))


def _turn_a_barrier_into_something_else(b: Builder) -> None:
    b.socket((noun := b.noun(), "is", b.any_noun()))
    b.door(noun)
    b.jam(b.barrier(noun))


def _push_a_word_through_to_the_next_room(b: Builder) -> None:
    rule, place, room = b.barrier(b.noun()), b.rng.below(2), b.room()
    b.zone.append(b.cave.passage(room, rule, place))
    b.stand(rule[0], b.rng.pick(b.zone))
    b.spare = rule[place]


def _narrow_a_barrier_to_another_colour(b: Builder) -> None:
    named, other = b.rng.shuffled(b.colours)
    b.socket((named, *b.barrier(noun := b.noun())), places=[0])
    b.door(noun, other)


def _hand_you_to_an_object_elsewhere(b: Builder) -> None:
    if b.handed_over:
        raise NoRoomError
    b.swap((b.player, "is", "you"), noun := b.any_noun())
    if b.rng.below(2):
        b.door(barrier := b.noun())
        b.jam(b.barrier(barrier))
    else:
        b.zone.append(b.cave.island())
    b.zone, b.player, b.handed_over, b.spare = b.zone[-1:], noun, True, None
    b.stand(noun, b.zone[0])


def _walk_to_what_wins(b: Builder) -> None:
    b.stand(goal := b.noun(), b.zone[-1])
    b.jam((goal, "is", "win"))


def _make_something_win(b: Builder) -> None:
    b.socket((goal := b.any_noun(), "is", "win"))
    b.stand(goal, b.zone[-1])


def _make_one_colour_win(b: Builder) -> None:
    (named, other), goal = b.rng.shuffled(b.colours), b.any_noun()
    b.socket((named, goal, "is", "win"))
    b.cave.stand(goal, named, b.zone[-1])
    b.cave.stand(goal, other, b.rng.pick(b.zone))


def _turn_something_into_what_wins(b: Builder) -> None:
    b.socket((source := b.any_noun(), "is", goal := b.noun()))
    b.stand(source, b.zone[-1])
    b.jam((goal, "is", "win"))


def _make_the_player_win(b: Builder) -> None:
    b.zone = b.zone[-1:]
    b.socket((b.player, "is", "win"))


def _take_win_from_what_is_absent(b: Builder) -> None:
    b.swap((b.noun(), "is", "win"), goal := b.any_noun())
    b.stand(goal, b.zone[-1])


def _push_a_word_from_a_barrier_into_the_win_rule(b: Builder) -> None:
    noun, place = b.noun(), b.rng.below(2)
    goal = b.noun() if place else noun
    b.cave.rule(b.zone[-1], b.barrier(noun), place, behind=((goal, "is", "win"), place))
    b.door(noun)
    b.stand(goal, b.zone[-1])


def _use_one_is_for_two_rules_in_turn(b: Builder) -> None:
    noun, goal = b.noun(), b.noun()
    behind = (goal, "is", "win"), 1
    b.feed(b.cave.rule(b.zone[-1], (noun, "is", "push"), 1, gap=True, behind=behind), "is")
    b.door(noun)
    b.jam(b.barrier(noun))
    b.stand(goal, b.zone[-1])


def _offer_two_rules_for_one_word(b: Builder) -> None:
    target = b.noun() if b.rng.below(2) else "win"
    place, slots = b.rng.between(1, 2), []
    for noun in b.noun(), b.noun():
        slots.append(b.cave.rule(b.room(), (noun, "is", target), place, gap=True))
        b.stand(noun, b.zone[-1])
    if target != "win":
        b.jam((target, "is", "win"))
    cells = [cell for cell in b.cave.feeding(slots[0]) if cell not in b.cave.feeding(slots[1])]
    b.fork = b.cave.drop("is" if place == 1 else target, cells, slots[0].room), slots[1]
    b.sockets += slots


def _a_noun_that_cannot_reach_its_slot(b: Builder) -> None:
    noun, room = b.noun(), b.rng.pick(b.zone)
    slot = b.rng.pick(b.sockets) if b.sockets else None
    b.cave.drop(noun, b.cave.stuck(slot) if slot else room, slot.room if slot else room)
    b.stand(noun, b.rng.pick(b.zone))


def _a_rule_that_cannot_be_finished(b: Builder) -> None:
    rule, place = (b.noun(), "is", "win"), b.rng.pick((0, 2))
    slot = b.cave.rule(b.rng.pick(b.zone), rule, place, gap=True)
    b.cave.drop(rule[place], b.cave.stuck(slot), slot.room)
    b.stand(rule[0], b.rng.pick(b.zone))


def _a_prize_behind_a_jammed_barrier(b: Builder) -> None:
    closet, doorway = b.cave.annex(b.rng.pick(b.zone), closet=True)
    b.stand(noun := b.noun(), [doorway])
    b.stand(prize := b.noun(), closet)
    b.jam(b.barrier(noun))
    if b.rng.below(2):
        b.jam((prize, "is", "win"))


def _a_barrier_that_need_not_be_broken(b: Builder) -> None:
    closet, doorway = b.cave.annex(b.rng.pick(b.zone), closet=True)
    b.stand(noun := b.noun(), [doorway])
    b.stand(b.noun(), closet)
    b.latch(b.barrier(noun))


def _a_win_rule_with_no_object(b: Builder) -> None:
    b.jam((b.noun(), "is", "win"))


class Part(NamedTuple):
    build: Callable[[Builder], None]
    changes: int = 0  # the rule changes that it adds to the plan


GATES = {
    "break": Part(_break_a_barrier, changes=1),
    "push": Part(_make_a_barrier_pushable, changes=1),
    "transform": Part(_turn_a_barrier_into_something_else, changes=1),
    "passage": Part(_push_a_word_through_to_the_next_room, changes=1),
    "colour": Part(_narrow_a_barrier_to_another_colour, changes=2),
    "hand-over": Part(_hand_you_to_an_object_elsewhere, changes=2),
}
ENDINGS = {
    "goto": Part(_walk_to_what_wins),
    "win": Part(_make_something_win, changes=1),
    "colour": Part(_make_one_colour_win, changes=1),
    "transform": Part(_turn_something_into_what_wins, changes=1),
    "self": Part(_make_the_player_win, changes=1),
    "swap": Part(_take_win_from_what_is_absent, changes=2),
    "reuse": Part(_push_a_word_from_a_barrier_into_the_win_rule, changes=2),
    "relay": Part(_use_one_is_for_two_rules_in_turn, changes=3),
    "fork": Part(_offer_two_rules_for_one_word, changes=1),
}
DECOYS = {
    "word": Part(_a_noun_that_cannot_reach_its_slot),
    "socket": Part(_a_rule_that_cannot_be_finished),
    "vault": Part(_a_prize_behind_a_jammed_barrier),
    "dead-end": Part(_a_barrier_that_need_not_be_broken),
    "absent": Part(_a_win_rule_with_no_object),
}
