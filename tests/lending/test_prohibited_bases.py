"""Which of a lender's own fields are refused for what they are about."""

import pytest

from underwriting.lending.own_fields import OwnField, check_field

PROHIBITED = """
    races ethnicity is_hispanic african_american minority_status nationalorigin native_language
    religion is_muslim creed genders sexcode is_woman transgender maritalstatus civil_status
    is_single spousal_income publicassistance snap_recipient on_medicaid ssdi dateofbirth d_o_b
    yob birthyear age applicantage borrower_age agegroup age_62_or_over senior_citizen
    member_age home_owner_age lastname maiden_name zipcode zip3 home_address addr_line censustract
"""
INNOCENT = """
    mortgage_age_months average_balance oldest_card_age age_of_oldest_mortgage account_age_months
    relationship_age_months collateral_age usage_percent coverage wages agent_code percentage
    trace_number embrace essex_branch vehicle_color good_faith_deposit merchant_name
    name_of_employer months_at_address address_changes_24m single_family_home snapshot_balance
    senior_lien_balance disability_insurance_premium
"""
ONLY_AS_YES_OR_NO = """
    is_of_age of_legal_age age_over_18 age_at_least_21 meets_minimum_age address_verified
    proof_of_address name_mismatch
"""


def is_refused(name, kind, label="A field"):
    try:
        check_field(name, OwnField(kind=kind, label=label))
    except ValueError as fault:
        return "prohibited basis" in str(fault)
    return False


@pytest.mark.parametrize("kind", ["count", "yes_no"])
def test_a_basis_is_refused_however_it_is_spelt(kind):
    assert [name for name in PROHIBITED.split() if not is_refused(name, kind)] == []


@pytest.mark.parametrize("label", ["Applicant's age", "D.O.B.", "MaritalStatus", "Sex (M/F)"])
def test_a_label_gives_away_a_bland_name(label):
    assert is_refused("f1", "text", label)


def test_the_same_words_about_something_else_are_allowed():
    assert [name for name in INNOCENT.split() if is_refused(name, "count")] == []


@pytest.mark.parametrize("name", ONLY_AS_YES_OR_NO.split())
def test_being_of_age_or_verified_may_be_asked_only_as_a_yes_or_no(name):
    assert (is_refused(name, "yes_no"), is_refused(name, "count")) == (False, True)


def test_a_field_of_text_may_be_about_a_phone_or_an_account():
    for name in (
        "phone_carrier",
        "email_domain",
        "account_type",
        "card_network",
        "years_with_phone",
    ):
        check_field(name, OwnField(kind="text", label="A field"))
