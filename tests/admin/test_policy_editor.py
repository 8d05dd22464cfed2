import io

import pytest

from tests.admin.editing import DRAFTS, save
from tests.support.cases import assessed
from tests.support.pages import parsed
from tests.support.policies import GRID, INQUIRIES, policy_with, publish_with
from tests.support.record import add_user
from underwriting.compliance.admin.policy_editor.limits import SETTINGS
from underwriting.compliance.admin.policy_editor.rules import RuleForm
from underwriting.embedded.samples import draft_tiered_policy
from underwriting.lending.policy import Policy
from underwriting.lending.rule_rows import RuleRow
from underwriting.models import Role
from underwriting.policy.as_toml import as_toml
from underwriting.policy.drafts import begin_draft
from underwriting.policy.rule_sentences import FAILS, rule_in_words
from underwriting.policy.versions import read_policy

ODD_RULES = """
[fields.employer]
kind = "text"
label = "Employer"

[fields.hired_on]
kind = "date"
label = "Hired on"

[rules.employer]
figure = "employer"
none_of = ["Smith, Jones & Co", 'The "Best" Shop', "42"]
otherwise = "decline"
when = { applicant_state = { one_of = ["NY", "NJ"] }, military = { one_of = [false] } }

[rules.hired_on]
figure = "hired_on"
at_most = 2026-06-30
otherwise = "condition"
off = true
when = { amount = { none_of = [1000, 2500.5] }, dti = { at_least = 0.005, at_most = 0.4 } }
"""


@pytest.fixture
def author(policy):
    return add_user("author", Role.COMPLIANCE)


@pytest.fixture
def draft(author, policy):
    return begin_draft(author, policy_with(INQUIRIES + ODD_RULES + GRID), "Why", policy)


def edit(client, draft, page, **typed):
    answer = save(client, f"{DRAFTS}/{draft.pk}/{page}", **typed)
    draft.refresh_from_db()
    return answer


def add_rule(client, draft, figure, key, limit, **typed):
    typed = {"label": "Mine", "tests__0__key": key, "tests__0__limit": limit} | typed
    return edit(client, draft, "rules/?rule=", figure=figure, **typed)


def words(answer):
    return " ".join(parsed(answer).get_text(" ").split())


def test_every_setting_and_every_key_of_a_rule_can_be_edited():
    on_other_forms = {"limits", "payoff_purposes", "fields", "rules", "prices"}
    assert {*SETTINGS, *on_other_forms} == Policy.model_fields.keys()
    assert RuleRow.model_fields.keys() - RuleForm.base_fields.keys() == {*FAILS, "when", "off"}


def test_saving_any_page_or_rule_untouched_changes_nothing_and_makes_no_editor(officer, draft):
    rules = [f"rules/?rule={name}" for name in draft.policy.rules]
    for page in ("edit/", "fields/", "prices/", *rules):
        assert edit(officer, draft, page).status_code == 302, page
        assert (draft.revision, draft.editors) == (1, ["author"]), page


@pytest.mark.parametrize(
    ("figure", "key", "limit", "stored", "said"),
    [
        ("dti", "at_most", "42.5", {"at_most": "0.425"}, "debt to income is above 42.5%"),
        ("apr", "at_most", "highest apr", {"at_most": "max_apr"}, "APR is above “Highest APR”"),
        ("amount", "at_least", "$2,500", {"at_least": 2500}, "loan amount is below $2,500"),
        (
            "term_months",
            "one_of",
            "36,120",
            {"one_of": [36, 120]},
            "term is not 36 months or 120 months",
        ),
        ("applicant_state", "none_of", "Iowa, wv", {"none_of": ["IA", "WV"]}, "state is IA or WV"),
        (
            "purpose",
            "none_of",
            "Major purchase",
            {"none_of": ["major_purchase"]},
            "purpose is major purchase",
        ),
        ("deceased", "none_of", "Yes", {"one_of": [False]}, "the applicant is reported deceased"),
        (
            "hired_on",
            "at_most",
            "2026-01-31",
            {"at_most": "2026-01-31"},
            "hired on is after 2026-01-31",
        ),
    ],
)
def test_a_rule_is_stored_as_typed_and_read_back_as_a_sentence(
    officer, draft, figure, key, limit, stored, said
):
    saved = add_rule(officer, draft, figure, key, limit)
    assert stored.items() <= draft.content["rules"]["mine"].items()
    assert f"Refer when {said}." in words(officer.get(saved.url))


