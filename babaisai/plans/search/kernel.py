"""The compiled rules for the core words, and the search over them.

Everything that numba compiles is in this one file, since its cache misses edits to other files.
`arrays.py` turns boards into these arrays. A grid is flat, with a rim of blocks, one int64 a cell:
the low byte is its word tile, and each higher bit says that one kind of object is there.
"""

from collections.abc import Iterator

import numpy as np
from numba import njit
from numpy.typing import NDArray

Ints = NDArray[np.int64]

# Word codes. Colours come after the properties, and nouns after the colours.
IS, YOU, WIN, STOP, PUSH, DEFEAT, FIRST_COLOUR, FIRST_NOUN, BLOCK = 1, 2, 3, 4, 5, 6, 7, 16, 255
WORD = 255
FIRST_KIND, MAX_KINDS = 8, 55

# `laws` holds what the rules imply: at each property's code, the kinds that have it; at CHANGING,
# the kinds that turn into others; and from RULES on, COUNT rule codes in ascending order.
COUNT, CHANGING, RULES = 0, 1, 8

MOVES = "wurdl"
BREAK, MAKE, GOTO = 0, 1, 2
# How a search ends once the steps are done: on the last goto, at once, or on any later win.
ON_GOTO, AT_ONCE, ON_ANY_WIN = 0, 1, 2

_FAR = 10_000
_DEAR = 1 << 30

# The columns of a search node.
_FIRST, _SIZE, _MOVER, _AT, _DONE, _COST, _HISTORY, _WON = range(8)
_PARENT, _ACTION, _DEPTH, _RANK, _LEFT, _RIGHT, _NEXT, _REGION = range(8, 16)


def _can_cache() -> bool:
    """Numba raises if it has nowhere to write, as in a read-only installation with no home."""
    try:
        njit(cache=True)(_can_cache)
    except RuntimeError:
        return False
    return True


CACHE = _can_cache()
# For functions that allocate nothing, which are far quicker without reference counting.
inner = njit(cache=CACHE, nogil=True, _nrt=False)  # type: ignore[call-overload]


@inner
def read_rules(grid: Ints, stride: int, vertical: bool, table: Ints, laws: Ints) -> None:
    """Fill `laws`. A rule's code is its colour, subject and target, a byte each."""
    for i in range(RULES):
        laws[i] = 0
    kept = 0
    for cell in range(stride, len(grid) - stride):
        if grid[cell] & WORD != IS:
            continue
        for axis in range(2 if vertical else 1):
            ahead = stride if axis else 1
            subject, target = grid[cell - ahead] & WORD, grid[cell + ahead] & WORD
            to_noun = FIRST_NOUN <= target < BLOCK
            if not (FIRST_NOUN <= subject < BLOCK and (to_noun or YOU <= target <= DEFEAT)):
                continue
            colour = grid[cell - 2 * ahead] & WORD
            colour = colour if FIRST_COLOUR <= colour < FIRST_NOUN else 0
            rule = colour << 16 | subject << 8 | target
            if _holds(laws, rule):
                continue
            i = RULES + laws[COUNT]
            while i > RULES and laws[i - 1] > rule:
                laws[i] = laws[i - 1]
                i -= 1
            laws[i] = rule
            laws[COUNT] += 1
            kinds = table[0, subject] & table[0, colour]
            if target == subject:
                kept |= kinds
            else:
                laws[CHANGING if to_noun else target] |= kinds
    laws[CHANGING] &= ~kept


@inner
def _holds(laws: Ints, rule: int) -> bool:
    for i in range(RULES, RULES + laws[COUNT]):  # noqa: SIM110
        if laws[i] == rule:
            return True
    return False


@inner
def _offset(move: int, stride: int) -> int:
    return (0, -stride, 1, stride, -1)[move]


@inner
def step(
    grid: Ints, stride: int, vertical: bool, table: Ints, laws: Ints, scratch: Ints, move: int
) -> int:
    """Play one turn in place, and return the kinds on which it was won, or 0.

    `move` indexes MOVES. `laws` must fit the grid, and is kept so. `scratch` is as long as the
    grid, and all zero before and after.
    """
    if move and _move_you(grid, laws, scratch, _offset(move, stride)):
        read_rules(grid, stride, vertical, table, laws)
    if laws[CHANGING]:
        _transform(grid, table, laws)
    you, win, defeat, won = laws[YOU], laws[WIN], laws[DEFEAT], 0
    for cell in range(len(grid) if defeat else 0):
        grid[cell] &= ~you if grid[cell] & defeat else -1
    for cell in range(len(grid) if win else 0):  # no branch, so it takes many cells at a time
        won |= grid[cell] & win if grid[cell] & you else 0
    return won


