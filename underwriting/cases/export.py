"""A case as one flat row, for the lender's other systems. Names and addresses are left out."""

from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, NamedTuple

from django.contrib.postgres.fields import ArrayField
from django.db.models import (
    FilteredRelation,
    Func,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    TextField,
    Value,
)
from django.db.models.functions import Concat

from underwriting.cases.conditions import open_conditions
from underwriting.cases.terms import check_as_asked
from underwriting.lending.money import CENT
from underwriting.models import Applicant, Case, Outcome, Review
from underwriting.plumbing.paging import pages

ON_THE_CASE = (
    *("reference", "status", "recommendation", "monthly_payment", "dti", "policy_version"),
    *("outcome", "amount", "purpose", "credit_score", "main_concern", "blocked_on", "round"),
    *("owner", "received_on", "due_on", "closed_at", "notified_on"),
)
COLUMNS = (
    *ON_THE_CASE,
    *("applicant_id", "annual_rate", "apr", "monthly_debt", "conditions"),
    *("lent_amount", "lent_term_months", "lent_annual_rate", "reasons"),
)
PAGE = 2000
DTI_UNIT = Decimal("0.0001")


class _Assessed(NamedTuple):
    """What a case's latest review found for the loan that was asked for."""

    annual_rate: Decimal | str | None
    apr: Decimal | str | None = None
    monthly_debt: Decimal | str | None = None


class _AssessedIn(Func):
    """`_Assessed`, from a stored policy check. Three lookups would each decompress the check."""

    template = (
        "(SELECT ARRAY[terms ->> 'annual_rate', apr, facts ->> 'monthly_debt']"
        " FROM jsonb_to_record(%(expressions)s) AS stored (terms jsonb, apr text, facts jsonb))"
    )
    output_field = ArrayField(TextField())


def exported_rows(cases: QuerySet[Case]) -> Iterator[dict[str, Any]]:
    """In order of reference, each with the `COLUMNS`. What is unknown is None or empty."""
    for page in pages(_stored(cases), by="reference", size=PAGE):
        as_asked = _assessed_as_asked([case.id for case in page if case.tried_other_terms])
        for case in page:
            assessed = as_asked.get(case.id) or case.assessed or [case.annual_rate]
            rate, apr, debt = _Assessed(*assessed)
            is_lent, reasons = case.outcome == Outcome.APPROVED, case.decision__reasons
            yield dict(zip(ON_THE_CASE, case, strict=False)) | {
                # Until a policy names it, the text that was given may name the applicant.
                "purpose": case.purpose__given if case.policy_version else case.purpose,
                "dti": _rounded(case.dti, DTI_UNIT),
                "closed_at": case.closed_at and case.closed_at.isoformat(timespec="seconds"),
                "applicant_id": case.first__lender_id,
                "annual_rate": _rate(rate),
                # The first release had no fees, and stored no APR.
                "apr": _rounded(apr or rate, CENT) if case.assessed else None,
                "monthly_debt": _rounded(debt, CENT),
                "conditions": ";".join(each.name for each in open_conditions(case)),
                "lent_amount": case.decision__amount if is_lent else None,
                "lent_term_months": case.decision__term_months if is_lent else None,
                "lent_annual_rate": _rate(case.decision__annual_rate) if is_lent else None,
                "reasons": None if reasons is None else ";".join(it["code"] for it in reasons),
            }


def _stored(cases: QuerySet[Case]) -> QuerySet[Case, Any]:
    """Each case with its first applicant, its latest review and this round's decision."""
    is_first = Q(applicants__position=Applicant.Position.FIRST)
    # As `Decision.id_for` makes it.
    decision_id = Concat("id", Value(":r"), "round", Value(":decision"), output_field=TextField())
    reviews = Review.objects.filter(case=OuterRef("pk")).order_by("-round")
    joined = cases.annotate(
        first=FilteredRelation("applicants", condition=is_first),
        decision=FilteredRelation("decisions", condition=Q(decisions__id=decision_id)),
        assessed=Subquery(reviews.values_list(_AssessedIn("policy_call__result"))[:1]),
        tried_other_terms=Q(adjustments__has_any_keys=["amount", "term_months"]),
    )
    return joined.values_list(
        *ON_THE_CASE,
        *("id", "annual_rate", "conditions", "purpose__given", "first__lender_id"),
        *("assessed", "tried_other_terms", "decision__reasons"),
        *("decision__amount", "decision__term_months", "decision__annual_rate"),
        named=True,
    )


def _assessed_as_asked(case_ids: list[str]) -> dict[str, _Assessed]:
    """For cases that were last assessed on other terms, which may have had another price."""
    reviews = Review.objects.filter(case__in=case_ids).order_by("round")
    found = {}
    for review in reviews.select_related("case", "policy_call", "policy_version"):
        check = check_as_asked(review.policy_check, review.case, review.policy_version.policy)
        found[review.case_id] = _Assessed(
            check.terms.annual_rate, check.apr, check.facts.monthly_debt
        )
    return found


def _rounded(figure: Decimal | str | None, unit: Decimal) -> Decimal | None:
    return None if figure is None else Decimal(figure).quantize(unit, ROUND_HALF_UP)


def _rate(percent: Decimal | str | None) -> str | None:
    return None if percent is None else f"{Decimal(percent).normalize():f}"
