"""Read a reply: remove its reasoning and its markup, and find its plan. All modes use this.

A plan is found in four stages. `mentions` finds each step, `roles` tells steps from remarks,
`chains` joins them into plans, and `final_plan` picks one, by the `opinions` that the reply gives.
Every pattern is bounded, so reading takes linear time.
"""

from babaisai.plans.parser.answer import Parted, part
from babaisai.plans.parser.markup import endings, offers_a_choice
