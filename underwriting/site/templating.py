"""Jinja, set up for the desk's templates."""

from collections.abc import MutableMapping
from functools import cache, partial
from operator import call
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db.models import Model
from django.http import HttpRequest
from django.template import engines
from django.template.backends.utils import csrf_input
from django.utils.functional import lazy
from django.utils.safestring import SafeString
from jinja2 import ChainableUndefined, Environment, pass_context

from reviews.templating import cases, operations, queue, shell
from underwriting.site.guard import guard


class DeskEnvironment(Environment):
    """`a.b.c` is empty and false if there is no `a.b`, as in Django's own templates."""

    def __init__(self, **options: Any) -> None:
        options["undefined"] = ChainableUndefined
        super().__init__(**options)
        self.filters |= shell.FILTERS | cases.FILTERS | operations.FILTERS
        self.globals |= shell.GLOBALS | queue.GLOBALS | operations.GLOBALS
        self.globals["guard"] = pass_context(guard)

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """A plain dict, since it is copied for each template and form field that is drawn."""
        return {**self.globals, **(d or {})}

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Jinja would take a fault inside a property for a missing value, and hide a warning."""
        try:
            return getattr(obj, attribute)
        except ObjectDoesNotExist:
            # One case that has lost a row, to a purge or to tampering, must not take a list down.
            if isinstance(obj, Model):
                return self.undefined(obj=obj, name=attribute)
            raise
        except AttributeError:
            if hasattr(type(obj), attribute):
                raise
        return self.getitem(obj, attribute)


def csrf_once(request: HttpRequest) -> dict[str, Any]:
    """Django would mask the token afresh for each of a page's forms."""
    return {"csrf_input": _when_needed(cache(partial(csrf_input, request)))}


_when_needed = lazy(call, SafeString, str)


def compile_templates() -> None:
    environment: Environment = engines["jinja2"].env  # type: ignore[attr-defined]
    for name in environment.list_templates():
        environment.get_template(name)
