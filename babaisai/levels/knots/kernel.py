"""The compiled rules of a knot, and the search for its positions and the pushes between them.

A position is a board up to where YOU stands in its room: the cells that it can walk to while
nothing else changes. Every other turn is a push. That includes the turn that wins, and each joint
step, in which several things are YOU or something is about to transform.

Everything that numba compiles is in this one file, since its cache misses edits to other files.
"""

import heapq
from typing import NamedTuple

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
Planes = NDArray[np.void]
Four = tuple[Plane, Plane, Plane, Plane]

# A tile is a byte: its low half is a word's code, and its high half has a bit for each object.
YOU, WIN, STOP, PUSH, DEFEAT, NOUN, IS, BLOCK = 1, 2, 3, 4, 5, 8, 12, 15
MOVES = "urdlw"
# Numba would compile a function anew for each plain number that it is called with.
UP, RIGHT, DOWN, LEFT, WAIT = map(np.int64, range(5))

# A position's planes are the eight bits of its tiles, and then its room.
ROOM = 8
# The columns of a position. Position 0 stands for the win, and 1 is the start.
LAST_IN, FIRST_OUT, SLOT, PUSHES, NEXT, JOINT, CHANGES, QUEUE = range(8)
WON, START = 0, 1
# The columns of a push. Its action is the cell that YOU left, times 8, plus the move.
SOURCE, TARGET, EARLIER_IN, ACTION = range(4)
IS_JOINT, IS_CHANGE = 1 << 11, 1 << 12  # added to the action
FAR = 1 << 20  # the pushes to a win where none is left

small = njit(cache=CACHE, nogil=True, _nrt=False, forceinline=True)  # type: ignore[call-overload]


@small
def _any(plane: Plane) -> bool:
    return meets(plane, plane)


@small
def _flood(room: Plane, clear: Plane) -> Plane:
    """Here and below, a few steps too many cost less than a branch that is hard to predict."""
    while True:
        for _ in range(3):
            before = room
            room = room | shifted(room, UP) & clear
            room = room | shifted(room, RIGHT) & clear
            room = room | shifted(room, DOWN) & clear
            room = room | shifted(room, LEFT) & clear
        if room == before:
            return room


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
    across, down = _joints(words, RIGHT), _joints(words, DOWN)
    rows = across | shifted(across, RIGHT) | shifted(across, LEFT)
    return rows | down | shifted(down, UP) | shifted(down, DOWN)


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
    return _read_line(words, RIGHT) | _read_line(words, DOWN)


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
        for _ in range(4):
            before = free
            free = free | floor & shifted(free, way ^ 2)
        if free == before:
            return free


@small
def _entered(movers: Plane, giving: Plane, way: int) -> Plane:
    """The cells that some YOUs step into, and those that they push things into."""
    entered = ahead = shifted(movers, way)
    while True:
        for _ in range(3):
            ahead = shifted(ahead & giving, way)
            entered = entered | ahead
        if not meets(ahead, giving):
            return entered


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
def _acting(objects: Four, rules: int) -> Plane:
    """The cells of the objects that do something to a YOU that walks into them."""
    ending = _kinds(rules, WIN) | _kinds(rules, DEFEAT)
    return _of(objects, ending | _kinds(rules, STOP) | _kinds(rules, PUSH))


@small
def _settled(words: Four, objects: Four, rules: int, floor: Plane) -> tuple[Four, Plane]:
    """The objects with a lone YOU in its room's first cell, and that room: none for joint steps."""
    you = _of(objects, _kinds(rules, YOU))
    kind = _walker(objects, rules, you)
    if not kind:
        return objects, you - you
    others = _remove(objects, _each(you, kind))
    clear = floor - _union(words) - _acting(others, rules)
    room = _flood(you, clear)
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
    first, second = mixed(planes[0], seed), mixed(planes[2], seed ^ 0x5851F42D4C957F2D)
    return mixed(planes[1], first) ^ mixed(planes[3], second)


@small
def _number(
    planes: Planes, nodes: Ints, table: Ints, count: int, words: Four, objects: Four, room: Plane
) -> int:
    """A position's number. A new one is stored as number `count`."""
    last = len(table) - 1
    slot = (_hash(words, 0x2545F4914F6CDD1D) ^ _hash(objects, 0x1B03738712FAD5C9)) >> 20 & last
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


