from typing import Any

from django import template

from reviews.notices.panel import panels_of
from underwriting.models import Case

register = template.Library()


@register.inclusion_tag("notices/panels.html", takes_context=True)
def notice_panel(context: template.Context, case: Case) -> dict[str, Any]:
    """Draws nothing for a case that owes no notice and has had none."""
    may_have_any = case.decision_count or case.is_closed  # Every notice follows one or the other.
    return {"case": case, "panels": panels_of(case, context["user"]) if may_have_any else []}
