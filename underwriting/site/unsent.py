"""Keeping a form whose sender had been signed out, and offering it to them once they are back."""

import json
from http import HTTPStatus
from typing import Any

from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.views.csrf import csrf_failure as refuse_form
from django.views.decorators.http import require_GET

from underwriting.record import encryption
from underwriting.site.guard import Stamp
from underwriting.site.posted import CSRF_FIELD, posted_fields, typed_fields

UNSENT = "unsent_form"


def keep_until_signed_in(request: HttpRequest) -> str:
    """Returns where to go after signing in."""
    if not (form := _unsent_form(request)):
        return "/"
    key = encryption.new_key()  # Sessions are stored in the clear, and a form may hold an SSN.
    request.session[UNSENT] = key, encryption.encrypt(key, json.dumps(form).encode())
    return reverse("unsent_form")


@require_GET
def unsent_form(request: HttpRequest) -> HttpResponse:
    """Shown once. Someone else who signs in at the same browser gets nothing."""
    kept = request.session.pop(UNSENT, None)
    form = json.loads(encryption.decrypt(*kept)) if kept else None
    return _offer(request, form) or redirect("queue")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Signing in again, in another tab, outdates the CSRF token of each form that is open.

    Another site cannot make a stamp in this person's name, so a form that has one is theirs.
    A sign-in form for the person who is already signed in only needs to lead on.
    """
    user, is_sign_in = request.user, request.path == reverse("login")
    if is_sign_in and user.is_authenticated and request.POST.get("username") == user.username:
        return redirect(LoginView(request=request).get_success_url())
    offer = _offer(request, _unsent_form(request), HTTPStatus.FORBIDDEN)
    return offer or refuse_form(request, reason)


class ExplainFormTargets(MiddlewareMixin):
    """A refused form leaves its target in the address bar. Opening that would give a blank page."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        is_refused = response.status_code == HTTPStatus.METHOD_NOT_ALLOWED
        if is_refused and request.method == "GET" and not response.content:
            response.content = render(request, "405.html").content
        return response


def _unsent_form(request: HttpRequest) -> dict[str, Any] | None:
    if not (stamp := Stamp.sent_with(request)):
        return None
    fields = [field for field in posted_fields(request) if field[0] != CSRF_FIELD]
    target = request.get_full_path()
    return {"sender": stamp.user, "page": stamp.page, "target": target, "fields": fields}


def _offer(
    request: HttpRequest, form: dict[str, Any] | None, status: int = HTTPStatus.OK
) -> HttpResponse | None:
    if not form or form["sender"] != request.user.get_username():
        return None
    context = form | {"typed": typed_fields(form["fields"])}
    return render(request, "registration/unsent_form.html", context, status=status)
