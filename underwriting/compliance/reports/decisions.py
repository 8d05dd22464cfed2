"""Reports on decisions about the loan itself: approvals, denials and counteroffers."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Aggregate, Count, Exists, F, Max, OuterRef, Q, QuerySet, Value
from django.utils import timezone

from underwriting.cases.actions.conditional import APPROVE_WITH_CONDITIONS
from underwriting.cases.actions.deciding import APPROVE, DENY
from underwriting.cases.actions.offers import COUNTEROFFER
from underwriting.compliance.reports.tables import Scope, Table, share, tenths
from underwriting.lending.codes import in_words
from underwriting.models import Decision, Outcome, Override
from underwriting.models.case import ending

APPROVALS = (APPROVE.name, APPROVE_WITH_CONDITIONS.name)
ON_THE_LOAN = (*APPROVALS, COUNTEROFFER.name, DENY.name)
TIME_TAKEN = F("decided_at") - F("case__created_at")
SIDES = {Override.LOW_SIDE: "Low side", Override.HIGH_SIDE: "High side"}


class Percentile(Aggregate):
    function = "percentile_cont"
    template = "%(function)s(%(fraction)s) WITHIN GROUP (ORDER BY %(expressions)s)"


def loan_decisions(scope: Scope, day_of: str = "decided_at") -> QuerySet[Decision]:
    return Decision.objects.filter(
        action__in=ON_THE_LOAN,
        **scope.during(day_of),
        **scope.narrowed(underwriter="decided_by", purpose="case__purpose__given"),
    )


def last_decisions(scope: Scope) -> QuerySet[Decision]:
    """One for each case. A conditional approval that goes back to review is decided again."""
    since = Decision.objects.filter(action__in=ON_THE_LOAN, decided_at__gte=scope.start)
    later = since.filter(case=OuterRef("case"), decided_at__gt=OuterRef("decided_at"))
    return loan_decisions(scope).filter(~Exists(later))


def _timed(scope: Scope) -> QuerySet[Decision]:
    """The decisions whose time is measured.

    The filter on `ending` excludes nothing, as no case closes before its decision. It is there so
    that Postgres can read the cases from one index.
    """
    return (
        loan_decisions(scope)
        .alias(ending=ending("case__closed_at"))
        .filter(ending__gte=scope.start)
    )


def _count(scope: Scope, by: str, *conditions: Q) -> list[Any]:
    """Rows of: the group, its decisions, and how many of them meet each condition."""
    counts = {f"n{n}": Count("pk", filter=met) for n, met in enumerate((None, *conditions))}
    return list(loan_decisions(scope).values_list(by).annotate(**counts).order_by(by))


def overrides(scope: Scope) -> list[Table]:
    counted = _count(scope, "decided_by", *(Q(override=side) for side in SIDES))
    listed = (
        loan_decisions(scope).exclude(override="").select_related("case").order_by("-decided_at")
    )
    listed = listed.annotate(as_typed=F("command__typed__rationale"))
    return [
        Table(
            "By underwriter",
            ("Underwriter", "Decisions", "Low side", "High side", "Overridden (%)"),
            [(who, made, low, high, share(low + high, made)) for who, made, low, high in counted],
            note="Low side: lent where the rules decline. High side: denied where they approve.",
        ),
        Table(
            "Each override",
            (
                *("Case", "Decided", "Side", "Underwriter", "Second signature", "Purpose"),
                *("Amount asked ($)", "Reason given at the time"),
            ),
            listed,
            lambda made: (
                *(made.case.reference, timezone.localdate(made.decided_at), SIDES[made.override]),
                *(made.decided_by, made.countersigned_by, in_words(made.case.purpose_given)),
                *(made.case.amount, made.as_typed),
            ),
        ),
    ]


def agreement(scope: Scope) -> list[Table]:
    agreed = Q(recommendation="approve", action__in=APPROVALS)
    agreed |= Q(recommendation="decline", action=DENY.name)
    by_person = _count(scope, "decided_by", Q(recommendation="refer"), agreed)
    answers = Q(action__in=APPROVALS), Q(action=COUNTEROFFER.name), Q(action=DENY.name)
    by_advice = _count(scope, "recommendation", *answers)
    return [
        Table(
            "By underwriter",
            ("Underwriter", "Decisions", "Referred", "Agreed", "Differed", "Agreement (%)"),
            [
                (who, made, referred, same, made - referred - same, share(same, made - referred))
                for who, made, referred, same in by_person
            ],
            note="A referral takes no side, so it is left out of the rate. A counteroffer differs.",
        ),
        Table(
            "By recommendation",
            ("Recommendation", "Decisions", "Approved", "Counteroffers", "Denied"),
            [(advice.capitalize(), *counts) for advice, *counts in by_advice],
        ),
    ]


def denial_reasons(scope: Scope) -> list[Table]:
    decided = loan_decisions(scope).exclude(action__in=APPROVALS)
    # An offer that is refused or lapses is a denial on that day, for the reasons given with it.
    offers_ended = loan_decisions(scope, "case__closed_at").filter(
        action=COUNTEROFFER.name, case__outcome=Outcome.DENIED, review__round=F("case__round")
    )
    denied, denials = _tally(decided.filter(action=DENY.name), offers_ended)
    countered, _ = _tally(decided.filter(action=COUNTEROFFER.name))
    columns = ("case__reference", "day", "what", "decided_by", "case__purpose__given", "reasons")
    listed = decided.annotate(day=F("decided_at"), what=F("action")).values_list(*columns)
    ended = offers_ended.annotate(day=F("case__closed_at"), what=Value("denied_after_counteroffer"))
    return [
        Table(
            "By reason",
            ("Reason", "Code", "Denials", "Share of denials (%)", "Counteroffers"),
            [
                (*reason, denied[reason], share(denied[reason], denials), countered[reason])
                for reason in sorted(denied + countered, key=lambda each: (-denied[each], each))
            ],
            note="Worded as on the day. One decision may give several reasons. "
            "A counteroffer that was refused or lapsed also counts as a denial.",
        ),
        Table(
            "Each denial and counteroffer",
            ("Case", "Decided", "Decision", "Underwriter", "Purpose", "Reasons"),
            listed.union(ended.values_list(*columns), all=True).order_by("-day"),
            lambda row: _denial(*row),
        ),
    ]


def _tally(*groups: QuerySet[Decision]) -> tuple[Counter[tuple[str, str]], int]:
    """How often each reason was given, by its text and code, and in how many decisions."""
    given, decisions = Counter[tuple[str, str]](), 0
    for group in groups:
        for reasons, count in group.values_list("reasons").annotate(n=Count("pk")):
            given.update({(reason["text"], reason["code"]): count for reason in reasons})
            decisions += count
    return given, decisions


def _denial(
    reference: str, at: datetime, what: str, who: str, purpose: str, reasons: list[dict[str, str]]
) -> tuple[object, ...]:
    texts = "; ".join(reason["text"] for reason in reasons)
    return reference, timezone.localdate(at), in_words(what), who, in_words(purpose), texts


def time_to_decision(scope: Scope) -> list[Table]:
    return [
        _hours(scope, "Purpose", "case__purpose__given", in_words),
        _hours(scope, "Underwriter", "decided_by", str),
    ]


def _hours(scope: Scope, heading: str, by: str, label: Callable[[str], str]) -> Table:
    groups = _timed(scope).values_list(by).order_by(by)
    measured: Any = groups.annotate(
        made=Count("pk"),
        median=Percentile(TIME_TAKEN, fraction=0.5),
        most=Percentile(TIME_TAKEN, fraction=0.9),
        longest=Max(TIME_TAKEN),
    )
    return Table(
        f"By {heading.lower()}",
        (heading, "Decisions", "Median (hours)", "9 in 10 within (hours)", "Longest (hours)"),
        [
            (label(group), made, *(tenths(span / timedelta(hours=1)) for span in spans))
            for group, made, *spans in measured
        ],
    )