@inner
def _can_enter(grid: Ints, laws: Ints, cell: int, ahead: int) -> bool:
    solid = laws[STOP] & ~laws[PUSH] & ~laws[YOU]
    yields = WORD | laws[PUSH] | laws[STOP]
    while grid[cell] != BLOCK and not grid[cell] & solid:
        if not grid[cell] & yields:
            return True
        cell += ahead
    return False


@inner
def _move_you(grid: Ints, laws: Ints, leaving: Ints, ahead: int) -> bool:
    """Move every YOU at once, with all that it pushes. True if a word moved."""
    you, pushed = laws[YOU], laws[PUSH] | WORD
    low, high, moved = len(grid), 0, 0
    for cell in range(len(grid)):
        if not (grid[cell] & you and _can_enter(grid, laws, cell + ahead, ahead)):
            continue
        leaving[cell] |= grid[cell] & you
        end = cell + ahead
        while grid[end] & pushed:
            leaving[end] |= grid[end] & pushed
            end += ahead
        low, high = min(low, cell, end), max(high, cell, end)
    for i in range(high - low + 1):
        cell = high - i if ahead > 0 else low + i  # the front first, so that it makes room
        if leaving[cell]:
            moved |= leaving[cell]
            grid[cell] &= ~leaving[cell]
            grid[cell + ahead] |= leaving[cell]
            leaving[cell] = 0
    return moved & WORD != 0


@inner
def _transform(grid: Ints, table: Ints, laws: Ints) -> None:
    for cell in range(len(grid)):
        changing, made = grid[cell] & laws[CHANGING], 0
        if not changing:
            continue
        for i in range(RULES, RULES + laws[COUNT]):
            colour, subject, target = laws[i] >> 16, laws[i] >> 8 & WORD, laws[i] & WORD
            covered = changing & table[0, subject] & table[0, colour]
            if target >= FIRST_NOUN and covered:
                for kind in range(len(table) - 1):
                    if covered >> (FIRST_KIND + kind) & 1:
                        made |= table[1 + kind, target]
        grid[cell] = grid[cell] & ~changing | made


@inner
def _copy(source: Ints, target: Ints) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@inner
def _lone_mover(grid: Ints, laws: Ints) -> int:
    """The one cell with YOU in it, if waiting would change nothing; else 0."""
    you, at, count, present = laws[YOU], 0, 0, 0
    for cell in range(len(grid)):
        present |= grid[cell]
        count += 1 if grid[cell] & you else 0
        at += cell if grid[cell] & you else 0
    if count != 1 or present & laws[CHANGING] or grid[at] & (laws[WIN] | laws[DEFEAT]):
        return 0
    return at


@inner
def _eventful(laws: Ints, steps: Ints, done: int) -> int:
    """A mask of what can make something happen when a mover enters its cell."""
    wanted = steps[done, 1] if done < len(steps) and steps[done, 0] == GOTO else 0
    return WORD | laws[STOP] | laws[PUSH] | laws[WIN] | laws[DEFEAT] | wanted


@inner
def _stroll(grid: Ints, stride: int, eventful: int, at: int, queue: Ints, far: Ints) -> int:
    """List in `queue` the cells that a lone mover can walk to, with the distances in `far`."""
    for cell in range(len(grid)):
        far[cell] = _FAR
    queue[0], far[at], size, i = at, 0, 1, 0
    while i < size:
        for move in range(1, 5):
            cell = queue[i] + _offset(move, stride)
            if far[cell] == _FAR and not grid[cell] & eventful:
                far[cell], queue[size] = far[queue[i]] + 1, cell
                size += 1
        i += 1
    return size


