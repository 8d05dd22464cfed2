from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from tests.support.cases import advance, assessed, do, in_days, send
from underwriting.record.casefile import open_case

OFFER = {"amount": 10_000, "term_months": 36, "reasons": ["excessive_obligations"]}


@pytest.fixture
def offered(policy, underwriter):
    case = assessed(monthly_debt=Decimal(4_500))
    do(case, underwriter, "counteroffer", respond_by=in_days(30), **OFFER)
    assert (case.status, case.notice_owed) == ("awaiting_applicant", "counteroffer")
    return case


@pytest.fixture
def asked(policy, underwriter):
    case = assessed(received_on=in_days(-20))
    do(case, underwriter, "ask_applicant", respond_by=in_days(10), items=["Noor's pay stubs"])
    assert (case.status, case.notice_owed) == ("awaiting_applicant", "incompleteness")
    return case


def run_out(case, ago=timedelta(0), **fields):
    with open_case(case.id) as file:
        file.case.wake_at = timezone.now() - ago
        vars(file.case).update(fields)


def test_a_denial_keeps_its_reasons_and_the_legal_clock_runs_on(policy, underwriter):
    case = assessed()
    assert do(case, underwriter, "deny", reasons=["no-such-reason"]).status == "rejected"
    do(case, underwriter, "deny", reasons=["bankruptcy"])
    decision = case.decisions.get()
    assert decision.reasons == [{"code": "bankruptcy", "text": "Bankruptcy"}]
    assert decision.override == "high_side"
    assert (case.outcome, case.notice_owed) == ("denied", "adverse_action")
    assert case.due_on == in_days(30)


def test_an_accepted_counteroffer_is_a_loan_on_its_terms(offered, underwriter):
    do(offered, underwriter, "accept_offer")
    assert (offered.outcome, offered.monthly_payment) == ("approved", Decimal("329.76"))


def test_a_refused_counteroffer_owes_an_adverse_action_notice(offered, underwriter):
    do(offered, underwriter, "refuse_offer")
    assert (offered.outcome, offered.notice_owed) == ("denied", "adverse_action")


def test_an_answer_stored_in_time_beats_a_deadline_that_passed_while_workers_were_down(
    offered, underwriter
):
    send(offered, underwriter, "accept_offer")
    run_out(offered)
    advance(offered)
    assert offered.outcome == "approved"


def test_an_answer_after_the_deadline_is_rejected_as_the_case_closes(offered, underwriter):
    run_out(offered, ago=timedelta(seconds=1))
    assert do(offered, underwriter, "accept_offer").ground == "stale"
    assert (offered.outcome, offered.notice_owed) == ("denied", "adverse_action")


def test_lending_on_other_terms_is_a_counteroffer(policy, underwriter):
    case = assessed()
    do(case, underwriter, "request_more_info", adjustments={"amount": 10_000})
    assert "counteroffer" in do(case, underwriter, "approve").reason
    more = OFFER | {"amount": 30_000, "respond_by": in_days(30)}
    assert "never for more" in do(case, underwriter, "counteroffer", **more).reason
    assert case.status == "awaiting_review"


def test_a_reply_starts_a_new_round_and_a_new_30_days(asked, underwriter):
    assert asked.commands.get().arguments["items"] == ["[applicant]'s pay stubs"]
    assert do(asked, underwriter, "accept_offer").status == "rejected"
    do(asked, underwriter, "record_reply")
    assert (asked.status, asked.round, asked.due_on) == ("awaiting_review", 2, in_days(30))


@pytest.mark.parametrize(("unsent", "then_owed"), [("", ""), ("incompleteness", "adverse_action")])
def test_silence_closes_the_case_as_incomplete(asked, unsent, then_owed):
    run_out(asked, notice_owed=unsent)
    advance(asked)
    assert (asked.outcome, asked.notice_owed) == ("incomplete", then_owed)


def test_a_withdrawal_owes_no_notice(asked, underwriter):
    do(asked, underwriter, "withdraw")
    assert (asked.outcome, asked.notice_owed, asked.due_on) == ("withdrawn", "", None)


def test_only_a_supervisor_cancels(asked, underwriter, supervisor):
    assert do(asked, underwriter, "cancel").ground == "no_authority"
    do(asked, supervisor, "cancel")
    assert (asked.status, asked.outcome) == ("cancelled", "")


def test_a_reply_does_not_wipe_out_a_deadline_that_was_already_missed(policy, underwriter):
    case = assessed(received_on=in_days(-31))
    do(case, underwriter, "ask_applicant", respond_by=in_days(10), items=["Pay stubs"])
    do(case, underwriter, "record_reply")
    assert (case.round, case.due_on) == (2, in_days(-1))
