"""Links from one view of the queue to another."""

from django import template
from django.template import RequestContext
from django.utils.http import urlencode

from reviews.queue.tabs import Tab
from underwriting.models import Case, User
from underwriting.plumbing.search_box import hidden, words_in

register = template.Library()

OF_ONE_PAGE = ("after", "before", "count")


@register.simple_tag(takes_context=True)
def queue_link(context: RequestContext, *without: str, **changes: str) -> str:
    """The first page of this tab with the present search and filters, but for what is named."""
    query = context.request.GET.dict() | {"tab": context["tab"].name}
    if (q := query.get("q", "").strip()) and words_in(q) == q:
        query["q"] = hidden(q)  # A link gave the words in the clear, so encrypt them.
    kept = {name: value for name, value in query.items() if name not in (*OF_ONE_PAGE, *without)}
    return f"?{urlencode(kept | changes)}"


@register.simple_tag(takes_context=True)
def link_to_this_page(context: RequestContext, **changes: str) -> str:
    """It leaves out `count`, so a slow count is made only when a person asks for it."""
    query = context.request.GET
    cursor = {name: query[name] for name in ("after", "before") if name in query}
    return queue_link(context, **cursor, **changes)


@register.simple_tag(takes_context=True)
def link_to_tab(context: RequestContext, tab: Tab) -> str:
    if tab is context["tab"]:
        return queue_link(context)
    return queue_link(context, "q", *(["owner"] if tab.fixes_owner else []), tab=tab.name)


@register.filter
def as_read(case: Case, reader: User) -> str:
    """The cache key for a queue row: every loaded value, and whether the reader owns the case."""
    values = {name: value for name, value in vars(case).items() if name != "_state"}
    return repr((values, case.owner == reader.username))
