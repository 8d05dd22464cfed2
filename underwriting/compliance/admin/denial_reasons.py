from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from underwriting.compliance.admin.base import AuditedAdmin, Section, site
from underwriting.models import DenialReason
from underwriting.notices.fields import PrintedField


class DenialReasonForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        field_classes = {"text": PrintedField}


@admin.register(DenialReason, site=site)
class DenialReasonAdmin(AuditedAdmin):
    section = Section.NOTICES
    summary = "The principal reasons that an underwriter may give. Reword, add or retire them."
    form = DenialReasonForm
    list_display = ("text", "code", "active")
    list_filter = ("active",)
    search_fields = ("text", "code")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("code",) if obj else ()
