"""A couple who can afford together what the first could not alone."""

from dataclasses import replace
from decimal import Decimal

from django.utils import timezone

from underwriting.embedded.sample_reports import SHARED_DEBTS, joint_application
from underwriting.embedded.samples import CLEAN
from underwriting.embedded.synthetic_reports import Subject, report
from underwriting.lending.people import Identifiers, Person
from underwriting.lending.policy import Policy
from underwriting.policy.versions import publish

ALONE = replace(
    CLEAN,
    stated_annual_income=Decimal(30_000),
    verified_annual_income=Decimal(30_000),
    monthly_debt=Decimal(1900),
    credit_score=771,
    applicant_id="C-1",
)
SECOND = {
    "co_applicant_name": "Tobias Quillfeather",
    "co_applicant_address": "41 Heronsgate Road\nPeoria, IL 61602",
    "co_applicant_id": "C-2",
    "co_stated_annual_income": Decimal(85_000),
    "co_verified_annual_income": Decimal(85_000),
    "co_income_verification": "verified",
    "co_credit_score": 713,
    "co_open_trade_lines": 4,
    "co_late_payments": 0,
    "co_serious_delinquencies": 0,
    "co_bankruptcies": 0,
    "co_monthly_debt": Decimal(1700),
    "shared_monthly_debt": Decimal(1400),
    "joint_intent": True,
}
COUPLE = replace(ALONE, **SECOND)


def check_of(case):
    return case.reviews.latest("round").policy_check


def finding(case, rule):
    return next(found for found in check_of(case).findings if found.rule == rule)


def change_policy(version, **changes):
    content = version.policy.as_json() | changes
    publish(Policy.model_validate(content), source="Test", author="a", published_by="b")


IMOGEN = Person("Imogen Valcourt", "48 Fig Street\nPeoria, IL 61602", Identifiers("666041111"))
TEO = Person("Teo Brandvold", "48 Fig Street\nPeoria, IL 61602", Identifiers("666052222"))
ORDERED = joint_application("JOINT-1", IMOGEN, TEO)


def report_on_both(bureau, scores=(702, 719, 711), debts=SHARED_DEBTS, **second):
    """The first applicant's middle score is 755."""

    def written(people, order_id):
        subjects = Subject(people[0]), Subject(people[1], scores, **second)
        return report(subjects, debts, dated=timezone.localdate(), order_id=order_id)

    bureau.report = written