@pytest.mark.parametrize(
    ("figure", "key", "limit", "more", "cause"),
    [
        ("late_payments", "at_most", "2.5", {}, "can never be “2.5”. Give a whole number"),
        ("dti", "at_most", "0.45", {}, "write 45%"),
        ("amount", "at_most", "10,00", {}, "Give dollars"),
        ("military", "at_most", "1", {}, "choose “is” or “is not”"),
        ("purpose", "one_of", "boat", {}, "one or more of: debt consolidation"),
        ("credit_score", "at_least", "70", {}, "never work. A credit score is from 250 to 900"),
        (
            "income_verification",
            "none_of",
            "verified, partial, unverified",
            {},
            "of income verification could pass",
        ),
        ("applicant_name", "one_of", "Al", {}, "Select a valid choice"),
        ("dti", "at_most", "", {}, "required"),
        ("dti", "at_most", "40", {"reason": "invented"}, "Select a valid choice"),
        ("dti", "one_of", "40", {"decline_beyond": "50"}, "goes with one “is above”"),
        ("dti", "at_most", "40", {"cases__0__limit": "5"}, "required"),
    ],
)
def test_a_rule_that_could_never_work_is_refused_in_its_row(
    officer, draft, figure, key, limit, more, cause
):
    row = parsed(add_rule(officer, draft, figure, key, limit, **more)).select_one("li.open")
    assert cause in row.text
    assert row.find(id="id_tests-0-limit").get("value", "") == limit
    assert row.find(id="id_label")["value"] == "Mine"
    assert draft.revision == 1


def test_a_new_rule_never_takes_the_place_of_another(officer, draft):
    before = draft.policy.rules
    add_rule(officer, draft, "credit_score", "at_least", "700", label="")
    assert draft.policy.rules == before | {"credit_score_2": draft.policy.rules["credit_score_2"]}


def test_what_is_taken_from_a_standard_rule_stays_out_even_by_way_of_a_file(officer, draft):
    edit(officer, draft, "rules/?rule=dti", decline_beyond="", reason="")
    edit(officer, draft, "rules/?rule=amount", tests__0__DELETE="on")
    edit(officer, draft, "edit/", term_months=48)
    assert str(rule_in_words(draft.policy, "dti")) == (
        "Refer when debt to income is above “Approve up to DTI”."
    )
    assert draft.policy.rules["amount"].at_least is None
    assert read_policy(io.BytesIO(as_toml(draft.policy).encode())) == draft.policy


def test_rules_are_switched_off_and_only_the_lenders_own_removed(officer, draft):
    def press(**button):
        url, seen = f"{DRAFTS}/{draft.pk}/switch/", {"revision": draft.revision}
        answer = officer.post(url, seen | button, follow=True)
        draft.refresh_from_db()
        return words(answer)

    assert "Switched off: Refer when late payments is above 0." in press(off="late_payments")
    assert "Not saved" in press(remove="late_payments")
    assert "was edited while" in press(on="late_payments", revision=1)
    assert draft.policy.rules["late_payments"].off
    assert "Removed: Switched off: Set a condition when hired on" in press(remove="hired_on")
    press(on="late_payments")
    assert not draft.policy.rules["late_payments"].off
    assert "hired_on" not in draft.policy.rules


