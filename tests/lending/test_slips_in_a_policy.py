"""What a lender is likely to write: it works as meant, or is refused with its cause."""

import pytest

from tests.support.policies import policy_with
from underwriting.policy.versions import InvalidPolicy


def rule(*lines, otherwise="refer"):
    return "\n".join(("[rules.own]", f'otherwise = "{otherwise}"', *lines))


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        (rule('figure = "applicant_state"', 'none_of = "NY"'), "none_of: give a list"),
        (rule('figure = "dti"', "at_most = 0.4", "when = { amount = 9 }"), "amount: give a table"),
        ("[prices]\nannual_rate = 9", "prices: .* double brackets"),
    ],
)
def test_a_slip_is_refused_with_its_cause(tables, cause):
    with pytest.raises(InvalidPolicy, match=cause):
        policy_with(tables)
