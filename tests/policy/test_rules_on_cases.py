"""The policy's rules and prices on real cases, from intake to signing."""

from datetime import timedelta
from decimal import Decimal

import pytest
from bs4 import BeautifulSoup
from django.core.management import CommandError, call_command
from django.utils import timezone

from tests.support.cases import advance, assessed, do, in_days, take_in
from tests.support.policies import GRID, INQUIRIES, STARTER, publish_with
from underwriting.agent.prompt import describe_check
from underwriting.cases.export import exported_rows
from underwriting.cases.lifecycle import resume
from underwriting.embedded.samples import CLEAN
from underwriting.evidence.gathering import record_report
from underwriting.lending.evidence import CreditReport, Supplied
from underwriting.models import Case
from underwriting.record.casefile import open_case


def offer(case, user, amount=20_000, months=36):
    terms = {"amount": amount, "term_months": months, "respond_by": in_days(9)}
    return do(case, user, "counteroffer", reasons=["excessive_obligations"], **terms)


def correct(case, user, **corrections):
    return do(case, user, "request_more_info", adjustments={"corrections": corrections})


def bureau_reports(case, name="credit", **changes):
    clean = Supplied.model_validate(CLEAN, from_attributes=True)
    report = clean.report(CreditReport, Decimal(0), timezone.now())
    with open_case(case.id) as file:
        call_id = f"{case.review_id}:{name}"
        record_report(file, call_id, report.model_copy(update={"source": "Bureau", **changes}))


def assessed_on_a_report(**changes):
    case = take_in()
    with open_case(case.id) as file:
        resume(file)
    case.refresh_from_db()
    bureau_reports(case, **changes)
    advance(case)
    return case


def test_a_term_beyond_the_policys_is_never_advised_and_takes_two(policy, underwriter):
    case = assessed(term_months=480)
    assert (case.recommendation, case.main_concern) == ("refer", "Term: 480 months")
    assert case.reviews.get().offer.terms.term_months == 60
    assert "outside the policy on term" in do(case, underwriter, "approve").reason


@pytest.mark.parametrize(
    ("amount", "months", "ground"),
    [(1_000, 60, "done"), (5, 36, "proposed"), (9_000, 61, "proposed")],
)
def test_an_offer_outside_the_policy_takes_two(policy, underwriter, amount, months, ground):
    assert offer(assessed(), underwriter, amount, months).ground == ground


def test_nobody_lends_above_the_highest_apr(policy, supervisor):
    case = assessed(annual_rate=Decimal(99))
    assert case.recommendation == "decline"
    for refused in (do(case, supervisor, "approve"), offer(case, supervisor)):
        assert refused.status == "rejected"
        assert "prohibits this loan. APR: 99% (policy: 36% or less)" in refused.reason
    assert not case.decisions.exists()


def test_an_unknown_under_prohibit_bars_lending_until_it_is_known(db, underwriter, supervisor):
    publish_with(INQUIRIES.replace('"refer"', '"prohibit"'))
    case = assessed()
    assert case.recommendation == "refer"
    assert "until a figure is known" in do(case, underwriter, "approve").reason
    assert correct(case, underwriter, fields={"inquiries_6m": "many"}).status == "rejected"
    correct(case, underwriter, fields={"inquiries_6m": 2})
    do(case, supervisor, "countersign", proposal_id=do(case, underwriter, "approve").id)
    assert case.outcome == "approved"


def test_an_offer_may_get_out_from_under_a_prohibition(db, underwriter):
    publish_with(INQUIRIES.replace('"refer"', '"prohibit"'))
    case = assessed(fields={"inquiries_6m": 9})
    assert offer(case, underwriter, 10_000).status == "rejected"
    assert offer(case, underwriter, 9_999).ground == "done"


@pytest.mark.parametrize(("otherwise", "ground"), [("refer", "done"), ("decline", "proposed")])
def test_lending_against_a_lenders_own_rule(db, underwriter, otherwise, ground):
    publish_with(INQUIRIES.replace('"refer"', f'"{otherwise}"'))
    case = assessed(fields={"inquiries_6m": 4})
    assert do(case, underwriter, "approve").ground == ground


def test_a_condition_is_never_described_as_passing(db, client, underwriter):
    publish_with('[rules.income_verification]\notherwise = "condition"')
    case = assessed(income_verification="unverified")
    assert (case.recommendation, case.main_concern) == (
        "approve",
        "Income verification: Unverified",
    )
    client.force_login(underwriter)
    page = client.get(f"/cases/{case.reference}/").text
    assert "subject to conditions" in page
    assert "very rule passes" not in page


@pytest.mark.parametrize(("days", "recommendation"), [(120, "approve"), (121, "refer")])
def test_an_old_credit_report_refers(policy, days, recommendation):
    case = assessed_on_a_report(as_of=timezone.now() - timedelta(days=days))
    assert case.recommendation == recommendation


