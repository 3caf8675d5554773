"""Take the wrapping off a reply: first its reasoning, then its markup. All modes read through this.

Every pattern is bounded, so reading takes linear time.
"""

from babaisai.plans.parser.answer import Parted, part
from babaisai.plans.parser.markup import endings, offers_a_choice

__all__ = ["Parted", "endings", "offers_a_choice", "part"]
