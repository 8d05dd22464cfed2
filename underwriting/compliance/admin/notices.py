from django import forms
from django.contrib import admin
from django.db import models
from django.http import HttpRequest

from underwriting.compliance.admin.base import AuditedAdmin, Section, SingleRowAdmin, site
from underwriting.models import CreditBureau, Lender, NoticeWording
from underwriting.notices.fields import PrintedField
from underwriting.notices.wording import LISTED_PLACEHOLDERS, unknown_placeholders


class PrintedAdmin(AuditedAdmin):
    section = Section.NOTICES
    formfield_overrides = {
        models.CharField: {"form_class": PrintedField},
        models.TextField: {"form_class": PrintedField},
    }


@admin.register(Lender, site=site)
class LenderAdmin(PrintedAdmin, SingleRowAdmin):
    summary = "The name, address, phone and supervising agency that every notice carries."
    list_display = ("name", "phone", "agency_name")


@admin.register(CreditBureau, site=site)
class CreditBureauAdmin(PrintedAdmin):
    summary = "The bureaus to pick from when a case's figures came without one."
    list_display = ("name", "address", "phone", "active")


class WordingForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean(self) -> None:
        for name, text in list(self.cleaned_data.items()):
            if unknown := unknown_placeholders(text):
                self.add_error(name, f"{unknown[0]} is not one of {LISTED_PLACEHOLDERS}.")


@admin.register(NoticeWording, site=site)
class NoticeWordingAdmin(PrintedAdmin):
    summary = "The opening and closing of each kind of notice."
    form = WordingForm
    list_display = ("kind", "opening")
    fieldsets = [
        (
            None,
            {
                "fields": ("opening", "closing"),
                "description": (
                    "The decision, reasons, terms, dates and the applicant's rights are printed "
                    "between these two, and cannot be edited. Have counsel approve the whole "
                    "notice. Write plain text, with a blank line between paragraphs. "
                    f"Placeholders: {LISTED_PLACEHOLDERS}."
                ),
            },
        )
    ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
