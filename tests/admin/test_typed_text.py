"""Staff's text is masked in `agent_ops`, and read as typed by those who may see the applicant."""

import pytest
from django.apps import apps
from django.contrib.admin.utils import quote

from tests.support.cases import assessed, do
from tests.support.pages import case_page
from underwriting.cases.ownership import add_note
from underwriting.compliance.audit.examiner import examiner_file
from underwriting.compliance.holds import place_hold
from underwriting.models import EventKind
from underwriting.record.applicants import correct_applicant
from underwriting.record.casefile import open_case

ASKED = "Check SSN 123-45-6789, born 3/14/1985. Ask Marisol."
RATIONALE = "Grant no exception: long gap in employment, says Teodoro."
NOTE = "Her sister Odalys rang."
RESPELLED = "Longe, not Long, on the licence."
HOLD = "Long v. Okonkwo"


@pytest.fixture
def case(policy, underwriter):
    case = assessed(applicant_name="Grant Long")
    add_note(case.id, underwriter, NOTE)
    do(case, underwriter, "request_more_info", rationale=ASKED)
    do(case, underwriter, "deny", rationale=RATIONALE, reasons=["delinquency"])
    with open_case(case.id) as file:
        correct_applicant(file, file.applicant, actor="ana", name="Grant Longe", reason=RESPELLED)
    place_hold(case.id, actor="compliance", reason=HOLD)
    return case


def test_identifiers_and_notes_stay_out_of_what_is_exported_and_sent_to_the_model(case):
    exported = [model for model in apps.get_models() if model._meta.db_table.startswith("agent_")]
    stored = str([list(model.objects.values()) for model in exported])
    assert "Check SSN [number], born [birth date]." in case.messages.get().content
    personal = ("123-45-6789", "3/14/1985", "Odalys", "Marisol", "Teodoro", "Okonkwo")
    assert [text for text in personal if text in stored] == []


def test_the_examiner_file_reads_as_typed(case):
    document = examiner_file(case.id, actor="test")[1]["examiner-file.html"].decode()
    before_the_model, _, rest = document.partition("Model input and output")
    trail = rest.partition("Audit trail")[2]
    assert RATIONALE in before_the_model
    assert all(text in trail for text in (ASKED, RATIONALE, NOTE, RESPELLED, HOLD))
    assert "[applicant]" not in before_the_model + trail


def test_admin_and_the_timeline_read_as_typed(officer, case):
    admin, decision = "/admin/underwriting", case.decisions.get(action="deny")
    noted = case.events.get(kind=EventKind.NOTED)
    for page, texts in {
        "/admin/reports/overrides/": [RATIONALE],
        f"{admin}/case/{case.id}/change/": [ASKED, RATIONALE, NOTE, HOLD],
        f"{admin}/decision/{quote(decision.id)}/change/": [RATIONALE],
        f"{admin}/command/{decision.command_id}/change/": [RATIONALE],
        f"{admin}/event/": [RATIONALE, NOTE],
        f"{admin}/event/{quote(noted.id)}/change/": [NOTE],
        f"/cases/{case}/": [RATIONALE, NOTE, HOLD],
    }.items():
        shown = officer.get(page).text
        assert all(text in shown for text in texts), page
        assert "[applicant]" not in shown, page


def test_the_reason_for_a_hold_does_not_take_the_place_of_the_latest_note(underwriter, case):
    page = case_page(underwriter, case)
    page.select_one("#history").decompose()
    assert (NOTE in page.text, HOLD in page.text) == (True, False)
