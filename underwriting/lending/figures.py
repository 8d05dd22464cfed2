"""Every figure, declared once. Forms, files, reports, corrections, rules and pages follow from it.

An application's fingerprint lists its figures in this order. Add a figure anywhere, but never
change the order of those that are here.
"""

from dataclasses import replace
from decimal import Decimal
from enum import StrEnum
from typing import Any

from underwriting.lending.codes import in_sentence
from underwriting.lending.kinds import Figure, Kind, Origin
from underwriting.lending.money import CENT
from underwriting.lending.states import STATE_SPELLINGS, State


class Verification(StrEnum):
    VERIFIED = "verified"
    PARTIAL = "partial"
    UNVERIFIED = "unverified"


class Employment(StrEnum):
    EMPLOYED = "employed"
    PART_TIME = "part_time"
    SELF_EMPLOYED = "self_employed"
    RETIRED = "retired"
    UNEMPLOYED = "unemployed"
    OTHER = "other"


# Two honest sources rarely match to the unit. These say when they are taken to agree.


def _within_25_points(one: int, other: int) -> bool:
    return abs(one - other) <= 25


def _within_a_tenth(one: Decimal, other: Decimal) -> bool:
    return abs(one - other) * 10 <= max(one, other)


def _both_or_neither(one: int, other: int) -> bool:
    return bool(one) == bool(other)


def _both_or_neither_unemployed(one: Employment, other: Employment) -> bool:
    return (one is Employment.UNEMPLOYED) == (other is Employment.UNEMPLOYED)


def _bureau_count(name: str, label: str, **details: Any) -> Figure:
    usual: dict[str, Any] = {"most": 10_000, "most_typed": 999, "only_a_bureau_knows": True}
    return Figure(name, label, Kind.COUNT, Origin.CREDIT, correctable=True, **usual | details)


def _flag(name: str, label: str, **details: Any) -> Figure:
    return Figure(
        name, label, Kind.YES_NO, Origin.CREDIT, correctable=True, often_absent=True, **details
    )


def _calculated(name: str, label: str, kind: Kind, **details: Any) -> Figure:
    return Figure(name, label, kind, Origin.CALCULATED, **details)


# Who applies, and for what. The case and its applicant have a column for each of these.
REQUEST = (
    Figure(
        "reference",
        "Reference",
        Kind.TEXT,
        required=True,
        help="Your number for this application: letters, digits, '.', '_' and '-'.",
        weighable=False,
    ),
    Figure(
        "applicant_name", "Applicant name", Kind.TEXT, required=True, longest=200, personal=True
    ),
    Figure(
        "amount",
        "Loan amount",
        Kind.MONEY,
        least=CENT,
        most_typed=999_999_999,  # A payment can exceed the amount, and must fit a money column too.
        required=True,
        column_label="Amount",
        help="The loan asked for, in dollars.",
    ),
    Figure("purpose", "Purpose", Kind.TEXT, required=True, help="One of the policy's purposes."),
    Figure(
        "stated_annual_income",
        "Stated income",
        Kind.MONEY,
        required=True,
        column_label="Stated annual income",
        help="Before tax.",
        correctable=True,
    ),
    Figure(
        "applicant_id",
        "Applicant ID",
        Kind.TEXT,
        help="Your own number for this person. Without it, their other loans are not counted.",
        personal=True,
    ),
    Figure(
        "applicant_address",
        "Address",
        Kind.TEXT,
        longest=500,
        help="Where notices go.",
        telltales="address",
        personal=True,
    ),
    Figure(
        "received_on",
        "Received on",
        Kind.DATE,
        help="YYYY-MM-DD. Today if left empty.",
        telltales="received",
        weighable=False,
    ),
    Figure(
        "term_months",
        "Term",
        Kind.MONTHS,
        least=1,
        most=480,
        help="Months. The policy's if left empty.",
        telltales="term tenor",
    ),
    Figure(
        "annual_rate",
        "Annual rate",
        Kind.PERCENT,
        most=100,
        help="Percent. The policy's if left empty.",
        telltales="rate apr",
    ),
    Figure(
        "ssn", "SSN", Kind.TEXT, help="Nine digits, for the bureau.", personal=True, secret=True
    ),
    Figure(
        "date_of_birth",
        "Date of birth",
        Kind.DATE,
        help="YYYY-MM-DD, for the bureau.",
        personal=True,
        secret=True,
    ),
)

