from datetime import date

import pytest
from django import forms
from django.forms.renderers import DjangoTemplates

from underwriting.site.widgets import QuickRenderer

NASTY = "\"><script>alert('&')</script>"


@pytest.mark.parametrize("kind", [forms.TextInput, forms.HiddenInput, forms.DateInput])
@pytest.mark.parametrize("value", [None, "", 0, 12000, NASTY, date(2027, 1, 2)])
def test_an_input_is_drawn_exactly_as_django_draws_it(kind, value):
    widget = kind({"placeholder": NASTY, "required": True, "disabled": False, "maxlength": 4000})
    ours, theirs = (
        widget.render("amount", value, {"id": "x"}, renderer())
        for renderer in (QuickRenderer, DjangoTemplates)
    )
    assert ours == theirs
