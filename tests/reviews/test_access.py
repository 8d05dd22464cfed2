import pytest
from django.test import Client

from tests.support.record import PASSWORD

pytestmark = pytest.mark.django_db


def test_a_stranger_is_sent_to_sign_in_and_then_back(client, underwriter):
    sign_in = client.get("/?tab=closed").url
    assert sign_in == "/accounts/login/?next=/%3Ftab%3Dclosed"
    signed_in = client.post(sign_in, {"username": "underwriter", "password": PASSWORD})
    assert "no-store" in client.get(signed_in.url)["Cache-Control"]


def test_a_fragment_never_gets_the_sign_in_page(client):
    response = client.get(
        "/", headers={"HX-Request": "true", "HX-Current-URL": "http://testserver/cases/LN-1/"}
    )
    assert response["HX-Redirect"] == "/accounts/login/?next=/cases/LN-1/"
    assert not response.content


def test_an_engineer_starts_at_operations(client, engineer):
    client.force_login(engineer)
    assert client.get("/").url == "/operations/"


def test_a_stale_form_is_explained():
    response = Client(enforce_csrf_checks=True).post("/accounts/login/")
    assert response.status_code == 403
    assert "out of date" in response.text
