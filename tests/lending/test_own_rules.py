import io
from decimal import Decimal

import pytest

from tests.lending.test_rules import judged
from tests.support.policies import GRID, INQUIRIES, policy_with
from underwriting.lending.findings import PolicyCheck
from underwriting.lending.offers import nearest_offer
from underwriting.lending.policy import Policy
from underwriting.lending.reasons import proposed_reasons
from underwriting.lending.rule_rows import STANDARD_RULES
from underwriting.policy.as_toml import as_toml
from underwriting.policy.versions import InvalidPolicy, read_policy
from underwriting.policy.wording import difference

EVERY_KIND = """
[fields.channel]
kind = "text"
label = "Channel"
[fields.member_since]
kind = "date"
label = "Member since"
[fields.is_of_age]
kind = "yes_no"
label = "Is of legal age"
[fields.account_age_months]
kind = "number"
label = "Account age"

[rules.channel]
figure = "channel"
none_of = ["Broker"]
otherwise = "condition"
when = { member_since = { at_least = 2026-01-01 }, account_age_months = { at_most = 1.5 } }

[rules.late_payments]
off = true
[rules.income_verification]
none_of = ["unverified"]
[rules.amount]
at_most = 30000
two_signatures = false
[rules.bankruptcies]
figure = "months_since_bankruptcy"
at_least = 48
when = { bankruptcies = { at_least = 1 } }
"""


def rule(text):
    return f'[rules.mine]\notherwise = "refer"\n{text}'


@pytest.mark.parametrize(
    ("otherwise", "inquiries", "result", "recommendation", "barred"),
    [
        ("condition", 4, "condition", "approve", False),
        ("condition", None, "condition", "approve", False),
        ("refer", 4, "refer", "refer", False),
        ("refer", None, "unknown", "refer", False),
        ("decline", 4, "decline", "decline", False),
        ("decline", None, "unknown", "refer", False),
        ("prohibit", 4, "prohibit", "decline", True),
        ("prohibit", None, "unknown", "refer", True),
        ("prohibit", 3, "pass", "approve", False),
    ],
)
def test_what_each_otherwise_leads_to(otherwise, inquiries, result, recommendation, barred):
    policy = policy_with(INQUIRIES.replace('"refer"', f'"{otherwise}"'))
    fields = None if inquiries is None else {"inquiries_6m": inquiries}
    loan = judged(10_000, policy=policy, fields=fields)
    assert (loan.results["recent_inquiries"], loan.recommendation) == (result, recommendation)
    assert (bool(loan.prohibitions), bool(loan.conditions)) == (barred, result == "condition")
    assert "recent_inquiries" not in judged(9_999, policy=policy, fields=fields).results


def test_the_finding_reason_and_offer_follow_from_the_row():
    loan = judged(12_000, policy=policy_with(INQUIRIES), fields={"inquiries_6m": 5})
    check = PolicyCheck.model_validate(PolicyCheck.of(loan).as_json())
    [found] = check.concerns
    assert str(found) == "Inquiries in 6 months: 5"
    assert found.threshold == "3 or less, when loan amount is $10,000 or more"
    assert proposed_reasons(check) == ["recent_inquiries"]
    offer = nearest_offer(loan)
    assert (offer.terms.amount, offer.approvable) == (9_999, True)


def test_what_a_file_gives_replaces_only_that_part_of_a_standard_rule():
    policy = policy_with(EVERY_KIND)
    old_member = {"fields": {"member_since": "2020-01-01"}}

    def missed(amount=3_600, **changes):
        return [rule.name for rule in judged(amount, policy=policy, **old_member | changes).missed]

    assert missed(late_payments=9, income_verification="partial") == []
    assert missed(999) == missed(30_001) == ["amount"]
    assert missed(bankruptcies=1, months_since_bankruptcy=48) == []
    assert missed(bankruptcies=1, months_since_bankruptcy=47) == ["bankruptcies"]
    new_member = {"member_since": "2026-01-01", "account_age_months": "1.5", "channel": "BROKER"}
    assert missed(fields=new_member) == ["channel"]


