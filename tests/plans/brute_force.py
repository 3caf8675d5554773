"""An oracle that shares nothing with the provers: every position of a tiny board, move by move."""

import heapq
import random

from babaisai.game import Board, Piece, colour_of

NOUNS = ("baba", "key", "wall")
PROPERTIES = ("you", "win", "win", "stop", "push", "defeat")


def random_board(seed):
    """A few rules, some of them out of line, and a few objects, which may lie under anything."""
    rng = random.Random(seed)
    width, height = rng.choice([(4, 4), (5, 3), (3, 5), (5, 4), (4, 5), (6, 3)])
    horizontal = rng.random() < 0.5
    cells = [(x, y) for x in range(width) for y in range(height)]
    words = {}
    rules = [["baba", "is", "you"], [rng.choice(NOUNS), "is", "win"]]
    rules += [[rng.choice(NOUNS), "is", rng.choice(PROPERTIES + NOUNS)] for _ in range(2)]
    for rule in rules[: rng.randint(2, 4)]:
        rule = ["red", *rule] if rng.random() < 0.1 else rule
        for _ in range(8):
            (x, y), down = rng.choice(cells), not horizontal and rng.random() < 0.4
            line = {(x + i * (not down), y + i * down): word for i, word in enumerate(rule)}
            if all(cell in cells and words.get(cell, word) == word for cell, word in line.items()):
                if words and rng.random() < 0.4:
                    word = line.pop(rng.choice(list(line)))
                    line.setdefault(rng.choice(cells), word)
                words = line | words
                break
    if rng.random() < 0.4:
        words.setdefault(rng.choice(cells), rng.choice((*NOUNS, "red")))
    free = [cell for cell in cells if cell not in words] or cells
    pieces = [
        Piece(noun, *rng.choice(free if rng.random() < 0.9 else cells), colour=rng.choice(colours))
        for noun in (*NOUNS, *rng.choices(NOUNS, k=rng.randint(0, 2)))
        for colours in [("red", None, None)]
    ]
    pieces += [Piece(word, *cell, word=True) for cell, word in words.items()]
    empty = [cell for cell in cells if all((piece.x, piece.y) != cell for piece in pieces)]
    blocks = frozenset(rng.sample(empty, min(len(empty), rng.randint(0, 2))))
    return Board(width, height, tuple(pieces), blocks, horizontal)


def random_room(seed):
    """As in the paper, one player with a few loose words, and its own rule is out of reach."""
    rng = random.Random(seed)
    width, height = rng.choice([(4, 3), (5, 3), (4, 4), (5, 2), (6, 2)])
    cells = [(x, y) for x in range(width) for y in range(height)]
    x, y = rng.randrange(width - 2), rng.randrange(height)
    rule = rng.choice(NOUNS[1:]), "is", rng.choice(["win", "win", "win", "stop"])
    words = {(x + i, y): word for i, word in enumerate(rule)}
    for word in rng.sample(["key", "wall", "is", "win", "stop", "defeat"], rng.randint(0, 2)):
        words.setdefault(rng.choice(cells), word)
    free = [cell for cell in cells if cell not in words]
    pieces = [Piece(noun, *rng.choice(free)) for noun in (*NOUNS, *["wall"] * rng.randint(0, 2))]
    words |= {(i, height + 1): word for i, word in enumerate(("baba", "is", "you"))}
    if rng.random() < 0.5:
        words |= {(i, height + 2): w for i, w in enumerate((rng.choice(NOUNS[1:]), "is", "win"))}
    pieces += [Piece(word, *cell, word=True) for cell, word in words.items()]
    blocks = frozenset((x, height) for x in range(width))
    return Board(width, height + 3, tuple(pieces), blocks, rng.random() < 0.6)


def contents(board):
    return frozenset(piece._replace(facing="r") for piece in board.pieces)


def names(pieces):
    objects = [piece for piece in pieces if not piece.word]
    return {p.name for p in objects} | {f"{colour_of(p)} {p.name}" for p in objects}


