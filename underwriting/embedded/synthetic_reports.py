"""Made-up credit reports in SmartAPI's format, for the demo and the tests. No bureau made them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import count
from xml.etree.ElementTree import Element, SubElement, tostring

from underwriting.evidence.smartapi.orders import NAMESPACES, add
from underwriting.lending.people import Person

BUREAUS = ("Equifax", "Experian", "TransUnion")
FACTORS = (
    "Balances on revolving accounts are high for their limits",
    "Accounts have not been open for long",
    "Several accounts carry a balance",
)
# In place of a bureau's score.
FROZEN, NO_FILE, OUTAGE = "SECURITY FREEZE ON FILE", "NO RECORD FOUND", "SYSTEM UNAVAILABLE"
NO_SCORE = "N/A"


@dataclass(frozen=True)
class Subject:
    person: Person
    scores: Sequence[int | str] = (748, 761, 755)  # from each of BUREAUS
    alerts: Mapping[str, str] = field(default_factory=dict)  # the words, and their category
    screens: Mapping[str, str] = field(default_factory=lambda: {"OFAC": "Clear"})
    inquiries: Sequence[tuple[str, date]] = ()
    bankruptcies: Sequence[date] = ()


@dataclass(frozen=True)
class Debt:
    """Its words are MISMO's."""

    creditor: str
    number: str
    balance: int | str | None
    payment: int | str | None
    kind: str = "Revolving"
    loan: str = "CreditCard"
    status: str = "Open"
    rating: str = "AsAgreed"
    limit: int | None = None
    opened: date = date(2019, 3, 1)
    lates: tuple[int, int, int] = (0, 0, 0)
    last_late: date | None = None
    owed_by: Sequence[int] = (1,)


DEBTS = (
    Debt(
        "Harbor Auto Finance",
        "770019284410",
        11_400,
        385,
        "Installment",
        "Automobile",
        limit=24_000,
    ),
    Debt("Juniper Bank Card", "481100573321", 4_200, 126, limit=9_000, opened=date(2016, 8, 1)),
    Debt("Tamarack Card", "552900648807", 2_950, 89, limit=6_500, opened=date(2021, 5, 1)),
    Debt("Fenwick Stores", "603100225164", 0, 0, limit=1_500, opened=date(2014, 11, 1)),
)


def status_reply(status: str, order_id: str = "", description: str = "") -> bytes:
    return _written(_envelope(status, order_id, description)[0])


def refusal(category: str, words: str) -> bytes:
    message = Element("MESSAGE", NAMESPACES)
    path = "DEAL_SETS/DEAL_SET_SERVICES/DEAL_SET_SERVICE/ERRORS/ERROR/ERROR_MESSAGES/ERROR_MESSAGE"
    add(message, path, ErrorMessageCategoryCode=category, ErrorMessageText=words)
    return _written(message)


def report(
    subjects: Sequence[Subject], debts: Sequence[Debt] = DEBTS, *, dated: date, order_id: str = "1"
) -> bytes:
    message, service = _envelope("Completed", order_id)
    writer = _Writer(service)
    add(writer.response, "CREDIT_BUREAU/CREDIT_BUREAU_DETAIL", CreditBureauName="Synthetic report")
    add(writer.response, "CREDIT_RESPONSE_DETAIL", CreditReportFirstIssuedDate=dated)
    for number, bureau in enumerate(BUREAUS, 1):
        referral = writer.item("CREDIT_CONSUMER_REFERRALS/CREDIT_CONSUMER_REFERRAL")
        place = {"CityName": "Sampleton", "PostalCode": "00000", "StateCode": "TX"}
        add(referral, "ADDRESS", AddressLineText=f"PO Box {number}00", **place)
        path = "CONTACT_POINTS/CONTACT_POINT/CONTACT_POINT_TELEPHONE"
        add(referral, path, ContactPointTelephoneValue=f"800555010{number}")
        add(referral, "NAME", FullName=bureau)
    for position, subject in enumerate(subjects, 1):
        writer.borrower(subject, position)
    for debt in debts:
        writer.debt(debt, dated)
    return _written(message)


def _envelope(status: str, order_id: str, description: str = "") -> tuple[Element, Element]:
    message = Element("MESSAGE", NAMESPACES)
    service = add(message, "DEAL_SETS/DEAL_SET/DEALS/DEAL/SERVICES/SERVICE")
    path = "SERVICE_PRODUCT_FULFILLMENT/SERVICE_PRODUCT_FULFILLMENT_DETAIL"
    add(service, path, VendorOrderIdentifier=order_id)
    add(service, "STATUSES/STATUS", StatusCode=status, StatusDescription=description)
    return message, service


def _written(message: Element) -> bytes:
    return tostring(message, "unicode").encode()


