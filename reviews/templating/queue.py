"""Links from one view of the queue to another."""

from jinja2 import pass_context
from jinja2.runtime import Context

from reviews.queue.tabs import Tab
from reviews.templating.shell import querystring
from underwriting.plumbing.search_box import hidden, words_in

OF_ONE_PAGE = ("after", "before", "count")


@pass_context
def queue_link(context: Context, *without: str, **changes: str) -> str:
    """The first page of this tab with the present search and filters, but for what is named."""
    view = {"tab": context["tab"].name}
    if (q := context["request"].GET.get("q", "").strip()) and words_in(q) == q:
        view["q"] = hidden(q)  # A link gave the words in the clear, so encrypt them.
    return querystring(context, **view | dict.fromkeys((*OF_ONE_PAGE, *without)) | changes)


@pass_context
def link_to_this_page(context: Context, **changes: str) -> str:
    """It leaves out `count`, so a slow count is made only when a person asks for it."""
    query = context["request"].GET
    cursor = {name: query[name] for name in ("after", "before") if name in query}
    return queue_link(context, **cursor, **changes)


@pass_context
def link_to_tab(context: Context, tab: Tab) -> str:
    if tab is context["tab"]:
        return queue_link(context)
    return queue_link(context, "q", *(["owner"] if tab.fixes_owner else []), tab=tab.name)


GLOBALS = {link.__name__: link for link in (queue_link, link_to_this_page, link_to_tab)}