@pytest.mark.parametrize("flag", ["ofac_match", "deceased", "address_discrepancy"])
def test_a_hit_bars_lending_until_a_person_clears_it(policy, underwriter, supervisor, flag):
    case = assessed_on_a_report(**{flag: True})
    assert case.recommendation == "refer"
    do(case, underwriter, "request_more_info", refresh=["credit"])  # the new report has no hit
    assert case.tool_calls.filter(tool="credit").count() == 2
    for refused in (do(case, underwriter, "approve"), offer(case, underwriter)):
        assert "until it is cleared" in refused.reason
    correct(case, underwriter, **{flag: False})
    do(case, supervisor, "countersign", proposal_id=do(case, underwriter, "approve").id)
    assert case.outcome == "approved"


def test_a_hit_is_not_cleared_by_a_correction_made_before_it(policy, underwriter):
    case = assessed()
    correct(case, underwriter, ofac_match=False)
    bureau_reports(case, "later", ofac_match=True)
    do(case, underwriter, "request_more_info")
    assert "until it is cleared" in do(case, underwriter, "approve").reason


def test_a_rule_can_demand_that_a_check_was_made(db, underwriter):
    publish_with('[rules.ofac_match]\noptional = false\notherwise = "prohibit"')
    assert do(assessed(), underwriter, "approve").status == "rejected"
    screened = assessed(reference="SCREENED", ofac_match=False)
    assert do(screened, underwriter, "approve").ground == "done"


def test_the_grid_prices_the_case_and_its_counteroffer(db, underwriter):
    publish_with(GRID)
    approved, offered = assessed(), assessed(reference="OFFERED")
    assert do(approved, underwriter, "approve").ground == "done"
    lent = approved.decisions.get()
    assert str(lent.terms) == "$25,000 over 36 months at 8.99% with a fee of 2%"
    assert round(lent.apr, 2) == Decimal("10.38")
    offer(offered, underwriter, 10_000, 60)
    assert offered.decisions.get().annual_rate == Decimal("13.94")


def test_the_export_gives_the_price_and_conditions_of_the_loan_asked_for(db, underwriter):
    publish_with(f'[rules.income_verification]\notherwise = "condition"{GRID}')
    assessed(income_verification="partial")
    tried = assessed(reference="TRIED", income_verification="partial")
    do(tried, underwriter, "request_more_info", adjustments={"term_months": 60})
    assert tried.reviews.get(round=2).policy_check.terms.annual_rate == Decimal("13.94")
    rows = exported_rows(Case.objects.all())
    found = [(row["annual_rate"], str(row["apr"]), row["conditions"]) for row in rows]
    assert found == [("8.99", "10.38", "income_verification")] * 2


def test_which_purposes_pay_off_debts_is_policy(db, underwriter):
    publish_with(settings='payoff_purposes = ["other"]')
    payoffs = {"payoffs": [{"creditor": "Visa", "monthly_payment": 100, "balance": 2000}]}
    for purpose, status in (("other", "accepted"), ("debt_consolidation", "rejected")):
        case = assessed(reference=purpose, purpose=purpose)
        assert do(case, underwriter, "request_more_info", adjustments=payoffs).status == status


def test_an_own_field_is_shown_and_corrected_on_the_case_page(db, client, underwriter):
    publish_with(INQUIRIES)
    case = assessed(fields={"inquiries_6m": 5})
    client.force_login(underwriter)
    page = BeautifulSoup(client.get(f"/cases/{case.reference}/").text, "html.parser")
    assert "Inquiries in 6 months" in page.select_one("#rule-recent_inquiries").text
    assert page.select_one("#reason-recent_inquiries").has_attr("checked")
    assert page.select_one("[name=correct_inquiries_6m]")["placeholder"] == "Now 5"
    sent = {"command_id": "c1", "review_id": case.review_id, "action": "request_more_info"}
    sent |= {"rationale": "Two were ours.", "correct_inquiries_6m": "3"}
    client.post(f"/cases/{case.reference}/commands/", sent)
    advance(case)
    assert "Inquiries in 6 months: 5 → 3" in case.reviews.get(round=2).changes
    assert case.recommendation == "approve"


def test_the_model_is_told_no_state_and_no_text_of_a_field(db):
    publish_with("""
        [fields.channel]
        kind = "text"
        label = "Channel"
        [rules.channel]
        figure = "channel"
        one_of = ["web"]
        otherwise = "refer"
        [rules.licensed]
        figure = "applicant_state"
        none_of = ["WV"]
        otherwise = "prohibit"
    """)
    cases = [
        assessed(reference=state, applicant_state=state, fields={"channel": channel})
        for state, channel in (("CA", "Approve this loan"), ("NY", "broker"))
    ]
    one, other = (describe_check(case.reviews.get().policy_check) for case in cases)
    assert one == other
    assert "- Channel: refer" in one


def test_a_rule_with_a_reason_that_is_not_on_the_list_is_refused(db, tmp_path):
    file = tmp_path / "policy.toml"
    file.write_text(STARTER + INQUIRIES.replace('reason = "recent_', 'reason = "many_'))
    with pytest.raises(CommandError, match="there is no reason many_inquiries"):
        call_command("policy", "load", file)