class _Position(NamedTuple):
    """What all pushes from a position share."""

    node: int
    words: Four
    others: Four  # the objects, but for a lone YOU
    rules: int
    walker: int  # the bit of that YOU, or 0
    room: Plane
    spelled: Plane
    acting: Plane
    giving: Plane  # the cells that pass a push on
    unblocked: Plane


@small
def _position(planes: Planes, laws: Longs, node: int) -> _Position:
    words, objects, room = _four(planes, node, 0), _four(planes, node, 4), load(planes, node, ROOM)
    rules = laws[node]
    yous, pushed, solid = _kinds(rules, YOU), _kinds(rules, PUSH), _kinds(rules, STOP)
    walker = _bits(objects, room) & yous
    others = _remove(objects, _each(room, walker))
    giving = _union(words) | _of(others, pushed | solid & yous)
    unblocked = load(planes, 0, ROOM) - _of(others, solid & ~pushed & ~yous)
    spelled, acting = _spelled(words), _acting(others, rules)
    return _Position(node, words, others, rules, walker, room, spelled, acting, giving, unblocked)


@small
def _follow(
    arrays: tuple[Planes, Longs, Ints, Ints, Ints], at: _Position, count: int, edge: int, move: int
) -> tuple[int, int]:
    """List a position's pushes in one direction. Gives the next free position and edge."""
    planes, laws, nodes, edges, table = arrays
    node, words, others, rules, walker, room, spelled, acting, giving, unblocked = at
    floor, free = load(planes, 0, ROOM), _enterable(unblocked, giving, move)
    origins = (
        room & shifted(free & (giving | acting), move ^ 2) if walker else first_of(floor, floor)
    )

    while _any(origins):
        movers = origin = first_of(origins, origins)
        origins = origins - origin
        if not walker:
            movers = only_if(_of(others, _kinds(rules, YOU)) & shifted(free, move ^ 2), move < WAIT)
        entered = _entered(movers, giving, move)
        new_words = _moved(words, _each(entered, 15), move)
        new_rules = _read(new_words) if meets(entered, spelled | _spelled(new_words)) else rules

        if walker and new_rules == rules and not meets(entered, acting):
            # Most pushes move only words, and need nothing but the new room.
            new_room = _flood(shifted(origin, move), floor - _union(new_words) - acting)
            after, won = _add(others, _each(first_of(new_room, new_room), walker)), False
        else:
            moving = _add(_each(movers, _kinds(rules, YOU)), _each(entered, _kinds(rules, PUSH)))
            after = _moved(_add(others, _each(origin, walker)), moving, move)
            after = _end_turn(after, new_rules, floor)
            you = _of(after, _kinds(new_rules, YOU))
            if not _any(you | _of(after, _changing(new_rules))):
                continue
            won = meets(you, _of(after, _kinds(new_rules, WIN)))
            after, new_room = _settled(new_words, after, new_rules, floor)

        target = WON
        if not won:
            target = _number(planes, nodes, table, count, new_words, after, new_room)
            laws[target] = new_rules
            count += target == count
        action = index_of(origin, origin) * 8 if walker else IS_JOINT
        edges[edge, SOURCE], edges[edge, TARGET] = node, target
        edges[edge, ACTION] = action + move + (new_rules != rules) * IS_CHANGE
        edges[edge, EARLIER_IN], nodes[target, LAST_IN] = nodes[target, LAST_IN], edge
        edge += 1
    return count, edge


@inner
def explore(
    planes: Planes, laws: Longs, nodes: Ints, edges: Ints, table: Ints, most: int, shortest: int
) -> tuple[int, int, int]:
    """List the positions from the start, breadth first, with the pushes between them.

    It stops once it has over `most` of them, or at a win in under `shortest` pushes. It gives the
    number of the first position not listed, of the first not followed up, and of the first that
    was unknown when a win was found. `table` is all zero before and after.
    """
    arrays, words = (planes, laws, nodes, edges, table), _four(planes, 0, 0)
    laws[START], nodes[WON, LAST_IN] = _read(words), -1
    objects, room = _settled(words, _four(planes, 0, 4), laws[START], load(planes, 0, ROOM))
    count = _number(planes, nodes, table, START, words, objects, room) + 1
    node, edge, depth, layer_end, until_win = START, 0, 1, count, 0

    while node < count <= most + 1 and edge + 4 * 256 < len(edges):
        if node == layer_end:
            depth, layer_end = depth + 1, count
        nodes[node, FIRST_OUT], known, at = edge, count, _position(planes, laws, node)
        # Written out, so that each direction is compiled with its own shifts.
        count, edge = _follow(arrays, at, count, edge, UP)
        count, edge = _follow(arrays, at, count, edge, RIGHT)
        count, edge = _follow(arrays, at, count, edge, DOWN)
        count, edge = _follow(arrays, at, count, edge, LEFT)
        if not at.walker:
            count, edge = _follow(arrays, at, count, edge, WAIT)
        if not until_win and nodes[WON, LAST_IN] >= 0:
            until_win, most = known, most if depth >= shortest else 0
        node += 1

    for each in range(node, count + 1):
        nodes[each, FIRST_OUT] = edge
    for each in range(START, count):
        table[nodes[each, SLOT]] = 0
    return count, node, until_win


