from types import SimpleNamespace

import pytest
from django.contrib.auth import get_user
from django.test import Client

from tests.site.steps import sign_in
from tests.support.database import statements_run
from tests.support.record import PASSWORD
from underwriting.site import sessions

POLL = {"X-Poll": "true"}
PROXIED = {"UNDERWRITING_HTTPS": "", "UNDERWRITING_PROXY_HEADER": "X-Forwarded-Proto"}


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(minutes=0)
    monkeypatch.setattr(sessions, "time", SimpleNamespace(time=lambda: 1e9 + clock.minutes * 60))
    return clock


@pytest.fixture
def signed_in(clock, client, underwriter):
    client.force_login(underwriter)
    return client


def test_a_guesser_behind_the_proxy_locks_out_nobody_else(configure, underwriter, supervisor):
    configure(PROXIED, "PROXY_COUNT")
    for n in range(5):  # Claiming another address and port each time does not help.
        sign_in("underwriter", "guess", f"198.51.100.{n}, 203.0.113.9:400{n}")

    locked = sign_in("underwriter", forwarded_for="203.0.113.9")
    assert (locked.status_code, locked["Retry-After"]) == (429, "900")
    assert "15 minutes" in locked.text
    assert sign_in("underwriter", forwarded_for="192.0.2.1").status_code == 302
    assert sign_in("supervisor", forwarded_for="203.0.113.9").status_code == 302


def test_with_no_proxy_a_forwarded_address_is_not_believed(underwriter):
    for n in range(5):
        sign_in("underwriter", "guess", f"198.51.100.{n}")

    assert sign_in("underwriter", forwarded_for="192.0.2.1").status_code == 429


def test_polling_does_not_keep_an_idle_person_signed_in(signed_in, clock):
    clock.minutes = 29
    assert signed_in.get("/", headers=POLL).status_code == 200

    clock.minutes = 31
    expired = signed_in.get("/", headers=POLL | {"HX-Request": "true"})
    assert expired["HX-Redirect"].startswith("/accounts/login/")
    assert not get_user(signed_in).is_authenticated


def test_work_keeps_a_person_signed_in_for_twelve_hours(signed_in, clock):
    for minutes in range(29, 720, 29):
        clock.minutes = minutes
        assert signed_in.get("/accounts/password/").status_code == 200

    clock.minutes = 721
    assert signed_in.get("/accounts/password/").status_code == 302


def test_the_session_is_written_once_a_minute_at_most(signed_in, clock):
    with statements_run() as statements:
        for seconds in range(0, 120, 10):
            clock.minutes = seconds / 60
            signed_in.get("/accounts/password/")

    assert sum(each.startswith('UPDATE "django_session"') for each in statements) == 1


def test_a_person_changes_their_password_but_not_to_a_weak_one(signed_in):
    def change(new):
        fields = {"old_password": PASSWORD, "new_password1": new, "new_password2": new}
        return signed_in.post("/accounts/password/", fields)

    assert "too short" in change("tr0ub4dor").text
    assert change("a longer passphrase").status_code == 302
    assert sign_in("underwriter", "a longer passphrase").status_code == 302


def test_https_is_the_default_and_the_proxy_is_believed_only_when_named(configure, db):
    def get():
        return Client().get("/accounts/login/", headers={"X-Forwarded-Proto": "https"})

    configure({"UNDERWRITING_HTTPS": ""}, "SECURE_", "CSRF_")
    assert get()["Location"] == "https://testserver/accounts/login/"

    configure(PROXIED, "SECURE_")
    page = get()
    assert page.cookies["csrftoken"]["secure"]
    assert "max-age=31536000" in page["Strict-Transport-Security"]
    assert "default-src 'self'" in page["Content-Security-Policy"]
    assert "unsafe" not in page["Content-Security-Policy"]
