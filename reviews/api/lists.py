"""Reading every case or event, by a cursor that skips nothing."""

from django.db.models import QuerySet
from ninja import Query, Router
from pydantic import BaseModel, Field

from reviews.api import applications
from reviews.api.access import ApiRequest
from reviews.api.bodies import UNKNOWN_FIELD
from reviews.api.problems import invalid, problems
from reviews.api.readings import record_listing
from reviews.api.schemas import Summary
from underwriting.cases.export import exported_rows
from underwriting.models import Case, StatusChange
from underwriting.webhooks import changes

router = Router(tags=["Events"])


class Cursor(BaseModel):
    after: str = Field(
        "", pattern="^[0-9]{0,18}$", description="The last answer's `next`. Omit it at first."
    )
    limit: int = Field(100, ge=1, le=1000)


class Page(BaseModel):
    next: str = Field(description="Keep it, and send it as `after`. It never expires.")
    has_more: bool = Field(description="If false, you have caught up for now.")


class Events(Page):
    events: list[changes.Event]


class Applications(Page):
    applications: list[Summary]


@router.get("events", response={200: Events, **problems(422)})
def list_events(request: ApiRequest, cursor: Query[Cursor]) -> Events:
    """Every status change, as the webhooks tell it, in the order in which they were committed."""
    found, page = _page(request, cursor, changes.published())
    return Events(events=changes.events_of(found), **dict(page))


@applications.router.get("applications", response={200: Applications, **problems(422)})
def list_applications(request: ApiRequest, cursor: Query[Cursor]) -> Applications:
    """Every case once, however it came in, oldest first and as it stands now."""
    found, page = _page(request, cursor, changes.published().filter(sequence=1))
    cases = dict(found.values_list("case_id", "case__reference"))
    rows = {row["reference"]: row for row in exported_rows(Case.objects.filter(pk__in=cases))}
    in_order = [rows[reference] for reference in cases.values() if reference in rows]
    if in_order:
        record_listing(request.auth)
    return Applications(applications=in_order, **dict(page))


def _page(
    request: ApiRequest, cursor: Cursor, listed: QuerySet[StatusChange]
) -> tuple[QuerySet[StatusChange], Page]:
    # A misspelt `after` would start from the beginning for ever.
    if unknown := sorted(request.GET.keys() - Cursor.model_fields.keys()):
        raise invalid((name, UNKNOWN_FIELD) for name in unknown)
    more_to_publish = changes.publish()  # so that the list needs no worker
    after = int(cursor.after or 0)
    later = listed.filter(position__gt=after)
    positions = list(later.values_list("position", flat=True)[: cursor.limit + 1])
    last = max(filter(None, positions[: cursor.limit]), default=after)
    page = Page(next=str(last), has_more=more_to_publish or len(positions) > cursor.limit)
    return later.filter(position__lte=last), page
