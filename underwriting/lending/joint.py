"""Two applicants' facts, made into the one set that the rules weigh.

Incomes and debts are added, and a debt that both owe is counted once. Of the rest, the less
favorable figure counts, but for the score: the policy says whose decides. How the two are
related is never asked.
"""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from underwriting.lending.evidence import CreditReport, CreditState, Supplied
from underwriting.lending.facts import (
    CORRECTED,
    MONTHS_SINCE,
    Contradiction,
    Corrections,
    Facts,
    debt_contradictions,
)
from underwriting.lending.figures import CO, SUPPLIABLE, Employment, Verification
from underwriting.lending.housing import with_housing
from underwriting.lending.kinds import Kind
from underwriting.lending.policy import JointScore

Pair = tuple[Facts, Facts]

_MORE_IS_WORSE = ("late_payments", "serious_delinquencies", "bankruptcies", "credit_inquiries")
_FLAGS = [figure.name for figure in SUPPLIABLE if figure.kind is Kind.YES_NO]
_HAS_NO_SCORE = (CreditState.NO_FILE, CreditState.NO_SCORE)


def together(
    each: Pair,
    supplied: Supplied,
    first_income: Decimal,
    credit: CreditReport | None,
    corrections: Corrections,
) -> Facts:
    """Combines two applicants' facts, except for the score, which `scored` chooses.

    `first_income` is the first applicant's stated income before any correction. `credit` is the
    report on both.
    """
    first, second = each
    figures: dict[str, Any] = {}
    sources, partly_known = second.sources | first.sources, []
    for name, choose, among in _choices(each):
        known = [own for own in among if getattr(own, name) is not None]
        figures[name] = value = choose([getattr(own, name) for own in known]) if known else None
        if theirs := [own for own in known if getattr(own, name) == value and name in own.sources]:
            sources[name] = theirs[0].sources[name]
        if known and any(_lacks(own, name) for own in among):
            partly_known.append(name)

    earners = _earners(each)
    verified = [own.verified_annual_income for own in earners]
    housing = first.housing_payment
    figures |= {
        "stated_annual_income": first.stated_annual_income + second.stated_annual_income,
        "verified_annual_income": None if None in verified else sum(verified),
        # The second applicant's is empty when they live in the first one's home.
        "housing_payment": None if housing is None else housing + (second.housing_payment or 0),
        "fraud_alert": first.fraud_alert or second.fraud_alert,
        "joint_intent": _corrected("joint_intent", supplied, corrections),
        "fields": (second.fields or {}) | (first.fields or {}) or None,
    }
    if any(own.income_shortfall is None for own in earners):
        partly_known.append("income_shortfall")
    is_corrected = corrections.shared_monthly_debt is not None or any(
        own.was_corrected("monthly_debt") for own in each
    )
    figures |= _debts(each, supplied, credit, corrections, is_corrected=is_corrected)
    stated = None if is_corrected else supplied.debt_of_both(first_income)
    if is_corrected:
        sources["monthly_debt"] = CORRECTED
    contradictions = debt_contradictions(
        [*first.contradictions, *map(_about_second, second.contradictions)],
        stated,
        figures["monthly_debt"],
        sources["monthly_debt"],
    )
    both = first.model_copy(
        update=figures
        | {"each": each, "sources": sources, "contradictions": contradictions}
        | {"partly_known": tuple(partly_known) or None}
        | {"corrected": ("monthly_debt",) if is_corrected else None}
    )
    return with_housing(both, _housing_in_debt(credit), stated)


def scored(facts: Facts, whose: JointScore) -> Facts:
    """Sets the score that decides, which the policy says is the lower, higher or first.

    An applicant whom the bureaus cannot score is left out of the choice.
    """
    if not facts.each:
        return facts
    among = facts.each[:1] if whose is JointScore.FIRST else facts.each
    known = sorted((own for own in among if own.credit_score), key=lambda own: own.credit_score)
    deciding = known[-1 if whose is JointScore.HIGHER else 0] if known else among[0]
    partly_known = [name for name in facts.partly_known or () if name != "credit_score"]
    unread = [
        own for own in among if not own.credit_score and own.credit_state not in _HAS_NO_SCORE
    ]
    if whose is JointScore.LOWER and known and unread:
        partly_known.append("credit_score")
    return facts.model_copy(
        update={
            "credit_score": deciding.credit_score,
            "credit_state": deciding.credit_state,
            "sources": facts.sources | {"credit_score": deciding.sources["credit_score"]},
            "partly_known": tuple(partly_known) or None,
        }
    )


def _choices(each: Pair) -> Iterator[tuple[str, Callable[[list[Any]], Any], Sequence[Facts]]]:
    """Each figure that is taken from one applicant, how it is chosen, and from among whom."""
    for name in (*_MORE_IS_WORSE, *_FLAGS, "open_trade_lines"):
        yield name, max, each
    for name in ("credit_report_age_days", "income_report_age_days"):
        yield name, max, each
    for name in MONTHS_SINCE:
        yield name, min, each
    yield "income_verification", _least_verified, _earners(each)
    yield "employment", _unemployed_if_any, _earners(each)


def _earners(each: Pair) -> Sequence[Facts]:
    """Someone who states no income has none to verify, and needs no job."""
    return [own for own in each if own.stated_annual_income] or each


def _least_verified(levels: list[Verification]) -> Verification:
    return max(levels, key=list(Verification).index)


def _unemployed_if_any(kinds: list[Employment]) -> Employment:
    return Employment.UNEMPLOYED if Employment.UNEMPLOYED in kinds else kinds[0]


def _lacks(own: Facts, name: str) -> bool:
    """Whether this applicant's unknown figure could change the one that was chosen."""
    if getattr(own, name) is not None or name == "open_trade_lines":  # one credit history will do
        return False
    return name not in MONTHS_SINCE or any(getattr(own, it) != 0 for it in MONTHS_SINCE[name])


def _corrected(name: str, supplied: Supplied, corrections: Corrections) -> Any:
    correction = getattr(corrections, name)
    return getattr(supplied, name) if correction is None else correction


def _debts(
    each: Pair,
    supplied: Supplied,
    credit: CreditReport | None,
    corrections: Corrections,
    *,
    is_corrected: bool,
) -> dict[str, Decimal | None]:
    """Their monthly debt together, and how much of it they share.

    The joint report's own total is used if it has one and nobody has corrected a debt.
    """
    total = credit.monthly_debt if credit and credit.each else None
    shared = _corrected("shared_monthly_debt", supplied, corrections)
    if credit and total is not None and corrections.shared_monthly_debt is None:
        reported = [own.monthly_debt for own in credit.each or ()]
        if None not in reported:
            shared = max(sum(reported) - total, Decimal(0))
    if is_corrected or total is None:
        debts = [own.monthly_debt for own in each]
        total = None if None in debts else sum(debts) - min(shared or 0, *debts)
    return {"monthly_debt": total, "shared_monthly_debt": shared}


def _housing_in_debt(credit: CreditReport | None) -> Decimal | None:
    """Two separate reports may well list the same mortgage, so they are not added."""
    if credit is None:
        return None
    reports = (credit, *(credit.each or ()))
    return max(
        (it.housing_in_debt for it in reports if it.housing_in_debt is not None), default=None
    )


def _about_second(found: Contradiction) -> Contradiction:
    return found.model_copy(update={"figure": CO + found.figure})
