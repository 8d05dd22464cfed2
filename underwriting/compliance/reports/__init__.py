"""Compliance reports: each is a function from a scope to tables."""

from underwriting.compliance.reports import decisions, exceptions, notices, quality
from underwriting.compliance.reports.tables import Report

REPORTS = {
    "exceptions": Report(
        "Exceptions to policy",
        "Every loan that missed a rule, referrals included, by rule and by underwriter.",
        exceptions.exceptions,
    ),
    "overrides": Report(
        "Overrides",
        "Loans made where the rules decline, and denied where they approve, by underwriter.",
        decisions.overrides,
    ),
    "agreement": Report(
        "Agreement with the agent",
        "How often underwriters decide as the agent recommended.",
        decisions.agreement,
    ),
    "quality": Report(
        "Quality control",
        "How often a second person, shown only the evidence, decides as the underwriter did.",
        quality.quality_control,
    ),
    "denial-reasons": Report(
        "Reasons for denial",
        "The principal reasons behind denials and counteroffers.",
        decisions.denial_reasons,
    ),
    "time-to-decision": Report(
        "Time to decision",
        "Hours from entering an application to approving, denying or countering it.",
        decisions.time_to_decision,
    ),
    "notices": Report(
        "Notices due and late",
        "Legal deadlines that are running or missed, and notices that were sent late.",
        notices.due_and_late,
    ),
}
