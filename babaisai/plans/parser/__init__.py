"""Read a reply: remove its reasoning and its markup, and find its plan. All modes use this.

Every pattern is bounded, so reading takes linear time.
"""

from babaisai.plans.parser.answer import Parted, part
from babaisai.plans.parser.markup import endings, offers_a_choice
