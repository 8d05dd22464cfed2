"""A case as one flat row, for the lender's other systems. Names and addresses are left out."""

from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, NamedTuple

from django.db.models import QuerySet

from underwriting.cases.conditions import open_conditions
from underwriting.cases.terms import check_as_asked
from underwriting.lending.money import CENT
from underwriting.models import Applicant, Case, Decision, Outcome, Review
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


class _Assessed(NamedTuple):
    annual_rate: Decimal | str | None
    apr: Decimal | str | None = None
    monthly_debt: Decimal | str | None = None


def exported_rows(cases: QuerySet[Case]) -> Iterator[dict[str, Any]]:
    """In order of reference, each with the `COLUMNS`. What is unknown is None or empty."""
    more = "id", "annual_rate", "conditions", "purpose__given"
    stored = cases.values_list(*ON_THE_CASE, *more, named=True)
    for page in pages(stored, by="reference", size=PAGE):
        ids = [case.id for case in page]
        lender_ids, assessed, decisions = _lender_ids(ids), _assessed(ids), _decisions(ids)
        for case in page:
            rate, apr, debt = assessed.get(case.id, _Assessed(case.annual_rate))
            decision = decisions.get(Decision.id_for(case.id, case.round))
            lent = decision if case.outcome == Outcome.APPROVED else None
            yield {name: getattr(case, name) for name in ON_THE_CASE} | {
                # Until a policy names it, the text that was given may name the applicant.
                "purpose": case.purpose__given if case.policy_version else case.purpose,
                "dti": _rounded(case.dti, Decimal("0.0001")),
                "closed_at": case.closed_at and case.closed_at.isoformat(timespec="seconds"),
                "applicant_id": lender_ids.get(case.id),
                "annual_rate": _rate(rate),
                "apr": _rounded(apr, CENT),
                "monthly_debt": _rounded(debt, CENT),
                "conditions": ";".join(each.name for each in open_conditions(case)),
                "lent_amount": lent and lent.amount,
                "lent_term_months": lent and lent.term_months,
                "lent_annual_rate": lent and _rate(lent.annual_rate),
                "reasons": decision and ";".join(reason["code"] for reason in decision.reasons),
            }


def _lender_ids(case_ids: list[str]) -> dict[str, str]:
    first = Applicant.objects.filter(case__in=case_ids, position=Applicant.Position.FIRST)
    return dict(first.values_list("case_id", "lender_id"))


def _assessed(case_ids: list[str]) -> dict[str, _Assessed]:
    """What each case's latest review found for the loan that was asked for."""
    reviews = Review.objects.filter(case__in=case_ids).order_by("round")
    figures = reviews.values_list(
        "case_id",
        "policy_call__result__terms__annual_rate",
        "policy_call__result__apr",  # the first release had no fees, and stored none
        "policy_call__result__facts__monthly_debt",
    )
    found = {key: _Assessed(rate, apr or rate, *rest) for key, rate, apr, *rest in figures}
    # Other terms may have had another price.
    tried = reviews.filter(case__adjustments__has_any_keys=["amount", "term_months"])
    for review in tried.select_related("case", "policy_call", "policy_version"):
        check = check_as_asked(review.policy_check, review.case, review.policy_version.policy)
        rate = check.terms.annual_rate
        found[review.case_id] = _Assessed(rate, check.apr or rate, check.facts.monthly_debt)
    return found


def _decisions(case_ids: list[str]) -> dict[str, Any]:
    wanted = ("id", "amount", "term_months", "annual_rate", "reasons")
    decisions = Decision.objects.filter(case__in=case_ids).values_list(*wanted, named=True)
    return {decision.id: decision for decision in decisions}


def _rounded(figure: Decimal | str | None, unit: Decimal) -> Decimal | None:
    return None if figure is None else Decimal(figure).quantize(unit, ROUND_HALF_UP)


def _rate(percent: Decimal | str | None) -> str | None:
    return None if percent is None else f"{Decimal(percent).normalize():f}"
