"""When one signature is not enough to lend."""

from dataclasses import dataclass
from decimal import Decimal

from django.conf import settings

from underwriting.cases.bars import lending_bars
from underwriting.cases.ownership import with_a_way_in
from underwriting.cases.terms import assess_loan, usual_rate
from underwriting.evidence.bureau_reports import report_in_use
from underwriting.lending.codes import in_sentence
from underwriting.lending.credit_figures import payable
from underwriting.lending.evidence import Supplied
from underwriting.lending.findings import PolicyCheck
from underwriting.lending.loans import Assessment, assess
from underwriting.lending.money import dollars
from underwriting.lending.payoffs import not_borne_out
from underwriting.lending.rules import Recommendation
from underwriting.models import Tool, User
from underwriting.record.caserecord import CaseRecord


@dataclass(frozen=True)
class Trial:
    """The open review's facts on some terms, and why this person could not lend on them alone."""

    check: PolicyCheck
    second_signature: list[str]
    bars: list[str]  # why nobody could
    usual_rate: Decimal | None  # the policy's, if the rate is an exception


def try_terms(
    record: CaseRecord, user: User, amount: Decimal | None = None, term_months: int | None = None
) -> Trial:
    loan = assess_loan(record, amount, term_months)
    reasons = second_signature_reasons(record, loan, user, to_user=True)
    return Trial(
        PolicyCheck.of(loan), reasons, lending_bars(record, loan), usual_rate(record.case, loan)
    )


def above_limit(record: CaseRecord, loan: Assessment, user: User, their: str = "their") -> str:
    """Why this person's limit does not cover the loan, with the applicant's others. Or nothing."""
    others = record.other_loans_total
    if loan.terms.amount + others <= user.lending_limit:
        return ""
    added = (
        f", with {dollars(others)} in the applicant's other open and recent loans,"
        if others
        else ""
    )
    return f"the amount{added} is above {their} limit of {dollars(user.lending_limit)}"


def second_signature_reasons(
    record: CaseRecord, loan: Assessment, user: User, *, to_user: bool = False
) -> list[str]:
    """Why this person may not lend on these terms alone. Empty if they may."""
    they, their = ("you", "your") if to_user else ("they", "their")
    review, reasons = record.review, []
    if beyond := above_limit(record, loan, user, their):
        reasons.append(beyond)
    agent_declined = Recommendation.DECLINE == review.recommendation != review.rules_recommendation
    if agent_declined or loan.recommendation is Recommendation.DECLINE:
        reasons.append("it goes against a recommendation to decline")
    elif _declines_with_other_loans(record, loan):
        reasons.append("the rules decline it once the applicant's other loans count as debt")
    if outside := [in_sentence(rule.label) for rule in loan.missed if rule.row.two_signatures]:
        reasons.append(f"it is outside the policy on {' and '.join(outside)}")
    if user.username in record.case.adjusted_by:
        reasons.append(f"it rests on figures that {they} corrected")
    if (confirmed := record.case.income_as_confirmed) and user.username in confirmed.raised_by:
        reasons.append(f"it rests on income that {they} raised above what was read")
    if (report := report_in_use(record)) and report.attached_by == user.username:
        reasons.append(f"it rests on a credit report that {they} attached")
    if unlinked := _unlinked_preparers(record, user, report.attached_by if report else ""):
        reasons.append(f"it rests on work by {unlinked}, an account not linked to single sign-on")
    if loan.facts.paid_off and (doubt := _doubt_about_payoffs(record, loan)):
        reasons.append(doubt)
    missing = [Tool(tool).label for tool in review.missing_evidence] or [
        rule.label for rule in loan.might_decline
    ]
    if missing:
        reasons.append(f"evidence is missing ({', '.join(map(in_sentence, missing))})")
    return reasons


def _declines_with_other_loans(record: CaseRecord, loan: Assessment) -> bool:
    """They are too new for a credit report, so DTI leaves their payments out."""
    payments = sum(other.monthly_payment or 0 for other in record.other_loans)
    if not payments or loan.facts.monthly_debt is None:
        return False
    facts = loan.facts.model_copy(update={"monthly_debt": loan.facts.monthly_debt + payments})
    return assess(facts, loan.terms, loan.policy).recommendation is Recommendation.DECLINE


def _unlinked_preparers(record: CaseRecord, user: User, attached_by: str) -> str:
    """Such an account may be this person's own, from before single sign-on."""
    if not settings.OIDC_ISSUER:
        return ""
    case, confirmed = record.case, record.case.income_as_confirmed
    hands = {case.entered_by, *case.adjusted_by, *(confirmed.raised_by if confirmed else ())}
    # Tokens and operators have a space in their names. Leaving them out spares most cases a query.
    others = {name for name in hands | {attached_by} if " " not in name} - {"", user.username}
    unlinked = User.objects.filter(username__in=others).exclude(pk__in=with_a_way_in())
    return " and ".join(sorted(unlinked.values_list("username", flat=True)))


def _doubt_about_payoffs(record: CaseRecord, loan: Assessment) -> str:
    """Why the payoffs that came with the application need a second signature, if they do.

    They lower DTI, and no underwriter has checked them.
    """
    in_force = record.case.adjustments_in_force.payoffs or ()
    supplied = Supplied.model_validate(record.case.supplied).payoffs or ()
    if not (named := [payoff for payoff in in_force if payoff in supplied]):
        return ""
    if report := report_in_use(record):
        ticked = {payoff.account for payoff in in_force}
        accounts = (it for it in payable(report.credit_lines).values() if it.account not in ticked)
        unlisted = ", ".join(payoff.creditor for payoff in not_borne_out(named, accounts))
        return unlisted and f"the credit report does not bear out a payoff ({unlisted})"
    left = loan.facts.remaining_debt
    if left is not None and left < (loan.facts.housing_payment or 0):
        return "the payoffs leave less monthly debt than housing alone costs"
    return ""