class _Writer:
    def __init__(self, service: Element) -> None:
        self.response = add(service, "CREDIT/CREDIT_RESPONSE")
        self.links = add(service, "RELATIONSHIPS")
        self.numbers = count(1)

    def item(self, path: str, *linked: str) -> Element:
        """A new member of one of the report's lists, linked to those labels."""
        plural, name = path.split("/")
        listed = self.response.find(plural)
        label = f"Item{next(self.numbers)}"
        for other in linked:
            SubElement(self.links, "RELATIONSHIP", {"xlink:from": label, "xlink:to": other})
        parent = add(self.response, plural) if listed is None else listed
        return SubElement(parent, name, {"xlink:label": label})

    def borrower(self, subject: Subject, position: int) -> None:
        party, who = self.item("PARTIES/PARTY"), f"Borrower{position}"
        _identify(party, subject.person)
        role = SubElement(add(party, "ROLES"), "ROLE", {"xlink:label": who})
        rank = "Primary" if position == 1 else "Secondary"
        add(role, "BORROWER/BORROWER_DETAIL", BorrowerClassificationType=rank)
        for bureau, score in zip(BUREAUS, subject.scores, strict=False):
            self._file(subject.person, who, bureau, score)
        for words, category in subject.alerts.items():
            alert = self.item("CREDIT_RESPONSE_ALERT_MESSAGES/CREDIT_RESPONSE_ALERT_MESSAGE", who)
            SubElement(alert, "CreditResponseAlertMessageCategoryType").text = category
            SubElement(alert, "CreditResponseAlertMessageText").text = words
        for product, result in subject.screens.items():
            add(
                self.item("REGULATORY_PRODUCTS/REGULATORY_PRODUCT", who),
                "REGULATORY_PRODUCT_DETAIL",
                RegulatoryProductResultStatusType=result,
                RegulatoryProductSourceType=product,
            )
        for creditor, made in subject.inquiries:
            inquiry = self.item("CREDIT_INQUIRIES/CREDIT_INQUIRY", who)
            add(inquiry, "CREDIT_INQUIRY_DETAIL", CreditInquiryDate=made)
            add(inquiry, "NAME", FullName=creditor)
        for filed in subject.bankruptcies:
            add(
                self.item("CREDIT_PUBLIC_RECORDS/CREDIT_PUBLIC_RECORD", who),
                "CREDIT_PUBLIC_RECORD_DETAIL",
                CreditPublicRecordDispositionType="Discharged",
                CreditPublicRecordFiledDate=filed,
                CreditPublicRecordType="BankruptcyChapter7",
            )

    def _file(self, person: Person, who: str, bureau: str, score: int | str) -> None:
        file, failed = (
            self.item("CREDIT_FILES/CREDIT_FILE", who),
            score in (FROZEN, NO_FILE, OUTAGE),
        )
        status = "NoFileReturnedError" if failed else "FileReturned"
        add(
            file,
            "CREDIT_FILE_DETAIL",
            CreditFileResultStatusType=status,
            CreditRepositorySourceType=bureau,
        )
        if failed:
            add(file, "CREDIT_ERROR_MESSAGES/CREDIT_ERROR_MESSAGE", CreditErrorMessageText=score)
            return
        _identify(add(file, "PARTY"), person)
        linked, model = (who, file.attrib["xlink:label"]), f"{bureau}Classic"
        add(
            self.item("CREDIT_SCORE_MODELS/CREDIT_SCORE_MODEL", *linked),
            "CREDIT_SCORE_MODEL_DETAIL",
            CreditScoreMaximumValue=844,
            CreditScoreMinimumValue=320,
            CreditScoreModelNameType=model,
        )
        scored = self.item("CREDIT_SCORES/CREDIT_SCORE", *linked)
        rank = min(max((score - 500) // 4, 1), 99) if isinstance(score, int) else None
        add(
            scored,
            "CREDIT_SCORE_DETAIL",
            CreditScoreModelNameType=model,
            CreditScoreRankPercentileValue=rank,
            CreditScoreValue=score,
        )
        factors = add(scored, "CREDIT_SCORE_FACTORS")
        for factor in () if score == NO_SCORE else FACTORS:
            add(factors, "CREDIT_SCORE_FACTOR", CreditScoreFactorText=factor)

    def debt(self, debt: Debt, dated: date) -> None:
        owers = [f"Borrower{position}" for position in debt.owed_by]
        line = self.item("CREDIT_LIABILITIES/CREDIT_LIABILITY", *owers)
        add(line, "CREDIT_LIABILITY_CREDITOR/NAME", FullName=debt.creditor)
        add(line, "CREDIT_LIABILITY_CURRENT_RATING", CreditLiabilityCurrentRatingType=debt.rating)
        add(
            line,
            "CREDIT_LIABILITY_DETAIL",
            CreditLiabilityAccountIdentifier=debt.number,
            CreditLiabilityAccountOpenedDate=debt.opened,
            CreditLiabilityAccountReportedDate=dated.replace(day=1),
            CreditLiabilityAccountStatusType=debt.status,
            CreditLiabilityAccountType=debt.kind,
            CreditLiabilityCreditLimitAmount=debt.limit,
            CreditLiabilityMonthlyPaymentAmount=debt.payment,
            CreditLiabilityUnpaidBalanceAmount=debt.balance,
            CreditLoanType=debt.loan,
        )
        names = (f"CreditLiability{days}DaysLateCount" for days in (30, 60, 90))
        path = "CREDIT_LIABILITY_LATE_COUNT/CREDIT_LIABILITY_LATE_COUNT_DETAIL"
        add(line, path, **dict(zip(names, debt.lates, strict=True)))
        path = "CREDIT_LIABILITY_MOST_RECENT_ADVERSE_RATING"
        add(line, path, CreditLiabilityMostRecentAdverseRatingDate=debt.last_late)


def _identify(party: Element, person: Person) -> None:
    names = [part.upper() for part in person.name_parts]
    individual = add(party, "INDIVIDUAL")
    born = person.identifiers.date_of_birth
    add(individual, "IDENTIFICATION_VERIFICATION/BIRTH_INFORMATION", BirthDate=born)
    add(individual, "NAME", FirstName=names[0], LastName=names[-1])
    path = "TAXPAYER_IDENTIFIERS/TAXPAYER_IDENTIFIER"
    add(party, path, TaxpayerIdentifierValue=person.identifiers.ssn)
