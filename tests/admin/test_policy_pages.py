import pytest

from tests.admin.editing import DRAFTS, save
from tests.support.cases import assessed
from tests.support.pages import parsed
from tests.support.policies import GRID, INQUIRIES, publish_with
from underwriting.lending.policy import Policy
from underwriting.models import PolicyDraft, PolicyVersion, User
from underwriting.policy import drafts
from underwriting.policy.versions import publish


@pytest.mark.parametrize(
    ("field", "typed", "cause"),
    [
        ("limits-0-max_dti", "0.43", "write 43%, or 0.43% if you mean that"),
        ("limits-0-max_dti", "1e999999", "Give a percentage"),
        ("limits-0-decline_below_credit_score", "700", "above the approval floor (690)"),
        ("limits-0-decline_above_dti", "30", "below the DTI that approves"),
        ("limits-0-min_credit_score", "6900", "must be at most 900"),
        ("limits-1-purpose", "Debt consolidation", "already listed"),
        ("limits-1-purpose", "<boat>", "only letters"),
        ("annual_rate", "0.115", "write 11.5"),
        ("max_amount", "5", "smallest amount"),
        ("other_terms_months", "48, 0", "must be at least 1"),
        ("other_terms_months", "48, 60, x", "whole numbers of months, with commas"),
        ("other_terms_months", "48," * 21 + "60", "up to 20 whole numbers"),
        ("limits-0-max_dti", "43.219", "at most 2 decimal places."),
        ("max_term_months", "40", "below a term that the policy names, 60"),
        ("note", "", "required"),
    ],
)
def test_nonsense_is_refused_beside_its_field(officer, policy, field, typed, cause):
    page = parsed(save(officer, **{field: typed}))
    assert cause in page.find(id=f"id_{field}_error").text
    assert page.find(id=f"id_{field}").get("value", "") == typed
    assert not PolicyDraft.objects.exists()


def test_purposes_are_added_and_removed_and_the_difference_shows_it(officer, policy):
    boat = {"purpose": "Small boat", "min_credit_score": 720, "max_dti": "30"}
    boat |= {"decline_below_credit_score": 650, "decline_above_dti": "40%"}
    saved = save(officer, limits__4__DELETE="on", **{f"limits-5-{k}": v for k, v in boat.items()})
    text = " ".join(parsed(officer.get(saved.url)).get_text(" ").split())
    assert "Other Approve from score 690 Not offered" in text
    assert "Small boat Approve up to DTI Not offered 30%" in text


def test_saving_a_draft_keeps_what_the_editor_does_not_show(officer):
    version = publish_with(f"[rules.late_payments]\noff = true{INQUIRIES}{GRID}", "max_apr = 18")
    save(officer, min_amount="2000")
    draft = PolicyDraft.objects.get()
    save(officer, f"{DRAFTS}/{draft.pk}/edit/", max_amount="9000")
    draft.refresh_from_db()
    assert draft.policy == Policy.stored(version.content | {"min_amount": 2000, "max_amount": 9000})


def test_a_purpose_that_a_rule_names_cannot_be_removed(officer):
    publish_with('[rules.late_payments]\nwhen = { purpose = { one_of = ["other"] } }')
    assert "There are no limits for other" in save(officer, limits__4__DELETE="on").text
    assert not PolicyDraft.objects.exists()


def test_the_first_policy_is_drafted_from_nothing(officer):
    assert "new cases are blocked" in officer.get("/admin/").text
    settings = {"annual_rate": 9, "term_months": 24, "min_amount": 500, "max_amount": 9000}
    settings |= {"min_open_trade_lines": 1, "income_tolerance": "10"}
    assert "at least one purpose" in save(officer, **settings).text
    row = {"purpose": "car", "min_credit_score": 700, "max_dti": "40"}
    row |= {"decline_below_credit_score": 600, "decline_above_dti": "50"}
    saved = save(officer, **settings, **{f"limits-0-{k}": v for k, v in row.items()})
    assert officer.get(saved.url).status_code == 200

    officer.force_login(User.objects.create_superuser("second"))
    draft = PolicyDraft.objects.get()
    officer.post(f"{DRAFTS}/{draft.pk}/publish/", {"revision": 1})
    assert assessed(purpose="car").policy_version_id == 1


def test_going_back_is_a_new_draft_and_an_overtaken_draft_says_so(officer, policy):
    signed = {"source": "Test", "author": "a", "published_by": "b"}
    publish(policy.policy.model_copy(update={"term_months": 60}), **signed)
    saved = save(officer, f"{DRAFTS}/add/?copy=1")
    assert PolicyDraft.objects.get().policy == policy.policy
    assert "no longer current" not in officer.get(saved.url).text
    publish(policy.policy, **signed)
    assert "no longer current" in officer.get(saved.url).text


def test_posting_past_the_page_does_not_let_the_author_publish(officer, policy):
    save(officer, term_months=48)
    url = f"{DRAFTS}/{PolicyDraft.objects.get().pk}"
    seen = {"revision": 1, "seen_standing": drafts.standing()}
    assert "Not published" in officer.post(f"{url}/publish/", seen, follow=True).text
    past = officer.post(f"{url}/publish/", seen | {"effective_at": "2020-01-01T00:00"})
    assert past.context["form"].errors.keys() == {"effective_at"}
    assert PolicyVersion.objects.count() == 1


def test_an_edit_over_a_colleagues_or_after_discarding_is_refused(officer, policy):
    save(officer, term_months=48)
    url = f"{DRAFTS}/{PolicyDraft.objects.get().pk}"
    save(officer, f"{url}/edit/", term_months=50)
    assert "was edited while" in save(officer, f"{url}/edit/", term_months=52, revision=1).text
    assert "never be edited or published" in officer.get(f"{url}/change/").text
    officer.post(f"{url}/discard/", {"revision": 2})
    assert "already been discarded" in save(officer, f"{url}/edit/", term_months=54).text
    assert PolicyDraft.objects.get().policy.term_months == 50


def test_the_backtests_csv_lists_each_changed_case(officer, policy):
    assessed(reference="MOVES")
    assessed(reference="STAYS", purpose="medical")
    save(officer, limits__0__min_credit_score=800)
    url = f"{DRAFTS}/{PolicyDraft.objects.get().pk}/backtest/?days=30&baseline=now&csv=1"
    assert officer.get(url).getvalue().decode().splitlines()[1:] == [
        "MOVES,Open,debt_consolidation,25000.00,,1,approve,refer,Credit score"
    ]
