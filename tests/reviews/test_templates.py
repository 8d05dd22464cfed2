"""What the desk's templates rely on, and that no page shows one case or reader for another."""

import pytest
from django.template import engines

from tests.support.audit import tamper
from tests.support.cases import assessed
from tests.support.pages import parsed, signed_in, text_of
from underwriting.cases import ownership
from underwriting.embedded.samples import BORDERLINE
from underwriting.models import Applicant, Note
from underwriting.record.applicants import correct_applicant
from underwriting.record.casefile import open_case


def drawn(source, **context):
    return engines["jinja2"].from_string(source).render(context)


def test_a_fault_in_a_property_is_not_taken_for_a_missing_value():
    class Faulty:
        @property
        def fraud_alert(self):
            return self.misspelt

    assert drawn("{% if case.absent.deeper %}!{% endif %}", case=Faulty()) == ""
    with pytest.raises(AttributeError, match="misspelt"):
        drawn("{% if case.fraud_alert %}!{% endif %}", case=Faulty())


def test_a_case_that_has_lost_a_row_does_not_take_a_list_down(supervisor):
    client = signed_in(supervisor)
    damaged, whole = assessed(purpose="a_racing_yacht"), assessed(BORDERLINE)
    lists = ("/?tab=open", f"/reassign/?case={damaged.id}&case={whole.id}")
    assert "A racing yacht" in text_of(parsed(client.get(lists[0])), "tbody")
    for model in (Note, Applicant):
        tamper(f"DELETE FROM {model._meta.db_table} WHERE case_id = '{damaged.id}'")
    for address in lists:
        rows = text_of(parsed(client.get(address)), "tbody")
        assert damaged.reference in rows
        assert whole.applicant.name in rows


@pytest.mark.parametrize("how", ["", "|capfirst", "|linebreaks", "|truncatechars(50)", "|badge"])
def test_typed_text_stays_text(how):
    assert "<script>" not in drawn("{{ typed" + how + " }}", typed="<script>")


def test_each_case_has_its_own_figures_in_the_corrections(policy, underwriter):
    client = signed_in(underwriter)
    for case in (assessed(), assessed(BORDERLINE)):
        field = parsed(client.get(f"/cases/{case}/")).select_one("#id_correct_credit_score")
        assert field["placeholder"] == f"Now {case.credit_score}"


def test_a_row_of_the_queue_follows_its_case_and_its_reader(policy, underwriter, supervisor):
    def row(user):
        return text_of(parsed(signed_in(user).get("/?tab=open")), "tbody tr")

    case = assessed()
    assert "You" not in row(underwriter)
    ownership.claim(case.id, underwriter)
    assert "You" in row(underwriter)
    assert "You" not in row(supervisor)
    with open_case(case.id) as file:
        correct_applicant(file, file.applicant, actor="x", name="Ida Corrected", reason="ID seen")
    assert "Ida Corrected" in row(underwriter)
