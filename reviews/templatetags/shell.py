"""What every page is made of."""

from decimal import Decimal
from typing import NamedTuple

from django import template
from django.forms import BoundField
from django.template import RequestContext

from reviews.access import CASE_READERS, OPERATORS
from reviews.field_markup import markup_of
from underwriting.lending import money
from underwriting.lending.codes import in_words
from underwriting.models import DECIDERS, Role

register = template.Library()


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


@register.simple_tag(takes_context=True)
def places(context: RequestContext) -> list[Place]:
    user = context["user"]
    return [place for place in PLACES if user.has_role(*place.roles)]


@register.simple_tag
def field(bound: BoundField, size: str = "") -> str:
    """A form field with its label, help and errors. `size` is a class, such as "double"."""
    return markup_of(bound, size)


@register.filter
def dollars(amount: Decimal | str | None) -> str:
    return "—" if amount in (None, "") else money.dollars(Decimal(amount))


register.filter("words", in_words)
