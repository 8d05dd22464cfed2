"""Where a case's latest order for a credit report stands. It outlasts the round that made it.

Each order is billed, and the bureau cannot tell a repeat from a new one. So we record that an order
is being sent before we send it. Once it may have arrived, only a person can have it sent again.
"""

from enum import StrEnum

from underwriting.lending.values import Value
from underwriting.models import Blocker, Case, Lane
from underwriting.record import deliveries
from underwriting.record.messages import Call

RESTORED = "The database was restored from a backup. The report may have been ordered since."
_BEFORE_NUMBER = ":order:"  # in the id of the call that sends an order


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
    sends: int = 0  # tries at sending this order and earlier ones; see workflows/order_tally.py

    @property
    def may_be_billed(self) -> bool:
        return self.state is not OrderState.UNSENT


def credit_order_of(case: Case) -> CreditOrder:
    return CreditOrder.model_validate(case.credit_order)


def update_order(case: Case, state: OrderState, **details: str | int) -> None:
    changes = {"state": state, "trouble": ""} | details
    case.credit_order = credit_order_of(case).model_copy(update=changes).as_json()


def end_order(case: Case) -> None:
    """Nothing more is awaited of it. The next report that is wanted is ordered anew."""
    if (order := credit_order_of(case)).may_be_billed:
        case.credit_order = CreditOrder(number=order.number + 1, sends=order.sends).as_json()


def wake_if_held_up(case: Case) -> None:
    """For news that may free a case blocked on its order, whose workflow has no timer running."""
    if case.blocked_on == Blocker.CREDIT_ORDER and not case.pending_command_id:
        deliveries.send(case.id, Lane.FORM)


def order_call_id(case: Case) -> str:
    return f"{case.id}{_BEFORE_NUMBER}{credit_order_of(case).number}"


def is_order(call: Call) -> bool:
    """Whether the call would send an order, and not merely ask after one."""
    return call.id.removeprefix(call.case_id + _BEFORE_NUMBER).isdigit()


def halt_if_forgotten(case: Case, sends: int) -> None:
    """`sends` is Temporal's count. If the record's is lower, a restore has lost an order."""
    order = credit_order_of(case)
    if sends > order.sends and not order.may_be_billed:
        update_order(case, OrderState.HALTED, trouble=RESTORED, sends=sends)
