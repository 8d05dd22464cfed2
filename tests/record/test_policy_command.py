import pytest
from django.core.management import CommandError

from tests.support.cases import advance, assessed
from tests.support.commands import manage
from tests.support.policies import LONG_DOTTED_KEYS
from underwriting.models import PolicyVersion


def load_edited(tmp_path, old, new, *options):
    shown = manage("policy")
    assert old in shown
    (tmp_path / "policy.toml").write_text(shown.replace(old, new), "utf-8-sig")
    return manage("policy", "load", str(tmp_path / "policy.toml"), *options)


def test_what_is_shown_can_be_edited_and_loaded(policy, tmp_path):
    assert "already" in load_edited(tmp_path, "11.5", "11.50")
    assert "version 2 is now in force" in load_edited(tmp_path, '"half_up"', '"up"')
    assert 'rounding = "up"' in manage("policy", "show")
    assert 'rounding = "half_up"' in manage("policy", "show", "1")
    assert len(manage("policy", "list").splitlines()) == 2


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("max_dti = 0.43", "max_dti = 43", "for 43% write 0.43"),
        ("annual_rate = 11.5", "annual_rate = 0.115", "write 11.5"),
        ("score = 600", "score = 700", r"medical.\w+: the decline floor \(700\) is above"),
        ("min_amount", "minimum_amount", "minimum_amount: Extra inputs"),
        ("= 36", "= = 36", "not valid TOML"),
        ("max_dti = 0.43", "max_dti = 1e999999999", "more than 30 digits"),
        pytest.param("= 36", f"= {'[' * 5000}{']' * 5000}", "nested more than 20", id="nested"),
        pytest.param(
            "min_amount", f"{LONG_DOTTED_KEYS}min_amount", "takes more than the limit", id="dotted"
        ),
    ],
)
def test_nonsense_is_refused_with_its_cause(policy, tmp_path, old, new, cause):
    with pytest.raises(CommandError, match=cause):
        load_edited(tmp_path, old, new)
    assert PolicyVersion.objects.count() == 1


def test_an_installation_starts_with_no_policy(db):
    with pytest.raises(CommandError, match="No policy has been published"):
        manage("policy")


def test_a_purpose_taken_in_before_the_policy_blocks_until_a_policy_has_it(db, tmp_path):
    case = assessed(purpose="boat")
    manage("policy", "load", "--starter")
    advance(case)
    assert (case.status, case.blocked_on, case.recommendation) == ("blocked", "purpose", "")
    load_edited(tmp_path, "limits.other", "limits.boat")
    advance(case)
    assert (case.status, case.policy_version_id) == ("awaiting_review", 2)
