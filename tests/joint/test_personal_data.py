"""The second applicant's personal data is kept as the first one's is."""

from dataclasses import replace
from datetime import date

import pytest
from django.db import connection

from tests.bureau.steps import work
from tests.joint.steps import ORDERED, TEO, report_on_both
from tests.support.cases import send, take_in
from tests.support.commands import manage
from tests.support.pages import case_page
from underwriting.cases.receiving import Intake
from underwriting.cases.recognizing import Stored
from underwriting.compliance.audit.examiner import examiner_file
from underwriting.lending.people import Identifiers
from underwriting.models import Source
from underwriting.record.applicants import identifiers_of

pytestmark = pytest.mark.usefixtures("policy")

BORN = date(1979, 11, 23)
COUPLE = replace(ORDERED, co_date_of_birth=BORN, co_applicant_address="7 Marrow Way, Ely, NV 89301")
SECRET, PRIVATE = [TEO.identifiers.ssn, str(BORN)], ["brandvold", "marrow"]
SAID = f"{TEO.name} of 7 Marrow Way, SSN {TEO.identifiers.ssn}, born {BORN}"


def everything_in(schema):
    with connection.cursor() as cursor:
        cursor.execute("SELECT tablename FROM pg_tables WHERE schemaname = %s", [schema])
        rows = []
        for (table,) in cursor.fetchall():
            cursor.execute(f"SELECT t::text FROM {schema}.{table} t")
            rows += cursor.fetchall()
    return str(rows)


def found(words, text):
    return [word for word in words if word in text.lower()]


def test_it_stays_in_the_private_tables_and_identifiers_are_encrypted(bureau, underwriter):
    report_on_both(bureau, alerts={SAID: "Other"})
    case = work(take_in(COUPLE))
    assert identifiers_of(case.applicants.get(position=2)) == Identifiers(SECRET[0], BORN)
    page = str(case_page(underwriter, case))
    examined = b"".join(examiner_file(case.id, actor="compliance")[1].values()).decode()
    for text in (page, examined, everything_in("public")):
        assert found([*SECRET, *PRIVATE], text) == PRIVATE
    assert "SSN ending in 2222" in page

    send(case, underwriter, "request_more_info", rationale=SAID)
    assert work(case).round == 2
    assert found([*SECRET, *PRIVATE, "[applicant]"], everything_in("agent_ops")) == ["[applicant]"]
    manage("verify_audit")


def test_other_identifiers_make_it_another_application():
    others = [{}, {}, {"co_ssn": "666052223"}, {"co_date_of_birth": date(1980, 1, 1)}]
    answers = []
    for changes in others:
        with Intake(source=Source.IMPORT) as intake:
            answers += intake.add([replace(COUPLE, **changes)])
    assert answers[:2] == [Stored.ADDED, Stored.ALREADY_THERE]
    assert all("other content" in refusal.cause for refusal in answers[2:])
