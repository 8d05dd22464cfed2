"""The figures that rules weigh, worked out from a credit report's lines."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from decimal import ROUND_UP, Decimal
from enum import Enum
from itertools import combinations
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from underwriting.lending.credit_lines import (
    Account,
    AccountKind,
    AlertKind,
    Borrower,
    BureauScore,
    CreditLines,
    FileState,
    Inquiry,
    PublicRecord,
    Rating,
)
from underwriting.lending.evidence import CreditReport, CreditState
from underwriting.lending.facts import Facts
from underwriting.lending.key_factors import INQUIRIES, factors_to_disclose
from underwriting.lending.kinds import Origin
from underwriting.lending.money import CENT
from underwriting.lending.payoffs import LONGEST_CREDITOR, Payoff
from underwriting.lending.policy import Policy
from underwriting.lending.rules import Result

INQUIRY_MONTHS = 6
LEAST_IMPUTED = Decimal(10)
MOST_COUNTED = 10_000
INQUIRIES_FACTOR = "Number of recent inquiries"
WRITTEN_OFF = (Rating.COLLECTION, Rating.CHARGED_OFF, Rating.REPOSSESSED, Rating.BANKRUPTCY)
WITHOUT_A_FILE = (CreditState.FROZEN, CreditState.NO_FILE, None)

Line = Account | Inquiry | PublicRecord


class Basis(Enum):
    """Why an account counts for what it does in monthly debt."""

    REPORTED = "As reported"
    NOTHING_OWED = "No balance reported"
    WRITTEN_OFF = "Closed and written off: counts as a delinquency"
    FIVE_PERCENT = "No payment reported: 5% of the balance, at least $10"
    ONE_PERCENT = "No payment reported: 1% of the balance"
    NO_AMOUNTS = "Open, but neither a balance nor a payment is reported"
    UNKNOWN = "No payment reported, so monthly debt is unknown"

    @property
    def needs_saying(self) -> bool:
        return self not in (Basis.REPORTED, Basis.NOTHING_OWED)


class Payment(NamedTuple):
    amount: Decimal | None
    basis: Basis


def monthly_payment(account: Account) -> Payment:
    """What the account adds to monthly debt, and why.

    If it has a balance but no reported payment, the payment is estimated or unknown, never zero.
    """
    balance = account.balance
    if account.rating in WRITTEN_OFF and not account.is_open and (balance or account.payment):
        return Payment(Decimal(0), Basis.WRITTEN_OFF)
    if account.payment and (balance or (balance is None and account.is_open)):
        return Payment(account.payment, Basis.REPORTED)
    if not balance and account.past_due and account.rating not in WRITTEN_OFF:
        return Payment(None, Basis.UNKNOWN)
    if balance is None and account.is_open:
        return Payment(Decimal(0), Basis.NO_AMOUNTS)
    if not balance:
        return Payment(Decimal(0), Basis.NOTHING_OWED)
    if account.kind in (AccountKind.REVOLVING, AccountKind.COLLECTION):
        imputed = max(balance / 20, LEAST_IMPUTED)
        return Payment(imputed.quantize(CENT, ROUND_UP), Basis.FIVE_PERCENT)
    if account.kind is AccountKind.STUDENT:
        return Payment((balance / 100).quantize(CENT, ROUND_UP), Basis.ONE_PERCENT)
    return Payment(None, Basis.UNKNOWN)


def payable(lines: CreditLines) -> dict[str, Payoff]:
    """By id, the accounts that would leave monthly debt if they were paid off."""
    return {
        account.id: Payoff(
            creditor=account.creditor[:LONGEST_CREDITOR] or "Unnamed creditor",
            monthly_payment=payment,
            balance=account.balance,
            account=account.id,
        )
        for account in lines.accounts
        if account.balance and (payment := monthly_payment(account).amount)
    }


def likely_duplicates(lines: CreditLines) -> dict[str, Account]:
    """For an account's id, another that may be the same debt. Both count until a person says."""
    by_month, twins = defaultdict(list), {}
    for account in lines.accounts:
        if account.balance and account.opened:
            by_month[account.opened.replace(day=1)].append(account)
    for opened_together in by_month.values():
        for one, other in combinations(opened_together, 2):
            if _look_alike(one, other):
                twins[one.id], twins[other.id] = other, one
    return twins


