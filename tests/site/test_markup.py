"""Text from applicants, providers and reviewers stays text, wherever it is shown."""

from tests.support.cases import advance, do, take_in
from tests.support.gateway import REPORTS
from tests.support.pages import parsed, signed_in
from underwriting.cases.lifecycle import resume
from underwriting.compliance.audit.examiner import examiner_file
from underwriting.evidence.gathering import evidence_id, record_report
from underwriting.lending.evidence import CreditReport
from underwriting.models import Tool
from underwriting.record.casefile import open_case


def test_in_pages_admin_and_the_examiner_file(policy, underwriter, compliance):
    case = take_in(applicant_name="<u>Zed</u>")
    with open_case(case.id) as file:
        report = CreditReport(**REPORTS["credit"] | {"source": "<q>Bureau</q>"})
        record_report(file, evidence_id(file, Tool.CREDIT), report)
        resume(file)
    advance(case)
    command = do(case, underwriter, "approve", rationale="<s>Fine</s>")

    admin, reader = "/admin/underwriting", signed_in(compliance)
    shown = {
        f"/cases/{case.reference}/": ["<u>Zed", "<q>Bureau", "<s>Fine"],
        f"{admin}/case/{case.id}/change/": ["<u>Zed"],
        f"{admin}/review/{case.review_id}/change/": ["<q>Bureau"],
        f"{admin}/command/{command.id}/change/": ["<s>Fine"],
    }
    for path, texts in shown.items():
        page = parsed(reader.get(path))
        assert not page.select("u, q, s"), path
        assert all(text in page.get_text() for text in texts), path

    document = examiner_file(case.id, actor="test")[1]["examiner-file.html"].decode()
    for tag in "uqs":
        assert f"&lt;{tag}&gt;" in document
        assert f"<{tag}>" not in document
