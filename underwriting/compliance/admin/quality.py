from django import forms
from django.contrib import admin

from underwriting.compliance.admin.base import SingleRowAdmin, site
from underwriting.models import QualityShares


class SharesForm(forms.ModelForm):  # type: ignore[type-arg]
    prefix = "share"  # A refused form takes a field named "batch" for an id, and would not show it.


@admin.register(QualityShares, site=site)
class QualitySharesAdmin(SingleRowAdmin):
    summary = "How many decisions are drawn for a second person. None are until you set these."
    form = SharesForm
    list_display = ("__str__", "ordinary", "batch", "exception")
    fieldsets = [
        (
            None,
            {
                "fields": ("ordinary", "batch", "exception"),
                "description": (
                    "Each approval, denial and counteroffer has this chance of being drawn when "
                    "its case closes. Cases that have closed already are not drawn again. Set "
                    "all three to 0 to stop."
                ),
            },
        )
    ]
