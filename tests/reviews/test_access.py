import pytest
from django.contrib.auth.views import LogoutView
from django.test import Client

from reviews.urls import urlpatterns
from tests.support.cases import assessed
from tests.support.pages import signed_in
from tests.support.record import PASSWORD

pytestmark = pytest.mark.django_db


def test_a_stranger_is_sent_to_sign_in_and_then_back(client, underwriter):
    sign_in = client.get("/?tab=closed").url
    assert sign_in == "/accounts/login/?next=/%3Ftab%3Dclosed"
    back = client.post(sign_in, {"username": "underwriter", "password": PASSWORD}).url
    assert back == "/?tab=closed"
    assert "no-store" in client.get(back)["Cache-Control"]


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


def pages(patterns=urlpatterns):
    for pattern in patterns:
        yield from pages(pattern.url_patterns) if hasattr(pattern, "url_patterns") else [pattern]


def test_every_page_names_its_roles_or_is_public_on_purpose():
    unguarded = [page.callback for page in pages() if not hasattr(page.callback, "roles")]
    private = [view for view in unguarded if getattr(view, "login_required", True)]
    assert [view.view_class for view in private] == [LogoutView]


def test_an_engineer_never_sees_a_case_and_compliance_never_acts(policy, engineer, compliance):
    base = f"/cases/{assessed()}/"
    for path in (base, f"{base}poll/", f"{base}before/9/"):
        assert signed_in(engineer).get(path).status_code == 403
        assert signed_in(compliance).get(path).status_code == 200
    posts = [f"{base}{end}/" for end in ("commands", "notes", "owner")]
    for path in (*posts, "/cases/next/", "/cases/new/", "/cases/upload/"):
        for user in (engineer, compliance):
            assert signed_in(user).post(path).status_code == 403


def test_an_unknown_case_is_a_friendly_404(underwriter):
    for path in ("/cases/NONE/", "/cases/a%00b/", "/cases/NONE/poll/", "/cases/a%00b/notices/"):
        response = signed_in(underwriter).get(path)
        assert response.status_code == 404
        assert "nothing at this address" in response.text


def test_opening_the_target_of_a_form_gives_a_page_with_a_way_on(underwriter):
    response = signed_in(underwriter).get("/cases/next/")
    assert (response.status_code, response["Allow"]) == (405, "POST")
    assert "Go to the start page" in response.text


def test_a_request_that_cannot_be_read_gives_a_page_with_a_way_on(client):
    response = client.get("/", headers={"Host": "elsewhere.invalid"})
    assert response.status_code == 400
    assert "Go to the start page" in response.text