# What may come with an application. These are kept as JSON, so a new one needs no migration.
SUPPLIABLE = (
    _bureau_count(
        "credit_score",
        "Credit score",
        least=None,  # bureaus put codes such as 9002 in its place
        most=None,
        most_typed=9999,
        help="Outside its scale, 300–850 unless you give another, it counts as no score.",
        telltales="score fico",
        agree=_within_25_points,
    ),
    _bureau_count(
        "open_trade_lines",
        "Open trade lines",
        help="Open credit accounts.",
        telltales="tradelines",
    ),
    _bureau_count(
        "late_payments",
        "Late payments",
        help="30–89 days late.",
        telltales="late",
        agree=_both_or_neither,
    ),
    _bureau_count(
        "serious_delinquencies",
        "Serious delinquencies",
        help="90 days or more, or charged off.",
        telltales="delinquencies",
        agree=_both_or_neither,
    ),
    _bureau_count(
        "bankruptcies",
        "Bankruptcies",
        telltales="bankruptcy",
        agree=_both_or_neither,
    ),
    Figure(
        "monthly_debt",
        "Monthly debt",
        Kind.MONEY,
        Origin.CREDIT,
        help="Housing included, this loan left out.",
        telltales="debt debts",
        correctable=True,
        agree=_within_a_tenth,
    ),
    Figure(
        "housing_payment",
        "Housing payment",
        Kind.MONEY,
        help="Rent or mortgage, a month; 0 if none. It is part of monthly debt.",
        correctable=True,
        often_absent=True,
    ),
    Figure(
        "current_dti",
        "Current DTI",
        Kind.PERCENT,
        most=9999,
        help="Percent, before this loan. Used when monthly debt is empty.",
        telltales="dti",
    ),
    Figure(
        "verified_annual_income",
        "Verified income",
        Kind.MONEY,
        Origin.INCOME,
        column_label="Verified annual income",
        help="What the documents show.",
        telltales="verified",
        correctable=True,
        agree=_within_a_tenth,
    ),
    Figure(
        "income_verification",
        "Income verification",
        Kind.CHOICE,
        Origin.INCOME,
        choices=Verification,
        spellings={
            Verification.VERIFIED: "fullyverified full yes y true",
            Verification.PARTIAL: "partiallyverified partlyverified partly sourceverified",
            Verification.UNVERIFIED: "notverified stated no n false",
        },
        telltales="verification",
        correctable=True,
    ),
    Figure(
        "employment",
        "Employment",
        Kind.CHOICE,
        Origin.INCOME,
        choices=Employment,
        spellings={
            Employment.EMPLOYED: "employee fulltime employedfulltime fulltimeemployed ft w2 "
            "w2employee salaried permanent yes",
            Employment.PART_TIME: "employedparttime parttimeemployed pt",
            Employment.SELF_EMPLOYED: "contractor independentcontractor freelance freelancer "
            "1099 businessowner soleproprietor",
            Employment.RETIRED: "retiree pensioner pension",
            Employment.UNEMPLOYED: "notemployed no",
            Employment.OTHER: "student homemaker",
        },
        correctable=True,
        agree=_both_or_neither_unemployed,
        kept_from_model=True,
    ),
    _bureau_count(
        "credit_inquiries",
        "Credit inquiries",
        help="Hard inquiries in the last 6 months.",
        often_absent=True,
    ),
    _bureau_count(
        "months_since_delinquency",
        "Months since delinquency",
        help="Since the latest. Empty if there was none.",
        often_absent=True,
    ),
    _bureau_count(
        "months_since_bankruptcy",
        "Months since bankruptcy",
        help="Since the latest. Empty if there was none.",
        often_absent=True,
    ),
    Figure(
        "applicant_state",
        "State",
        Kind.CHOICE,
        choices=State,
        spellings=STATE_SPELLINGS,
        help="Where the applicant lives.",
        correctable=True,
        often_absent=True,
        kept_from_model=True,
    ),
    _flag(
        "military",
        "Military",
        help="A covered borrower under the Military Lending Act.",
        kept_from_model=True,
    ),
    _flag(
        "ofac_match", "OFAC match", help="A possible match on a sanctions list.", bars_lending=True
    ),
    _flag(
        "deceased",
        "Reported deceased",
        help="The taxpayer number is reported as a dead person's.",
        bars_lending=True,
    ),
    _flag(
        "address_discrepancy",
        "Address discrepancy",
        help="The bureau has a substantially different address.",
        bars_lending=True,
    ),
    _flag("credit_freeze", "Credit freeze", help="The file is frozen at one bureau or more."),
)

# What a notice must say about a supplied score. No rule can name these.
SCORE_DETAILS = (
    Figure(
        "credit_bureau",
        "Credit bureau",
        Kind.TEXT,
        longest=200,
        help="For notices: its name, as on compliance's list.",
        weighable=False,
    ),
    Figure(
        "score_date",
        "Score date",
        Kind.DATE,
        help="YYYY-MM-DD. An old score refers the case.",
        weighable=False,
    ),
    Figure(
        "score_min",
        "Lowest possible score",
        Kind.COUNT,
        most=999,
        help="If the scale is not 300–850.",
        weighable=False,
    ),
    Figure("score_max", "Highest possible score", Kind.COUNT, most=999, weighable=False),
    Figure(
        "key_factors",
        "Key factors",
        Kind.TEXT,
        longest=1500,
        help="For denials: the bureau's words, in its order, with semicolons between.",
        weighable=False,
    ),
    Figure(
        "score_percentile",
        "Score percentile",
        Kind.COUNT,
        most=100,
        help="For offers priced by risk: the percent of consumers who score lower.",
        weighable=False,
    ),
)