@inner
def _push_distances(fixed: Ints, stride: int, target: int, queue: Ints, far: Ints) -> None:
    """The fewest pushes from each cell to the target, were nothing but `fixed` in the way."""
    for cell in range(len(far)):
        far[cell] = _FAR
    queue[0], far[target], size, i = target, 0, 1, 0
    while i < size:
        for move in range(1, 5):
            cell = queue[i] + _offset(move, stride)
            if far[cell] == _FAR and not fixed[cell] and not fixed[cell + _offset(move, stride)]:
                far[cell], queue[size] = far[queue[i]] + 1, cell
                size += 1
        i += 1


@inner
def _pushes_left(grid: Ints, steps: Ints, done: int, sites: Ints, far: Ints, tiles: Ints) -> int:
    """Roughly the pushes to the makes still to come; _FAR or more if one cannot happen.

    The rows of `tiles` are scratch: the word tiles, and for each site its total and its nearest.
    """
    count = total = 0
    for cell in range(len(grid)):
        if 0 < grid[cell] & WORD < BLOCK:
            tiles[0, count] = cell
            count += 1
    first = 0
    while first < len(sites):
        last, rule = first, steps[sites[first, 0], 1]
        while last < len(sites) and sites[last, 0] == sites[first, 0]:
            tiles[1, last - first], last = 0, last + 1
        for place in range(3 if sites[first, 0] >= done else 0):
            word = (rule >> 8 & WORD, IS, rule & WORD)[place]
            for i in range(first, last):
                tiles[2, i - first] = _FAR
            for tile in tiles[0, :count]:
                for i in range(first, last if grid[tile] & WORD == word else first):
                    pushes = far[sites[i, 1] + place * sites[i, 2], tile]
                    tiles[2, i - first] = min(tiles[2, i - first], pushes)
            for i in range(last - first):
                tiles[1, i] += tiles[2, i]
        best = _FAR
        for i in range(last - first):
            best = min(best, tiles[1, i])
        total, first = total + best, last
    return total


@inner
def _pushes_to_stops(grid: Ints, done: int, route: Ints, far: Ints) -> tuple[int, int]:
    """Roughly the pushes that bring tiles to their next stops, and a key for which are there."""
    total = arrived = 0
    for i in range(len(route)):
        if route[i, 0] <= done <= route[i, 1]:
            nearest = _FAR
            for cell in range(len(grid)):
                if grid[cell] & WORD == route[i, 2]:
                    nearest = min(nearest, far[route[i, 3], cell])
            total, arrived = total + nearest, _mix(arrived, 1 + (nearest == 0))
    return total, arrived


@inner
def _staleness(changed: Ints, context: int, seen: Ints) -> int:
    """0 if some cell's content is new in this context, 1 if only that of a pair is, or else 2.

    `changed` is a state as the pool holds it. `seen` has a bit for each hash, so a collision can
    put a state later, but never loses it.
    """
    stale = 2
    for i in range(0, len(changed), 2):
        first = _mix(_mix(context, changed[i]), changed[i + 1])
        for j in range(i, len(changed), 2):
            key = _mix(_mix(first, changed[j]), changed[j + 1])
            slot, bit = key >> 6 & (len(seen) - 1), 1 << (key & 63)
            if not seen[slot] & bit:
                seen[slot] |= bit
                stale = min(stale, 0 if i == j else 1)
    return stale


@inner
def _progress(
    before: Ints, after: Ints, steps: Ints, done: int, strict: bool, open_ended: bool
) -> tuple[int, int]:
    """The steps done after a move (-1 if it departs from them), and its unlisted changes."""
    made = 0
    for i in range(RULES, RULES + after[COUNT]):
        made += not _holds(before, after[i])
    broken = before[COUNT] - after[COUNT] + made
    if open_ended and done == len(steps):
        return done, made + broken
    first, makes, breaks = done, 0, 0
    while done < len(steps) and steps[done, 0] != GOTO:
        making, rule = steps[done, 0] == MAKE, steps[done, 1]
        fits = _holds(after, rule) == making and _holds(before, rule) != making
        for i in range(first, done):
            fits = fits and steps[i, 1] != rule
        if not fits or (strict and makes and not making):
            break
        done, makes, breaks = done + 1, makes + making, breaks + (not making)
    if makes < made or (breaks < broken and not made):
        return -1, 0
    return done, broken - breaks


@inner
def _pass_gotos(grid: Ints, laws: Ints, steps: Ints, done: int, last: int) -> int:
    while done < last and steps[done, 0] == GOTO:
        there = False
        for cell in range(len(grid)):
            there = there or (grid[cell] & laws[YOU] != 0 and grid[cell] & steps[done, 1] != 0)
        if not there:
            break
        done += 1
    return done


