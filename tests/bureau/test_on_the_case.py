"""A full report on a case: attaching it, reading it, and what is made from it."""

from dataclasses import replace

import pytest
from django.core.management import CommandError

from tests.bureau.steps import APPLICATION, NOOR, attach, attach_form, report_on, upload, work
from tests.notices import letters
from tests.support.audit import tamper
from tests.support.cases import assessed, do
from tests.support.commands import manage
from tests.support.pages import case_page, parsed, signed_in, text_of
from tests.support.smartapi import BORN, SSN
from underwriting.cases.identity import correct_identity
from underwriting.compliance.audit.examiner import examiner_file
from underwriting.compliance.retention.removal import case_tables
from underwriting.embedded.sample_reports import load_cases_with_reports
from underwriting.embedded.samples import load_sample_lender
from underwriting.embedded.synthetic_reports import DEBTS, FACTORS
from underwriting.evidence import bureau_reports
from underwriting.evidence.bureau_reports import original_of
from underwriting.lending.people import Identifiers
from underwriting.models import BureauReport, Case, EventKind
from underwriting.plumbing.capped import Caps

SCRIPT = "<script>alert(1)</script>"


@pytest.fixture
def case(policy, underwriter2):
    case = assessed(APPLICATION, entered_by=underwriter2)
    debts = [*DEBTS, replace(DEBTS[1], creditor=SCRIPT, payment=None, lates=(1, 0, 0))]
    assert attach(underwriter2, case, report_on(debts=debts)).status_code == 302
    return work(case)


def test_an_attached_report_is_weighed_in_a_new_round(case):
    facts = case.reviews.get(round=2).policy_check.facts
    assert (facts.credit_score, facts.monthly_debt, facts.late_payments) == (755, 810, 1)
    assert case.owner == ""
    assert SSN.encode() in original_of(case.bureau_reports.get())


def test_a_small_file_that_would_take_minutes_is_stopped(policy, underwriter, monkeypatch):
    monkeypatch.setattr(bureau_reports, "READING", Caps(megabytes=512, seconds=2))
    each_against_each = b"<CREDIT_SCORE/><CREDIT_SCORE_MODEL/>" * 10_000
    content = report_on().replace(b"</CREDIT_RESPONSE>", each_against_each + b"</CREDIT_RESPONSE>")
    answer = attach(underwriter, assessed(APPLICATION), content)
    assert answer.status_code == 422
    assert "The report takes more than the limit of 2 s to read. It was not kept." in answer.text
    assert not BureauReport.objects.exists()


def test_asking_again_does_not_put_typed_figures_in_its_place(case, underwriter):
    do(case, underwriter, "request_more_info", refresh=["credit"])
    assert (case.round, case.credit_score) == (3, 755)


def test_whoever_attached_it_cannot_lend_on_it_alone(policy, underwriter):
    case = assessed(APPLICATION)
    attach(underwriter, case, report_on())
    assert "that they attached" in do(work(case), underwriter, "approve").reason


@pytest.mark.parametrize(
    ("before", "after", "is_theirs"),
    [(SSN, "666999999", False), ("", "666999999", False), ("", SSN, True), (SSN, SSN, True)],
)
def test_nobody_lends_on_a_report_for_an_ssn_that_was_since_corrected(
    policy, underwriter, underwriter2, before, after, is_theirs
):
    case = assessed(APPLICATION, ssn=before, date_of_birth=None)
    attach(underwriter2, case, report_on())
    work(case)
    corrected = Identifiers(after, BORN)
    correct_identity(case.id, underwriter, 1, corrected, address="", reason="From the card.")
    if not is_theirs:
        assert "for another SSN" in do(case, underwriter, "approve").reason
        attach(underwriter2, case, report_on(replace(NOOR, identifiers=corrected)))
    do(work(case), underwriter, "approve")
    assert case.outcome == "approved"


def test_a_wrong_file_an_older_page_or_a_second_click_keeps_nothing_more(case, underwriter):
    def refusal(form, content):
        answer = form.send(file=upload(content))
        assert answer.status_code == 422
        return text_of(parsed(answer), "main")

    form, older = attach_form(underwriter, case), attach_form(underwriter, case)
    assert "someone else" in refusal(form, report_on(replace(NOOR, name="Bo Stranger")))
    assert "plain XML" in refusal(form, b"%PDF-1.7")
    assert [form.send(file=upload(report_on())).status_code for _ in range(2)] == [302, 302]
    assert work(case).round == 3
    too_late = refusal(older, report_on())
    assert "now awaiting review, in round 3" in too_late
    assert "Attach the report" not in too_late  # It would be refused again.
    assert case.bureau_reports.count() == 2
    manage("verify_audit")


def test_the_page_links_each_figure_to_its_lines(case, underwriter):
    page = case_page(underwriter, case)
    links = {link["href"] for link in page.select('a[href^="#lines-"]')}
    assert {"#lines-credit_score", "#lines-monthly_debt", "#lines-late_payments"} <= links
    assert all(page.select_one(link) for link in links)
    assert len(page.select('tr[data-behind~="monthly_debt"]')) == 4
    late = text_of(page, 'tr[data-behind~="late_payments"]')
    assert all(part in late for part in (SCRIPT, "5% of the balance", "May be the same debt"))
    assert "SSN ending in 3456" in page.text
    assert not any(secret in str(page) for secret in (SSN, str(BORN), DEBTS[0].number))


def test_the_original_is_plain_text_and_opening_it_is_logged(case, compliance):
    link = case_page(compliance, case).find("a", string="Open the original")["href"]
    answer = signed_in(compliance).get(link)
    assert answer["Content-Type"].startswith("text/plain")
    assert answer["X-Content-Type-Options"] == "nosniff"
    assert "sandbox" in answer["Content-Security-Policy"]
    assert (DEBTS[0].number in answer.text, "XXXXX3456" in answer.text) == (True, True)
    assert not any(secret in answer.text for secret in (SSN, str(BORN)))
    assert case.events.get(kind=EventKind.REPORT_VIEWED).actor == "compliance"


def test_a_denial_needs_nothing_typed(case, underwriter):
    load_sample_lender()
    letter = letters.read(letters.issue(letters.denied(underwriter, case), underwriter).pdf)
    expected = ["755", "320 to 844", "Provided by TransUnion", "800-555-0101", "Experian", *FACTORS]
    assert [part for part in expected if part not in letter] == []


@pytest.mark.parametrize("column", ["original", "wrapped_key", "attached_by"])
def test_tampering_with_the_report_is_found(case, column):
    tamper(f"UPDATE bureau_reports SET {column} = 'x'")
    with pytest.raises(CommandError, match=r"[12] problem"):
        manage("verify_audit")


def test_the_examiner_file_and_the_purge_cover_it(case):
    _, files = examiner_file(case.id, actor="compliance")
    kept = case.bureau_reports.get()
    assert DEBTS[0].number.encode() in files[f"credit-report-{kept.position}.txt"]
    assert DEBTS[0].creditor.encode() in files["record.json"]
    secrets = (SSN, str(BORN), kept.wrapped_key, case.applicant.wrapped_key)
    assert not any(secret.encode() in b"".join(files.values()) for secret in secrets)
    assert BureauReport in case_tables()


def test_the_demo_has_cases_with_reports(policy):
    load_cases_with_reports()
    cases = Case.objects.filter(reference__startswith="REPORT", bureau_reports__isnull=False)
    assert sorted(work(case).recommendation for case in cases) == ["approve", "decline", "refer"]
