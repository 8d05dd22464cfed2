"""Whether the debts that someone names could be paid off by this loan."""

from collections.abc import Sequence

from underwriting.cases.actions.action import Refused
from underwriting.evidence.bureau_reports import report_in_use
from underwriting.evidence.gathering import facts_of
from underwriting.lending.credit_figures import payable
from underwriting.lending.facts import Adjustments
from underwriting.lending.loans import price_and_assess
from underwriting.lending.payoffs import Payoff, beyond_proceeds
from underwriting.plumbing.text import as_sentence
from underwriting.record.caserecord import CaseRecord


def check_payoffs(record: CaseRecord, changes: Adjustments) -> None:
    """Judged on the figures and terms that the next round would have. Raises Refused."""
    case, policy = record.case, record.pinned_policy.policy
    if not policy.pays_off_debts(record.purpose):
        raise Refused("Under this policy, a loan for this purpose does not pay off other debts.")
    for payoff in changes.payoffs or ():
        if payoff.balance is None:
            raise Refused(f"Give the balance that is owed to {payoff.creditor}.")
    _check_ticked(record, changes.payoffs or ())
    facts = facts_of(record, adjustments=case.adjustments_in_force.then(changes))
    if facts.monthly_debt is None or facts.paid_off > facts.monthly_debt:
        raise Refused(
            "The payments on the debts to be paid off come to more than the known monthly debt."
        )
    amount, months = changes.amount or case.amount, changes.term_months or case.term_months
    proceeds = price_and_assess(facts, policy, amount, months, case.given_rate).terms.proceeds
    if facts.payoff_balance and facts.payoff_balance > proceeds:
        raise Refused(as_sentence(beyond_proceeds(facts.payoff_balance, proceeds)))


def payable_accounts(record: CaseRecord) -> dict[str, Payoff]:
    report = report_in_use(record)
    return payable(report.credit_lines) if report else {}


def _check_ticked(record: CaseRecord, payoffs: Sequence[Payoff]) -> None:
    """Checks the debts that were ticked in the credit report.

    Unlike typed debts they need no second signature, so each must match the report and count once.
    """
    if not (ticked := [payoff for payoff in payoffs if payoff.account]):
        return
    if len(set(ticked) & set(payable_accounts(record).values())) < len(ticked):
        raise Refused("Tick each account once, as the case's credit report now has it.")
    figures = {(payoff.monthly_payment, payoff.balance) for payoff in ticked}
    for typed in payoffs:
        if not typed.account and (typed.monthly_payment, typed.balance) in figures:
            raise Refused(f"{typed.creditor} is both ticked and typed. Keep one of the two.")
