"""The compiled rules of a knot, and the search that lists its positions and the pushes between them.

A position is a board up to where YOU stands in its room: the cells that it can walk to while
nothing else changes. Every other turn is a push. That includes the turn that wins, and each joint
step, in which several things are YOU or something is about to transform.

Everything that numba compiles is in this one file, since its cache misses edits to other files.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from babaisai.levels.knots.planes import (
    Plane,
    first_of,
    index_of,
    load,
    meets,
    mixed,
    only_if,
    shifted,
    store,
)
from babaisai.plans.search.kernel import CACHE, inner

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Planes = NDArray[np.bytes_]
Four = tuple[Plane, Plane, Plane, Plane]

# A tile is a byte: its low half is a word's code, and its high half has a bit for each object.
YOU, WIN, STOP, PUSH, DEFEAT, NOUN, IS, BLOCK = 1, 2, 3, 4, 5, 8, 12, 15
MOVES = "urdlw"
WAIT = 4

# A position's planes are the eight bits of its tiles, and then its room.
ROOM = 8
# The columns of a position. Position 0 stands for the win, and 1 is the start.
LAST_IN, FIRST_OUT, SLOT, PUSHES, NEXT, JOINT, CHANGES, QUEUE = range(8)
WON, START = 0, 1
# The columns of a push. Its action is the cell that YOU left, times 8, plus the move.
SOURCE, TARGET, EARLIER_IN, ACTION = range(4)
IS_JOINT = 256 * 8
FAR = 1 << 20  # the pushes to a win where none is left

small = njit(cache=CACHE, nogil=True, _nrt=False, forceinline=True)  # type: ignore[call-overload]


@small
def _any(plane: Plane) -> bool:
    return meets(plane, plane)


@small
def _union(planes: Four) -> Plane:
    return planes[0] | planes[1] | planes[2] | planes[3]


@small
def _of(objects: Four, kinds: int) -> Plane:
    """The cells of the objects whose bits are set in `kinds`."""
    a, b, c, d = objects
    return _union(
        (only_if(a, kinds), only_if(b, kinds >> 1), only_if(c, kinds >> 2), only_if(d, kinds >> 3))
    )


@small
def _bits(planes: Four, cells: Plane) -> int:
    """A bit for each plane that meets the cells: a word's code, or a set of kinds."""
    a, b, c, d = planes
    return meets(a, cells) | meets(b, cells) << 1 | meets(c, cells) << 2 | meets(d, cells) << 3


@small
def _kinds(rules: int, target: int) -> int:
    """Rules are one number, with four bits for each target word: the nouns that are its subject."""
    return rules >> 4 * target & 15


@small
def _joints(words: Four, way: int) -> Plane:
    """The IS of each rule that reads in a direction."""
    is_word = words[2] & words[3]
    return is_word & shifted(words[3] - words[2], way) & shifted(_union(words) - is_word, way ^ 2)


@small
def _spelled(words: Four) -> Plane:
    """The cells of all words that are part of a rule."""
    across, down = _joints(words, 1), _joints(words, 2)
    rows = across | shifted(across, 1) | shifted(across, 3)
    return rows | down | shifted(down, 0) | shifted(down, 2)


@small
def _read_line(words: Four, way: int) -> int:
    rules, left = 0, _joints(words, way)
    while _any(left):
        joint = first_of(left, left)
        left = left - joint
        subject, target = _bits(words, shifted(joint, way ^ 2)), _bits(words, shifted(joint, way))
        rules |= 1 << 4 * target + (subject & 3)
    return rules


@small
def _read(words: Four) -> int:
    return _read_line(words, 1) | _read_line(words, 2)


@small
def _changing(rules: int) -> int:
    """The kinds that turn into others. NOUN IS the same NOUN prevents that."""
    become = rules >> 4 * NOUN
    kept = become & 0x8421
    return (
        (become | become >> 4 | become >> 8 | become >> 12)
        & 15
        & ~(kept | kept >> 5 << 1 | kept >> 10 << 2 | kept >> 15 << 3)
    )


@small
def _moved(planes: Four, cells: Four, way: int) -> Four:
    return (
        planes[0] - cells[0] | shifted(planes[0] & cells[0], way),
        planes[1] - cells[1] | shifted(planes[1] & cells[1], way),
        planes[2] - cells[2] | shifted(planes[2] & cells[2], way),
        planes[3] - cells[3] | shifted(planes[3] & cells[3], way),
    )


