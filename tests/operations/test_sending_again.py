"""The 503 page, apart from the outage itself, which test_outage.py brings about."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError

from tests.support.pages import parsed
from underwriting.site.outage import unavailable


def fields_of(response):
    inputs = parsed(response).select("main form input")
    return [(each["name"], each["value"]) for each in inputs]


def test_every_value_is_kept_and_no_csrf_token_is_made_up(rf):
    request = rf.post("/", {"reasons": ["a", "b"], "rationale": '"><script>'})
    assert fields_of(unavailable(request)) == [
        ("reasons", "a"),
        ("reasons", "b"),
        ("rationale", '"><script>'),
    ]


@pytest.mark.parametrize(
    "form",
    [
        {"new_password1": "s3cret"},
        {"file": SimpleUploadedFile("in.csv", b"s3cret")},
        {str(number): "s3cret" for number in range(2000)},
    ],
)
def test_a_form_that_cannot_be_kept_whole_is_not_offered_again(rf, form):
    response = unavailable(rf.post("/", {"note": "x"} | form))
    assert (response.status_code, fields_of(response)) == (503, [])
    assert "s3cret" not in response.text


@pytest.mark.parametrize(("error", "status"), [(OperationalError, 503), (KeyError, 500)])
def test_a_bug_is_not_called_an_outage(client, read, monkeypatch, error, status):
    def fail():
        raise error

    monkeypatch.setattr("reviews.operations.views.current_state", fail)
    client.raise_request_exception = False
    assert client.get("/operations/").status_code == status
