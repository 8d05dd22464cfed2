"""The features that are neither a list page nor the workflow, each through its own interface."""

from datetime import timedelta

from tests.benchmarks.browsing import milliseconds, signed_in
from tests.benchmarks.installation import timed_command
from underwriting.compliance.reports import REPORTS
from underwriting.lending.policy import Policy
from underwriting.models import User
from underwriting.policy.drafts import begin_draft
from underwriting.policy.versions import current_version
from underwriting.record.casefile import open_case


def _second_time(browser, path):
    """The first request loads code that a running server already has."""
    return f"{min(milliseconds(browser, path) for _ in range(2)) / 1000:.2f} s"


def time_backtest(stack, days):
    version, author = current_version(), User.objects.get(username="compliance")
    stricter = Policy(**version.content | {"min_open_trade_lines": 4})
    draft = begin_draft(author, stricter, "A benchmark", version)
    return time_backtest_of(stack, draft, days, "then")


def time_backtest_of(stack, draft, days, baseline):
    path = f"/admin/underwriting/policydraft/{draft.pk}/backtest/?days={days}&baseline={baseline}"
    compliance = signed_in(stack, "compliance")
    first, again = (milliseconds(compliance, path) / 1000 for _ in range(2))
    return f"{first:.2f} s, then {again:.2f} s"


def time_reports(stack):
    compliance = signed_in(stack, "compliance")
    return max(
        (_second_time(compliance, f"/admin/reports/{slug}/") for slug in REPORTS), key=_seconds
    )


def _seconds(shown):
    return float(shown.split()[0])


def time_features(stack):
    [case] = stack.sql("SELECT id, reference FROM agent_runs WHERE outcome = 'approved' LIMIT 1")
    notice = f"/cases/{case.reference}/notices/preview.pdf"
    return {
        "`export_cases`": timed_command(stack, "export_cases"),
        "`verify_audit`": timed_command(stack, "verify_audit"),
        "`reconcile`": timed_command(stack, "reconcile"),
        "`change_feed --verify`": timed_command(stack, "change_feed", "--verify"),
        "Backtest": time_backtest(stack, 365),
        "Slowest report": time_reports(stack),
        "`examiner_file`": timed_command(
            stack, "examiner_file", case.reference, "--into", stack.folder
        ),
        "Notice PDF": _second_time(signed_in(stack, "supervisor"), notice),
    }


def time_purge(stack):
    """Of every closed case, after making them six years older."""
    for (case_id,) in stack.sql("SELECT id FROM agent_runs WHERE closed_at IS NOT NULL"):
        with open_case(case_id) as file:  # purge keeps a case whose seal is broken
            case = file.case
            case.closed_at -= timedelta(days=6 * 365)
            case.notice_owed, case.notified_on = "", case.closed_at.date()
    before = stack.sql("SELECT count(*) FROM tombstones")[0][0]
    took = timed_command(stack, "purge", "--execute")
    return f"{took} for {stack.sql('SELECT count(*) FROM tombstones')[0][0] - before:,}"