@small
def _each(cells: Plane, kinds: int) -> Four:
    """The cells for each of some kinds, and none for the others."""
    return (
        only_if(cells, kinds),
        only_if(cells, kinds >> 1),
        only_if(cells, kinds >> 2),
        only_if(cells, kinds >> 3),
    )


@small
def _add(a: Four, b: Four) -> Four:
    return a[0] | b[0], a[1] | b[1], a[2] | b[2], a[3] | b[3]


@small
def _remove(a: Four, b: Four) -> Four:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]


@small
def _enterable(floor: Plane, giving: Plane, way: int) -> Plane:
    """The cells that a step can enter. Those in `giving` must pass the push on to the next."""
    free = floor - giving
    while True:
        more = free | floor & shifted(free, way ^ 2)
        if more == free:
            return free
        free = more


@small
def _step(
    words: Four, objects: Four, rules: int, movers: Plane, giving: Plane, way: int
) -> tuple[Four, Four, Plane]:
    """Move the YOUs in some cells, with all that they push. Also gives the cells pushed into."""
    entered = ahead = shifted(movers, way)
    while meets(ahead, giving):
        ahead = shifted(ahead & giving, way)
        entered = entered | ahead
    moving = _add(_each(movers, _kinds(rules, YOU)), _each(entered, _kinds(rules, PUSH)))
    return _moved(words, _each(entered, 15), way), _moved(objects, moving, way), entered


@small
def _end_turn(objects: Four, rules: int, floor: Plane) -> Four:
    """Objects transform, and then DEFEAT takes each YOU that shares its cell."""
    changing, deadly = _changing(rules), _kinds(rules, DEFEAT)
    if changing:
        born = (
            _of(objects, _kinds(rules, NOUN) & changing),
            _of(objects, _kinds(rules, NOUN + 1) & changing),
            _of(objects, _kinds(rules, NOUN + 2) & changing),
            _of(objects, _kinds(rules, NOUN + 3) & changing),
        )
        objects = _add(_remove(objects, _each(floor, changing)), born)
    if deadly:
        objects = _remove(objects, _each(_of(objects, deadly), _kinds(rules, YOU)))
    return objects


@small
def _walker(objects: Four, rules: int, you: Plane) -> int:
    """The bit of the one object that is YOU, or 0 if every step is a joint step."""
    kind = _bits(objects, you) & _kinds(rules, YOU)
    if kind & kind - 1 or not first_of(you, you) == you:  # noqa: SIM201
        return 0
    changing = _changing(rules)
    return 0 if changing and _any(_of(objects, changing)) else kind


@small
def _clear(words: Four, others: Four, rules: int, floor: Plane) -> Plane:
    """The cells that YOU can enter with no effect."""
    acting = _kinds(rules, WIN) | _kinds(rules, STOP) | _kinds(rules, PUSH) | _kinds(rules, DEFEAT)
    return floor - _union(words) - _of(others, acting)


@small
def _settled(words: Four, objects: Four, rules: int, floor: Plane) -> tuple[Four, Plane]:
    """The objects with a lone YOU in its room's first cell, and that room: none for joint steps."""
    you = _of(objects, _kinds(rules, YOU))
    kind = _walker(objects, rules, you)
    if not kind:
        return objects, you - you
    others = _remove(objects, _each(you, kind))
    clear, room = _clear(words, others, rules, floor), you
    while True:
        beside = shifted(room, 0) | shifted(room, 1) | shifted(room, 2) | shifted(room, 3)
        more = room | beside & clear
        if more == room:
            break
        room = more
    # A YOU that stands on a word, or on something solid, cannot come back to it.
    place = first_of(room, room) if meets(you, clear) else you
    return _add(others, _each(place, kind)), room


@small
def _four(planes: Planes, row: int, first: int) -> Four:
    return (
        load(planes, row, first),
        load(planes, row, first + 1),
        load(planes, row, first + 2),
        load(planes, row, first + 3),
    )


@small
def _put(planes: Planes, row: int, first: int, four: Four) -> None:
    store(planes, row, first, four[0])
    store(planes, row, first + 1, four[1])
    store(planes, row, first + 2, four[2])
    store(planes, row, first + 3, four[3])


@small
def _equal(a: Four, b: Four) -> bool:
    return (a[0] == b[0]) & (a[1] == b[1]) & (a[2] == b[2]) & (a[3] == b[3])


