from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from tests.support.cases import advance, assessed, do, send
from underwriting.cases import backtest
from underwriting.cases.backtest_summary import summarise
from underwriting.embedded.samples import BORDERLINE, SAMPLE_APPLICANTS
from underwriting.lending.policy import Policy
from underwriting.models import Event, EventKind, User
from underwriting.policy import drafts
from underwriting.policy.versions import current_version, recalled_versions, scheduled


@pytest.fixture
def second(db):
    return User.objects.create_superuser("second")


def changed(version, limits=None, **settings):
    content = version.policy.as_json() | settings
    content["limits"]["debt_consolidation"] |= limits or {}
    return Policy.model_validate(content)


@pytest.fixture
def draft(policy, compliance):
    return drafts.begin_draft(compliance, changed(policy, {"min_credit_score": 800}), "Why", policy)


def publish(draft, user, **options):
    seen = {"revision": draft.revision, "seen_standing": drafts.standing()}
    return drafts.publish_draft(draft.pk, user, **seen | options)


def travel(monkeypatch, days):
    then = timezone.now() + timedelta(days=days)
    monkeypatch.setattr(timezone, "now", lambda: then)


def test_nobody_who_edited_may_publish_even_a_superuser(draft, policy, compliance, second):
    drafts.edit_draft(draft.pk, second, changed(policy, term_months=48), "Why", revision=1)
    for editor in (compliance, second):
        with pytest.raises(drafts.DraftRefused, match="second person"):
            publish(draft, editor, revision=2)
    assert current_version() == policy


def test_a_draft_is_published_once_with_both_names(draft, second):
    drafts.edit_draft(draft.pk, second, draft.policy, draft.note, revision=1)  # no change
    version = publish(draft, second)
    assert (version.author, version.published_by, version.note) == ("compliance", "second", "Why")
    assert current_version().policy == draft.policy
    assert Event.objects.filter(kind=EventKind.POLICY_DRAFTED, actor="compliance").count() == 1
    with pytest.raises(drafts.DraftRefused, match="already been published"):
        publish(draft, second)


def test_the_publisher_publishes_only_what_they_saw(draft, policy, compliance, second):
    drafts.edit_draft(draft.pk, compliance, changed(policy, annual_rate="30"), "Why", revision=1)
    with pytest.raises(drafts.DraftRefused, match="was edited"):
        publish(draft, second)

    seen = drafts.standing()
    publish(drafts.begin_draft(compliance, policy.policy, "Another", policy), second)
    with pytest.raises(drafts.DraftRefused, match="published policy changed"):
        publish(draft, second, revision=2, seen_standing=seen)


def test_a_scheduled_version_waits_for_its_time(draft, policy, second, monkeypatch):
    tomorrow = timezone.now() + timedelta(days=1)
    version = publish(draft, second, effective_at=tomorrow, applies_to_open_cases=True)
    assert (current_version(), scheduled(), recalled_versions()) == (policy, [version], set())
    travel(monkeypatch, 2)
    assert (current_version(), scheduled(), recalled_versions()) == (version, [], {1})


def test_a_later_publication_cancels_a_scheduled_one(
    draft, policy, compliance, second, monkeypatch
):
    tomorrow = timezone.now() + timedelta(days=1)
    publish(draft, second, effective_at=tomorrow, applies_to_open_cases=True)
    kept = publish(drafts.begin_draft(compliance, policy.policy, "No", policy), second)
    assert scheduled() == []
    travel(monkeypatch, 2)
    assert (current_version(), recalled_versions()) == (kept, set())


def test_applying_to_open_cases_makes_a_typed_approval_stale(draft, second, underwriter):
    case = assessed()
    publish(draft, second, applies_to_open_cases=True)
    assert send(case, underwriter, "approve").ground == "stale"
    advance(case)
    assert (case.round, case.policy_version_id, case.recommendation) == (2, 2, "refer")


def results(policy, baseline=None):
    reruns = backtest.rerun(backtest.open_cases(), policy, baseline)
    return {case.reference: (case.before, case.after) for case in reruns}


def test_a_backtest_of_the_same_policy_changes_nothing(policy, underwriter):
    cases = [assessed(application) for application in SAMPLE_APPLICANTS]
    tried = {"amount": "90000", "term_months": 12}
    assert do(cases[0], underwriter, "request_more_info", adjustments=tried).status == "accepted"
    assert cases[0].reviews.get(round=2).recommendation == "decline"
    assert results(policy.policy) == {it.reference: (it.recommendation,) * 2 for it in cases}


def test_a_backtest_says_what_a_reassessment_then_does(policy, compliance, second):
    """New defaults move only the cases that took the old ones."""
    near = {"monthly_debt": Decimal(4000)}
    cases = [
        assessed(reference="DEFAULTS", **near),
        assessed(reference="OWN", term_months=36, annual_rate=Decimal("11.5"), **near),
    ]
    dearer = changed(policy, annual_rate="25", term_months=30)
    foreseen = results(dearer)
    assert foreseen == {"DEFAULTS": ("approve", "refer"), "OWN": ("approve", "approve")}

    publish(
        drafts.begin_draft(compliance, dearer, "Why", policy), second, applies_to_open_cases=True
    )
    for case in cases:
        advance(case)
        assert (case.round, case.recommendation) == (2, foreseen[case.reference][1])
    assert results(dearer, baseline=policy.policy) == foreseen


def test_a_backtest_keeps_past_and_open_apart_by_purpose(policy, underwriter, monkeypatch):
    monkeypatch.setattr(backtest, "BATCH", 1)
    do(assessed(), underwriter, "approve")
    assessed(BORDERLINE)
    assessed(reference="MED", purpose="medical")
    content = changed(
        policy, {"min_credit_score": 800, "decline_below_credit_score": 700}
    ).as_json()
    del content["limits"]["medical"]
    stricter = Policy.model_validate(content)

    yesterday = timezone.now() - timedelta(days=1)
    past = summarise(backtest.past_cases(yesterday), stricter, None)
    assert [(it.after, it.cause) for it in past.first_changed] == [("refer", "Credit score")]
    assert backtest.past_cases(timezone.now()) == []
    current = summarise(backtest.open_cases(), stricter, None)
    assert {purpose: dict(tally.moves) for purpose, tally in current.by_purpose.items()} == {
        "debt_consolidation": {("refer", "decline"): 1},
        "medical": {("approve", "blocked"): 1},
    }
    assert (current.total.stricter, current.total.looser) == (2, 0)
