"""A draft's backtest, as a page with a chart and as CSV."""

from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal
from itertools import accumulate, chain
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone

from underwriting.cases import backtest
from underwriting.cases.backtest_summary import Summary, summarise
from underwriting.compliance.admin.base import site
from underwriting.compliance.admin.downloads import Row, csv_download
from underwriting.compliance.reports.tables import share
from underwriting.lending.codes import in_words
from underwriting.lending.policy import Policy
from underwriting.models import PolicyDraft
from underwriting.policy.errors import NoPolicy
from underwriting.policy.rule_sentences import rule_in_words
from underwriting.policy.synced_table import with_synced_limits
from underwriting.policy.versions import current_version

PERIODS = {30: "30 days", 90: "90 days", 365: "year", 1826: "five years"}
COLUMNS = (
    *("Case", "Open or past", "Purpose", "Amount", "Outcome", "Assessed under version"),
    *("Before", "With the draft", "Because of"),
)


class BacktestForm(forms.Form):
    days = forms.TypedChoiceField(
        label="Open cases, and those closed in the last",
        choices=PERIODS.items(),
        coerce=int,
        initial=365,
    )
    baseline = forms.ChoiceField(
        label="Compared with",
        choices=[("then", "what the rules said at the time"), ("now", "the policy now in force")],
    )


def backtest_page(request: HttpRequest, draft_id: int) -> HttpResponseBase:
    draft, form = get_object_or_404(PolicyDraft, pk=draft_id), BacktestForm(request.GET)
    back = redirect("admin:underwriting_policydraft_change", draft.pk)
    if not form.is_valid():
        return back
    try:
        policy = with_synced_limits(draft.policy) if settings.POLICY_FROM_TABLE else draft.policy
        baseline = current_version().policy if form.cleaned_data["baseline"] == "now" else None
    except NoPolicy as why:
        messages.error(request, f"The backtest cannot run. {why}")
        return back
    since = timezone.now() - timedelta(days=form.cleaned_data["days"])
    groups = {"Open": backtest.open_cases(), "Past": backtest.past_cases(since)}
    if "csv" in request.GET:
        rows = chain(*(_changed(name, ids, policy, baseline) for name, ids in groups.items()))
        what = f"Backtest of draft {draft.pk}"
        return csv_download(request, what, COLUMNS, rows, **form.cleaned_data)
    return site.page(
        request,
        "compliance/backtest.html",
        f"Backtest of policy draft {draft.pk}",
        opts=PolicyDraft._meta,
        draft=draft,
        backtest=form,
        most=backtest.MOST_CASES,
        groups=[
            _drawn(name, summarise(ids, policy, baseline), policy) for name, ids in groups.items()
        ],
    )


def _changed(group: str, ids: list[str], policy: Policy, baseline: Policy | None) -> Iterator[Row]:
    for case in backtest.rerun(ids, policy, baseline):
        if case.before != case.after:
            yield (
                *(case.reference, group, case.purpose, case.amount, case.outcome),
                *(case.policy_version, case.before, case.after, case.cause),
            )


def _drawn(name: str, summary: Summary, policy: Policy) -> dict[str, Any]:
    total = summary.total
    results = [
        it
        for it in backtest.RESULTS
        if it != backtest.BLOCKED or total.before(it) or total.after(it)
    ]
    lines = []
    for purpose, tally in (*sorted(summary.by_purpose.items()), ("All purposes", total)):
        before, after = (
            [count(it) for it in backtest.RESULTS] for count in (tally.before, tally.after)
        )
        counts = list(zip(before, after, strict=True))[: len(results)]
        bars = {"before": _bar(before), "after": _bar(after)}
        lines.append({"purpose": purpose, "tally": tally, "counts": counts, **bars})
    approved = summary.approved_before, summary.approved_after
    return {
        "name": name,
        "summary": summary,
        "total": total,
        "results": results,
        "lines": lines,
        "approval_rate": _shift(*(share(it.count, total.cases) for it in approved), places=1),
        "mean_rate": _shift(*(it.mean_rate for it in approved), places=2),
        "lacking": [(policy.fields[key].label, count) for key, count in summary.lacking.items()],
        "by_rule": [(*_about_rule(policy, moved.rule), moved) for moved in summary.by_rule],
    }


def _shift(before: Decimal | None, after: Decimal | None, *, places: int) -> dict[str, str]:
    """A percentage before and with the draft, and how far apart they are."""
    was, now = (None if it is None else round(it, places) for it in (before, after))
    shown = {
        "before": "–" if was is None else f"{was}%",
        "after": "–" if now is None else f"{now}%",
    }
    if was is not None and now is not None:
        way = "Up" if now > was else "Down"
        shown["change"] = "No change" if now == was else f"{way} {abs(now - was)} points"
    return shown


def _about_rule(policy: Policy, name: str | None) -> tuple[str, str]:
    if name is None:
        return "Purpose", "Only one of the two policies has limits for it."
    if name not in policy.rules:
        return in_words(name), "The draft does not have this rule."
    rule = rule_in_words(policy, name)
    return rule.label, "Switched off." if rule.row.off else rule.sentence


def _bar(counts: list[int]) -> list[tuple[str, str, str]]:
    """Each result's segment: its name, where it starts and how wide it is."""
    whole = sum(counts)
    return [
        (result, f"{(end - count) / whole:.2%}", f"{count / whole:.2%}")
        for result, count, end in zip(backtest.RESULTS, counts, accumulate(counts), strict=True)
        if count
    ]
