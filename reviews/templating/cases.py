"""How a case's state is worded and drawn, in the queue and on its page."""

from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any

from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.utils.html import format_html

from reviews.case.memo import paragraphs
from reviews.notices.panel import panels_of
from underwriting.cases.joint_view import JointView
from underwriting.compliance.tags import done
from underwriting.lending.codes import in_sentence
from underwriting.lending.figures import FIGURES
from underwriting.lending.findings import Scale
from underwriting.lending.money import interest_rate, percent
from underwriting.lending.policy import Limits
from underwriting.models import Case, Outcome, Status, User
from underwriting.record.applicants import identifiers_in_words

SOON_DAYS = 5
TONES = {
    "approve": "good",
    "pass": "good",
    "refer": "warn",
    "unknown": "warn",
    "condition": "warn",
    "decline": "bad",
    "prohibit": "bad",
}

_IN_WORDS = {
    status.value: format_html('<span class="muted nowrap">{}</span>', status.label)
    for status in Status
}

# Along a gauge, in percent of its width: where approval ends, and where declining begins.
APPROVAL_ENDS, DECLINE_BEGINS = 45, 72


def dti_against(ratio: Decimal | None, limits: Limits | None) -> str:
    """A ratio that misses a limit never reads as equal to it."""
    if ratio is None:
        return "—"
    if limits is None:  # between rounds, until the case takes a newer policy
        return percent(ratio)
    return percent(ratio, limits.max_dti, limits.decline_above_dti)


def figure_label(name: str) -> str:
    return FIGURES[name].label


def badge(result: str) -> str:
    """A recommendation, or a rule's result."""
    return result and _badge(result.capitalize(), TONES.get(result, ""))


def state(case: Case) -> str:
    if case.pending_command_id:
        return _badge("Recording a decision", "info")
    if case.proposal_id:
        return _badge("Needs second signature", "info")
    if case.status == Status.BLOCKED:
        return _badge("Blocked", "bad")
    if case.escalated_at:
        return _badge("Escalated", "bad")
    if case.outcome:
        return _badge(Outcome(case.outcome).label, "")
    return _IN_WORDS[case.status]


def time_left(due_on: date | None) -> str:
    if due_on is None:
        return "—"
    days = (due_on - timezone.localdate(timezone=timezone.get_default_timezone())).days
    if days < 0:
        return _badge(f"{-days} day{pluralize(-days)} late", "bad")
    if days == 0:
        return _badge("Due today", "bad")
    left = f"{days} day{pluralize(days)}"
    return _badge(left, "warn") if days <= SOON_DAYS else left


def along_gauge(scale: Scale) -> tuple[int, int, str]:
    """Where approval ends, where declining begins, and the mark. Worse is always to the right."""
    # With both limits the same there is no band to measure by, so a tenth of the limit stands in.
    is_score = scale.approve_at > 1
    band = scale.decline_at - scale.approve_at or scale.approve_at / (-10 if is_score else 10)
    beyond = (scale.value - scale.approve_at) / band
    declines_from = DECLINE_BEGINS if scale.decline_at != scale.approve_at else APPROVAL_ENDS
    mark = APPROVAL_ENDS + beyond * (DECLINE_BEGINS - APPROVAL_ENDS)
    return APPROVAL_ENDS, declines_from, f"{min(max(mark, 4), 96):.1f}"


def notice_panels(case: Case, user: User) -> list[Any]:
    """Every notice follows a decision or a closing, so before those there is nothing to look up."""
    return panels_of(case, user) if case.decision_count or case.is_closed else []


@lru_cache
def _badge(text: str, tone: str) -> str:
    return format_html('<span class="badge {}">{}</span>', tone, text)


FILTERS = {
    "along_gauge": along_gauge,
    "badge": badge,
    "done": done,
    "dti_against": dti_against,
    "figure_label": figure_label,
    "identifiers": identifiers_in_words,
    "in_sentence": in_sentence,
    "memo_paragraphs": paragraphs,
    "notice_panels": notice_panels,
    "rate": interest_rate,
    "side_by_side": JointView,
    "state": state,
    "time_left": time_left,
}
