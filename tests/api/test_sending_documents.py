"""Documents that the lender's system passes on."""

from hashlib import sha256

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.api.lender import Lender, problem
from tests.support.cases import assessed, do
from tests.support.commands import manage
from tests.support.documents.on_case import stub
from underwriting.cases.documents.keeping import content_of
from underwriting.evidence.documents.formats import MAX_BYTES


def test_a_document_sent_twice_is_stored_once_in_the_tokens_name(lender):
    case, content = assessed(), stub()
    first, again = (lender.send_document(case, content) for _ in range(2))

    assert (first.status_code, again.status_code) == (201, 200)
    assert first.json() == again.json()
    assert first.json()["sha256"] == sha256(content).hexdigest()
    document = case.documents.get()
    assert content_of(document.id) == content
    assert "website" in document.added_by


@pytest.mark.parametrize(
    ("make", "status", "why"),
    [
        (lambda: b"<html>", 422, "not a PDF"),
        (lambda: stub()[:300], 422, "damaged"),
        (lambda: b"%PDF-".ljust(MAX_BYTES + 1), 413, "25 MB"),
    ],
)
def test_a_file_that_cannot_be_taken_is_refused_with_the_reason(lender, make, status, why):
    case = assessed()
    assert why in problem(lender.send_document(case, make()), status)["file"]
    assert not case.documents.exists()


def test_a_second_file_or_an_unknown_field_is_not_dropped(lender):
    case = assessed()
    address = f"/api/v1/applications/{case}/documents"
    two = [SimpleUploadedFile("stub.pdf", stub(days)) for days in (7, 21)]
    answer = lender.client.post(address, {"file": two, "kind": "pay_stub"})
    assert problem(answer, 422).keys() == {"file", "kind"}
    assert problem(lender.post(f"applications/{case}/documents", {}), 422).keys() == {"file"}
    problem(lender.client.generic("POST", address, b"--", "multipart/form-data"), 400)
    assert not case.documents.exists()


def test_it_takes_an_open_case_and_a_token_that_may_write(lender, underwriter):
    case, reader = assessed(), Lender(manage("api_token", "reports", "--read-only").strip())
    problem(reader.send_document(case, stub()), 403)
    problem(lender.send_document("UNKNOWN", stub()), 404)
    do(case, underwriter, "withdraw")
    problem(lender.send_document(case, stub()), 409)
    assert not case.documents.exists()
