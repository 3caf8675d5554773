"""Take the wrapping off a reply: first its reasoning, then its markup. All modes read through this.

Every pattern is bounded, so reading takes linear time.
"""

from babaisai.replies.markup import endings, offers_a_choice
from babaisai.replies.reasoning import Parted, part

__all__ = ["Parted", "endings", "offers_a_choice", "part"]
