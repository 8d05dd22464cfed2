"""Reading one tradeline of a MISMO credit report."""

import re
from typing import Any, TypeVar
from xml.etree.ElementTree import Element

from underwriting.evidence.smartapi.mismo import amount, day, text, texts, whole
from underwriting.lending.credit_lines import AccountKind, Rating

_CLOSED = ("Closed", "Paid", "Refinanced", "Transferred")
# The first that fits the name of a loan's type. Only what pays for a home is a mortgage, since a
# mortgage is taken to cover housing.
_KINDS_BY_LOAN = {
    "Educational": AccountKind.STUDENT,
    "Collection": AccountKind.COLLECTION,
    "HomeEquityLineOfCredit": AccountKind.REVOLVING,
    "HomeImprovement|TimeShare": AccountKind.INSTALLMENT,
    "Mortgage": AccountKind.MORTGAGE,
}
_KINDS = {
    "Revolving": AccountKind.REVOLVING,
    "CreditLine": AccountKind.REVOLVING,
    "Open": AccountKind.REVOLVING,  # a charge card
    "Installment": AccountKind.INSTALLMENT,
    "Mortgage": AccountKind.MORTGAGE,
}
# The first that fits a rating's name.
_RATINGS = {
    "AsAgreed": Rating.AS_AGREED,
    "Late[36]0": Rating.LATE,
    "Late": Rating.SERIOUSLY_LATE,
    "Bankruptcy|WageEarner": Rating.BANKRUPTCY,
    "ChargeOff": Rating.CHARGED_OFF,
    "Collection": Rating.COLLECTION,
    "Foreclosure|Repossession|Surrender": Rating.REPOSSESSED,
}
_NOT_SERIOUS = (Rating.AS_AGREED, Rating.LATE, Rating.UNRATED)

Found = TypeVar("Found")


def account_values(line: Element) -> dict[str, Any]:
    """Those of an `Account`, but for its creditor and who owes it."""
    kind = _KINDS.get(text(line, "CreditLiabilityAccountType"), AccountKind.OTHER)
    rating = _rating(line)
    adverse = (
        day(rated, rated.tag) for rated in line.iter() if rated.tag.endswith("AdverseRatingDate")
    )
    return {
        "last_four": re.sub(r"\W", "", text(line, "CreditLiabilityAccountIdentifier"))[-4:],
        "kind": _first_fitting(_KINDS_BY_LOAN, text(line, "CreditLoanType")) or kind,
        "is_open": text(line, "CreditLiabilityAccountStatusType") not in _CLOSED,
        "authorized_user": "AuthorizedUser" in texts(line, "CreditLiabilityAccountOwnershipType"),
        "disputed": text(line, "CreditLiabilityConsumerDisputeIndicator") == "true",
        "opened": day(line, "CreditLiabilityAccountOpenedDate"),
        "reported": day(line, "CreditLiabilityAccountReportedDate"),
        "limit": amount(line, "CreditLiabilityCreditLimitAmount")
        or amount(line, "CreditLiabilityHighBalanceAmount"),
        "balance": amount(line, "CreditLiabilityUnpaidBalanceAmount"),
        "payment": amount(line, "CreditLiabilityMonthlyPaymentAmount"),
        "past_due": amount(line, "CreditLiabilityPastDueAmount"),
        "rating": rating,
        "last_delinquent": max(filter(None, adverse), default=None),
        **_times_late(line, rating),
    }


def _rating(line: Element) -> Rating:
    """With no rating that is known, the amounts may still show trouble."""
    if rating := _first_fitting(_RATINGS, text(line, "CreditLiabilityCurrentRatingType")):
        return rating
    if amount(line, "CreditLiabilityChargeOffAmount"):
        return Rating.CHARGED_OFF
    return Rating.LATE if amount(line, "CreditLiabilityPastDueAmount") else Rating.UNRATED


def _times_late(line: Element, rating: Rating) -> dict[str, int]:
    """A bureau may leave the counts out. An earlier bad rating then proves at least one."""
    late_30, late_60, late_90, late_120 = (
        whole(line, f"CreditLiability{days}DaysLateCount") or 0 for days in (30, 60, 90, 120)
    )
    earlier = [rated.text or "" for rated in line.iter() if rated.tag.endswith("AdverseRatingType")]
    if rating in _NOT_SERIOUS and any(
        _first_fitting(_RATINGS, name) not in (None, *_NOT_SERIOUS) for name in earlier
    ):
        late_90 = max(late_90, int(not late_120))
    return {
        "late_30": late_30 or int("Late30Days" in earlier),
        "late_60": late_60 or int("Late60Days" in earlier),
        "late_90": late_90 + late_120,
    }


def _first_fitting(by_pattern: dict[str, Found], name: str) -> Found | None:
    return next((found for pattern, found in by_pattern.items() if re.search(pattern, name)), None)
