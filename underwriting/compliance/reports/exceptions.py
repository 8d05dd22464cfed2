"""Loans made outside policy, referrals included, by the rules that they missed."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from django.db.models import Count, Exists, Func, JSONField, OuterRef, Q, QuerySet, Value
from django.utils import timezone

from underwriting.compliance.reports.tables import Scope, Table, share
from underwriting.lending.codes import in_words
from underwriting.lending.exceptions import PolicyException
from underwriting.lending.figures import FROM_TERMS
from underwriting.lending.findings import PolicyCheck
from underwriting.lending.loans import assess
from underwriting.lending.rules import Recommendation, Result
from underwriting.models import Case, Decision, Outcome, Review, case_id_for

RESULTS = {
    Result.CONDITION: "Waived",
    Result.UNKNOWN: "Unknown",
    Result.REFER: "Referred",
    Result.DECLINE: "Declined",
}


class Loan(NamedTuple):
    reference: str
    lent_at: datetime
    purpose: str
    amount: Decimal
    signed_by: str
    missed: list[PolicyException]


_LOAN = ("case__reference", "case__closed_at", "case__purpose__given", "amount", "decided_by")


def exceptions(scope: Scope) -> list[Table]:
    lent = _decisions_to_lend(scope)
    signed = lent.filter(decided_by=scope.underwriter) if scope.underwriter else lent
    made = Counter(dict(signed.values_list("decided_by").annotate(n=Count("pk"))))
    outside = []
    for loan in (*_as_recorded(lent), *_from_first_release(scope)):
        if missed := [each for each in loan.missed if scope.underwriter in ("", each.by)]:
            outside.append(loan._replace(missed=missed))
    outside.sort(key=lambda loan: loan.lent_at, reverse=True)
    # Under one underwriter, that includes a colleague's loan on which they waived a condition.
    total = made.total() + sum(scope.underwriter not in ("", it.signed_by) for it in outside)
    return [
        Table(
            "All loans",
            ("Loans", "Outside policy", "Outside policy (%)", "Lent outside policy ($)"),
            [(total, len(outside), share(len(outside), total), _sum(outside))],
            note="A loan counts on the day when it became final.",
        ),
        _by_rule(outside, total),
        _by_underwriter(outside, made),
        Table(
            "Each exception",
            (
                *("Case", "Lent", "Rule", "Result", "Figure", "Underwriter", "Second signature"),
                *("Purpose", "Amount lent ($)"),
            ),
            [
                (
                    *(loan.reference, timezone.localdate(loan.lent_at), each.label),
                    *(RESULTS[each.result], each.actual, each.by, each.countersigned_by),
                    *(in_words(loan.purpose), loan.amount),
                )
                for loan in outside
                for each in loan.missed
            ],
        ),
    ]


def loans_made(scope: Scope) -> Q:
    """Of cases."""
    return Q(outcome=Outcome.APPROVED, **scope.during("closed_at"))


def outside_policy(scope: Scope) -> Q:
    """The cases that the report lists."""
    recorded = ~Q(exceptions=[])
    if scope.underwriter:
        recorded &= Q(exceptions__contains=[{"by": scope.underwriter}])
    older = [case_id_for(loan.reference) for loan in _from_first_release(scope)]
    return loans_made(scope) & (recorded | Q(pk__in=older))


def count_outside_policy(scope: Scope) -> tuple[int, Counter[str]]:
    """The report's totals, without reading each loan: the lender's, and each underwriter's."""
    people = Func(
        "exceptions", Value("$[*].by"), function="jsonb_path_query_array", output_field=JSONField()
    )
    recorded = Case.objects.filter(~Q(exceptions=[]), loans_made(scope)).values_list(people)
    groups = [
        *recorded.annotate(n=Count("*")),
        *(([loan.signed_by], 1) for loan in _from_first_release(scope)),
    ]
    by_person = Counter[str]()
    for names, count in groups:
        by_person.update(dict.fromkeys(names, count))
    return sum(count for _, count in groups), by_person


