from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from underwriting.admin.base import AuditedAdmin, Section, site
from underwriting.models import DenialReason


@admin.register(DenialReason, site=site)
class DenialReasonAdmin(AuditedAdmin):
    section = Section.NOTICES
    summary = "The principal reasons that an underwriter may give. Reword, add or retire them."
    list_display = ("text", "code", "active")
    list_filter = ("active",)
    search_fields = ("text", "code")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("code",) if obj else ()