PAYOFFS = Figure(
    "payoffs",
    "Debts to pay off",
    Kind.TEXT,
    longest=12_000,
    help="As “Visa: 220, balance 4800”, the monthly payment first. Semicolons between debts.",
    weighable=False,
)

CO = "co_"  # before the name of a figure, makes it the second applicant's
_SECOND_HELP = {
    "applicant_name": "Only someone who applies jointly, and will owe the loan.",
    "stated_annual_income": "Before tax; 0 if none.",
    "housing_payment": "Only what they pay beyond the first applicant's.",
}


def _of_second(figure: Figure) -> Figure:
    def theirs(label: str) -> str:
        return f"Second applicant's {in_sentence(label.removeprefix('Applicant '))}"

    return replace(
        figure,
        name=CO + figure.name,
        label=theirs(figure.label),
        column_label=theirs(figure.column_label or figure.label),
        help=_SECOND_HELP.get(figure.name, figure.help),
        required=False,
        telltales="",
        weighable=False,  # rules weigh the two applicants' figures together
        only_a_bureau_knows=False,
    )


OF_EACH_APPLICANT = (
    *(figure for figure in REQUEST if figure.personal or figure.name == "stated_annual_income"),
    *SUPPLIABLE,
    *SCORE_DETAILS,
)
OF_BOTH = (
    Figure(
        "joint_intent",
        "Joint intent",
        Kind.YES_NO,
        help="Each has said that they mean to apply for joint credit.",
        correctable=True,
    ),
    Figure(
        "shared_monthly_debt",
        "Shared monthly debt",
        Kind.MONEY,
        help="What is in both applicants' monthly debt, so that it counts once.",
        correctable=True,
        weighable=False,
    ),
    Figure(
        "joint_dti",
        "Joint DTI",
        Kind.PERCENT,
        most=9999,
        help="Percent, of both together, before this loan. Used when a monthly debt is empty.",
        weighable=False,
    ),
)
# All that only an application by two people has.
SECOND_APPLICANT = (*map(_of_second, OF_EACH_APPLICANT), *OF_BOTH)

# Worked out in `Facts.weighed` and `loans.figures_of_terms`.
CALCULATED = (
    _calculated("applicants", "Number of applicants", Kind.COUNT),
    _calculated("qualifying_income", "Qualifying income", Kind.MONEY),
    _calculated("income_shortfall", "Verified income's shortfall", Kind.RATIO),
    _calculated("fraud_alert", "Fraud alert", Kind.YES_NO),
    _calculated("sources_agree", "Sources agree", Kind.YES_NO),
    _calculated("credit_report_age_days", "Credit report's age in days", Kind.COUNT),
    _calculated("income_report_age_days", "Income report's age in days", Kind.COUNT),
    _calculated("other_loans", "Other open and recent loans", Kind.MONEY),
    _calculated("priced", "Price", Kind.YES_NO),
    _calculated("payoffs_covered", "Payoffs within the proceeds", Kind.YES_NO),
    _calculated("apr", "APR", Kind.PERCENT),
    _calculated("monthly_payment", "Monthly payment", Kind.MONEY),
    _calculated("payment_to_income", "Payment to income", Kind.RATIO),
    _calculated("dti", "Debt to income", Kind.RATIO),
)
# Those that other terms would change.
FROM_TERMS = (
    *("amount", "term_months", "annual_rate", "priced", "apr"),
    *("monthly_payment", "payment_to_income", "dti", "payoffs_covered"),
)

APPLICATION_FIGURES = (*REQUEST, *SUPPLIABLE, *SCORE_DETAILS, PAYOFFS, *SECOND_APPLICANT)
FIGURES = {figure.name: figure for figure in (*APPLICATION_FIGURES, *CALCULATED)}
WEIGHABLE = {name: f for name, f in FIGURES.items() if f.weighable and not f.personal}


def figures_from(origin: Origin) -> tuple[Figure, ...]:
    """Those that one applicant has."""
    return tuple(figure for figure in OF_EACH_APPLICANT if figure.origin is origin)


# In the order in which a page shows them.
CORRECTABLE = tuple(
    figure
    for origin in (Origin.CREDIT, Origin.APPLICATION, Origin.INCOME)
    for figure in figures_from(origin)
    if figure.correctable
)
CORRECTABLE_IF_JOINT = tuple(figure for figure in SECOND_APPLICANT if figure.correctable)
