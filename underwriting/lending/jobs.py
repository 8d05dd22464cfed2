"""Whether two pay stubs or W-2s are from one job."""

import re
from difflib import SequenceMatcher

from underwriting.lending.income import W2, PayStub


def same_job(one: PayStub | W2, other: PayStub | W2) -> bool:
    """In doubt they are, for two documents of one job must never add up.

    An employer may be misread or go by two names, so the amounts are compared too.
    """
    if _same_employer(one.employer, other.employer):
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


def _same_employer(one: str | None, other: str | None) -> bool:
    """Whether two names may be one employer's. A missing name matches any.

    The same first word is enough, because a firm's payroll arm is usually named after it.
    """
    ours, theirs = _words(one), _words(other)
    short, long = sorted(("".join(ours), "".join(theirs)), key=len)
    alike = short in long or SequenceMatcher(None, short, long).ratio() >= 0.8
    return alike or ours[0] == theirs[0]


def _words(employer: str | None) -> list[str]:
    words = re.findall(r"\w+", (employer or "").casefold())
    return [word for word in words if word not in ("the", "inc", "llc", "ltd", "co", "corp")]


def _follows(earlier: PayStub, later: PayStub) -> bool:
    if not (earlier.ytd_gross and later.gross_pay):
        return False
    return earlier.ytd_gross + later.gross_pay == later.ytd_gross
