from typing import Any

from django import template

from underwriting.models import Case

register = template.Library()


@register.inclusion_tag("notices/panel.html")
def notice_panel(case: Case) -> dict[str, Any]:
    return {"case": case}
