"""What a Caller tells of each attempt at a request, so that all of them can be paid for."""

from babaisai.models.messages import Reply


class Meter:
    """This one allows every attempt and keeps no record."""

    def start(self) -> bool:
        """Whether an attempt may go now. If not, ask again when another has ended.

        Raises FatalError if it never may.
        """
        return True

    def answered(self, reply: Reply) -> None:
        """The attempt gave a reply, or a part of one that the next attempt continues."""

    def failed(self, reply: Reply, billed: bool) -> None:
        """The attempt gave this error, with whatever came. It may have been `billed` even so."""
