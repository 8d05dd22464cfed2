"""Who may see which page. Signing in is required everywhere, and each page names its roles."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseRedirect
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from underwriting.models import DECIDERS, Role, User

CASE_READERS = (*DECIDERS, Role.COMPLIANCE)
OPERATORS = (Role.ENGINEER, Role.SUPERVISOR)

View = TypeVar("View", bound=Callable[..., Any])


class Request(HttpRequest):
    """A request that has passed `role_required`."""

    user: User
    htmx: HtmxDetails


class SignInRequired(LoginRequiredMiddleware):
    def handle_no_permission(
        self, request: HttpRequest, view_func: Callable[..., Any]
    ) -> HttpResponseRedirect:
        htmx = HtmxDetails(request)
        # Come back to the page: its fragments and form targets are no place to land.
        page = (htmx.current_url_abs_path or "/") if htmx else request.get_full_path()
        redirect = redirect_to_login(page)
        return HttpResponseClientRedirect(redirect.url) if htmx else redirect  # type: ignore[return-value]


def role_required(*roles: Role) -> Callable[[View], View]:
    """Lets in anyone with one of the roles."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: Request, *args: Any, **kwargs: Any) -> Any:
            if not (request.user.is_authenticated and request.user.has_role(*roles)):
                raise PermissionDenied
            return view(request, *args, **kwargs)

        guarded.roles = roles  # type: ignore[attr-defined]
        return cast(View, guarded)

    return decorate
