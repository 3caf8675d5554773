"""The perception probe: say what lies where on a board, which shows whether it is seen."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import ClassVar

from babaisai.game import Board
from babaisai.game.words import DEFAULT_COLOURS
from babaisai.models import Reply
from babaisai.tasks.lessons import Facts
from babaisai.tasks.modes.listings import Listing, Sighting, listing_of, read_listing
from babaisai.tasks.modes.mode import UNANSWERED, EpisodeResult, Mode, Planner, Score
from babaisai.tasks.records import LevelRecord, board_of
from babaisai.views.sprites import plain_ink


class ProbeMode(Mode):
    name = "probe"
    title = "perception probe"
    measures: ClassVar = {"right": "read right"}
    headline = "right"
    answer = "objects"
    versions = 2
    fault = "it did not ask where the objects lie"

    def example_answer(self, level: LevelRecord) -> str:
        return str(listing_of(board_of(level.board), level.renaming))

    def baseline_answer(self, board: Board, facts: Facts, planner: Planner) -> str:
        return str(listing_of(board, dict(facts.renaming)))

    def can_read(self, reply: str) -> bool:
        listing = read_listing(reply, {})
        return listing is not None and not listing.offers_a_choice

    def reference(self, level: LevelRecord) -> str:
        return str(self._as_asked(listing_of(board_of(level.board))))

    def score(
        self, level: LevelRecord, reply: Reply, headline: str, result: EpisodeResult | None = None
    ) -> Score:
        if reply.status in UNANSWERED:
            return Score(reply.status, False, reason=UNANSWERED[reply.status])
        listing = read_listing(reply.text, level.renaming)
        if listing is None:
            reason = "The reply lacks an Objects line or a Rules line."
            return Score("unparsed", False, reason=reason)
        if listing.offers_a_choice:
            return Score("unparsed", False, reason="The reply offers a choice.")
        listing, truth = self._as_asked(listing), self._as_asked(listing_of(board_of(level.board)))
        if reason := _mistakes(listing, truth):
            return Score("wrong", False, str(listing), reason=reason)
        return Score("right", True, str(listing))

    def _as_asked(self, listing: Listing) -> Listing:
        return listing.without_positions() if self.version == 1 else listing


def _mistakes(listing: Listing, truth: Listing) -> str:
    """What the listing misses and invents; empty if it is right."""
    meanings = defaultdict[Sighting, set[Sighting]](set)
    for true in truth.objects:
        for name in _names_for(true.name):
            meanings[true._replace(name=name)].add(true)
    seen = {true for given in listing.objects for true in meanings.get(given, ())}
    found = {
        "Missed": Listing(truth.objects - seen, truth.rules - listing.rules),
        "Not there": Listing(listing.objects.difference(meanings), listing.rules - truth.rules),
    }
    items = {kind: list(chain(*wrong.items())) for kind, wrong in found.items()}
    return " ".join(f"{kind}: {', '.join(wrong)}." for kind, wrong in items.items() if wrong)


def _names_for(name: str) -> Iterator[str]:
    """An object's colour is the one in which it is drawn.

    That may be left out where the text view has none, as for a plain key or a white baba.
    """
    colour, _, noun = name.rpartition(" ")
    drawn = colour or plain_ink(noun)
    for word in (noun, f"{noun}s", f"{noun}es"):
        yield from (f"{drawn} {word}", f"{word} {drawn}")
        if colour == DEFAULT_COLOURS.get(noun, ""):
            yield word