def _look_alike(one: Account, other: Account) -> bool:
    """Bureaus spell a creditor differently, hide different digits and report on different days."""
    same_number = one.last_four and one.last_four == other.last_four
    same_creditor = one.creditor.casefold()[:5] == other.creditor.casefold()[:5]
    return bool(same_number or (same_creditor and one.limit and one.limit == other.limit))


def lines_behind(lines: CreditLines, dated: date) -> dict[str, list[Any]]:
    """For each figure, the lines that it is worked out from."""
    accounts, since = lines.accounts, dated - relativedelta(months=INQUIRY_MONTHS)
    late = [account for account in accounts if _times_late(account)]
    serious = [account for account in accounts if _is_serious(account)]
    bankruptcies: list[Line] = [record for record in lines.public_records if record.is_bankruptcy]
    bankruptcies = bankruptcies or [a for a in accounts if a.rating is Rating.BANKRUPTCY]
    return {
        "monthly_debt": [a for a in accounts if monthly_payment(a).amount != 0],
        "open_trade_lines": [
            a for a in accounts if a.is_open and a.kind is not AccountKind.COLLECTION
        ],
        "late_payments": late,
        "serious_delinquencies": serious,
        "months_since_delinquency": list(dict.fromkeys([*late, *serious])),
        "bankruptcies": bankruptcies,
        "months_since_bankruptcy": bankruptcies,
        "credit_inquiries": [i for i in lines.inquiries if not i.made or i.made >= since],
    }


def summarize(lines: CreditLines, source: str, as_of: datetime) -> CreditReport:
    """Works out a report's figures from its lines.

    With two borrowers, the score, bureau and factors are those of the one with the lower score.
    `each` then holds their separate reports, which are what rules and notices read.
    """
    # Nobody has a score without accounts. So if there is a score and no account, the sender left
    # the accounts out, and the figures that come from them are unknown.
    is_whole = bool(lines.accounts) or not any(each.decision_score for each in lines.borrowers)
    return _summary(lines, source, as_of, is_whole=is_whole)


def _summary(lines: CreditLines, source: str, as_of: datetime, *, is_whole: bool) -> CreditReport:
    weakest = min(lines.borrowers, key=_strength)
    score = weakest.decision_score
    values: dict[str, Any] = {"source": source, "as_of": as_of, "state": weakest.state}
    if score:
        values |= {"credit_score": score.points, "key_factors": key_factors(score)}
        values |= {"score_min": score.lowest, "score_max": score.highest}
        values |= {"score_percentile": score.percentile}
    if len(lines.borrowers) > 1:
        values["each"] = [
            _summary(lines.about(n), source, as_of, is_whole=is_whole) for n in (1, 2)
        ]
    deciding = score.bureau if score else ""
    files = sorted(weakest.files, key=lambda file: file.bureau != deciding)
    furnished = [file for file in files if file.state is FileState.RETURNED] or files
    if contacts := list(dict.fromkeys(file.contact for file in furnished if file.contact)):
        # A letter says that `bureau` gave the score, so no other may stand in for that one.
        if not score or (furnished[0].bureau == deciding and furnished[0].contact):
            values["bureau"] = contacts.pop(0)
        values["other_bureaus"] = contacts or None
    if is_whole and all(borrower.state not in WITHOUT_A_FILE for borrower in lines.borrowers):
        values |= _history(lines, as_of.date())
    return CreditReport.model_validate(values | dict(_flags(lines.borrowers)))


