"""A purpose that came before any policy is free text, and so stays out of `agent_ops`."""

from datetime import date

import pytest

from tests.reviews.test_dead_ends import covering, put_in_force
from tests.support.cases import advance, assessed, do, in_days
from tests.support.database import all_of_agent_ops
from tests.support.pages import parsed, signed_in, text_of
from underwriting.cases.export import exported_rows
from underwriting.compliance.reports import decisions
from underwriting.compliance.reports.tables import Scope
from underwriting.models import Case, Delivery
from underwriting.policy.versions import starter_policy
from workflows.housekeeping import wake_for_policy

pytestmark = pytest.mark.usefixtures("db")


def exported_purposes():
    return [row["purpose"] for row in exported_rows(Case.objects.all())]


def test_what_is_stored_does_not_tell_whether_the_purpose_is_in_the_name():
    named = assessed(reference="A", applicant_name="Ann Harp", purpose="harp")
    other = assessed(reference="B", applicant_name="Ben Lowe", purpose="harp")
    put_in_force(covering("harp"))
    assert [advance(case).status for case in (named, other)] == ["awaiting_review"] * 2
    assert named.purpose == other.purpose == "[unlisted]"
    assert "[applicant]" not in all_of_agent_ops()


def test_text_that_no_policy_knows_reaches_neither_agent_ops_nor_the_export(underwriter):
    case = assessed(applicant_name="Ann Lowe", purpose="zither_for_quentin")
    put_in_force(starter_policy())
    advance(case)
    assert case.blocked_on == "purpose"
    assert do(case, underwriter, "deny", reasons=["purpose_not_offered"]).status == "accepted"
    stored = all_of_agent_ops()
    assert case.id in stored
    assert "quentin" not in stored
    assert exported_purposes() == ["[unlisted]"]


def test_the_case_is_woken_listed_and_reported_under_its_purpose(underwriter, compliance):
    case = assessed(purpose="harp")
    put_in_force(starter_policy())
    advance(case)
    assert "no limits for harp" in text_of(parsed(signed_in(compliance).get("/admin/")), ".card")
    Delivery.objects.all().delete()
    put_in_force(covering("harp"))
    wake_for_policy()
    assert Delivery.objects.get().case_id == case.id

    advance(case)
    queue = signed_in(underwriter).get("/", {"tab": "unassigned", "purpose": "harp"})
    assert "Harp" in text_of(parsed(queue), "tbody")
    do(case, underwriter, "deny", reasons=["purpose_not_offered"])
    assert exported_purposes() == ["harp"]
    scope = Scope(date(2020, 1, 1), in_days(1), purpose="harp")
    assert decisions.time_to_decision(scope)[0].source[0][:2] == ("Harp", 1)
    assert "harp" in decisions.denial_reasons(scope)[1].source[0]
