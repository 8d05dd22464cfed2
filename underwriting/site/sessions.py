"""Reading a sign-in, and ending one that has been left idle or has lasted a working day."""

import time
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from underwriting.models import User
from underwriting.plumbing.prepared import first_row
from underwriting.site.guard import page_of
from underwriting.site.unsent import keep_until_signed_in

View = Callable[[HttpRequest], HttpResponse]

SIGNED_IN_AT = "signed_in_at"
ACTIVE_AT = "active_at"
# The time of the last activity is saved only once it is older than this share of the idle timeout,
# so that most requests write nothing.
PRECISION = 1 / 30


class SessionStore(db.SessionStore):
    """Django's own, but for a cheaper read, since every request makes it."""

    def _get_session_from_db(self) -> Session | None:
        unexpired = "WHERE session_key = %s AND expire_date > %s"
        if not (session := first_row(Session, unexpired, self.session_key, timezone.now())):
            self._session_key = None
        return session


class PasswordBackend(ModelBackend):
    """Django's own, but for a cheaper read of the person who is signed in."""

    def get_user(self, user_id: Any) -> User | None:
        return first_row(User, "WHERE id = %s AND is_active", user_id)


def start_clocks(request: HttpRequest, **_: Any) -> None:
    request.session[SIGNED_IN_AT] = request.session[ACTIVE_AT] = time.time()
    request.session.clear_expired()


def idle_timeout(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if auth.SESSION_KEY in request.session:
            _keep_or_end(request)
        return get_response(request)

    return middleware


def _keep_or_end(request: HttpRequest) -> None:
    now = time.time()
    idle = now - request.session.get(ACTIVE_AT, 0)
    age = now - request.session.get(SIGNED_IN_AT, 0)
    if idle > settings.IDLE_SECONDS or age > settings.SESSION_COOKIE_AGE:
        auth.logout(request)
    # A page that refreshes itself on an empty desk is not a person at work.
    elif idle > settings.IDLE_SECONDS * PRECISION and "X-Poll" not in request.headers:
        request.session[ACTIVE_AT] = now


def no_store(get_response: View) -> View:
    """No page stays in a proxy, or behind the Back button after its reader has signed out."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        add_never_cache_headers(response)
        return response

    return middleware


def sign_out_in_an_outage(get_response: View) -> View:
    """The session cannot be deleted without the database, but the browser can lose its key."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if (
            response.status_code == HTTPStatus.SERVICE_UNAVAILABLE
            and (request.method, request.path) == ("POST", reverse("logout"))
            and settings.SESSION_COOKIE_NAME in request.COOKIES  # another site's form has none
        ):
            response.content = render_to_string("registration/signed_out.html")
            response.delete_cookie(settings.SESSION_COOKIE_NAME)
        return response

    return middleware


class SignInRequired(LoginRequiredMiddleware):
    def handle_no_permission(
        self, request: HttpRequest, view_func: Callable[..., Any]
    ) -> HttpResponseRedirect:
        htmx = HtmxDetails(request)
        is_sent = request.method == "POST"
        if is_sent and htmx:  # Such a page keeps its own drafts, and an upload cannot be kept.
            messages.warning(request, "You had been signed out, so that was not carried out.")
        page = keep_until_signed_in(request) if is_sent and not htmx else page_of(request)
        redirect = redirect_to_login(page)
        return HttpResponseClientRedirect(redirect.url) if htmx else redirect  # type: ignore[return-value]
