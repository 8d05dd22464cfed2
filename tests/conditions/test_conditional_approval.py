"""Approving subject to conditions, from the advice to the loan or the silence."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from tests.notices.letters import decide, issue, read, send_off
from tests.support.cases import advance, assessed, do, in_days, send
from tests.support.commands import manage
from tests.support.pages import Form, case_page, signed_in, text_of
from tests.support.policies import publish_with
from underwriting.cases.conditions import add_condition, conditions_of, open_conditions
from underwriting.cases.export import exported_rows
from underwriting.compliance.audit.examiner import examiner_file
from underwriting.embedded.samples import load_sample_lender
from underwriting.models import Case
from underwriting.record.casefile import open_case

INCOME = """
[rules.income_verification]
otherwise = "condition"
[rules.verified_annual_income]
otherwise = "condition"
"""
INCOME_RULES = ["income_verification", "verified_annual_income"]
LEASE = "a_signed_lease"


@pytest.fixture
def case(db):
    publish_with(INCOME)
    load_sample_lender()
    return assessed(income_verification="unverified", verified_annual_income=None)


def sign(case, user, *conditions):
    details = {"conditions": conditions, "respond_by": in_days(10)}
    return decide(case, user, "approve_with_conditions", **details)


def still_open(case):
    return [condition.name for condition in open_conditions(case)]


def run_out_of_time(case):
    with open_case(case.id) as file:
        file.case.wake_at = timezone.now() - timedelta(seconds=1)
    advance(case)


def income_of(amount):
    return {"corrections": {"verified_annual_income": amount}}


def test_one_action_signs_and_its_letter_lists_what_is_needed_by_when(case, underwriter):
    name = case.applicant.name
    assert (case.recommendation, still_open(case)) == ("approve", INCOME_RULES)
    sign(case, underwriter, f"A lease signed by {name}")
    assert (case.status, case.outcome) == ("awaiting_applicant", "")
    assert timezone.localdate(case.wake_at) == in_days(11)

    letter = read(issue(case, underwriter).pdf)
    assert "Notice of conditional approval" in letter
    assert "1. Proof of your income, such as recent pay stubs or tax returns 2. A lease" in letter
    assert f"signed by {name}" in letter
    assert f"by {in_days(10):%B %-d, %Y}" in letter
    assert "no further consideration" in letter
    [row] = exported_rows(Case.objects.all())
    assert row["conditions"] == ";".join([*INCOME_RULES, "a_lease_signed_by_applicant"])
    assert row["lent_amount"] is None
    assert name.split()[-1].lower() not in str(case.conditions).lower()


def test_clearing_the_last_condition_closes_the_case_in_the_same_step(case, underwriter):
    sign(case, underwriter, "A signed lease")
    deadline, checks = case.wake_at, case.tool_calls.filter(tool="policy")
    decide(case, underwriter, "clear_conditions", met=["income_verification"], close=True)
    assert (case.status, case.wake_at) == ("awaiting_applicant", deadline)
    assert (still_open(case), checks.count()) == ([LEASE], 2)
    assert "Pass" in text_of(case_page(underwriter, case), "#rule-income_verification")

    decide(case, underwriter, "clear_conditions", met=[LEASE], close=True)
    assert (case.outcome, case.notice_owed, case.exceptions) == ("approved", "approval", [])
    assert {(it.standing, it.by) for it in conditions_of(case)} == {("cleared", "underwriter")}
    [row] = exported_rows(Case.objects.all())
    assert (row["conditions"], row["lent_amount"]) == ("", case.amount)
    assert "Your application is approved" in read(issue(case, underwriter).pdf)
    manage("verify_audit")


def test_without_being_told_to_close_it_goes_back_to_review(case, underwriter):
    sign(case, underwriter)
    decide(case, underwriter, "clear_conditions", met=INCOME_RULES)
    assert (case.status, case.round, case.notice_owed) == ("awaiting_review", 2, "")
    assert decide(case, underwriter, "approve").exceptions == []


def test_one_person_may_enter_the_figure_that_a_condition_asks_for(case, underwriter):
    sign(case, underwriter)
    shown = income_of(case.stated_annual_income - 1000)
    decide(case, underwriter, "clear_conditions", met=INCOME_RULES, adjustments=shown, close=True)
    assert (case.outcome, case.adjusted_by) == ("approved", [])
    assert case.dti > case.decisions.get().dti


def test_evidence_that_fails_goes_to_review_and_is_denied_for_real_reasons(case, underwriter):
    send_off(issue(sign(case, underwriter), underwriter), underwriter)
    changes = {"met": ["income_verification"], "adjustments": income_of(20_000), "close": True}
    decide(case, underwriter, "clear_conditions", **changes)
    assert (case.status, case.recommendation) == ("awaiting_review", "decline")
    assert case.due_on == in_days(30)
    assert case_page(underwriter, case).select_one("#reason-excessive_obligations[checked]")


def test_overwriting_a_figure_takes_a_new_review_and_a_second_signature(case, underwriter):
    sign(case, underwriter)
    changes = {"met": INCOME_RULES, "adjustments": {"corrections": {"monthly_debt": 0}}}
    decide(case, underwriter, "clear_conditions", close=True, **changes)
    assert (case.status, still_open(case)) == ("awaiting_review", [])
    assert "figures that they corrected" in do(case, underwriter, "approve").reason


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ({}, "Tick a condition"),
        ({"met": ["other"]}, "no longer open"),
        ({"met": INCOME_RULES, "waived": INCOME_RULES}, "not both"),
        ({"met": INCOME_RULES, "adjustments": income_of(20_000)}, "does not meet the condition"),
    ],
)
def test_a_slip_in_clearing_changes_nothing(case, underwriter, arguments, why):
    sign(case, underwriter)
    assert why in do(case, underwriter, "clear_conditions", close=True, **arguments).reason
    assert (case.awaits_conditions, still_open(case), case.adjustments) == (True, INCOME_RULES, {})


def test_there_must_be_a_condition(policy, underwriter):
    refused = do(assessed(), underwriter, "approve_with_conditions", respond_by=in_days(5))
    assert "No condition is open" in refused.reason


@pytest.mark.parametrize(("was_told", "owed"), [(True, ""), (False, "adverse_action")])
def test_silence_closes_it_as_incomplete(case, underwriter, was_told, owed):
    sign(case, underwriter)
    if was_told:
        send_off(issue(case, underwriter), underwriter)
    run_out_of_time(case)
    assert (case.outcome, case.notice_owed, case.exceptions) == ("incomplete", owed, [])


def test_a_clearing_sent_in_time_counts_however_late_it_is_settled(case, underwriter):
    sign(case, underwriter)
    command = send(case, underwriter, "clear_conditions", met=INCOME_RULES, close=True)
    with open_case(case.id) as file:
        file.case.wake_at = command.submitted_at + timedelta(microseconds=1)
    advance(case)
    assert case.outcome == "approved"


def test_the_signatures_are_given_once(case, underwriter, supervisor):
    underwriter.lending_limit = 1000
    underwriter.save()
    details = {"conditions": ["A signed lease"], "respond_by": in_days(5)}
    first = do(case, underwriter, "approve_with_conditions", **details)
    shown = text_of(case_page(supervisor, case), "[aria-labelledby=proposal-title]")
    assert "A signed lease" in shown
    decide(case, supervisor, "countersign", proposal_id=first.id)
    assert "limit must cover" in do(case, underwriter, "clear_conditions", waived=[LEASE]).reason
    decide(case, underwriter, "clear_conditions", met=[*INCOME_RULES, LEASE], close=True)
    assert (case.outcome, case.decisions.get().countersigned_by) == ("approved", "supervisor")


def test_a_waived_condition_is_an_exception(case, underwriter):
    sign(case, underwriter, "A signed lease")
    decide(case, underwriter, "clear_conditions", waived=[*INCOME_RULES, LEASE], close=True)
    assert [(it["rule"], it["result"], it["by"]) for it in case.exceptions] == [
        (rule, "condition", "underwriter") for rule in (*INCOME_RULES, "(added condition)")
    ]


def test_a_waived_condition_is_shown_as_typed_and_recorded_masked(case, underwriter):
    sign(case, underwriter, "Letter from Odalys")
    decide(case, underwriter, "clear_conditions", waived=[*INCOME_RULES, "letter_from"], close=True)
    assert case.exceptions[-1]["actual"] == "Letter from [word]"
    assert "Letter from Odalys (waived)" in text_of(case_page(underwriter, case), "#exceptions")
    document = examiner_file(case.id, actor="test")[1]["examiner-file.html"].decode()
    assert "Letter from Odalys: waived" in document
    assert "Added condition: Letter from Odalys" in document


def test_a_plain_approval_waives_what_is_open_and_says_so_first(case, underwriter):
    assert "This waives: Income verification" in text_of(case_page(underwriter, case), "#decide")
    decide(case, underwriter, "approve")
    assert [exception["rule"] for exception in case.exceptions] == INCOME_RULES
    assert "Unverified (waived)" in text_of(case_page(underwriter, case), "#exceptions")


def test_a_condition_added_by_code_lasts_from_round_to_round(policy, underwriter):
    case = assessed()
    with open_case(case.id) as file:
        add_condition(file, "payoffs", "Payoff statements for your cards")
    decide(case, underwriter, "request_more_info")
    assert still_open(case) == ["payoffs"]
    decide(case, underwriter, "clear_conditions", met=["payoffs"])
    assert decide(case, underwriter, "approve").exceptions == []


def accepted_offer(case, user):
    offer = {"amount": 9_000, "term_months": 48, "reasons": ["excessive_obligations"]}
    decide(case, user, "counteroffer", respond_by=in_days(5), **offer)
    assert "we will need: 1. Proof of your income" in read(issue(case, user).pdf)
    return decide(case, user, "accept_offer")


def test_an_accepted_offer_waits_for_its_conditions(case, underwriter):
    accepted_offer(case, underwriter)
    assert (case.awaits_conditions, case.conditions_due) == (True, in_days(14))
    assert do(case, underwriter, "accept_offer").status == "rejected"
    assert "$9,000" in read(issue(case, underwriter).pdf)
    decide(case, underwriter, "clear_conditions", met=INCOME_RULES, close=True)
    [row] = exported_rows(Case.objects.all())
    assert (row["outcome"], row["lent_amount"]) == ("approved", Decimal(9000))


def test_silence_after_accepting_an_offer_is_incomplete_and_not_a_refusal(case, underwriter):
    run_out_of_time(accepted_offer(case, underwriter))
    assert (case.outcome, case.notice_owed) == ("incomplete", "adverse_action")


def test_the_page_signs_and_clears_and_a_second_tab_does_no_harm(case, underwriter):
    client, address = signed_in(underwriter), f"/cases/{case}/"
    typed = {"action": "approve_with_conditions", "conditions": "A signed lease\r\n"}
    Form(client, address, "submit-approve_with_conditions").send(rationale="Fine.", **typed)
    advance(case)
    tab, other_tab = (Form(client, address, "submit-clear_conditions") for _ in range(2))
    typed = {"action": "clear_conditions", "rationale": "Seen.", "close": "on"}
    tab.send(met=[LEASE], **typed)
    advance(case)
    assert other_tab.send(met=[LEASE, *INCOME_RULES], **typed).status_code == 409
    Form(client, address, "submit-clear_conditions").send(met=INCOME_RULES, **typed)
    advance(case)
    assert case.outcome == "approved"