def test_a_value_stored_as_another_kind_is_unknown():
    loan = judged(10_000, policy=policy_with(INQUIRIES), fields={"inquiries_6m": True})
    assert loan.results["recent_inquiries"] == "unknown"


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        (rule('figure = "inquiries"\nat_most = 1'), "cannot weigh inquiries"),
        (rule('figure = "applicant_name"\none_of = ["A"]'), "prohibited basis"),
        (rule('figure = "applicant_id"\none_of = ["A"]'), "cannot weigh applicant_id"),
        (rule('figure = "amount"\nat_most = 1\nwhen = { age = { at_least = 62 } }'), "prohibited"),
        (rule('figure = "amount"'), "compare amount by"),
        (rule('figure = "amount"\nat_most = "lots"'), "an amount in dollars"),
        (rule('figure = "amount"\nat_most = 1e25'), "ordinary size"),
        (rule('figure = "amount"\nat_least = 9\nat_most = 8'), "cannot be at least 9"),
        (rule('figure = "late_payments"\nat_most = 1.5'), "a whole number"),
        (rule('figure = "late_payments"\nat_most = true'), "a whole number"),
        (rule('figure = "dti"\nat_most = 45'), "write 0.45"),
        (rule('figure = "apr"\nat_most = 0.18'), "write 18"),
        (rule('figure = "credit_score"\nat_least = 7000'), "250 to 900"),
        (rule('figure = "employment"\nat_least = "retired"'), "has no order"),
        (rule('figure = "employment"\none_of = ["employd"]'), "one of employed"),
        (rule('figure = "military"\nnone_of = [true, false]'), "no value of military"),
        (rule('figure = "purpose"\none_of = ["boat"]'), "no limits for boat"),
        ("[rules.late_payment]\noff = true", "not a standard rule"),
        ('[rules.dti]\notherwise = "deny"', "'prohibit'"),
        ('[fields.gender]\nkind = "text"\nlabel = "G"', "about sex"),
        ('[fields.f1]\nkind = "yes_no"\nlabel = "Is married"', "marital status"),
        ('[fields.applicant_age]\nkind = "count"\nlabel = "Years"', "about age"),
        ('[fields.zip]\nkind = "text"\nlabel = "Z"', "about address"),
        ('[fields.work_phone]\nkind = "text"\nlabel = "P"', "would identify a person"),
        ('[fields.mobile]\nkind = "count"\nlabel = "M"', "would identify a person"),
        ('[fields.f1]\nkind = "number"\nlabel = "Bank account no."', "would identify a person"),
        (
            '[fields.ein]\nkind = "text"\nlabel = "E"\n'
            + rule('figure = "ein"\nnone_of = ["12-3456789"]'),
            "looks like an identifier",
        ),
        ('[fields.creditscore]\nkind = "count"\nlabel = "C"', "already has this name"),
        ("[[prices]]\nannual_rate = 40", "above max_apr"),
        ("[[prices]]\nannual_rate = 9\nfee = 2", "write 0.02"),
    ],
)
def test_what_could_never_work_is_refused_with_its_cause(tables, cause):
    with pytest.raises(InvalidPolicy, match=cause):
        policy_with(tables)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("max_term_months = 48", "below a term"),
        ('payoff_purposes = ["boat"]', "no limits for boat"),
    ],
)
def test_settings_that_contradict_the_rest_are_refused(settings, cause):
    with pytest.raises(InvalidPolicy, match=cause):
        policy_with(settings=settings)


def test_a_policy_survives_being_stored_and_being_shown_as_a_file():
    policy = policy_with(EVERY_KIND + INQUIRIES + GRID, 'payoff_purposes = ["other"]')
    assert Policy.stored(policy.as_json()) == policy == Policy(**policy.as_json())
    assert read_policy(io.BytesIO(as_toml(policy).encode())) == policy
    assert "[rules." not in as_toml(policy_with())


def test_a_stored_version_keeps_its_rules_when_the_standard_ones_change(monkeypatch):
    content = policy_with(settings="max_apr = 35.5").as_json()
    strict = STANDARD_RULES["late_payments"].model_copy(update={"at_least": 1, "at_most": 1})
    monkeypatch.setitem(STANDARD_RULES, "late_payments", strict)
    monkeypatch.setitem(STANDARD_RULES, "another", strict)
    assert len(judged(policy=policy_with()).missed) == 2
    assert not judged(policy=Policy.stored(content)).missed


def test_a_version_of_the_first_release_gains_the_stops():
    added = ("rules", "fields", "prices", "max_apr", "max_evidence_age_days")
    content = {key: value for key, value in policy_with().as_json().items() if key not in added}
    loan = judged(policy=Policy.stored(content), rate=99).on_terms(Decimal(5), 61)
    assert {rule.name: rule.otherwise for rule in loan.missed} == {
        "amount": "refer",
        "term": "refer",
        "apr": "prohibit",
    }


def test_a_difference_shows_fields_rules_and_prices():
    changes = difference(policy_with(), policy_with(INQUIRIES + GRID))
    assert [change.after for change in changes] == [
        "Inquiries in 6 months (whole number)",
        "Refer when inquiries in 6 months is above 3, for amounts from $10,000. "
        "Reason: recent inquiries.",
        "8.99% with a fee of 2%",
        "13.94% with a fee of 5%",
    ]
