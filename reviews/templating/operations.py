"""The operations pages' times, links and charts."""

import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import Any

from django.utils import timezone
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from reviews.operations import charts, wording
from reviews.operations.measures import DATABASE_STEP, Spread
from underwriting.models import Blocker, Case
from underwriting.plumbing.text import counted
from underwriting.record.workflow_ids import workflow_id, workflow_url


def span(length: timedelta | int | None) -> str:
    """A number is of milliseconds."""
    if length is None:
        return "—"
    return wording.span(timedelta(milliseconds=length) if isinstance(length, int) else length)


def age(since: datetime | None) -> str:
    if since is None:
        return "—"
    return wording.span(timedelta(seconds=max(1, round((timezone.now() - since).total_seconds()))))


def in_utc(moment: datetime) -> str:
    """As the logs have it."""
    return f"{moment.astimezone(UTC):%b %-d %H:%M:%S} UTC"


def with_code(text: str) -> SafeString:
    """Next steps are also printed in a terminal, so they put commands in backticks."""
    return mark_safe(re.sub("`([^`]+)`", r"<code>\1</code>", escape(text)))


def activity_name(name: str) -> str:
    return "Database step" if name == DATABASE_STEP else name.capitalize()


def why_blocked(case: Case) -> str:
    """The detail of an unknown purpose quotes the application."""
    return (
        f"{Blocker.PURPOSE.label}." if case.blocked_on == Blocker.PURPOSE else case.blocked_detail
    )


def commonest(counts: Counter[Any]) -> list[tuple[Any, int]]:
    return counts.most_common(8)


def bar_widths(spread: Spread) -> list[float]:
    ends = [each for each in (spread.p95, spread.median) if each is not None]
    return [charts.on_log_scale(end / timedelta(milliseconds=1)) for end in ends]


FILTERS = {
    "activity_name": activity_name,
    "age": age,
    "bar_widths": bar_widths,
    "by_duration": charts.by_duration,
    "by_ordinal": charts.by_ordinal,
    "columns": charts.columns,
    "commonest": commonest,
    "counted": counted,
    "in_utc": in_utc,
    "on_log_scale": charts.on_log_scale,
    "span": span,
    "why_blocked": why_blocked,
    "with_code": with_code,
    "workflow_id": workflow_id,
    "workflow_url": workflow_url,
}
GLOBALS = {"TIME_TICKS": charts.TICKS}
