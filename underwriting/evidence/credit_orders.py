"""Where a case's latest order for a credit report stands. It outlasts the round that made it.

Each order is billed, and the bureau cannot tell a repeat from a new one. So we record that an order
is being sent before we send it. Once it may have arrived, only a person can have it sent again.
"""

from enum import StrEnum

from django.conf import settings

from underwriting.evidence.gathering import evidence_wanted
from underwriting.lending.values import Value
from underwriting.models import Case, Tool
from underwriting.record.caserecord import CaseRecord

RESTORED = "The database was restored from a backup. The report may have been ordered since."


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


def credit_order_of(case: Case) -> CreditOrder:
    return CreditOrder.model_validate(case.credit_order)


def update_order(case: Case, state: OrderState, **details: str) -> None:
    changes = {"state": state, "trouble": ""} | details
    case.credit_order = credit_order_of(case).model_copy(update=changes).as_json()


def end_order(case: Case) -> None:
    """Nothing more is awaited of it. The next report that is wanted is ordered anew."""
    if (order := credit_order_of(case)).may_be_billed:
        case.credit_order = CreditOrder(number=order.number + 1).as_json()


def halt_after_restore(record: CaseRecord) -> None:
    """The case had got further than its record shows, so an unsent order may have been sent."""
    is_unsent = settings.SMARTAPI_URL and not credit_order_of(record.case).may_be_billed
    if is_unsent and Tool.CREDIT in evidence_wanted(record):
        update_order(record.case, OrderState.HALTED, trouble=RESTORED)
