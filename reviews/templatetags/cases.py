"""How a case's state is worded and drawn, in the queue and on its page."""

from datetime import date
from decimal import Decimal
from typing import Any
from uuid import uuid4

from django import template
from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.utils.html import format_html

from reviews.case.memo import paragraphs
from underwriting.cases.dossier import Dossier
from underwriting.cases.joint_view import JointView
from underwriting.compliance.tags import done
from underwriting.lending.codes import in_sentence
from underwriting.lending.figures import FIGURES
from underwriting.lending.findings import Scale
from underwriting.lending.money import interest_rate, percent
from underwriting.lending.policy import Limits
from underwriting.models import Case, Outcome, Status
from underwriting.record.applicants import identifiers_in_words

register = template.Library()
register.filter("in_sentence", in_sentence)
register.filter("identifiers", identifiers_in_words)
register.filter("done", done)
register.filter("rate", interest_rate)
register.filter("memo_paragraphs", paragraphs)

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

# Along a gauge, in percent of its width: where approval ends, and where declining begins.
APPROVAL_ENDS, DECLINE_BEGINS = 45, 72


@register.filter
def dti_against(ratio: Decimal | None, limits: Limits | dict[str, Any] | None) -> str:
    """A ratio that misses a limit never reads as equal to it."""
    if ratio is None:
        return "—"
    if limits is None:  # between rounds, until the case takes a newer policy
        return percent(ratio)
    limits = Limits.model_validate(limits)
    return percent(ratio, limits.max_dti, limits.decline_above_dti)


@register.filter
def figure_label(name: str) -> str:
    return FIGURES[name].label


@register.simple_tag
def badge(result: str) -> str:
    """A recommendation, or a rule's result."""
    return result and _badge(result.capitalize(), TONES.get(result, ""))


@register.simple_tag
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
    return format_html('<span class="muted nowrap">{}</span>', Status(case.status).label)


@register.simple_tag
def time_left(due_on: date | None) -> str:
    if due_on is None:
        return "—"
    days = (due_on - timezone.localdate()).days
    if days < 0:
        return _badge(f"{-days} day{pluralize(-days)} late", "bad")
    if days == 0:
        return _badge("Due today", "bad")
    left = f"{days} day{pluralize(days)}"
    return _badge(left, "warn") if days <= SOON_DAYS else left


@register.inclusion_tag("case/gauge.html")
def gauge(scale: Scale) -> dict[str, Any]:
    """Worse is always to the right, and the limits always in the same places."""
    # With both limits the same there is no band to measure by, so a tenth of the limit stands in.
    is_score = scale.approve_at > 1
    band = scale.decline_at - scale.approve_at or scale.approve_at / (-10 if is_score else 10)
    beyond = (scale.value - scale.approve_at) / band
    declines_from = DECLINE_BEGINS if scale.decline_at != scale.approve_at else APPROVAL_ENDS
    mark = APPROVAL_ENDS + beyond * (DECLINE_BEGINS - APPROVAL_ENDS)
    return {
        "approval_ends": APPROVAL_ENDS,
        "decline_begins": declines_from,
        "mark": f"{min(max(mark, 4), 96):.1f}",
    }


@register.simple_tag
def new_command_id() -> str:
    return str(uuid4())


def _badge(text: str, tone: str) -> str:
    return format_html('<span class="badge {}">{}</span>', tone, text)


@register.filter
def side_by_side(dossier: Dossier) -> JointView:
    return JointView(dossier)
