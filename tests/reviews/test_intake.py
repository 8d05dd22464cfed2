from decimal import Decimal

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from tests.support.pages import HTMX, parsed, signed_in, text_of
from underwriting.models import Case
from underwriting.site.size_limit import LARGEST_REQUEST_BYTES

pytestmark = pytest.mark.usefixtures("policy")

TYPED = {
    "reference": "LN-1",
    "applicant_name": "Ada Quill",
    "amount": "$25,000",
    "purpose": "medical",
    "stated_annual_income": "0",
    "late_payments": "0",
}
HEADER = "reference,applicant_name,amount,purpose,stated_annual_income"
FILE = f"{HEADER}\nA-1,Ada Quill,9000,medical,50000\nA-2,Bo Reed,lots,medical,50000\n"


@pytest.fixture
def upload(underwriter):
    def upload(content, **fields):
        data = {"file": SimpleUploadedFile("loans.csv", content.encode()), **fields}
        return signed_in(underwriter).post("/cases/upload/", data, headers=HTMX)

    return upload


def test_the_form_stores_only_what_was_typed_and_only_once(underwriter):
    for _ in range(2):
        assert signed_in(underwriter).post("/cases/new/", TYPED).url == "/cases/LN-1/"
    case = Case.objects.get()
    assert (case.amount, case.entered_by) == (Decimal(25_000), "underwriter")
    assert case.supplied == {"late_payments": 0}


@pytest.mark.parametrize(
    "change", [{"amount": "-5"}, {"purpose": "yacht"}, {"reference": "new"}, {"amount": "26000"}]
)
def test_a_refused_application_keeps_what_was_typed(underwriter, change):
    client = signed_in(underwriter)
    client.post("/cases/new/", TYPED)
    response = client.post("/cases/new/", TYPED | change)
    assert response.status_code == 422
    assert parsed(response).select("[aria-invalid]")
    assert 'value="Ada Quill"' in response.text
    assert Case.objects.count() == 1


@pytest.mark.parametrize("step", ["check", "import"])
def test_a_bad_row_is_named_and_nothing_is_stored(upload, step):
    assert text_of(parsed(upload(FILE, step=step)), "tbody td").startswith("3 amount 'lots'")
    assert not Case.objects.exists()


def test_the_good_rows_can_be_taken(upload):
    assert upload(FILE, step="import_good_rows")["HX-Redirect"] == "/?tab=open"
    assert list(Case.objects.values_list("reference", "entered_by")) == [("A-1", "underwriter")]


def test_an_ambiguous_file_names_the_field_that_settles_it(upload):
    dated = f"{HEADER},received_on\nA-1,Ada Quill,9000,medical,50000,03/04/2025\n"
    assert "set “Date order”" in upload(dated).text
    upload(dated, date_order="dmy", step="import")
    assert str(Case.objects.get().received_on) == "2025-04-03"


def test_a_value_that_looks_like_an_option_is_shown_as_it_was_written(upload):
    assert "'--map' is not a number" in text_of(
        parsed(upload(FILE.replace("lots", "--map"))), "tbody"
    )


def test_a_check_shows_the_notation_and_the_first_rows_as_read(upload):
    dated = f"{HEADER},received_on\nA-1,Ada Quill,9000,medical,50000,03/04/2025\n"
    page = parsed(upload(dated, date_order="dmy"))
    assert "dates day first" in page.text
    assert "Apr 3, 2025" in text_of(page, "[aria-labelledby=as-read]")


def test_the_form_lists_every_error_at_once_and_guesses_no_figure(underwriter):
    slips = {"amount": "25,0000", "monthly_debt": "3,5000", "reference": "AdaQuill-1"}
    response = signed_in(underwriter).post("/cases/new/", TYPED | slips)
    assert {field["name"] for field in parsed(response).select("[aria-invalid]")} == set(slips)
    assert not Case.objects.exists()


def test_a_column_map_renames(upload):
    renamed = FILE.replace("amount", "principal").replace("lots", "500")
    assert upload(renamed).status_code == 422
    column_map = SimpleUploadedFile("map.toml", b'[columns]\namount = "principal"')
    upload(renamed, map=column_map, step="import")
    assert Case.objects.count() == 2


def test_a_request_past_the_limit_is_refused_unread(underwriter):
    for client in (signed_in(underwriter), Client()):
        response = client.generic(
            "POST",
            "/cases/upload/",
            b"--file",
            "multipart/form-data; boundary=file",
            CONTENT_LENGTH=str(LARGEST_REQUEST_BYTES + 1),
        )
        assert response.status_code == 413
        assert "The limit is 100 MB" in response.text
        assert response.wsgi_request.META["wsgi.input"].read() == b"--file"


def test_a_check_says_which_scale_notices_will_give_a_dated_score(upload):
    row = "A-1,Ada Quill,9000,medical,50000,720"
    assert "300 to 850" not in upload(f"{HEADER},credit_score\n{row}\n").text
    scaled = f"{HEADER},credit_score,score_date,score_min,score_max\n"
    scaled += "".join(f"{number}{row},2026-03-14,250,900\n" for number in range(5))
    assert "300 to 850" not in upload(scaled).text
    assert "300 to 850" in upload(f"{scaled}{row},2026-03-14,,\n").text
    second = f"{HEADER},credit_score,co_applicant_name,co_stated_annual_income,co_score_date\n"
    assert "300 to 850" in upload(f"{second}{row},Bo Quill,0,2026-03-14\n").text
