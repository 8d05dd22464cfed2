"""Where a case's latest order for a credit report stands. It outlasts the round that made it.

An order has no idempotency key, and each one is billed. So the case says that it is being sent
before it is, and only a person may have it sent again once it may have arrived.
"""

from enum import StrEnum

from underwriting.lending.values import Value
from underwriting.models import Case


class OrderState(StrEnum):
    UNSENT = "unsent"
    SENDING = "sending"
    PLACED = "placed"
    HALTED = "halted"  # it failed, or nobody knows whether it arrived


class CreditOrder(Value):
    number: int = 1
    state: OrderState = OrderState.UNSENT
    vendor_id: str = ""
    trouble: str = ""  # why it is halted, for a person

    @property
    def may_be_billed(self) -> bool:
        return self.state is not OrderState.UNSENT


def order_of(case: Case) -> CreditOrder:
    return CreditOrder.model_validate(case.credit_order)


def update_order(case: Case, state: OrderState, **details: str) -> None:
    changes = {"state": state, "trouble": ""} | details
    case.credit_order = order_of(case).model_copy(update=changes).as_json()


def end_order(case: Case) -> None:
    """Nothing more is awaited of it. The next report that is wanted is ordered anew."""
    if (order := order_of(case)).may_be_billed:
        case.credit_order = CreditOrder(number=order.number + 1).as_json()
