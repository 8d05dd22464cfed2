"""Which cases are offered, and that a command on any other is rejected."""

from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from tests.batches.steps import PAGE, allow_batches, clean_cases, offered, send_batch, verdicts
from tests.bureau.steps import APPLICATION, NOOR, report_on
from tests.support.cases import advance, assessed, do, take_in
from tests.support.documents.on_case import stub
from tests.support.pages import parsed, signed_in, text_of
from tests.support.policies import GRID, policy_with, publish_with
from underwriting.cases.assessment import Advice, check_policy, open_review, pin_policy
from underwriting.cases.documents.keeping import add_document
from underwriting.cases.lifecycle import resume
from underwriting.cases.ownership import add_note, claim
from underwriting.compliance.holds import place_hold
from underwriting.embedded.samples import BORDERLINE, DECLINE
from underwriting.embedded.synthetic_reports import DEBTS
from underwriting.evidence.bureau_reports import FullReport, keep_report, use_report
from underwriting.evidence.smartapi.report import read_file
from underwriting.evidence.supplied import SuppliedFigures
from underwriting.lending.figures import Verification
from underwriting.lending.payoffs import Payoff
from underwriting.lending.rules import Recommendation
from underwriting.models import Case, MemoSource, Tool, User
from underwriting.policy.versions import publish
from underwriting.record.applicants import correct_applicant
from underwriting.record.casefile import open_case

pytestmark = pytest.mark.django_db

ALL_PASS = Advice(Recommendation.APPROVE, "Every rule passes.", MemoSource.MODEL)
SECOND = {
    "co_applicant_name": "Teo Brandvold",
    "co_stated_annual_income": Decimal(50_000),
    "co_verified_annual_income": Decimal(50_000),
    "co_income_verification": Verification.VERIFIED,
    "co_credit_score": 780,
    "co_monthly_debt": Decimal(100),
    "co_open_trade_lines": 4,
    **dict.fromkeys(("co_late_payments", "co_serious_delinquencies", "co_bankruptcies"), 0),
}


def off(*rules):
    return "".join(f"[rules.{rule}]\noff = true\n" for rule in rules)


def assert_not_clean(user, case):
    assert offered(user) == []
    [command] = verdicts(send_batch(user, case), user).values()
    case.refresh_from_db()
    assert (command.status, case.status, case.proposal) == ("rejected", "awaiting_review", None)


def reviewed(advice=ALL_PASS, report=None):
    """The report, if any, comes in the same transaction as the review opens."""
    case = take_in(APPLICATION, late_payments=None, bankruptcies=None) if report else take_in()
    with open_case(case.id) as file:
        resume(file)
        if report:
            use_report(file, keep_report(file, FullReport(*read_file(report, [NOOR], file.mask))))
        else:
            SuppliedFigures.next_call(file, Tool.CREDIT)
        SuppliedFigures.next_call(file, Tool.INCOME)
        open_review(file, check_policy(file, pin_policy(file)), advice)
    return file.case


def test_it_is_off_until_a_policy_names_an_amount(policy, underwriter):
    assert "max_batch_amount" not in policy.content
    assert_not_clean(underwriter, assessed())
    assert "does not allow approvals in batches" in signed_in(underwriter).get(PAGE).text


def test_the_amount_that_the_policy_names_is_the_largest_offered(underwriter):
    allow_batches(largest=20_000)
    assert_not_clean(underwriter, assessed(reference="OVER", amount=Decimal("20000.01")))
    assessed(reference="AT", amount=Decimal(20_000))
    assert offered(underwriter) == ["AT"]


@pytest.mark.parametrize("application", [BORDERLINE, DECLINE], ids=["refer", "decline"])
def test_a_case_that_misses_a_rule_is_not_clean(underwriter, application):
    allow_batches()
    assert_not_clean(underwriter, assessed(application))


STILL_ADVISED = {
    "a condition": (
        '[rules.income_verification]\notherwise = "condition"',
        {"income_verification": Verification.PARTIAL},
    ),
    "a rate off the grid": (GRID, {"annual_rate": Decimal(7)}),
    "an OFAC hit": (off("ofac_match"), {"ofac_match": True}),
    "a frozen file": (off("credit_freeze"), {"credit_freeze": True}),
    "sources that disagree": (off("sources_agree"), {"current_dti": Decimal(30)}),
    "a payoff": (
        "",
        {"payoffs": (Payoff(creditor="Visa", monthly_payment=220, balance=4800),)},
    ),
    "no joint intent": ("", SECOND),
}


@pytest.mark.parametrize(("tables", "changes"), STILL_ADVISED.values(), ids=STILL_ADVISED)
def test_advice_to_approve_is_not_enough(underwriter, tables, changes):
    allow_batches(tables)
    case = assessed(**changes)
    assert case.recommendation == "approve"
    assert_not_clean(underwriter, case)


def test_two_applicants_can_be_clean(underwriter):
    allow_batches()
    case = assessed(**SECOND, joint_intent=True)
    assert offered(underwriter) == [case.reference]


@pytest.mark.parametrize(
    "change", [{"recommendation": Recommendation.REFER}, {"note": "1 figure is the model’s own."}]
)
def test_a_cautious_or_flagged_memo_is_not_clean(underwriter, change):
    allow_batches()
    assert_not_clean(underwriter, reviewed(replace(ALL_PASS, **change)))


def test_a_models_plain_memo_on_a_plain_report_is_clean(underwriter):
    allow_batches()
    case = reviewed(report=report_on())
    assert offered(underwriter) == [case.reference]


