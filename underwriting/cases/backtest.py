"""What the rules would say under another policy, on the evidence of each case's latest review."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Prefetch

from underwriting.evidence.gathering import facts_of
from underwriting.lending.facts import Facts
from underwriting.lending.loans import Assessment, price_and_assess
from underwriting.lending.own_text import Texts, put_back
from underwriting.lending.policy import Policy
from underwriting.lending.rules import LEADS_TO, Recommendation, Result
from underwriting.models import EVIDENCE, LACKS_POLICY, Case, PolicyVersion, ToolCall
from underwriting.record.caserecord import CaseRecord
from underwriting.record.own_texts import texts_behind

MOST_CASES = 100_000  # of open cases, and again of past ones
BATCH = 2000
BLOCKED = "blocked"  # the policy has no limits for the case's purpose
RESULTS = (*(result.value for result in Recommendation), BLOCKED)
_FAILURES_BEHIND = {
    advice: {result for result in set(Result) - {Result.PASS} if LEADS_TO[result] == advice}
    for advice in RESULTS
}

# The stored terms may hold the old policy's defaults, or be those of a trial. So the terms are read
# from the case, where the rate and term are null unless the applicant chose them. `OFFSET 0`
# has Postgres unpack the stored result once, and not once for each part that is read from it.
_EVIDENCE = """
SELECT c.id, c.reference, c.outcome, r.policy_version_id, r.rules_recommendation,
    c.adjustments ?| array['amount', 'term_months'], t.result ? 'apr',
    ((t.result -> 'facts') - 'sources')::text,
    (t.result #>> '{terms,annual_rate}')::numeric, ARRAY(
        SELECT jsonb_path_query(t.result, CASE r.rules_recommendation WHEN 'decline'
            THEN '$.findings[*] ? (@.result == "decline" || @.result == "prohibit").rule'
            ELSE '$.findings[*] ? (@.result == "refer" || @.result == "unknown").rule'
        END::jsonpath) #>> '{}'),
    c.amount, c.term_months, coalesce(c.underwriters_rate, c.annual_rate)
FROM agent_runs c
CROSS JOIN LATERAL (
    SELECT policy_version_id, rules_recommendation, policy_call_id FROM agent_reviews
    WHERE case_id = c.id ORDER BY round DESC LIMIT 1) r
CROSS JOIN LATERAL (
    SELECT result #- '{}' AS result FROM agent_tool_calls WHERE id = r.policy_call_id OFFSET 0) t
WHERE c.id = ANY (%s::text[]) AND c.blocked_on <> ALL (%s::text[])
"""

_Asked = tuple[Decimal, int | None, Decimal | None]  # the amount, and any term and rate


class Rerun(NamedTuple):
    case_id: str
    reference: str
    outcome: str
    policy_version: int | None
    purpose: str
    amount: Decimal
    before: str
    rate_before: Decimal | None
    rules_before: Sequence[str]  # those that led to `before`
    after: str
    assessment: Assessment | None

    @property
    def cause(self) -> str:
        """The rules that lead to the new result."""
        if self.assessment is None:
            return "The purpose has no limits"
        loan = self.assessment
        labels = ", ".join(loan.rules[name].label for name in rules_behind(loan, self.after))
        if self.after == Recommendation.APPROVE:
            return f"Subject to: {labels}" if labels else "Passes every rule"
        return labels


def rules_behind(loan: Assessment, advice: str) -> list[str]:
    """The names of the rules that do not pass, and that lead to this advice."""
    failures = _FAILURES_BEHIND[advice]
    return [name for name, result in loan.results.items() if result in failures]


def open_cases() -> list[str]:
    cases = Case.objects.filter(closed_at__isnull=True).order_by("-created_at")
    return list(cases.values_list("id", flat=True)[:MOST_CASES])


def past_cases(since: datetime) -> list[str]:
    cases = Case.objects.filter(closed_at__gte=since).order_by("-closed_at")
    return list(cases.values_list("id", flat=True)[:MOST_CASES])


def rerun(case_ids: Sequence[str], policy: Policy, baseline: Policy | None) -> Iterator[Rerun]:
    """With no baseline, "before" is what the rules said at the time.

    A case that is blocked for want of a policy counts. Other unreviewed cases drop out.
    """
    policy_of = cache(lambda number: PolicyVersion.objects.get(number=number).policy)
    is_baseline = cache(lambda number: policy_of(number) == baseline)
    lacking = Case.objects.filter(closed_at__isnull=True, blocked_on__in=LACKS_POLICY)
    blocked = sorted(set(lacking.values_list("id", flat=True)).intersection(case_ids))
    for start in range(0, len(blocked), BATCH):
        yield from _rerun_blocked(blocked[start : start + BATCH], policy, baseline)
    for batch in _reviewed(case_ids):
        texts = texts_behind("".join(row[7] for row in batch))
        for row in batch:
            *case, version, advice, was_a_trial, has_apr, stored = row[:8]
            rate, rules, amount, term, given = row[8:]
            before, asked = (advice, rate, rules), (amount, term, given)
            facts = Facts.model_validate_json(stored)
            # A review with no APR is the first release's, which applied fewer of the rules.
            if was_a_trial or (baseline and not (has_apr and is_baseline(version))):
                before = _as_before(*_under(baseline or policy_of(version), facts, texts, asked))
            after = _under(policy, facts, texts, asked)
            yield Rerun._make((*case, version, facts.purpose, amount, *before, *after))


def _reviewed(case_ids: Sequence[str]) -> Iterator[list[Any]]:
    """In batches. Postgres reads the next one while the caller assesses this one."""
    with connection.cursor() as cursor, ThreadPoolExecutor(1) as thread:

        def read(start: int) -> list[Any]:
            cursor.execute(_EVIDENCE, [list(case_ids[start : start + BATCH]), list(LACKS_POLICY)])
            return list(cursor.fetchall())

        coming = thread.submit(read, 0)
        for start in range(BATCH, len(case_ids), BATCH):
            batch, coming = coming.result(), thread.submit(read, start)
            yield batch
        yield coming.result()


def _rerun_blocked(case_ids: list[str], policy: Policy, baseline: Policy | None) -> Iterator[Rerun]:
    """Evidence is gathered before a policy is needed, so these cases have facts but no review."""
    evidence = ToolCall.objects.filter(tool__in=EVIDENCE, available=True).order_by("position")
    blocked = Case.objects.filter(pk__in=case_ids, blocked_on__in=LACKS_POLICY)
    for case in blocked.prefetch_related(Prefetch("tool_calls", evidence)):
        record = CaseRecord(case)
        record.tool_calls = list(case.tool_calls.all())
        facts = facts_of(record)
        texts = texts_behind(facts.model_dump_json(include={"fields", "each"}))
        asked = case.amount, case.term_months, case.given_rate
        before = _as_before(*_under(baseline, facts, texts, asked) if baseline else (BLOCKED, None))
        after = _under(policy, facts, texts, asked)
        yield Rerun(case.id, case.reference, "", None, facts.purpose, case.amount, *before, *after)


def _as_before(advice: str, loan: Assessment | None) -> tuple[str, Decimal | None, list[str]]:
    if loan is None:
        return advice, None, []
    return advice, loan.terms.annual_rate, rules_behind(loan, advice)


def _under(
    policy: Policy, facts: Facts, texts: Texts, asked: _Asked
) -> tuple[str, Assessment | None]:
    if facts.purpose not in policy.limits:
        return BLOCKED, None
    if texts:
        facts = put_back(facts, texts, policy)
    assessment = price_and_assess(facts, policy, *asked)
    return assessment.recommendation.value, assessment
