"""Who may see which page. Signing in is required everywhere, and each page names its roles."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django_htmx.middleware import HtmxDetails

from underwriting.models import DECIDERS, Role, User

CASE_READERS = (*DECIDERS, Role.COMPLIANCE)
OPERATORS = (Role.ENGINEER, Role.SUPERVISOR)

View = TypeVar("View", bound=Callable[..., Any])


class Request(HttpRequest):
    """A request that has passed `role_required`."""

    user: User
    htmx: HtmxDetails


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