@small
def _hash(planes: Four, seed: int) -> int:
    first, second = mixed(planes[0], seed), mixed(planes[2], seed + 0x5851F42D4C957F2D)
    return mixed(planes[1], first) + mixed(planes[3], second)


@small
def _number(
    planes: Planes, nodes: Ints, table: Ints, count: int, words: Four, objects: Four, room: Plane
) -> int:
    """A position's number. A new one is stored as number `count`."""
    last = len(table) - 1
    slot = (_hash(words, 0x2545F4914F6CDD1D) + _hash(objects, 0x1B03738712FAD5C9)) >> 20 & last
    while table[slot]:
        known = table[slot]
        if _equal(_four(planes, known, 0), words) & _equal(_four(planes, known, 4), objects):
            return known
        slot = slot + 1 & last
    table[slot], nodes[count, SLOT], nodes[count, LAST_IN] = count, slot, -1
    _put(planes, count, 0, words)
    _put(planes, count, 4, objects)
    store(planes, count, ROOM, room)
    return count


@inner
def set_start(planes: Planes, bits: NDArray[np.uint8], tiles: NDArray[np.uint8]) -> bool:
    """Write the tiles to row 0, with the floor as their room, and say if the board is at rest.

    `bits` is that row as bytes. A board at rest has a YOU, and a wait would change nothing.
    """
    for column in range(ROOM + 1):
        for byte in range(bits.shape[1]):
            bits[column, byte] = 0
    for cell in range(len(tiles)):
        tile = tiles[cell]
        if tile != BLOCK:
            bits[ROOM, cell >> 3] |= 1 << (cell & 7)
            for column in range(8 if tile else 0):
                bits[column, cell >> 3] |= (tile >> column & 1) << (cell & 7)
    objects, rules = _four(planes, 0, 4), _read(_four(planes, 0, 0))
    you = _of(objects, _kinds(rules, YOU))
    ending = _of(objects, _kinds(rules, WIN) | _kinds(rules, DEFEAT))
    return _any(you) and not meets(you, ending) and not _any(_of(objects, _changing(rules)))


@inner
def explore(
    planes: Planes, laws: Longs, nodes: Ints, edges: Ints, table: Ints, most: int, shortest: int
) -> tuple[int, int, int]:
    """List the positions from the start, breadth first, with the pushes between them.

    It stops once it has over `most` of them, or at a win in under `shortest` pushes. It gives the
    number of the first position not listed, of the first not followed up, and of the first that
    was unknown when a win was found. `table` is all zero before and after.
    """
    floor, words = load(planes, 0, ROOM), _four(planes, 0, 0)
    laws[START], nodes[WON, LAST_IN] = _read(words), -1
    objects, room = _settled(words, _four(planes, 0, 4), laws[START], floor)
    count = _number(planes, nodes, table, START, words, objects, room) + 1
    node, edge, depth, layer_end, until_win = START, 0, 1, count, 0

    while node < count <= most + 1 and edge + 4 * 256 < len(edges):
        if node == layer_end:
            depth, layer_end = depth + 1, count
        nodes[node, FIRST_OUT], rules = edge, laws[node]
        words, objects, room = _four(planes, node, 0), _four(planes, node, 4), load(planes, node, 8)
        yous, pushed, solid = _kinds(rules, YOU), _kinds(rules, PUSH), _kinds(rules, STOP)
        you, alone, spelled = _of(objects, yous), _any(room), _spelled(words)
        walker = _bits(objects, you) & yous if alone else 0
        others = _remove(objects, _each(you, walker))
        open_floor = floor - _of(others, solid & ~pushed & ~yous)
        giving = _union(words) | _of(others, pushed | solid & yous)
        clear = _clear(words, others, rules, floor)

        for move in range(4 if alone else 5):
            free = _enterable(open_floor, giving, move)
            origins = room & shifted(free - clear, move ^ 2) if alone else first_of(you, you)
            while _any(origins):
                origin = first_of(origins, origins)
                origins = origins - origin
                movers = origin if alone else only_if(you & shifted(free, move ^ 2), move < WAIT)
                before = _add(others, _each(origin, walker))
                new_words, after, entered = _step(words, before, rules, movers, giving, move)
                new_rules = rules
                if meets(entered, spelled | _spelled(new_words)):
                    new_rules = _read(new_words)
                after = _end_turn(after, new_rules, floor)
                left = _of(after, _kinds(new_rules, YOU))
                if not _any(left):
                    continue
                if meets(left, _of(after, _kinds(new_rules, WIN))):
                    target, until_win = WON, until_win or count
                    most = most if depth >= shortest else 0
                else:
                    after, new_room = _settled(new_words, after, new_rules, floor)
                    target = _number(planes, nodes, table, count, new_words, after, new_room)
                    laws[target] = new_rules
                    count += target == count
                action = index_of(origin, origin) * 8 if alone else IS_JOINT
                edges[edge, SOURCE], edges[edge, TARGET] = node, target
                edges[edge, ACTION] = action + move + (new_rules != rules) * 2 * IS_JOINT
                edges[edge, EARLIER_IN], nodes[target, LAST_IN] = nodes[target, LAST_IN], edge
                edge += 1
        node += 1

    for each in range(node, count + 1):
        nodes[each, FIRST_OUT] = edge
    for each in range(START, count):
        table[nodes[each, SLOT]] = 0
    return count, node, until_win