@pytest.mark.parametrize(
    ("page", "typed", "field", "cause"),
    [
        ("fields", {"3-label": "Marital status", "3-kind": "text"}, "3-label", "prohibited basis"),
        (
            "fields",
            {"3-label": "Credit score", "3-kind": "count"},
            "3-label",
            "already has this name",
        ),
        ("fields", {"3-label": "Employer", "3-kind": "text"}, "3-name", "Another field"),
        (
            "fields",
            {"3-label": "A", "3-kind": "text", "3-name": "9 A"},
            "3-name",
            "Begin with a letter",
        ),
        ("fields", {"2-DELETE": "on"}, "2-label", "Refer when inquiries in 6 months is above 3"),
        ("fields", {"2-kind": "date"}, "2-kind", "A rule weighs this field"),
        ("prices", {"2-annual_rate": "40"}, "2-annual_rate", "The highest APR is 36%"),
        ("prices", {"0-fee": "0.02"}, "0-fee", "write 2%"),
        ("prices", {"1-min_credit_score": "66"}, "1-min_credit_score", "at least 250"),
        (
            "prices",
            {"1-min_credit_score": "740", "1-max_term_months": "36"},
            "1-min_credit_score",
            "Another row",
        ),
    ],
)
def test_a_field_or_price_is_refused_in_its_row(officer, draft, page, typed, field, cause):
    answer = edit(officer, draft, f"{page}/", **{f"{page}-{k}": v for k, v in typed.items()})
    assert cause in parsed(answer).find(id=f"id_{page}-{field}_error").text
    assert draft.revision == 1


def test_a_tab_saves_the_prices_and_the_grid_shows_a_row_that_never_wins(officer, draft):
    dearer = {"min_credit_score": 800, "max_term_months": 36, "annual_rate": "9.5", "fee": "1"}
    typed = {f"prices-2-{name}": value for name, value in dearer.items()}
    assert edit(officer, draft, "prices/", then="admin:rules_draft", **typed).url.endswith("rules/")
    assert draft.content["prices"][2] == dearer | {"fee": "0.01"}
    text = words(officer.get(f"{DRAFTS}/{draft.pk}/change/"))
    assert "From 740 8.99% with a fee of 2% 13.94% with a fee of 5%" in text
    assert "“Score from 800, up to 36 months” is never used" in text


@pytest.mark.parametrize("baseline", ["then", "now"])
def test_the_backtest_counts_by_rule_and_field_and_compares_rates(officer, author, baseline):
    version = publish_with("[rules.open_trade_lines]\nat_least = 1")
    assessed(reference="BIG")
    assessed(reference="SMALL", amount=5000)
    assessed(reference="LATE", amount=5000, late_payments=1)
    assessed(reference="LATE-TOO", amount=5000, late_payments=2, annual_rate=12)
    changed = policy_with(f"[rules.late_payments]\noff = true{INQUIRIES}{GRID}")
    draft = begin_draft(author, changed, "Why", version)
    text = words(officer.get(f"{DRAFTS}/{draft.pk}/backtest/?days=30&baseline={baseline}"))
    assert "Advised for approval 50.0% → 75.0% Up 25.0 points" in text
    assert "Mean rate of those approvals 11.50% → 9.99% Down 1.51 points" in text
    assert "Lack “Inquiries in 6 months” 4 of 4" in text
    assert "Late payments Switched off. 0 0 2" in text
    assert "is above 3, for amounts from $10,000. 1 1 0" in text


def test_the_demos_draft_is_the_tiered_example_and_can_be_backtested(officer, author):
    assessed()
    draft = draft_tiered_policy(author)
    assert "Publish" in [
        it.text for it in parsed(officer.get(f"{DRAFTS}/{draft.pk}/change/"))("button")
    ]
    text = words(officer.get(f"{DRAFTS}/{draft.pk}/backtest/?days=30&baseline=now"))
    assert "Mean rate of those approvals 11.50% → 7.99%" in text
