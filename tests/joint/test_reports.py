"""Credit and income reports on two applicants."""

from dataclasses import replace
from decimal import Decimal

import pytest

from tests.bureau.steps import work
from tests.joint.steps import COUPLE, IMOGEN, ORDERED, TEO, check_of, finding, report_on_both
from tests.support.cases import in_days, send, take_in
from tests.support.gateway import REPORTS
from tests.support.pages import Form, case_page, signed_in
from underwriting.cases.actions.payoffs import payable_accounts
from underwriting.cases.dossier import Dossier
from underwriting.embedded.sample_reports import SHARED_DEBTS, load_cases_with_reports
from underwriting.embedded.synthetic_reports import FROZEN, NO_SCORE, Debt, Subject, report
from underwriting.models import Case

pytestmark = pytest.mark.usefixtures("policy")


def test_one_order_covers_both_and_a_joint_account_counts_once(bureau):
    report_on_both(bureau)
    facts = check_of(work(take_in(ORDERED))).facts
    [ordered] = bureau.orders.values()
    assert [person.identifiers.ssn for person in ordered] == ["666041111", "666052222"]
    assert [(own.credit_score, own.monthly_debt) for own in facts.each] == [(755, 645), (711, 575)]
    assert (facts.credit_score, facts.shared_monthly_debt) == (711, 385)
    assert facts.monthly_debt == 385 + 260 + 190 + 1750


def test_the_second_applicants_mortgage_covers_the_home_of_both(bureau):
    mortgage = Debt("Linden", "3100", 184_000, 1750, "Mortgage", "Mortgage", owed_by=(2,))
    report_on_both(bureau, debts=[*SHARED_DEBTS, mortgage])
    assert check_of(work(take_in(ORDERED))).facts.monthly_debt == 385 + 260 + 190 + 1750


@pytest.mark.parametrize(("score", "result"), [(NO_SCORE, "pass"), (FROZEN, "unknown")])
def test_no_score_is_passed_over_but_a_frozen_file_is_not(bureau, score, result):
    report_on_both(bureau, scores=[score] * 3)
    assert finding(work(take_in(ORDERED)), "credit_score").result == result


def test_a_hit_on_the_second_applicant_bars_lending_until_it_is_cleared(bureau, underwriter):
    report_on_both(bureau, screens={"OFAC": "Match"})
    case = work(take_in(ORDERED))
    assert "Second applicant's OFAC match" in send(case, underwriter, "approve").reason
    for action in ("verify_identity", "approve"):
        send(case, underwriter, action)
        work(case)
    assert case.outcome == "approved"


def test_verifying_one_applicant_does_not_answer_a_later_alert_on_the_other(bureau, underwriter):
    alerts = {"Call first": "FACTAFraudVictimInitial"}
    report_on_both(bureau, alerts=alerts)
    case = work(take_in(ORDERED))
    said = case_page(underwriter, case).text
    assert ("first applicant has one" in said, "second applicant has one" in said) == (False, True)
    send(case, underwriter, "verify_identity")
    send(work(case), underwriter, "request_more_info", refresh=["credit"])
    assert (work(case).identity_verified_by, len(bureau.orders)) == ("underwriter", 2)

    both = [Subject(person, alerts=alerts) for person in (IMOGEN, TEO)]
    bureau.report = lambda _, order_id: report(both, dated=in_days(0), order_id=order_id)
    send(case, underwriter, "request_more_info", refresh=["credit"])
    assert "fraud alert" in send(work(case), underwriter, "approve").reason


def test_a_gateway_that_knows_of_one_person_is_asked_about_each(gateway):
    second = {"credit_score": 702, "monthly_debt": "1700", "fraud_alert": True}
    answers = iter([{"monthly_debt": "1900"}, second])
    gateway.before["credit"] = lambda: (200, REPORTS["credit"] | next(answers), {})
    case = work(take_in(COUPLE, verified_annual_income=None, co_verified_annual_income=None))
    asked = [(key, body["name"]) for kind, key, body in gateway.requests if kind == "credit"]
    key = f"{case.review_id}:credit"
    assert asked == [(key, COUPLE.applicant_name), (f"{key}:2", COUPLE.co_applicant_name)]
    facts = check_of(case).facts
    assert (facts.credit_score, facts.monthly_debt, facts.contradictions) == (702, 2200, ())
    assert (case.fraud_alert, gateway.pulls["income"]) == (True, 2)


def test_ticked_accounts_follow_a_later_report(bureau, underwriter):
    report_on_both(bureau)
    case = work(take_in(ORDERED))
    cards = [key for key, it in payable_accounts(Dossier(case)).items() if "Card" in it.creditor]

    def new_round(**typed):
        form = Form(signed_in(underwriter), f"/cases/{case}/", "Start a new round")
        form.send(action="request_more_info", rationale="Consolidating.", **typed)
        return check_of(work(case)).facts.paid_off

    assert new_round(pay_off=cards) == 450
    assert new_round() == 450
    report_on_both(bureau, debts=[SHARED_DEBTS[0], replace(SHARED_DEBTS[1], payment=100)])
    assert new_round(refresh="credit") == 100
    assert new_round(pay_off=[]) == 0
    assert (case.round, case.adjusted_by) == (5, [])


@pytest.mark.parametrize(
    ("payoffs", "why"),
    [
        (lambda card: [card, card], "each account once"),
        (lambda card: [card | {"monthly_payment": "800"}], "as the case's credit report"),
        (lambda card: [card, card | {"account": None}], "both ticked and typed"),
    ],
)
def test_a_ticked_account_is_the_reports_and_counts_once(bureau, underwriter, payoffs, why):
    report_on_both(bureau)
    case = work(take_in(ORDERED))
    card = min(payable_accounts(Dossier(case)).values(), key=lambda it: it.balance).as_json()
    sent = send(case, underwriter, "request_more_info", adjustments={"payoffs": payoffs(card)})
    assert why in sent.reason


def test_the_demo_has_a_couple_to_consolidate_and_one_to_decline():
    load_cases_with_reports()
    cases = map(work, Case.objects.filter(reference__startswith="JOINT").order_by("reference"))
    decline, payoff = cases
    assert (decline.recommendation, payoff.recommendation) == ("decline", "refer")
    assert round(payoff.dti, 2) == Decimal("0.48")