REMARKS = {
    "listed twice": {"debts": [*DEBTS, replace(DEBTS[1], creditor="JUNIPER BK", balance=4_100)]},
    "payment imputed": {"debts": [*DEBTS[:2], replace(DEBTS[2], payment=None)]},
    "once late": {"debts": [*DEBTS[:2], replace(DEBTS[2], lates=(1, 0, 0))]},
    "an alert": {"alerts": {"The consumer has added a statement.": "Other"}},
    "a public record": {"bankruptcies": [date(2018, 1, 5)]},
}


@pytest.mark.parametrize("remark", REMARKS.values(), ids=REMARKS)
def test_a_remark_in_the_credit_report_is_not_clean(underwriter, remark):
    allow_batches(off("late_payments", "bankruptcies"))
    case = reviewed(report=report_on(**remark))
    assert case.recommendation == "approve"
    assert_not_clean(underwriter, case)


@pytest.mark.parametrize(
    "adjustments", [{"amount": 20_000}, {"corrections": {"monthly_debt": 900}}, {}]
)
def test_a_case_that_someone_has_worked_on_is_not_clean(underwriter, adjustments):
    allow_batches()
    case = assessed()
    do(case, underwriter, "request_more_info", adjustments=adjustments)
    assert (case.round, case.recommendation) == (2, "approve")
    assert_not_clean(underwriter, case)


def rename(case, user):
    with open_case(case.id) as file:
        correct_applicant(file, file.applicant, actor=user.username, name="Nour W", reason="ID")


def stricter_policy(case, user):
    publish_with("[rules.credit_score]\nat_least = 800", "max_batch_amount = 30000")


LATER = {
    "a note": (lambda case, user: add_note(case.id, user, "Call first."), "a note"),
    "a document": (
        lambda case, user: add_document(case.id, "stub.pdf", stub(), actor="a"),
        "documents",
    ),
    "a hold": (lambda case, user: place_hold(case.id, actor="a", reason="Suit"), "legal hold"),
    "a correction": (rename, "were corrected"),
    "a lower limit": (
        lambda case, user: User.objects.update(lending_limit=24_999),
        "above their limit of $24,999",
    ),
    "a stricter policy": (stricter_policy, "would not pass the newer policy"),
}


@pytest.mark.parametrize(("happen", "reason"), LATER.values(), ids=LATER)
def test_what_happens_before_it_is_settled_rejects_it(underwriter, happen, reason):
    allow_batches()
    case = assessed()
    batch = send_batch(underwriter, case)
    assert case.commands.get().status == "pending"
    happen(case, underwriter)

    [command] = verdicts(batch, underwriter).values()
    assert reason in command.reason
    assert_not_clean(underwriter, case)


def test_a_review_keeps_the_amount_of_the_version_that_it_pinned(policy, underwriter):
    before = assessed(reference="BEFORE")
    allow_batches()
    under = assessed(reference="UNDER")
    publish_with()
    assert offered(underwriter) == ["UNDER"]
    settled = verdicts(send_batch(underwriter, before, under), underwriter)
    assert (settled["BEFORE"].status, settled["UNDER"].status) == ("rejected", "accepted")


def test_a_policy_that_applies_to_open_cases_ends_their_batches_at_once(underwriter):
    allow_batches()
    case = assessed()
    publish(policy_with(), source="t", author="a", published_by="b", applies_to_open_cases=True)
    assert offered(underwriter) == []
    advance(case)
    assert case.round == 2
    assert_not_clean(underwriter, case)


def test_a_row_says_when_the_newer_policy_finds_fault(underwriter):
    allow_batches()
    stricter_policy(assessed(), underwriter)
    page = parsed(signed_in(underwriter).get(PAGE))
    assert "It would not pass the newer policy, version 2" in text_of(page, "tbody")


@pytest.mark.parametrize(
    ("amount", "reason"), [(30_000, "with $30,000 in the applicant's other"), (5_000, "another")]
)
def test_two_loans_of_one_applicant_are_both_rejected(underwriter, amount, reason):
    allow_batches(off("other_loans"))
    cases = clean_cases(2, applicant_id="A-1", amount=Decimal(amount))
    assert [case.review_is_clean for case in cases] == [True, True]
    assert offered(underwriter) == []
    for command in verdicts(send_batch(underwriter, *cases), underwriter).values():
        assert command.status == "rejected"
        assert reason in command.reason


def test_a_second_application_rejects_a_command_that_is_already_stored(underwriter):
    allow_batches()
    case = assessed(applicant_id="A-1")
    batch = send_batch(underwriter, case)
    take_in(reference="AGAIN", applicant_id="A-1", amount=Decimal(2_000))
    assert "another case" in verdicts(batch, underwriter)[case.reference].reason


@pytest.mark.parametrize(("days", "clean"), [(89, False), (91, True)])
def test_a_denial_counts_for_as_long_as_a_loan_is_recent(underwriter, days, clean):
    allow_batches()
    denied = assessed(DECLINE, applicant_id="A-1")
    do(denied, underwriter, "deny", reasons=["delinquency"])
    Case.objects.filter(pk=denied.pk).update(closed_at=timezone.now() - timedelta(days=days))
    assessed(applicant_id="A-1")
    assert bool(offered(underwriter)) is clean


def test_only_what_this_person_may_decide_is_offered(underwriter, underwriter2):
    allow_batches()
    mine, theirs, _ = clean_cases(3)
    claim(mine.id, underwriter)
    claim(theirs.id, underwriter2)
    entered = assessed(reference="ENTERED", entered_by=underwriter)
    assert offered(underwriter) == ["LN-1001", "LN-1003"]
    settled = verdicts(send_batch(underwriter, theirs, entered), underwriter)
    assert (settled["LN-1002"].ground, settled["ENTERED"].ground) == ("not_owner", "no_authority")
