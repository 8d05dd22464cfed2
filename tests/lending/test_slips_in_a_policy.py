"""What a lender is likely to write: it works as meant, or is refused with its cause."""

import pytest

from tests.lending.test_rules import judged
from tests.support.policies import policy_with
from underwriting.lending.findings import PolicyCheck
from underwriting.policy.versions import InvalidPolicy
from underwriting.policy.wording import prices_too_dear


def rule(*lines, otherwise="refer"):
    return "\n".join(("[rules.own]", f'otherwise = "{otherwise}"', *lines))


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        (rule('figure = "applicant_state"', 'none_of = "NY"'), "none_of: give a list"),
        (rule('figure = "dti"', "at_most = 0.4", "when = { amount = 9 }"), "amount: give a table"),
        ("[prices]\nannual_rate = 9", "prices: .* double brackets"),
        (rule('figure = "late_payments"', "at_most = 3", "decline_beyond = 1"), "further out"),
        ("[rules.credit_score]\ndecline_beyond = 720", "further out"),
    ],
)
def test_a_slip_is_refused_with_its_cause(tables, cause):
    with pytest.raises(InvalidPolicy, match=cause):
        policy_with(tables)


@pytest.mark.parametrize(
    ("figure", "report", "result", "shown"),
    [
        ("months_since_bankruptcy", {}, "pass", "Never"),
        ("months_since_bankruptcy", {"bankruptcies": 1}, "unknown", "Unknown"),
        ("months_since_bankruptcy", {"bankruptcies": None}, "unknown", "Unknown"),
        ("months_since_bankruptcy", {"partly_known": ["bankruptcies"]}, "unknown", "Unknown"),
        ("months_since_bankruptcy", {"months_since_bankruptcy": 23}, "decline", "23"),
        ("months_since_delinquency", {}, "pass", "Never"),
        ("months_since_delinquency", {"serious_delinquencies": 1}, "unknown", "Unknown"),
    ],
)
def test_a_look_back_passes_only_someone_known_to_have_no_such_past(figure, report, result, shown):
    policy = policy_with(rule(f'figure = "{figure}"', "at_least = 24", otherwise="decline"))
    check = PolicyCheck.of(judged(policy=policy, **report))
    [found] = [finding for finding in check.findings if finding.rule == "own"]
    assert (found.result, found.actual) == (result, shown)


@pytest.mark.parametrize(("rate", "warned"), [(16, []), (17, ["18.45"])])
def test_a_price_that_its_fee_takes_past_the_highest_apr_is_warned_of(rate, warned):
    row = f"[[prices]]\nannual_rate = {rate}\nfee = 0.02\nmax_term_months = 36"
    warnings = prices_too_dear(policy_with(row, "max_apr = 18"))
    assert [f"{float(it.split('APR of ')[1].split('%')[0]):.2f}" for it in warnings] == warned