def key_factors(score: BureauScore) -> tuple[str, ...]:
    """A bureau may say that inquiries hurt, and not list them among the factors."""
    factors = list(dict.fromkeys(score.factors))
    if score.inquiries_hurt and not any(map(INQUIRIES.search, factors)):
        factors.append(INQUIRIES_FACTOR)
    return factors_to_disclose(factors)


def _strength(borrower: Borrower) -> tuple[bool, int]:
    """A sort key that puts the lowest score first, and a borrower with no score last."""
    score = borrower.decision_score
    return score is None, score.points or 0 if score else 0


def _flags(borrowers: tuple[Borrower, ...]) -> Iterator[tuple[str, bool]]:
    """Yes if any borrower has the alert, and no if all were screened and are clear.

    Otherwise the flag is left out, and so stays unknown.
    """
    for kind in AlertKind:
        if kind is AlertKind.OTHER:
            continue
        if any(alert.kind is kind for borrower in borrowers for alert in borrower.alerts):
            yield kind.value, True
        elif all(kind in borrower.cleared for borrower in borrowers):
            yield kind.value, False
    if any(file.state is FileState.FROZEN for each in borrowers for file in each.files):
        yield "credit_freeze", True


def _history(lines: CreditLines, dated: date) -> dict[str, Any]:
    behind = lines_behind(lines, dated)
    payments = [monthly_payment(account).amount for account in behind["monthly_debt"]]
    # Each bureau may list the same bankruptcy. Accounts that were included in one prove one.
    filings = {
        line.filed and line.filed.replace(day=1)
        for line in behind["bankruptcies"]
        if isinstance(line, PublicRecord)
    }
    delinquencies = map(_last_delinquent, behind["months_since_delinquency"])
    return {
        "monthly_debt": None if None in payments else sum(filter(None, payments), Decimal(0)),
        "housing_in_debt": sum(
            monthly_payment(account).amount or 0
            for account in lines.accounts
            if account.kind is AccountKind.MORTGAGE
        ),
        "open_trade_lines": len(behind["open_trade_lines"]),
        "late_payments": min(sum(map(_times_late, behind["late_payments"])), MOST_COUNTED),
        "serious_delinquencies": len(behind["serious_delinquencies"]),
        "months_since_delinquency": _months_since(delinquencies, dated),
        "bankruptcies": len(filings) or int(bool(behind["bankruptcies"])),
        "months_since_bankruptcy": _months_since(filings, dated),
        "credit_inquiries": len({(i.creditor, i.made) for i in behind["credit_inquiries"]}),
    }


def _times_late(account: Account) -> int:
    return max(account.late_30 + account.late_60, int(account.rating is Rating.LATE))


def _is_serious(account: Account) -> bool:
    is_in_default = account.rating in (Rating.SERIOUSLY_LATE, *WRITTEN_OFF)
    return is_in_default or account.late_90 > 0 or account.kind is AccountKind.COLLECTION


def _last_delinquent(account: Account) -> date | None:
    """When the account was last behind.

    If the report gives no date, the account's last report is used, as the latest that it could be.
    """
    if account.rating in (Rating.LATE, Rating.SERIOUSLY_LATE):
        return account.reported or account.last_delinquent
    return account.last_delinquent or account.reported


def _months_since(days: Iterable[date | None], dated: date) -> int | None:
    """Months since the latest of these days. Unknown if one is missing, as it may be the latest."""
    listed = list(days)
    if not listed or None in listed:
        return None
    elapsed = relativedelta(dated, max(filter(None, listed)))
    return min(max(elapsed.years * 12 + elapsed.months, 0), MOST_COUNTED)


def declines_on_credit_alone(facts: Facts, policy: Policy) -> bool:
    """Whether a rule declines on figures that no income and no terms could change."""
    values = facts.weighed()
    return any(
        rule.result(values) in (Result.DECLINE, Result.PROHIBIT)
        for rule in policy.rules_for(facts.purpose).values()
        if all(needs.figure.origin is Origin.CREDIT for needs in rule.requirements)
    )
