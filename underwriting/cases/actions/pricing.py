"""Setting the rate by hand."""

from underwriting.cases.actions.action import Action, Order, Refused
from underwriting.cases.actions.arguments import Arguments
from underwriting.cases.actions.rounds import next_round
from underwriting.lending.policy import Rate
from underwriting.record.casefile import CaseFile
from underwriting.record.caserecord import CaseRecord


class NewRate(Arguments):
    annual_rate: Rate | None = None  # None takes back the one that was set


def _check_rate_differs(record: CaseRecord, order: Order[NewRate]) -> None:
    rate = order.arguments.annual_rate
    if rate == record.case.underwriters_rate:
        raise Refused("Enter the rate." if rate is None else "That rate is already set.")


def _set_rate(file: CaseFile, order: Order[NewRate]) -> None:
    file.case.underwriters_rate = order.arguments.annual_rate
    next_round(file, order)


SET_RATE = Action(
    name="set_rate",
    arguments=NewRate,
    label="Set the rate",
    button="Set the rate and assess again",
    done="set the rate",
    explanation="It stands on any terms, and is an exception if it differs from the policy's.",
    check_arguments=_check_rate_differs,
    answers_review=True,
    effect=_set_rate,
)
