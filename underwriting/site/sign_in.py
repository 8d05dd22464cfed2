"""The ways in: a password or single sign-on, never both."""

import logging
from typing import Any

import jwt
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import views as passwords
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse_lazy
from mozilla_django_oidc import views as oidc
from requests import RequestException

from underwriting.site.oidc import Backend, GroupsLeftOut, NotAdmitted

log = logging.getLogger(__name__)

NOT_ADMITTED = "Your account has no access to Underwriting. Ask for one of its groups."
TOO_MANY_GROUPS = (
    "You are in too many groups for the sign-in service to list them, so your access cannot be "
    "checked. Ask its administrator to send only the groups assigned to this application."
)
NOT_COMPLETED = "The sign-in was not completed. Try again."
NO_PROVIDER = "The sign-in service is not answering properly. Try again in a moment."


@login_not_required
def sign_in(request: HttpRequest) -> HttpResponseBase:
    if settings.OIDC_ISSUER:
        return _offer(request, status=403 if request.method == "POST" else 200)
    return passwords.LoginView.as_view()(request)


class ChangePassword(passwords.PasswordChangeView):
    template_name = "registration/change_password.html"
    success_url = reverse_lazy("queue")

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if settings.OIDC_ISSUER:
            raise Http404
        return super().dispatch(request, *args, **kwargs)

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        form.fields["new_password1"].help_text = "At least 12 characters, and not a common one."
        return form

    def form_valid(self, form: Any) -> HttpResponse:
        messages.success(self.request, "Your password is changed.")
        return super().form_valid(form)


@login_not_required
def leave_for_provider(request: HttpRequest) -> HttpResponseBase:
    return _with_provider(_Request, request)


@login_not_required
def return_from_provider(request: HttpRequest) -> HttpResponseBase:
    return _with_provider(_Callback, request)


class _Request(oidc.OIDCAuthenticationRequestView):  # type: ignore[misc]
    get_settings = staticmethod(Backend.get_settings)

    def get_extra_params(self, request: HttpRequest) -> dict[str, int]:
        """Has the provider ask again if its own sign-in is old.

        Otherwise one click would undo our idle timeout.
        """
        return {"max_age": round(settings.IDLE_SECONDS)}


class _Callback(oidc.OIDCAuthenticationCallbackView):  # type: ignore[misc]
    def login_failure(self) -> HttpResponse:
        return _offer(self.request, NOT_COMPLETED, 403)


def _with_provider(view: Any, request: HttpRequest) -> HttpResponseBase:
    if not settings.OIDC_ISSUER:
        raise Http404
    try:
        response: HttpResponseBase = view.as_view()(request)
    except NotAdmitted:
        return _offer(request, NOT_ADMITTED, 403)
    except GroupsLeftOut:
        log.warning("The identity provider left a person's groups out, as there are too many")
        return _offer(request, TOO_MANY_GROUPS, 403)
    except (SuspiciousOperation, jwt.PyJWTError, KeyError) as error:
        log.warning("Single sign-on was refused: %s", repr(error))
        return _offer(request, NOT_COMPLETED, 403)
    except RequestException as error:
        log.error("The identity provider failed: %s", str(error))
        return _offer(request, NO_PROVIDER, 502)
    return response


def _offer(request: HttpRequest, problem: str = "", status: int = 200) -> HttpResponse:
    context = {"problem": problem, "next": request.GET.get("next", "")}
    return render(request, "registration/single_sign_on.html", context, status=status)