@inner
def _mix(key: int, value: int) -> int:
    key = (key ^ value ^ value >> 31) * 0x2545F4914F6CDD1D
    return key ^ key >> 29


@inner
def _extend_history(history: int, before: Ints, after: Ints) -> int:
    for i in range(RULES, RULES + before[COUNT]):
        if not _holds(after, before[i]):
            history = _mix(history, -before[i])
    for i in range(RULES, RULES + after[COUNT]):
        if not _holds(before, after[i]):
            history = _mix(history, after[i])
    return history


@inner
def _merge(nodes: Ints, a: int, b: int) -> int:
    """Merge two skew heaps. Node 0 is the empty heap, and a spare to hang the result on."""
    tail = 0
    while a and b:
        if nodes[b, _RANK] < nodes[a, _RANK]:
            a, b = b, a
        nodes[tail, _LEFT], tail = a, a
        a, nodes[tail, _RIGHT] = nodes[tail, _RIGHT], nodes[tail, _LEFT]
    nodes[tail, _LEFT] = a | b
    return nodes[0, _LEFT]


@inner
def _unpack(start: Ints, nodes: Ints, pool: Ints, node: int, grid: Ints) -> None:
    """A node's grid, without its lone mover. The pool holds how it differs from the start."""
    _copy(start, grid)
    for i in range(nodes[node, _FIRST], nodes[node, _FIRST] + nodes[node, _SIZE], 2):
        grid[pool[i]] = pool[i + 1]


@inner
def _is_known(nodes: Ints, pool: Ints, other: int, node: int) -> bool:
    """Whether a node in the chain from `other` can do all that this one can, as cheaply."""
    at, ties = nodes[node, _AT], 0
    while other:
        same = nodes[other, _REGION + (at >> 6)] >> (at & 63) & 1 == 1
        for column in (_SIZE, _MOVER, _DONE, _WON):
            same = same and nodes[other, column] == nodes[node, column]
        for i in range(nodes[node, _SIZE] if same else 0):
            same = same and pool[nodes[other, _FIRST] + i] == pool[nodes[node, _FIRST] + i]
        if same and nodes[other, _COST] <= nodes[node, _COST]:
            # Two histories for one state are enough to show that a plan is not the only one.
            ties += 1
            cheaper = nodes[other, _COST] < nodes[node, _COST]
            if cheaper or ties == 2 or nodes[other, _HISTORY] == nodes[node, _HISTORY]:
                return True
        other = nodes[other, _NEXT]
    return False


