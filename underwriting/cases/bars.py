"""Why nobody may lend, however many people would sign."""

from underwriting.evidence.bureau_reports import is_about_the_applicants
from underwriting.evidence.gathering import facts_of
from underwriting.lending.findings import Finding
from underwriting.lending.kinds import Figure
from underwriting.lending.loans import Assessment
from underwriting.lending.payoffs import beyond_proceeds
from underwriting.models import Status
from underwriting.record.caserecord import CaseRecord


def lending_bars(record: CaseRecord, loan: Assessment) -> list[str]:
    """What bars this loan, in sentences. Empty if it may be made."""
    bars = [*uncleared_hits(record), *prohibitions(loan), *payoffs_not_covered(loan)]
    if not is_about_the_applicants(record):
        bars.append("The credit report is for another SSN. Pull credit again, or attach a report.")
    return bars


def uncleared_hits(record: CaseRecord) -> list[str]:
    """A sentence for each alert that nobody has cleared. These bar a loan on any terms."""
    case, bars = record.case, []
    if case.fraud_alert and not case.identity_verified_by:
        bars.append("The credit file has a fraud alert. Record that identity was verified first.")
    bars += [
        f"{hit.label}: nobody may lend until it is cleared. Record how identity was verified."
        for hit in standing_hits(record)
    ]
    return bars


def standing_hits(record: CaseRecord) -> list[Figure]:
    """The OFAC, deceased and address hits that nobody has cleared, in the round's review."""
    case, review = record.case, record.review
    # A report that the review went without may have arrived since.
    if review.missing_evidence or case.status != Status.AWAITING_REVIEW:
        return facts_of(record).hits
    corrections = case.adjustments.get("corrections", {})
    return [hit for hit in review.policy_check.facts.hits if corrections.get(hit.name) is not False]


def prohibitions(loan: Assessment) -> list[str]:
    bars = []
    for rule in loan.prohibitions:
        found = Finding.of(loan, rule)
        until = " until a figure is known" if found.lacks_a_figure else ""
        bars.append(f"The policy prohibits this loan{until}. {found} (policy: {found.threshold}).")
    return bars


def payoffs_not_covered(loan: Assessment) -> list[str]:
    """Bars a loan too small for its payoffs, since DTI would leave out debts that remain."""
    balance, proceeds = loan.facts.payoff_balance, loan.terms.proceeds
    if not balance or balance <= proceeds:
        return []
    return [f"On these terms {beyond_proceeds(balance, proceeds)}. Pay off fewer debts first."]
