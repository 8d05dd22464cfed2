"""Not paying for an income check on a case that its credit report has already declined."""

from underwriting.evidence.gathering import evidence_wanted, facts_of
from underwriting.lending.credit_figures import declines_on_credit_alone
from underwriting.models import EventKind, Tool
from underwriting.policy.versions import current_version_if_any
from underwriting.record.casefile import CaseFile


def income_is_worth_buying(file: CaseFile) -> bool:
    """Whether to order the income check now.

    If the policy says so, it waits for the credit report, and is skipped if credit alone declines
    the case. The skip is logged. A person who asks for the check always gets it.
    """
    case = file.case
    version = file.pinned_policy if case.policy_version_id else current_version_if_any()
    if version is None:
        return True
    policy = version.policy
    if not policy.skip_income_if_credit_declines or Tool.INCOME in case.evidence_to_refresh:
        return True
    if Tool.CREDIT in evidence_wanted(file):
        return False
    if file.purpose not in policy.limits or not declines_on_credit_alone(facts_of(file), policy):
        return True
    case.evidence_waived = [*case.evidence_waived, Tool.INCOME]
    reason = "Credit alone declines the case, so the policy skips the income check."
    file.log(EventKind.EVIDENCE_SKIPPED, reason=reason, tool=Tool.INCOME)
    return False