def workspace(cells: int, budget: int, change: int) -> tuple[Ints, Ints, Ints]:
    """Nodes, pool and buckets for states that differ from the start in `change` cells or so."""
    nodes = np.empty((budget + 2, _REGION + cells // 64 + 1), np.int64)
    pool = np.empty(2 * (budget * change + cells), np.int64)
    return nodes, pool, np.zeros(1 << budget.bit_length(), np.int64)


@njit(cache=CACHE, nogil=True)
def search(
    start: Ints,
    stride: int,
    vertical: bool,
    table: Ints,
    steps: Ints,
    ending: int,
    sites: Ints,
    fixed: Ints,
    limit: int,
    strict: bool,
    cheapest: bool,
    rivals: bool,
    strolls: bool,
    guided: bool,
    route: Ints,
    nodes: Ints,
    pool: Ints,
    buckets: Ints,
    found: Ints,
) -> tuple[int, bool, int]:
    """Look for moves that do the steps, with at most `limit` unlisted rule changes.

    `sites` lists (step, cell, axis) for where each make can happen, and `fixed` marks what never
    moves. With `cheapest`, the fewest unlisted changes come first. With `rivals`, it goes on
    to look for a different way as cheap. With `strolls`, a lone mover goes push by push; without,
    the way found has the fewest moves. `strict` wants the breaks of a move before its makes.

    A `guided` search heads for the stops of `route`, and takes states that show something new
    first. A stop is (first step, last step, word, cell). It drops states that cannot reach one.

    Puts the end nodes in `found`. Returns the states stored, whether the search finished, and
    the most steps that were done.
    """
    cells = len(start)
    rows = np.zeros((7, cells), np.int64)
    base, grid, scratch = rows[0], rows[1], rows[2]
    queue, walk, near, other = rows[3], rows[4], rows[5], rows[6]
    tiles = np.zeros((3, 2 * cells), np.int64)
    both = np.zeros((2, RULES + 2 * cells), np.int64)
    before, laws = both[0], both[1]
    heaps = np.zeros((1, len(steps) + 1), np.int64)[0]
    seen = np.zeros((1, 4 * len(buckets) if guided else 1), np.int64)[0]
    far = np.zeros((cells if len(sites) + len(route) else 1, cells), np.int64)
    for i in range(len(route)):
        _push_distances(fixed, stride, route[i, 3], queue, far[route[i, 3]])
    for i in range(len(sites)):
        for place in range(3):
            target = sites[i, 1] + place * sites[i, 2]
            if not far[target, 0]:
                _push_distances(fixed, stride, target, queue, far[target])
    last = len(steps) - (ending == ON_GOTO)
    # The estimated cost, in moves, of each push still to come. It grows with the workspace, as a
    # smaller search has already failed to find a short way.
    greed = 4 + len(nodes) // 500
    size, used, furthest, turn, node = 1, 0, 0, 0, 0
    for i in range(_REGION):
        nodes[0, i] = 0

    while True:
        # Node 0 has one action, which yields the start.
        _unpack(start, nodes, pool, node, base)
        read_rules(base, stride, vertical, table, before)
        mover, reach = nodes[node, _MOVER], 1
        eventful = _eventful(before, steps, nodes[node, _DONE])
        queue[0] = walk[0] = 0
        if mover:
            reach = _stroll(base, stride, eventful, nodes[node, _AT], queue, walk)
        for action in range(5 * reach if node else 1):
            cell, move = queue[action // 5], action % 5
            ahead = _offset(move, stride)
            if mover and not (move and base[cell + ahead] & eventful):
                continue
            if mover and not _can_enter(base, before, cell + ahead, ahead):
                continue
            _copy(base, grid)
            _copy(before[: RULES + before[COUNT]], laws)
            grid[cell] |= mover
            won = step(grid, stride, vertical, table, laws, scratch, move) if node else 0

            done, cost = _progress(
                before, laws, steps, nodes[node, _DONE], strict, ending == ON_ANY_WIN
            )
            cost += nodes[node, _COST]
            if done < 0 or cost > limit:
                continue
            if not won:
                done = _pass_gotos(grid, laws, steps, done, last)
            elif done < last or (ending == ON_GOTO and not won & steps[last, 1]):
                continue
            furthest = max(furthest, done)
            ends = won != 0 or (ending == AT_ONCE and done == last)
            if size == len(nodes) or used + 2 * cells > len(pool):
                return size, False, furthest

            new = nodes[size]
            at = _lone_mover(grid, laws) if strolls and not ends else 0
            new[_AT], new[_MOVER] = at, grid[at] & laws[YOU]
            grid[at] &= ~laws[YOU]
            key, end = _mix(done, new[_MOVER]), used
            for i in range(cells):
                if grid[i] != start[i]:
                    pool[end], pool[end + 1] = i, grid[i]
                    key, end = _mix(_mix(key, i), grid[i]), end + 2
            new[_FIRST], new[_SIZE], new[_DONE], new[_COST] = used, end - used, done, cost
            new[_WON] = won | ends
            new[_HISTORY] = _extend_history(nodes[node, _HISTORY], before, laws) if rivals else 0
            bucket = key & (len(buckets) - 1)
            if _is_known(nodes, pool, buckets[bucket], size):
                continue
            left = _pushes_left(grid, steps, done, sites, far, tiles) if len(sites) else 0
            arrived = 0
            if len(route) and left < _FAR:
                left, arrived = _pushes_to_stops(grid, done, route, far)
            if left >= _FAR:
                continue

            for i in range(_REGION, len(new)):
                new[i] = 0 if at else 1
            if at:
                region = _stroll(grid, stride, _eventful(laws, steps, done), at, other, near)
                for i in range(region):
                    new[_REGION + (other[i] >> 6)] |= 1 << (other[i] & 63)
            new[_PARENT], new[_ACTION] = node, 5 * cell + move
            new[_DEPTH] = nodes[node, _DEPTH] + walk[cell] + 1
            new[_RANK] = new[_DEPTH] + (greed * left if strolls else 0)
            new[_RANK] += _DEAR * cost if cheapest else 0
            if guided:
                new[_RANK] += _DEAR * _staleness(pool[used:end], _mix(arrived, done), seen)
            new[_LEFT], new[_RIGHT], new[_NEXT] = 0, 0, buckets[bucket]
            if ends and not cheapest:
                found[0] = size
                return size, True, furthest
            # A queue for each step, served in turn: the first way to do one may block the next.
            lane = done if strolls and not cheapest else 0
            heaps[lane] = _merge(nodes, heaps[lane], size)
            buckets[bucket], size, used = size, size + 1, end

        while True:
            for _ in range(len(heaps)):
                turn = (turn + 1) % len(heaps)
                if heaps[turn]:
                    break
            node = heaps[turn]
            if not node or nodes[node, _COST] > limit:
                return size, True, furthest
            heaps[turn] = _merge(nodes, nodes[node, _LEFT], nodes[node, _RIGHT])
            if not nodes[node, _WON]:
                break
            if not found[0]:
                found[0], limit = node, nodes[node, _COST]
            for column in (_HISTORY, _WON):
                if nodes[node, column] != nodes[found[0], column]:
                    found[1] = node
            if found[1] or not rivals:
                return size, True, furthest


@inner
def _trace_back(
    start: Ints,
    stride: int,
    vertical: bool,
    table: Ints,
    steps: Ints,
    nodes: Ints,
    pool: Ints,
    node: int,
    rows: Ints,
    moves: Ints,
) -> None:
    """Fill `moves` with the way from the start to a node. `rows` is scratch."""
    grid, queue, far, laws = rows[0, : len(start)], rows[1], rows[2], rows[3]
    i = len(moves)
    while nodes[node, _PARENT]:
        cell, i = nodes[node, _ACTION] // 5, i - 1
        moves[i], node = nodes[node, _ACTION] % 5, nodes[node, _PARENT]
        if not nodes[node, _MOVER]:
            continue
        _unpack(start, nodes, pool, node, grid)
        read_rules(grid, stride, vertical, table, laws)
        eventful = _eventful(laws, steps, nodes[node, _DONE])
        _stroll(grid, stride, eventful, nodes[node, _AT], queue, far)
        while far[cell]:
            move = moves[i]  # keep straight where that is as short
            while far[cell - _offset(move, stride)] != far[cell] - 1:
                move = move % 4 + 1
            cell, i = cell - _offset(move, stride), i - 1
            moves[i] = move


@inner
def random_wins(
    start: Ints, stride: int, vertical: bool, table: Ints, rows: Ints, moves: int, tries: int
) -> int:
    """In how many tries so many random moves win. `rows` is scratch, and all zero."""
    grid, scratch, laws, wins, dice = rows[0, : len(start)], rows[1], rows[2], 0, 1
    for _ in range(tries):
        for cell in range(len(start)):
            grid[cell] = start[cell]
        read_rules(grid, stride, vertical, table, laws)
        for _ in range(moves):
            dice = dice * 48271 % (2**31 - 1)  # Lehmer's generator
            if step(grid, stride, vertical, table, laws, scratch, (dice >> 29) + 1):
                wins += 1
                break
            if not laws[YOU]:
                break
    return wins


def spell(setting: tuple[Ints, int, bool, Ints, Ints], nodes: Ints, pool: Ints, node: int) -> str:
    """The moves to a node. `setting` is the first five arguments of the search."""
    moves = np.zeros(nodes[node, _DEPTH] - 1, np.int64)
    rows = np.zeros((4, RULES + 2 * len(setting[0])), np.int64)
    _trace_back(*setting, nodes, pool, node, rows, moves)
    return "".join([MOVES[move] for move in moves.tolist()])


def first_changes(nodes: Ints, size: int) -> Iterator[int]:
    """For each way in which the rules first change, the nearest node. The search needs `rivals`."""
    stored = nodes[:size]
    first = np.flatnonzero((stored[:, _COST] > 0) & (stored[stored[:, _PARENT], _COST] == 0))
    nearest_last = first[np.argsort(-stored[first, _DEPTH], kind="stable")].tolist()
    yield from sorted({stored[node, _HISTORY]: node for node in nearest_last}.values())
