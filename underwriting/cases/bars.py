"""Why nobody may lend, however many people would sign."""

from underwriting.evidence.gathering import facts_of
from underwriting.lending.findings import Finding
from underwriting.lending.loans import Assessment
from underwriting.record.caserecord import CaseRecord


def lending_bars(record: CaseRecord, loan: Assessment) -> list[str]:
    """What bars this loan, in sentences. Empty if it may be made."""
    return [*uncleared_hits(record), *prohibitions(loan)]


def uncleared_hits(record: CaseRecord) -> list[str]:
    """These bar a loan on any terms."""
    case, review, bars = record.case, record.review, []
    if case.fraud_alert and not case.identity_verified_by:
        bars.append("The credit file has a fraud alert. Record that identity was verified first.")
    # A report that the review went without may have arrived since.
    facts = facts_of(record) if review.missing_evidence else review.policy_check.facts
    bars += [
        f"{hit.label}: nobody may lend until it is cleared. To clear it, request more "
        "information, correct it to No, and say how it was checked."
        for hit in facts.hits
    ]
    return bars


def prohibitions(loan: Assessment) -> list[str]:
    bars = []
    for rule in loan.prohibitions:
        found = Finding.of(loan, rule)
        until = " until a figure is known" if found.lacks_a_figure else ""
        bars.append(f"The policy prohibits this loan{until}. {found} (policy: {found.threshold}).")
    return bars