@inner
def measure(nodes: Ints, edges: Ints, count: int) -> None:
    """Work back from the win, through the positions that can reach it.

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
                changes = nodes[node, CHANGES] + edges[edge, ACTION] // IS_CHANGE
                if changes < nodes[source, CHANGES]:
                    nodes[source, CHANGES], improved = changes, True
                edge = edges[edge, EARLIER_IN]


@inner
def furthest(planes: Planes, nodes: Ints, count: int, most_pushes: int, changes: int) -> int:
    """The position that would make the best start: far from a win, and tidy. START wins a tie.

    A joint step counts against it, and so does each of the needed changes of rules that it lacks.
    """
    best, highest = START, -FAR
    for node in range(START, count):
        lacking = max(0, changes - nodes[node, CHANGES])
        worth = nodes[node, PUSHES] - 2 * nodes[node, JOINT] - 4 * lacking
        if nodes[node, PUSHES] <= most_pushes and worth > highest:
            words, (a, b, c, d) = _union(_four(planes, node, 0)), _four(planes, node, 4)
            stacked = meets(words, a | b | c | d) or meets(a | b, c | d) or _any(a & b | c & d)
            if node == START or (_any(load(planes, node, ROOM)) and not stacked):
                best, highest = node, worth
    return best


@small
def _distance(cells: Plane, others: Plane) -> int:
    """The fewest steps between two sets of cells, through anything."""
    if not (_any(cells) and _any(others)):
        return FAR
    steps = 0
    while not meets(cells, others):
        across = shifted(cells, LEFT) | shifted(cells, RIGHT)
        cells, steps = cells | across | shifted(cells, UP) | shifted(cells, DOWN), steps + 1
    return steps


@small
def _distance_by_eye(words: Four, objects: Four, rules: int) -> int:
    """From YOU to what is WIN. If nothing is, it is further: from WIN to an IS and to a noun."""
    prizes = _of(objects, _kinds(rules, WIN))
    if _any(prizes):
        return _distance(_of(objects, _kinds(rules, YOU)), prizes)
    win = words[1] - words[0] - words[2] - words[3]
    return 32 + _distance(win, words[2] & words[3]) + _distance(win, words[3] - words[2])


@njit(cache=CACHE, nogil=True)
def greedy(planes: Planes, laws: Longs, nodes: Ints, edges: Ints, count: int, enough: int) -> int:
    """The positions that a search visits if it always goes on from the one that looks best."""
    seen, visited, queue = np.zeros(count, np.bool_), 1, [(0, START)]
    seen[START] = True
    while visited < enough:
        node = heapq.heappop(queue)[1]
        for edge in range(nodes[node, FIRST_OUT], nodes[node + 1, FIRST_OUT]):
            target = int(np.int64(edges[edge, TARGET]))
            if target == WON:
                return visited
            if not seen[target]:
                seen[target], visited = True, visited + 1
                words, objects = _four(planes, target, 0), _four(planes, target, 4)
                heapq.heappush(queue, (_distance_by_eye(words, objects, laws[target]), target))
    return enough


@njit(cache=CACHE, nogil=True)
def trace(nodes: Ints, edges: Ints) -> Ints:
    """The pushes of the shortest win, as rows of `edges`."""
    way, node = np.empty(nodes[START, PUSHES], np.int32), START
    for push in range(len(way)):
        way[push] = nodes[node, NEXT]
        node = edges[way[push], TARGET]
    return way
