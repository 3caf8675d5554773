"""BACK, and what pieces remember for it and for REVERT while those words can be read."""

from babaisai.game.limits import MAX_TRAIL
from babaisai.game.memory import Memory, Past
from babaisai.game.pieces import kind_of
from babaisai.game.turn.units import Unit
from babaisai.game.turn.world import World


def begin(world: World) -> None:
    """Note how each piece starts the turn."""
    if world.sayable.isdisjoint(("back", "revert")):
        return
    for unit in world.units:
        origin, trail, rewound = unit.past
        unit.past = Past(origin or unit.kind, (unit.piece(), *trail), rewound)


def back(world: World) -> None:
    """Take back one more turn each turn. Those turns join the trail, so the index grows by two."""
    if "back" not in world.sayable:
        return
    rewinding = set(world.having("back"))
    for unit in list(world.units):
        _, trail, rewound = unit.past
        unit.past = unit.past._replace(rewound=rewound + 1 if unit in rewinding else 0)
        states = (unit.piece(), *trail)[2 * rewound :]
        if unit in rewinding and len(states) > 1 and states[0] != states[1]:
            earlier = states[1]
            world.face(unit, earlier.facing)
            world.place(unit, (earlier.x, earlier.y))
            if kind_of(earlier) != unit.kind:
                world.remove([unit])
                world.create(kind_of(earlier), unit, unit.cell, unit.colour, unit.past)


def memory_of(world: World) -> Memory:
    """Keep only what a later turn could use, so that boards which play alike are equal."""
    pasts = []
    if not world.sayable.isdisjoint(("back", "revert")):
        # As in the game's own undo, a turn in which nothing happened does not count.
        quiet = all(u.past.trail[:1] == (u.piece(),) and not u.past.rewound for u in world.units)
        for cell, stack in sorted(world.stacks.items()):
            for height, unit in enumerate(stack):
                if any(past := _trimmed(world, unit, quiet)):
                    pasts.append(((*cell, height), past))
    return Memory(tuple(pasts), world.level.facing, world.spellable)


def _trimmed(world: World, unit: Unit, quiet: bool) -> Past:
    origin, trail, rewound = unit.past
    if origin == unit.kind or "revert" not in world.sayable:
        origin = ""
    if "back" not in world.sayable:
        return Past(origin)
    states = [unit.piece(), *trail[quiet:MAX_TRAIL]]
    while len(states) > 1 and states[-1] == states[-2]:
        states.pop()
    return Past(origin, tuple(states[1:]), min(rewound, len(states)))
