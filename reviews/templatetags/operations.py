"""The operations pages' times, links and charts."""

import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import Any

from django import template
from django.utils import timezone
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from reviews.operations import charts, wording
from reviews.operations.measures import DATABASE_STEP, Spread
from underwriting.models import Blocker, Case
from underwriting.plumbing.text import counted
from underwriting.record.workflow_ids import workflow_id, workflow_url

register = template.Library()
register.filter(workflow_id)
register.filter(workflow_url)
register.filter(counted)
register.filter(charts.by_duration)
register.filter(charts.by_ordinal)


@register.filter
def span(length: timedelta | int | None) -> str:
    """A number is of milliseconds."""
    if length is None:
        return "—"
    return wording.span(timedelta(milliseconds=length) if isinstance(length, int) else length)


@register.filter
def age(since: datetime | None) -> str:
    if since is None:
        return "—"
    return wording.span(timedelta(seconds=max(1, round((timezone.now() - since).total_seconds()))))


@register.filter
def in_utc(moment: datetime) -> str:
    """As the logs have it."""
    return f"{moment.astimezone(UTC):%b %-d %H:%M:%S} UTC"


@register.filter
def with_code(text: str) -> SafeString:
    """Next steps are also printed in a terminal, so they put commands in backticks."""
    return mark_safe(re.sub("`([^`]+)`", r"<code>\1</code>", escape(text)))


@register.filter
def activity_name(name: str) -> str:
    return "Database step" if name == DATABASE_STEP else name.capitalize()


@register.filter
def why_blocked(case: Case) -> str:
    """The detail of an unknown purpose quotes the application."""
    return (
        f"{Blocker.PURPOSE.label}." if case.blocked_on == Blocker.PURPOSE else case.blocked_detail
    )


@register.filter
def commonest(counts: Counter[Any]) -> list[tuple[Any, int]]:
    return counts.most_common(8)


@register.inclusion_tag("operations/columns.html")
def column_chart(title: str, counts: dict[str, int]) -> dict[str, Any]:
    return {"title": title, "columns": charts.columns(counts)}


@register.inclusion_tag("operations/phase.html")
def phase(label: str, spread: Spread, whose: str) -> dict[str, Any]:
    ends = [each for each in (spread.p95, spread.median) if each is not None]
    widths = [charts.on_log_scale(end / timedelta(milliseconds=1)) for end in ends]
    return {"label": label, "spread": spread, "whose": whose, "widths": widths}


@register.simple_tag
def time_ticks() -> dict[str, float]:
    return {label: charts.on_log_scale(at) for label, at in charts.TICKS.items()}
