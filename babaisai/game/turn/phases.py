"""A turn of the full game, phase by phase."""

from typing import NamedTuple

from babaisai.game.memory import Memory
from babaisai.game.pieces import Piece, check_limits
from babaisai.game.turn import directions, effects, falls, history, movement
from babaisai.game.turn.world import World

# What follows the player's step. Each phase is finished before the next begins.
PHASES = (
    movement.move,
    movement.nudge,
    movement.fear,
    movement.shift,
    World.read_rules,
    effects.transform,
    World.read_rules,
    directions.follow,
    history.back,
    effects.tele,
    directions.align,
    World.read_rules,
    directions.turn,
    directions.face,
    falls.fall,
    World.read_rules,
    effects.win_level,
    effects.done,
    effects.more,
    effects.sink,
    effects.boom,
    effects.weak,
    effects.melt,
    effects.defeat,
    effects.unlock,
    effects.eat,
    effects.make,
    effects.bonus,
    World.read_rules,
)


class Outcome(NamedTuple):
    """The fields of a board that a turn changes."""

    pieces: tuple[Piece, ...]
    seed: int
    memory: Memory
    winners: tuple[Piece, ...]


def take_turn(world: World, move: str) -> Outcome:
    history.begin(world)
    world.set_idle(move == "w")
    directions.face(world, settled=True)
    movement.you(world, move)
    for phase in PHASES:
        phase(world)
    pieces = world.pieces()
    check_limits(pieces)
    winners = tuple([unit.piece() for unit in effects.winners(world)])
    return Outcome(pieces, world.seed, history.memory_of(world), winners)
