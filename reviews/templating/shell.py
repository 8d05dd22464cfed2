"""What every page is made of."""

from datetime import date, datetime
from decimal import Decimal
from functools import cache, lru_cache, partial
from typing import NamedTuple
from urllib.parse import quote, urlencode
from uuid import uuid4

from django.template import defaultfilters
from django.templatetags.static import static
from django.urls import reverse
from django.utils import timezone
from django.utils.text import capfirst
from django_htmx.jinja import htmx_script
from jinja2 import pass_context
from jinja2.runtime import Context

from reviews.access import CASE_READERS, OPERATORS
from underwriting.lending import money
from underwriting.lending.codes import in_words
from underwriting.models import DECIDERS, Role, User


class Place(NamedTuple):
    label: str
    path: str
    roles: tuple[Role, ...]


PLACES = (
    Place("Queue", "/", CASE_READERS),
    Place("New application", "/cases/new/", DECIDERS),
    Place("Upload", "/cases/upload/", DECIDERS),
    Place("Mail", "/mail/", CASE_READERS),
    Place("Quality", "/quality/", CASE_READERS),
    Place("Team", "/team/", (Role.SUPERVISOR,)),
    Place("Operations", "/operations/", OPERATORS),
    Place("Compliance", "/admin/", (Role.COMPLIANCE,)),
)


def places(user: User) -> list[Place]:
    has_role = user.has_role  # Each look through `request.user` is slow.
    return [place for place in PLACES if has_role(*place.roles)]


def dollars(amount: Decimal | str | None) -> str:
    return "—" if amount is None or amount == "" else money.dollars(Decimal(amount))


def local_date(moment: date | None, layout: str = "%b %-d, %Y") -> str:
    """A day, or a moment in the lender's time zone."""
    if isinstance(moment, datetime):
        moment = moment.astimezone(timezone.get_default_timezone())
    return f"{moment:{layout}}" if moment else ""


@lru_cache(maxsize=4096)
def url(name: str, *parts: str | int) -> str:
    return reverse(name, args=parts)


@pass_context
def querystring(context: Context, **changes: str | int | None) -> str:
    """This page's query string with the changes made. None takes a name out."""
    query = context["request"].GET.dict() | changes
    kept = {name: value for name, value in query.items() if value is not None}
    return f"?{urlencode(kept)}" if kept else ""


FILTERS = {
    "capfirst": capfirst,
    "date": local_date,
    "dollars": dollars,
    "floatformat": defaultfilters.floatformat,
    "intcomma": "{:,}".format,
    "linebreaks": defaultfilters.linebreaks_filter,
    "places": places,
    "pluralize": defaultfilters.pluralize,
    "truncatechars": defaultfilters.truncatechars,
    "urlencode": partial(quote, safe=""),
    "words": in_words,
}
GLOBALS = {
    "htmx_script": cache(htmx_script),
    "querystring": querystring,
    "static": cache(static),
    "url": url,
    "uuid4": uuid4,
}