class Graph:
    """Nodes are numbered from 0, the start. `too_large` if there are more than `most`."""

    def __init__(self, start, most=2500):
        boards, numbers = [start], {(contents(start), False): 0}
        self.edges, self.rules, self.underfoot, self.won_on = [], [], [], []
        for board in boards:
            self.too_large = len(boards) > most or len(board.pieces) > 40
            if self.too_large:
                return
            self.rules.append({str(rule) for rule in board.rules})
            self.underfoot.append(names(p for y in board.having("you") for p in board.at(y.x, y.y)))
            self.won_on.append(names(board.winners))
            self.edges.append([])
            for after in () if board.won else map(board.play, "udlrw"):
                number = numbers.setdefault((contents(after), after.won), len(boards))
                if number == len(boards):
                    boards.append(after)
                self.edges[-1].append(number)

    def changes(self, node, after):
        old, new = self.rules[node], self.rules[after]
        return [("break", r) for r in sorted(old - new)] + [("make", r) for r in sorted(new - old)]

    def shortest(self):
        """The fewest changes that win, and each list of that many; None if nothing wins."""
        queue, seen, best, ways = [(0, 0, ())], {}, None, set()
        while queue and (best is None or queue[0][0] <= best):
            cost, node, history = heapq.heappop(queue)
            least, histories = seen.setdefault(node, (cost, set()))
            if cost > least or history in histories:
                continue
            histories.add(history)
            if self.won_on[node]:
                best = cost
                ways.add((history, frozenset(self.won_on[node])))
            for after in self.edges[node]:
                changes = tuple(self.changes(node, after))
                heapq.heappush(queue, (cost + len(changes), after, history + changes))
        return best, ways

    def length(self, steps):
        """The fewest changes with which the steps, as (verb, text), can be done; else None."""
        last = len(steps) - 1

        def walked(node, done):
            while done < last and steps[done][0] == "goto" and not self.won_on[node]:
                if steps[done][1] not in self.underfoot[node]:
                    break
                done += 1
            return done

        queue, seen = [(0, 0, walked(0, 0))], set()
        while queue:
            cost, node, done = heapq.heappop(queue)
            if done == last and steps[last][1] in self.won_on[node]:
                return cost
            if (node, done) in seen:
                continue
            seen.add((node, done))
            for after in self.edges[node]:
                changes = set(self.changes(node, after))
                makes = {change for change in changes if change[0] == "make"}
                for end in range(done, min(last, done + len(changes)) + 1):
                    listed = set(steps[done:end])
                    if len(listed) == end - done and (makes or changes) <= listed <= changes:
                        heapq.heappush(queue, (cost + len(changes), after, walked(after, end)))
        return None

    def random_plan(self, rng):
        """What a random walk does, often slightly altered: near enough to be hard to refute."""
        steps, node = [], 0
        for _ in range(rng.choice([5, 20, 60])):
            if self.won_on[node] or len(steps) > 4:
                break
            after = rng.choice(self.edges[node])
            steps += self.changes(node, after)
            if rng.random() < 0.03 and self.underfoot[after]:
                steps.append(("goto", rng.choice(sorted(self.underfoot[after]))))
            node = after
        winning = [rule.removesuffix(" is win") for rule in sorted(self.rules[node])]
        targets = sorted(self.won_on[node]) or [name for name in winning if " is " not in name]
        targets = [name for name in targets if "None" not in name]
        if not targets:
            targets = [rng.choice(NOUNS)]
            steps.append(("make", f"{targets[0]} is win"))
        if steps and rng.random() < 0.4:
            step = steps.pop(rng.randrange(len(steps)))
            if rng.random() < 0.5:
                steps.insert(rng.randint(0, len(steps)), step)
        return [*(s for s in steps if "None" not in s[1]), ("goto", rng.choice(targets))]

    def random_detour(self, rng):
        """A way to win by two chance positions, often with a rule made and broken besides."""
        steps, node = [], 0
        for last in (False, False, True):
            ways = self._ways_from(node, rng)
            won = [end for end in ways if last and self.won_on[end]]
            playing = [end for end in ways if self.underfoot[end] and not self.won_on[end]]
            node = rng.choice(won or playing or [node])
            steps += ways[node]
            if not last and self.underfoot[node] and rng.random() < 0.3:
                steps.append(("goto", rng.choice(sorted(self.underfoot[node]))))
        if rng.random() < 0.4:
            rule = rng.choice(sorted(rng.choice(self.rules)) or ["key is win"])
            start, end = sorted(rng.choices(range(len(steps) + 1), k=2))
            away, back = rng.sample([("make", rule), ("break", rule)], 2)
            steps = [*steps[:start], away, *steps[start:end], back, *steps[end:]]
        targets = [name for name in sorted(self.won_on[node]) if "None" not in name]
        return [*(s for s in steps if "None" not in s[1]), ("goto", rng.choice(targets or NOUNS))]

    def _ways_from(self, start, rng):
        """For each position that can be reached, the changes on one of the shortest ways there."""
        ways, queue = {start: []}, [start]
        for node in queue:
            for after in rng.sample(self.edges[node], len(self.edges[node])):
                if after not in ways:
                    ways[after] = ways[node] + self.changes(node, after)
                    queue.append(after)
        return ways
