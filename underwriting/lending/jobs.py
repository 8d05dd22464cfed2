"""Whether two pay stubs or W-2s are from one job."""

from underwriting.lending.income import W2, PayStub
from underwriting.lending.worksheet import same_employer


def same_job(one: PayStub | W2, other: PayStub | W2) -> bool:
    """In doubt they are, for two documents of one job must never add up.

    An employer may be misread or go by two names, so the amounts are compared too.
    """
    if same_employer(one.employer, other.employer):
        return True
    if isinstance(one, PayStub) and isinstance(other, PayStub):
        same_pay = one.gross_pay and (one.gross_pay, one.net_pay) == (
            other.gross_pay,
            other.net_pay,
        )
        return bool(same_pay) or _follows(one, other) or _follows(other, one)
    if isinstance(one, W2) and isinstance(other, W2):
        return bool(one.wages) and one.wages == other.wages
    return False


def _follows(earlier: PayStub, later: PayStub) -> bool:
    if not (earlier.ytd_gross and later.gross_pay):
        return False
    return earlier.ytd_gross + later.gross_pay == later.ytd_gross
