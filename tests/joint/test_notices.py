"""Each applicant gets their own notice."""

import pytest

from tests.joint.steps import COUPLE
from tests.notices.letters import CREDIT_FACTS, decide, read, send_off
from tests.support.cases import assessed, in_days
from tests.support.pages import signed_in
from underwriting.embedded.samples import load_sample_lender
from underwriting.notices import issuing
from underwriting.notices.compose import Blocked
from underwriting.notices.draft import owed_key, owed_to
from underwriting.notices.facts import Entered


@pytest.fixture
def case(policy):
    load_sample_lender()
    return assessed(COUPLE, co_credit_score=583)


def issue_to(position, case, user, **facts):
    issuing.enter_facts(case.id, user, owed_key(case, position), Entered(**facts))
    return issuing.issue(case.id, user, owed_key(case, position))


def test_a_denial_shows_each_their_own_score_and_never_the_others(case, underwriter):
    decide(case, underwriter, "deny", reasons=["delinquency"])
    first = issue_to(1, case, underwriter, **CREDIT_FACTS)
    with pytest.raises(Blocked, match="key factors"):
        issue_to(2, case, underwriter)
    second = issue_to(2, case, underwriter, **CREDIT_FACTS | {"key_factors": ("Too new",)})
    hers, his = (
        ("Your score 771", COUPLE.applicant_name, "too high"),
        ("583", "Heronsgate", "Too new"),
    )
    for notice, own, others in ((first, hers, his), (second, his, ("771", *hers))):
        text = read(notice.pdf)
        assert all(words in text for words in own)
        assert not any(words in text for words in others)


@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
def test_the_clock_runs_until_both_are_sent(case, underwriter, order):
    decide(case, underwriter, "deny", reasons=["delinquency"])
    one, other = [issue_to(position, case, underwriter, **CREDIT_FACTS) for position in order]
    due = case.due_on
    send_off(one, underwriter)
    case.refresh_from_db()
    assert (case.due_on, case.notice_owed, owed_to(case)) == (due, "adverse_action", [order[1]])
    with pytest.raises(Blocked, match="no longer owed"):
        issue_to(order[0], case, underwriter)
    assert signed_in(underwriter).get(f"/cases/{case}/notices/").text.count("Mark sent") == 1
    send_off(other, underwriter)
    case.refresh_from_db()
    assert (case.due_on, case.notice_owed) == (None, "")


def test_correcting_one_address_makes_only_that_letter_obsolete(case, underwriter):
    decide(case, underwriter, "ask_applicant", respond_by=in_days(9), items=["A pay stub"])
    first, second = (issue_to(position, case, underwriter) for position in (1, 2))
    moved = Entered(address="9 Alder Way\nPeoria, IL 61602")
    issuing.enter_facts(case.id, underwriter, owed_key(case, 2), moved)
    assert case.applicants.get(position=1).address == COUPLE.applicant_address
    assert send_off(first, underwriter).sent_on
    with pytest.raises(Blocked, match="obsolete"):
        send_off(second, underwriter)


def test_corrected_items_are_owed_to_both_again(case, underwriter):
    decide(case, underwriter, "ask_applicant", respond_by=in_days(9), items=["A pay stub"])
    send_off(issue_to(1, case, underwriter), underwriter)
    decide(case, underwriter, "correct_items", items=["Two pay stubs"])
    assert owed_to(case) == [1, 2]
