"""Sessions that end: by time, by deactivation, and by signing out while the database is away."""

import pytest
from django.contrib.auth import get_user
from django.db import OperationalError
from django.test import Client

from tests.support.cases import assessed
from tests.support.pages import Form, parsed, post_command, signed_in, text_of
from tests.support.record import PASSWORD
from underwriting.compliance.staff import set_authority
from underwriting.lending.codes import in_words
from underwriting.models import Case
from underwriting.site.posted import typed_fields
from underwriting.site.sessions import ACTIVE_AT

pytestmark = pytest.mark.usefixtures("policy")


def at_a_browser(user):
    client = Client(enforce_csrf_checks=True)
    client.force_login(user)
    return client


def go_idle(client):
    session = client.session
    session[ACTIVE_AT] = 0
    session.save()


def sign_in_at(client, address, user):
    return Form(client, address, "Sign in").send(username=user.username, password=PASSWORD)


def hold_form(client):
    return Form(client, f"/admin/underwriting/case/{assessed().id}/change/", "Place a hold")


def test_what_was_typed_is_offered_again_after_signing_in(compliance):
    client = at_a_browser(compliance)
    form = hold_form(client)
    go_idle(client)
    to_sign_in = form.send(reason="Subpoena of May 4").url
    assert "that was not saved" in client.get(to_sign_in).text
    kept = Form(client, sign_in_at(client, to_sign_in, compliance).url, "Send it now")
    assert not Case.objects.get().on_hold

    assert "Subpoena of May 4" in kept.send(follow=True).text
    assert Case.objects.get().on_hold


def test_someone_else_who_signs_in_there_gets_nothing_of_it(compliance, underwriter):
    client = at_a_browser(compliance)
    form = hold_form(client)
    go_idle(client)
    onward = sign_in_at(client, form.send(reason="Subpoena").url, underwriter).url
    assert client.get(onward).url == "/"
    assert "Subpoena" not in str(dict(client.session))


def test_a_form_outlives_signing_in_again_in_another_tab(compliance):
    client = at_a_browser(compliance)
    form = hold_form(client)
    go_idle(client)
    sign_in_at(client, "/accounts/login/", compliance)
    page = parsed(form.send(reason="Subpoena"))
    assert "Subpoena" in text_of(page, "main dd")
    assert not Case.objects.get().on_hold
    client.post(form.target, {each["name"]: each["value"] for each in page.select("main input")})
    assert Case.objects.get().on_hold


def test_a_form_with_no_stamp_and_no_csrf_token_is_not_offered(compliance):
    answer = at_a_browser(compliance).post("/cases/next/", {"note": "Planted"})
    assert answer.status_code == 403
    assert "Planted" not in answer.text


def test_a_password_is_never_kept(underwriter):
    client = at_a_browser(underwriter)
    form = Form(client, "/accounts/password/", "Change password")
    go_idle(client)
    to_sign_in = form.send(old_password=PASSWORD).url
    assert PASSWORD not in str(dict(client.session))
    page = parsed(client.get(sign_in_at(client, to_sign_in, underwriter).url))
    assert page.find("a", string="Go back")["href"] == "/accounts/password/"


@pytest.mark.parametrize("button", ["Sign out", "Next case"])
def test_a_button_pressed_too_late_leads_to_a_page(underwriter, button):
    client = at_a_browser(underwriter)
    form = Form(client, "/", button)
    go_idle(client)
    assert client.get(sign_in_at(client, form.send().url, underwriter).url).status_code == 200


def test_reactivating_a_person_does_not_bring_back_their_session(underwriter, supervisor):
    theirs, anothers = signed_in(underwriter), signed_in(supervisor)
    for active in (False, True):
        set_authority(underwriter, actor="compliance", is_active=active)
    assert (theirs.get("/").status_code, anothers.get("/").status_code) == (302, 200)
    assert post_command(underwriter, assessed(), "approve").status_code == 202  # a new sign-in


def test_signing_out_during_an_outage_signs_the_browser_out(underwriter, monkeypatch):
    def fail(*_):
        raise OperationalError

    client = signed_in(underwriter)
    client.raise_request_exception = False
    with monkeypatch.context() as outage:
        outage.setattr("django.contrib.sessions.backends.db.SessionStore.load", fail)
        answer = client.post("/accounts/logout/")
    assert (answer.status_code, text_of(parsed(answer), "h1")) == (
        503,
        "This browser is signed out",
    )
    assert not get_user(client).is_authenticated


@pytest.mark.parametrize(("wanted", "reached"), [("/mail/", "/mail/"), ("//other.invalid/", "/")])
def test_signing_in_at_a_second_tab_leads_on_to_its_page(underwriter, wanted, reached):
    client = Client(enforce_csrf_checks=True)
    second_tab = Form(client, "/accounts/login/", "Sign in")
    assert sign_in_at(client, "/accounts/login/", underwriter).status_code == 302

    assert second_tab.send(username="underwriter", password=PASSWORD, next=wanted).url == reached
    assert second_tab.send(username="colleague", password=PASSWORD).status_code == 403


def test_a_lock_out_keeps_the_page_that_was_wanted(client, underwriter):
    form = Form(client, "/accounts/login/?next=/mail/", "Sign in")
    *_, locked = (form.send(username="underwriter", password="a slip") for _ in range(5))
    back = parsed(locked).find("a", string="Back to sign-in")["href"]
    assert Form(client, back, "Sign in").fields["next"] == ["/mail/"]


def test_a_kept_form_names_its_fields_in_words():
    sent = [("ssn", "•••"), ("limits-0-max_apr", "9")]
    shown = [in_words(name) for name, _ in typed_fields(sent)]
    assert shown == ["SSN", "Limits, row 1: max APR"]
