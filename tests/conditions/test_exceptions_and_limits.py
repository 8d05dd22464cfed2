"""What a signature must cover, and what is recorded of a loan that is outside policy."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from hashlib import sha256
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from tests.notices.letters import decide
from tests.policy.test_rules_on_cases import assessed_on_a_report
from tests.support.audit import tamper
from tests.support.cases import advance, assessed, do, in_days, send, take_in
from tests.support.pages import case_page, parsed, post_command, signed_in, text_of
from tests.support.policies import GRID, policy_with, publish_with
from underwriting.cases.commands.settle import settle_due
from underwriting.embedded.samples import BORDERLINE, CLEAN, DECLINE
from underwriting.lending.rule_rows import STANDARD_RULES
from underwriting.lending.rules import Result, Rule
from underwriting.models import Case, PolicyVersion
from underwriting.record.casefile import open_case

REPEAT = replace(CLEAN, applicant_id="C-77", amount=Decimal(30_000))
OFFER = {"respond_by": in_days(9), "reasons": ["excessive_obligations"]}


@pytest.fixture(params=["the starter policy", "a version that the first release stored"])
def any_policy(request, db):
    if request.param == "the starter policy":
        return publish_with()
    released = ("annual_rate", "term_months", "other_terms_months", "rounding", "limits")
    released += ("min_amount", "max_amount", "min_open_trade_lines", "income_tolerance")
    content = policy_with().as_json()
    return PolicyVersion.objects.create(
        number=1,
        content={name: content[name] for name in released},
        source="file",
        author="a",
        published_by="b",
        effective_at=timezone.now(),
    )


def missed(case):
    return [(each["rule"], each["result"]) for each in case.exceptions]


def test_one_person_cannot_lend_an_applicant_more_than_their_limit(
    any_policy, underwriter, underwriter2, supervisor
):
    decide(assessed(REPEAT, reference="A"), underwriter, "approve")
    second = assessed(REPEAT, reference="B")
    assert second.recommendation == "refer"
    assert second.main_concern.startswith("Other open and recent loans: $30,000, with which DTI")
    first = do(second, underwriter, "approve")
    assert "with $30,000 in the applicant's other open and recent loans" in first.reason
    assert do(second, underwriter2, "countersign", proposal_id=first.id).ground == "no_authority"
    decide(second, supervisor, "countersign", proposal_id=first.id)
    [exception] = second.exceptions
    people = exception["by"], exception["countersigned_by"]
    assert (exception["rule"], people) == ("other_loans", ("underwriter", "supervisor"))


@pytest.mark.parametrize(("other_amount", "outcome"), [(2_000, "approved"), (100_000, "")])
def test_a_loan_that_other_loans_take_past_the_decline_limit_needs_two_signatures(
    policy, supervisor, other_amount, outcome
):
    supervisor.lending_limit = Decimal(500_000)
    supervisor.save()
    case = assessed(REPEAT, reference="A")
    assessed(REPEAT, reference="B", amount=Decimal(other_amount), term_months=24)
    command = do(case, supervisor, "approve")
    assert (case.recommendation, case.outcome) == ("approve", outcome)
    assert ("once the applicant's other loans count as debt" in command.reason) == (not outcome)


def test_a_case_with_no_applicant_id_says_that_other_loans_are_unknown(policy, underwriter):
    known, unknown = assessed(REPEAT, reference="A"), assessed(applicant_id="", reference="B")
    assert text_of(case_page(underwriter, known), "#other-cases") == ""
    assert text_of(case_page(underwriter, unknown), "#other-cases").startswith("Unknown: with no")


def test_a_case_that_arrives_after_the_command_was_sent_counts(policy, underwriter):
    case = assessed(REPEAT, reference="A")
    send(case, underwriter, "approve")
    take_in(REPEAT, reference="B")
    advance(case)
    assert (case.outcome, case.proposal.ground) == ("", "proposed")


@pytest.mark.django_db(transaction=True)
def test_two_cases_settled_at_the_same_moment_count_each_other(policy, underwriter):
    cases, both_settled = [assessed(REPEAT, reference=name) for name in "AB"], Barrier(2)
    for case in cases:
        send(case, underwriter, "approve")

    def settle(case):
        try:
            with open_case(case.id) as file:
                assert settle_due(file)
                both_settled.wait(20)  # so neither has seen the other commit
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(settle, cases))
    assert list(Case.objects.values_list("proposal__ground", flat=True)) == ["proposed"] * 2


def test_old_loans_denials_and_other_people_do_not_count(policy, underwriter):
    decide(assessed(REPEAT, reference="OLD"), underwriter, "approve")
    tamper(f"UPDATE agent_runs SET closed_at = '{timezone.now() - timedelta(days=91)}'")
    decide(assessed(REPEAT, reference="NO"), underwriter, "deny", reasons=["delinquency"])
    assessed(REPEAT, reference="OTHER", applicant_id="C-78")
    assert decide(assessed(REPEAT, reference="NEW"), underwriter, "approve").exceptions == []


def test_terms_outside_the_policy_take_two_and_a_rate_above_it_is_barred(any_policy, underwriter):
    long, dear = assessed(term_months=480), assessed(reference="DEAR", annual_rate=Decimal(99))
    assert (long.recommendation, do(long, underwriter, "approve").ground) == ("refer", "proposed")
    assert "prohibits" in do(dear, underwriter, "approve").reason
    for amount, months in ((5, 36), (9_000, 480)):
        case = assessed(reference=f"OFFER-{amount}")
        offer = do(case, underwriter, "counteroffer", amount=amount, term_months=months, **OFFER)
        assert offer.ground == "proposed"


def test_an_old_report_refers_and_a_bureaus_hit_bars(any_policy, underwriter):
    case = assessed_on_a_report(as_of=timezone.now() - timedelta(days=2500), deceased=True)
    concerns = {finding.rule for finding in case.reviews.get().policy_check.concerns}
    assert (case.recommendation, concerns) == ("refer", {"deceased", "credit_report_age"})
    assert "until it is cleared" in do(case, underwriter, "approve").reason


def test_the_rules_of_versions_that_the_first_release_stored_never_change():
    """Those versions hold no rules, and are read with the standard ones.

    Before you change what a standard rule decides, give those versions a copy of today's.
    """
    words = {"label", "next_step", "ask_for", "quiet"}
    rules = {
        name: row.model_dump(mode="json", exclude_defaults=True, exclude=words)
        for name, row in STANDARD_RULES.items()
    }
    assert sha256(json.dumps(rules, sort_keys=True).encode()).hexdigest()[:12] == "a32fe0428528"


def test_one_action_clears_every_hit(any_policy, underwriter):
    case = assessed(ofac_match=True, deceased=True, address_discrepancy=True)
    assert "until it is cleared" in do(case, underwriter, "approve").reason
    decide(case, underwriter, "verify_identity", rationale="Saw the passport; other birth date.")
    assert text_of(case_page(underwriter, case), "#assessment").count("It was cleared.") == 3
    assert do(case, underwriter, "verify_identity").status == "rejected"
    assert decide(case, underwriter, "approve").outcome == "approved"


def test_a_covered_borrower_is_capped_whatever_the_highest_apr(db, underwriter):
    publish_with(settings="max_apr = 60")
    case = assessed(military=True, annual_rate=Decimal(37), amount=Decimal(5000))
    assert "covered borrower" in do(case, underwriter, "approve").reason


@pytest.mark.parametrize(
    ("application", "deployed", "ground", "override"),
    [(DECLINE, Result.PASS, "proposed", "low_side"), (CLEAN, Result.REFER, "done", "")],
)
def test_signatures_and_overrides_follow_the_stored_review(
    any_policy, underwriter, supervisor, monkeypatch, application, deployed, ground, override
):
    case, as_released = assessed(application), Rule.result
    seen = case.reviews.get().policy_check

    def changed(rule, values):
        is_listed = rule.name in [finding.rule for finding in seen.findings]
        return deployed if is_listed else as_released(rule, values)

    monkeypatch.setattr(Rule, "result", changed)
    first = do(case, underwriter, "approve")
    do(case, supervisor, "countersign", proposal_id=first.id)
    assert (first.ground, case.decisions.get().override) == (ground, override)
    assert set(missed(case)) == {(finding.rule, finding.result) for finding in seen.concerns}


def test_a_referral_that_is_lent_is_recorded_with_the_rules_it_missed(policy, underwriter):
    case = decide(assessed(BORDERLINE), underwriter, "approve")
    concerns = case.reviews.get().policy_check.concerns
    assert concerns
    assert {(each["label"], each["actual"], each["by"]) for each in case.exceptions} == {
        (finding.label, finding.actual, "underwriter") for finding in concerns
    }


def test_an_offer_is_an_exception_only_once_it_is_accepted(policy, underwriter):
    case = assessed(late_payments=1)
    decide(case, underwriter, "counteroffer", amount=9_000, term_months=36, **OFFER)
    assert missed(case) == []
    assert missed(decide(case, underwriter, "accept_offer")) == [("late_payments", "refer")]


@pytest.mark.parametrize(
    ("grid", "rate", "exceptions"), [(GRID, "7.5", 1), (GRID, "8.99", 0), ("", "7.5", 1)]
)
def test_a_rate_that_an_underwriter_sets_stands(db, underwriter, grid, rate, exceptions):
    publish_with(grid)
    case = assessed()
    post_command(underwriter, case, "set_rate", annual_rate=f"{rate}%")
    advance(case)
    decide(case, underwriter, "request_more_info")
    shown = text_of(case_page(underwriter, case), "#trial-approve")
    assert shown.count("The rate is an exception") == exceptions
    decide(case, underwriter, "approve")
    assert case.decisions.get(action="approve").annual_rate == Decimal(rate)
    assert missed(case) == [("(rate)", "refer")] * exceptions


def test_a_rate_that_was_set_can_be_taken_back(db, underwriter):
    publish_with(GRID)
    case = decide(assessed(), underwriter, "set_rate", annual_rate=99)
    assert "prohibits" in do(case, underwriter, "approve").reason
    decide(case, underwriter, "set_rate")
    assert decide(case, underwriter, "approve").exceptions == []


def test_the_page_prices_other_terms_afresh(db, underwriter):
    publish_with(GRID)
    case = assessed()
    address = case_page(underwriter, case).select_one("#offer-terms")["hx-get"]
    trial = parsed(signed_in(underwriter).get(address, {"amount": 10_000, "term_months": 60}))
    assert "$10,000 over 60 months at 13.94% with a fee of 5%; APR 16.27%" in trial.text
