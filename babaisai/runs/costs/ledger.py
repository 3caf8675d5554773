"""Keep runs under --max-cost: reserve the most that an attempt can cost, before it is sent."""

import math
from dataclasses import replace

from babaisai.errors import UserError
from babaisai.models import FREE, FatalError, Usage
from babaisai.runs.costs.account import Account
from babaisai.runs.costs.tariff import Bill
from babaisai.runs.folder import RunFolder

# A kill loses every request in flight, and must not use up the limit. So more than a few of them
# may have only this share of what is left reserved.
_FEW, _MOST_RESERVED = 4, 0.75
_UNCOUNTED = 10  # times our bound on a prompt must fit, until the server has counted one


class BudgetSpentError(FatalError):
    """The next attempt might pass the limit, and none is in flight that could leave room."""


class Ledger:
    """The accounts of a command's runs, and the one limit that is for them all."""

    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self.accounts: dict[RunFolder, Account] = {}
        self.limited: list[Account] = []  # those that the limit is for
        self.needed = 0.0  # by the attempt that did not fit, after which no other goes

    def put_under_limit(self, account: Account) -> None:
        price = account.tariff.price
        if self.limit is None or price == FREE:
            return
        if price is None:
            raise UserError(
                f"The price of {account.model} is unknown, and --max-cost needs a price. "
                "Give it as --price INPUT,OUTPUT, in dollars per million tokens."
            )
        if any(each.in_batches != account.in_batches for each in self.limited):
            raise UserError(
                "Models with and without --batch cannot advance evenly under one limit. "
                "Give it to all that cost money, or to none.",
                "batch",
            )
        self.limited.append(account)

    @property
    def bill(self) -> Bill:
        """Of all the runs under the limit."""
        return sum((account.bill for account in self.limited), Bill())

    @property
    def left(self) -> float:
        return math.inf if self.limit is None else self.limit - self.bill.cost

    def grant(self, account: Account, worst: Usage, is_new: bool, written: int) -> Usage | None:
        """What an attempt may take, or None if it must wait. The runs take turns at new trials."""
        if account not in self.limited:
            return worst
        if self.needed:
            raise BudgetSpentError
        active = [each for each in self.limited if each.is_active or each is account]
        if is_new and any(each.begun < account.begun and each.can_begin for each in active):
            return None
        if reserved := [cost for each in active for cost in each.in_flight.values()]:
            return worst if self._fits_beside(reserved, account, worst) else None
        if account.most(worst) <= self.left:
            return worst
        # The last of the money goes to one request at a time, with the limit that it can pay for.
        prompt, whole = account.most(replace(worst, output=0)), account.most(worst)
        share = (self.left - prompt) / (whole - prompt) if whole > prompt else 0
        lowered = replace(worst, output=math.floor(share * worst.output) - 1)
        if lowered.output < account.bounds.least_room(written):
            self.needed = whole
            raise BudgetSpentError
        return lowered

    def _fits_beside(self, reserved: list[float], account: Account, worst: Usage) -> bool:
        # A reply that is some hops in must be able to end, or the money would buy only beginnings.
        ahead = max((cost for each in self.limited for cost in each.ahead.values()), default=0)
        cost, left = account.most(worst), self.left - ahead
        if not account.bounds.has_count:
            feared = account.most(replace(worst, input=_UNCOUNTED * worst.input))
            left -= (feared - cost) * (len(account.in_flight) + 1)
        is_safe = account.in_batches or len(reserved) < _FEW  # no kill loses a batch
        return cost <= left and (
            is_safe or sum(reserved) + cost <= _MOST_RESERVED * (sum(reserved) + self.left)
        )