def _by_rule(outside: list[Loan], total: int) -> Table:
    loans: dict[tuple[str, str], list[Loan]] = defaultdict(list)
    results = Counter[tuple[str, str, Result]]()
    for loan in outside:
        for each in {each.rule: each for each in loan.missed}.values():
            loans[each.label, each.rule].append(loan)
            results[each.label, each.rule, each.result] += 1
    return Table(
        "By rule",
        ("Rule", "Loans", "Share of all loans (%)", *RESULTS.values(), "Amount lent ($)"),
        [
            (
                *(rule[0], len(found), share(len(found), total)),
                *(results[*rule, result] for result in RESULTS),
                _sum(found),
            )
            for rule, found in sorted(loans.items(), key=lambda item: (-len(item[1]), item[0]))
        ],
        note="A loan counts under each rule that it missed. Waived: a condition was. "
        "Unknown: a figure was. Referred and declined are what the rule said.",
    )


def _by_underwriter(outside: list[Loan], made: Counter[str]) -> Table:
    loans: dict[str, list[Loan]] = defaultdict(list)
    for loan in outside:
        for who in {each.by for each in loan.missed}:
            loans[who].append(loan)
    rows = []
    for who in sorted(made.keys() | loans.keys()):
        found = loans[who]
        theirs = made[who] + sum(loan.signed_by != who for loan in found)
        rows.append((who, theirs, len(found), share(len(found), theirs), _sum(found)))
    return Table(
        "By underwriter",
        ("Underwriter", "Loans", "Outside policy", "Outside policy (%)", "Lent outside policy ($)"),
        rows,
        note="A person's loans are those that they signed first, or waived a condition on.",
    )


def _sum(loans: list[Loan]) -> Decimal:
    return sum((loan.amount for loan in loans), Decimal("0.00"))


def _decisions_to_lend(scope: Scope) -> QuerySet[Decision]:
    """For each loan that was made, the last decision that set terms."""
    with_terms = Decision.objects.filter(amount__isnull=False)
    later = with_terms.filter(case=OuterRef("case"), decided_at__gt=OuterRef("decided_at"))
    lent = with_terms.filter(
        ~Exists(later), case__outcome=Outcome.APPROVED, **scope.during("case__closed_at")
    )
    return lent.filter(case__purpose__given=scope.purpose) if scope.purpose else lent


def _as_recorded(lent: QuerySet[Decision]) -> Iterator[Loan]:
    rows = lent.exclude(case__exceptions=[]).values_list(*_LOAN, "case__exceptions")
    for *loan, stored in rows.iterator():
        yield Loan._make((*loan, list(map(PolicyException.model_validate, stored))))


def _from_first_release(scope: Scope) -> Iterator[Loan]:
    """The loans that the first release made outside policy.

    It did not record exceptions, so they are worked out from its reviews, which are told from later
    ones by having no APR.
    """
    earliest = Case.objects.filter(loans_made(scope)).order_by("closed_at").values("pk")[:1]
    if not Review.objects.filter(~Q(policy_call__result__has_key="apr"), case=earliest).exists():
        return  # All of these loans came after the upgrade.
    lent = _decisions_to_lend(scope)
    if scope.underwriter:
        lent = lent.filter(decided_by=scope.underwriter)
    may_have_missed = ~Q(review__rules_recommendation=Recommendation.APPROVE) | Q(
        respond_by__isnull=False  # a counteroffer
    )
    decisions = lent.filter(may_have_missed, case__exceptions=[]).exclude(
        review__policy_call__result__has_key="apr"
    )
    related = ("case", "review__policy_call", "review__policy_version")
    for decision in decisions.select_related(*related).iterator():
        case = decision.case
        about = case.reference, case.closed_at, case.purpose, decision.amount, decision.decided_by
        if missed := _missed_in_review(decision):
            yield Loan._make((*about, missed))


def _missed_in_review(decision: Decision) -> list[PolicyException]:
    """A counteroffer's terms are not the review's, so the rules on terms are applied to them."""
    review, terms = decision.review, decision.terms
    assert review, "only a denial has none"
    assert terms
    check = review.policy_check
    findings = check.findings
    if terms != check.terms:
        offered = PolicyCheck.of(assess(check.facts, terms, review.policy_version.policy))
        again = {each.rule: each for each in offered.findings if each.figure in FROM_TERMS}
        findings = tuple(again.get(each.rule, each) for each in findings)
    signed = {"by": decision.decided_by, "countersigned_by": decision.countersigned_by}
    return [
        PolicyException(
            rule=each.rule, label=each.label, result=each.result, actual=each.actual, **signed
        )
        for each in findings
        if each.result is not Result.PASS
    ]
