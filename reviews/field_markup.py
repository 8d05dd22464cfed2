"""Drawing a form field with its label, help and errors.

Drawing fields is slow, and most of those on a case page are empty and the same on every case. So
the markup of empty fields is cached. A field with a value, or on a submitted form, never is.
"""

import json

from django.core.cache import caches
from django.core.cache.utils import make_template_fragment_key
from django.forms import BoundField
from django.template.loader import render_to_string


def markup_of(bound: BoundField, size: str) -> str:
    def draw() -> str:
        return render_to_string("shell/field.html", {"field": bound, "size": size})

    key = _all_that_shows(bound, size)
    return (key and caches["template_fragments"].get_or_set(key, draw)) or draw()


def _all_that_shows(bound: BoundField, size: str) -> str | None:
    field = bound.field
    if bound.form.is_bound or bound.initial not in field.empty_values:
        return None
    widget = type(field.widget).__name__, vars(field.widget), bound.build_widget_attrs({})
    words = bound.html_name, bound.auto_id, bound.label, bound.help_text, size
    try:
        return make_template_fragment_key(
            "field", [json.dumps([widget, words, field.show_hidden_initial])]
        )
    except TypeError:  # It holds an object, such as a query, whose content may change.
        return None
