"""Reading one tradeline of a MISMO credit report."""

import re
from typing import Any
from xml.etree.ElementTree import Element

from underwriting.evidence.smartapi.mismo import amount, day, text, texts, whole
from underwriting.lending.credit_lines import AccountKind, Rating

_CLOSED = ("Closed", "Paid", "Refinanced", "Transferred")
_KINDS_BY_LOAN = {
    "Educational": AccountKind.STUDENT,
    "Collection": AccountKind.COLLECTION,
    "CollectionAttorney": AccountKind.COLLECTION,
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


def account_values(line: Element) -> dict[str, Any]:
    """Those of an `Account`, but for its creditor and who owes it."""
    kind = _KINDS.get(text(line, "CreditLiabilityAccountType"), AccountKind.OTHER)
    rating = text(line, "CreditLiabilityCurrentRatingType")
    lates = {
        days: whole(line, f"CreditLiability{days}DaysLateCount") or 0 for days in (30, 60, 90, 120)
    }
    adverse = (
        day(rated, rated.tag) for rated in line.iter() if rated.tag.endswith("AdverseRatingDate")
    )
    return {
        "last_four": re.sub(r"\W", "", text(line, "CreditLiabilityAccountIdentifier"))[-4:],
        "kind": _KINDS_BY_LOAN.get(text(line, "CreditLoanType"), kind),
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
        "rating": next(
            (r for name, r in _RATINGS.items() if re.search(name, rating)), Rating.UNRATED
        ),
        "late_30": lates[30],
        "late_60": lates[60],
        "late_90": lates[90] + lates[120],
        "last_delinquent": max(filter(None, adverse), default=None),
    }
