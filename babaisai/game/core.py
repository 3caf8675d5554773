"""A turn on a board that has only the core words.

The paper's boards are played millions of times, so they get this fast path, which keeps the
meaning of the rules from one move to the next. The `turn` package plays every other board.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from operator import itemgetter

from babaisai.game.grammar import Rule, read_rules
from babaisai.game.limits import MAX_PIECES, MAX_STACK, TooComplexError
from babaisai.game.pieces import STEPS, Cell, Frame, Piece, by_cell, check_limits, colour_of
from babaisai.game.words import CORE_PROPERTIES

_CELL = itemgetter(1, 2)
_WORD = frozenset({"push"})


class Meaning:
    """What a set of core rules says about each object."""

    def __init__(self, rules: tuple[Rule, ...]) -> None:
        self.rules = tuple(dict.fromkeys(rules))
        self._about: dict[str, list[Rule]] = {}
        for rule in rules:
            self._about.setdefault(rule.subject, []).append(rule)
        self.you_nouns = {rule.subject for rule in rules if rule.target == "you"}
        self.changing_nouns = {rule.subject for rule in rules if rule.target not in CORE_PROPERTIES}
        self._known: dict[tuple[str, str | None], frozenset[str]] = {}

    def of(self, piece: Piece) -> frozenset[str]:
        """The targets of the rules that cover a piece: its properties, and nouns to become."""
        if piece.word:
            return _WORD
        kind = piece.name, piece.colour
        if kind not in self._known:
            self._known[kind] = frozenset(self.targets(piece))
        return self._known[kind]

    def targets(self, piece: Piece) -> list[str]:
        """The targets of the rules that cover an object. A rule spelled twice counts twice."""
        rules = self._about.get(piece.name, ())
        return [rule.target for rule in rules if rule.colour in (None, colour_of(piece))]


_meaning = lru_cache(maxsize=4096)(Meaning)


class Position:
    """Pieces by cell, and what has been worked out about them. A turn changes it in place."""

    __slots__ = ("frame", "meaning", "stacks", "yous")

    def __init__(self, frame: Frame, pieces: Sequence[Piece]) -> None:
        self.frame = frame
        self.stacks = by_cell(pieces)  # a stack is replaced, never changed, as copies share it
        self._read_rules()

    def copy(self) -> "Position":
        twin = object.__new__(Position)
        twin.frame, twin.meaning, twin.yous = self.frame, self.meaning, self.yous
        twin.stacks = self.stacks.copy()
        return twin

    def pieces(self) -> tuple[Piece, ...]:
        return tuple(chain.from_iterable(self.stacks.values()))

    def take_turn(self, move: str) -> tuple[Piece, ...]:
        """Play a move, and return the WIN pieces that a YOU is on."""
        if move != "w" and not (len(self.yous) == 1 and self._stroll(move)):
            self._step(move)
        if self.meaning.changing_nouns:
            self._transform()
        of, winners, defeated = self.meaning.of, [], False
        for cell in dict.fromkeys(map(_CELL, self.yous)):
            stack, won_on = self.stacks[cell], []
            for piece in stack:
                properties = of(piece)
                if "defeat" in properties:
                    self._put(cell, [other for other in stack if "you" not in of(other)])
                    defeated = True
                    break
                if "win" in properties:
                    won_on.append(piece)
            else:
                winners += won_on
        if defeated:
            self._find_yous()
        return tuple(winners)

    def _read_rules(self) -> None:
        words = [piece for piece in self.pieces() if piece.word]
        self.meaning: Meaning = _meaning(read_rules(words, self.frame.horizontal))
        self._find_yous()

    def _find_yous(self) -> None:
        nouns, of = self.meaning.you_nouns, self.meaning.of
        self.yous: list[Piece] = [p for p in self.pieces() if p.name in nouns and "you" in of(p)]

    def _put(self, cell: Cell, stack: list[Piece]) -> None:
        if stack:
            self.stacks[cell] = stack
        else:
            del self.stacks[cell]

    def _stroll(self, move: str) -> bool:
        """Make the commonest move, one YOU that pushes no more than a word, or return False."""
        name, x, y, _, colour, _ = self.yous[0]
        dx, dy = STEPS[move]
        pushed, stacks = self._pushed_from(x, y, dx, dy), self.stacks
        if len(stacks[x, y]) > 1:
            return False
        if pushed:
            return len(pushed) == 1 and self._nudge(pushed[0], move)
        if pushed is not None:
            del stacks[x, y]
            x, y = x + dx, y + dy
        you = Piece._make((name, x, y, False, colour, move))
        below = stacks.get((x, y), ()) if pushed is not None else ()
        stacks[x, y], self.yous = [*below, you], [you]
        return True

    def _nudge(self, piece: Piece, move: str) -> bool:
        """Push a word that is alone in its cell into an empty one, or return False."""
        (dx, dy), stacks, (name, x, y, word, colour, facing) = STEPS[move], self.stacks, piece
        left, entered = (x, y), (x + dx, y + dy)
        if not word or len(stacks[left]) > 1 or entered in stacks:
            return False
        you = self.yous[0]
        del stacks[you.x, you.y], stacks[left]
        self.yous = [Piece(you.name, x, y, False, you.colour, move)]
        # Only a word with another beside it can be in a rule.
        beside = [(i + di, j + dj) for i, j in (left, entered) for di, dj in STEPS.values()]
        spells = any(other.word for cell in beside if cell in stacks for other in stacks[cell])
        stacks[left] = self.yous.copy()
        stacks[entered] = [Piece(name, *entered, True, colour, facing)]
        if spells:
            self._read_rules()
        return True

    def _step(self, move: str) -> None:
        """Move every YOU at once. Pieces that move land on top of those that stay."""
        dx, dy = STEPS[move]
        stacks, changes, yous, word_moved = self.stacks, {}, [], False
        tried: dict[Cell, list[bool]] = {}
        for you in self.yous:
            name, x, y, _, colour, _ = you
            pushed = self._pushed_from(x, y, dx, dy, tried)
            if pushed is not None:
                x, y = x + dx, y + dy
            changes[you] = stepped = Piece(name, x, y, False, colour, move)
            yous.append(stepped)
            for piece in pushed or ():
                name, x, y, word, colour, facing = piece
                changes.setdefault(piece, Piece(name, x + dx, y + dy, word, colour, facing))
                word_moved |= word
        arrivals = {}
        for cell in dict.fromkeys(map(_CELL, changes)):
            staying: list[Piece] = []
            leaving: list[Piece] = []
            for piece in stacks[cell]:
                piece = changes.get(piece, piece)
                (staying if piece[1:3] == cell else leaving).append(piece)
            self._put(cell, staying)
            if leaving:
                arrivals[cell[0] + dx, cell[1] + dy] = leaving
        for cell, pieces in arrivals.items():
            stacks[cell] = stacks[cell] + pieces if cell in stacks else pieces
            if len(stacks[cell]) > MAX_STACK:
                raise TooComplexError
        self.yous = yous
        if word_moved:
            self._read_rules()

    def _pushed_from(
        self, x: int, y: int, dx: int, dy: int, tried: dict[Cell, list[bool]] | None = None
    ) -> list[Piece] | None:
        """What a step from a cell pushes along, or None if the way is blocked.

        `tried` tells whether each cell of an earlier chain was free, so that none is walked twice.
        """
        width, height, blocks, _ = self.frame
        pushed: list[Piece] = []
        must_clear, free = True, [False]  # one verdict, shared by all cells of this chain
        while must_clear:
            if tried is not None and (earlier := tried.setdefault((x, y), free)) is not free:
                if earlier[0]:
                    break
                return None
            x, y, must_clear = x + dx, y + dy, False
            if not (0 <= x < width and 0 <= y < height) or (x, y) in blocks:
                return None
            for piece in self.stacks.get((x, y), ()):
                properties = self.meaning.of(piece)
                if "push" in properties:
                    pushed.append(piece)
                    must_clear = True
                elif "stop" in properties:
                    if "you" not in properties:
                        return None
                    must_clear = True
        free[0] = True
        return pushed

    def _transform(self) -> None:
        meaning, after, changed = self.meaning, [], False
        becomes: dict[tuple[str, str | None], list[str]] = {}
        for piece in self.pieces():
            nouns = []
            if piece.name in meaning.changing_nouns and not piece.word:
                if (kind := (piece.name, piece.colour)) not in becomes:
                    nouns = sorted(n for n in meaning.targets(piece) if n not in CORE_PROPERTIES)
                    becomes[kind] = [] if piece.name in nouns else nouns
                nouns = becomes[kind]
            if not nouns:
                after.append(piece)
                continue
            after += [piece._replace(name=noun) for noun in nouns]
            changed = True
            if len(after) > MAX_PIECES:
                raise TooComplexError
        if changed:
            self.stacks = by_cell(after)
            self._find_yous()
            check_limits(after)
