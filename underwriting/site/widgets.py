"""Drawing plain inputs without templates.

Django draws each from three nested templates, which took a tenth of the case page's time.
"""

from typing import Any

from django.forms.renderers import DjangoTemplates
from django.utils.html import format_html, format_html_join

PLAIN_INPUTS = {f"django/forms/widgets/{kind}.html" for kind in ("text", "hidden", "date")}


class QuickRenderer(DjangoTemplates):
    def render(self, template_name: str, context: dict[str, Any], request: Any = None) -> str:
        if template_name not in PLAIN_INPUTS:
            return super().render(template_name, context, request)
        widget = context["widget"]
        first = {name: widget[name] for name in ("type", "name", "value")}
        attributes = [
            (name if value is True else format_html('{}="{}"', name, value),)
            for name, value in (first | widget["attrs"]).items()
            if value is not None and value is not False
        ]
        return format_html("<input {}>", format_html_join(" ", "{}", attributes))