@inner
def measure(nodes: Ints, edges: Ints, count: int) -> int:
    """Work back from the win, and give the length of the queue of positions that can reach it.

    Each gets its fewest PUSHES, the NEXT push on such a way, how many of those are JOINT, and the
    fewest turns with CHANGES of the rules that any of its wins has, counted up to 3.
    """
    for node in range(count):
        nodes[node, PUSHES], nodes[node, CHANGES] = FAR, 3
    nodes[WON, PUSHES] = nodes[WON, JOINT] = nodes[WON, CHANGES] = nodes[0, QUEUE] = 0
    done, live = 0, 1
    while done < live:
        node = nodes[done, QUEUE]
        edge, pushes = nodes[node, LAST_IN], nodes[node, PUSHES] + 1
        while edge >= 0:
            source, joint = edges[edge, SOURCE], edges[edge, ACTION] // IS_JOINT & 1
            if nodes[source, PUSHES] == FAR:
                nodes[live, QUEUE], nodes[source, PUSHES], nodes[source, JOINT] = (
                    source,
                    pushes,
                    FAR,
                )
                live += 1
            if (
                nodes[source, PUSHES] == pushes
                and nodes[node, JOINT] + joint < nodes[source, JOINT]
            ):
                nodes[source, NEXT], nodes[source, JOINT] = edge, nodes[node, JOINT] + joint
            edge = edges[edge, EARLIER_IN]
        done += 1

    improved = True
    while improved:
        improved = False
        for place in range(live):
            node = nodes[place, QUEUE]
            edge = nodes[node, LAST_IN] if nodes[node, CHANGES] < 3 else -1
            while edge >= 0:
                source = edges[edge, SOURCE]
                changes = nodes[node, CHANGES] + edges[edge, ACTION] // (2 * IS_JOINT)
                if changes < nodes[source, CHANGES]:
                    nodes[source, CHANGES], improved = changes, True
                edge = edges[edge, EARLIER_IN]
    return live


@inner
def best_start(planes: Planes, nodes: Ints, live: int, most_pushes: int, changes: int) -> int:
    """The position furthest from a win that has one YOU and no two things in a cell, or 0.

    A joint step counts against a position, and so does each needed change of the rules that it
    lacks.
    """
    best, highest = 0, -FAR
    for place in range(1, live):
        node = nodes[place, QUEUE]
        lacking = max(0, changes - nodes[node, CHANGES])
        worth = nodes[node, PUSHES] - 2 * nodes[node, JOINT] - 4 * lacking
        if worth > highest and nodes[node, PUSHES] <= most_pushes:
            words, (a, b, c, d) = _union(_four(planes, node, 0)), _four(planes, node, 4)
            stacked = meets(words, a | b | c | d) or meets(a | b, c | d) or _any(a & b | c & d)
            if _any(load(planes, node, ROOM)) and not stacked:
                best, highest = node, worth
    return best


@njit(cache=CACHE, nogil=True)
def trace(nodes: Ints, edges: Ints, node: int) -> Ints:
    """The actions of a position's shortest win."""
    actions = np.empty(nodes[node, PUSHES], np.int32)
    for push in range(len(actions)):
        edge = nodes[node, NEXT]
        actions[push], node = edges[edge, ACTION] % (2 * IS_JOINT), edges[edge, TARGET]
    return actions
