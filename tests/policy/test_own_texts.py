"""Text in a lender's own field is weighed and shown in full, and analysts get a stand-in."""

import csv
import io

import pytest
from django.db import IntegrityError, transaction

from tests.bureau.steps import work
from tests.bureau.test_gateway_reports import LINES
from tests.support.audit import tamper
from tests.support.cases import assessed, do, in_days, take_in
from tests.support.database import all_of_agent_ops
from tests.support.pages import case_page, parsed, signed_in, text_of
from tests.support.policies import policy_with, publish_with
from tests.support.record import add_user
from underwriting.cases import backtest
from underwriting.cases.clean import newer_policy_warning
from underwriting.cases.dossier import Dossier
from underwriting.compliance.audit.examiner import examiner_file
from underwriting.compliance.audit.verify import verify_cases
from underwriting.lending.own_text import STAND_IN
from underwriting.models import OwnText, Role

pytestmark = pytest.mark.django_db

FIELD = '[fields.broker]\nkind = "text"\nlabel = "Broker"\n'
SOMEONE = "=Zebulon <O'Quill>"


def rule(comparison, otherwise="refer"):
    return f'{FIELD}[rules.broker]\nfigure = "broker"\n{comparison}\notherwise = "{otherwise}"\n'


APPROVED_BROKERS = rule('one_of = ["Tolliver"]')
BARRED_BROKERS = rule(f'none_of = ["{SOMEONE.upper()}"]', "decline")


def correct(case, user, text, action="request_more_info", **others):
    corrections = {"fields": {"broker": text}}
    return do(case, user, action, adjustments={"corrections": corrections}, **others)


@pytest.mark.parametrize(
    ("text", "is_kept"),
    [
        *((text, True) for text in ("web", "Walk-in", "B2", "DLR-0042", "12")),
        ("tolliver", True),  # the policy lists it
        *((text, False) for text in (SOMEONE, "zquill1", "1980-05-04", "Rang 217-555-0143")),
        *((text, False) for text in ("900456789", "900456789.0", "SSN900456789")),
        *((text, False) for text in ("418 Oak Street", "DOB1980", "ID900456789", "NOOR1980")),
        ("[text 1a2b3c4d5e6f7a8b9c0d]", False),
    ],
)
def test_analysts_see_only_text_that_names_nobody(underwriter, text, is_kept):
    publish_with(APPROVED_BROKERS)
    case = assessed(fields={"broker": text})
    assert (case.supplied["fields"]["broker"] == text) == is_kept
    assert is_kept or text.lower() not in all_of_agent_ops()
    assert text in text_of(case_page(underwriter, case), "#rule-broker")


@pytest.mark.parametrize("way", ["application", "correction", "gateway", "gateway with lines"])
def test_staff_see_the_text_however_it_came(request, underwriter, compliance, way):
    publish_with(APPROVED_BROKERS)
    if way == "application":
        case = assessed(fields={"broker": SOMEONE})
    elif way == "correction":
        case = assessed(fields={"broker": "Tolliver"})
        for _ in range(2):
            assert correct(case, underwriter, SOMEONE).status == "accepted"
    else:
        lines = {"lines": LINES} if "lines" in way else {}
        request.getfixturevalue("gateway").reports["credit"] |= {"broker": SOMEONE, **lines}
        case = work(take_in())
    assert "zebulon" not in all_of_agent_ops()
    assert (OwnText.objects.get().text, verify_cases([case.id])) == (SOMEONE, [])

    officer = signed_in(compliance)
    pages = [f"/cases/{case.reference}/", f"/admin/underwriting/review/{case.review_id}/change/"]
    for response in map(officer.get, pages):
        assert SOMEONE in parsed(response).get_text()
        assert not STAND_IN.search(response.text)
    document = examiner_file(case.id, actor="compliance")[1]["examiner-file.html"].decode()
    assert "=Zebulon &lt;O" in document
    assert not STAND_IN.search(document)


def test_the_queue_and_a_reports_download_have_the_text(underwriter, compliance):
    publish_with(APPROVED_BROKERS)
    case = assessed(fields={"broker": SOMEONE})
    officer = signed_in(compliance)
    assert f"Broker: {SOMEONE}" in parsed(officer.get("/?tab=open")).get_text()
    do(case, underwriter, "approve")
    download = officer.get("/admin/reports/exceptions/?csv=Each+exception").getvalue().decode()
    [row] = csv.DictReader(io.StringIO(download))
    assert row["Figure"] == f"'{SOMEONE}"


def test_someone_who_may_not_read_cases_cannot_look_a_stand_in_up():
    publish_with(FIELD)
    stand_in = take_in(fields={"broker": SOMEONE}).supplied["fields"]["broker"]
    engineer = signed_in(add_user("engineer", Role.ENGINEER))
    page = engineer.get("/operations/cases/", {"case": stand_in}).text
    assert (stand_in in page, "Zebulon" in page) == (True, False)


def test_two_cases_with_one_text_cannot_be_linked_by_it():
    publish_with(FIELD)
    one, other = (take_in(reference=it, fields={"broker": SOMEONE}) for it in "12")
    assert one.supplied["fields"] != other.supplied["fields"]


def test_a_later_policy_weighs_the_real_text(underwriter):
    publish_with(FIELD)
    case = assessed(fields={"broker": SOMEONE})
    other = assessed(reference="OTHER", applicant_id="", fields={"broker": "Ottoline Marsh"})
    assert (case.recommendation, other.recommendation) == ("approve", "approve")
    reruns = backtest.rerun([case.id, other.id], policy_with(BARRED_BROKERS), None)
    assert {it.case_id: it.after for it in reruns} == {case.id: "decline", other.id: "approve"}

    version = publish_with(BARRED_BROKERS)
    assert Dossier(case).newer_policy.recommendation == "decline"
    assert "would not pass" in newer_policy_warning(case.reviews.get(), version)
    do(case, underwriter, "reassess")
    assert case.recommendation == "decline"


def test_a_text_that_a_rule_lists_meets_its_condition(underwriter):
    publish_with(rule('one_of = ["Tolliver"]', "condition"))
    case = assessed(fields={"broker": SOMEONE})
    do(case, underwriter, "approve_with_conditions", respond_by=in_days(9))
    clear = {"action": "clear_conditions", "met": ["broker"], "close": True}
    assert "does not meet" in correct(case, underwriter, "Ottoline", **clear).reason
    assert correct(case, underwriter, "TOLLIVER", **clear).status == "accepted"
    assert (case.outcome, verify_cases([case.id])) == ("approved", [])


def test_a_text_cannot_be_changed_and_one_that_is_lost_is_unknown(underwriter):
    publish_with(FIELD)
    case = assessed(fields={"broker": SOMEONE})
    with pytest.raises(IntegrityError, match="permanent"), transaction.atomic():
        OwnText.objects.update(text="Tolliver")
    tamper("DELETE FROM own_texts")
    assert "was removed" in str(verify_cases([case.id]))
    publish_with(BARRED_BROKERS)
    do(case, underwriter, "reassess")
    assert case.recommendation == "refer"
