from datetime import timedelta
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponseBase
from django.utils import timezone

from underwriting.compliance.admin.base import Section, site
from underwriting.compliance.admin.downloads import csv_download
from underwriting.compliance.reports import REPORTS
from underwriting.compliance.reports.tables import Scope, Table
from underwriting.lending.codes import in_words
from underwriting.models import PolicyVersion, User, case_id_for
from underwriting.plumbing.fields import DayField

ROWS_SHOWN = 100
USUAL_DAYS = 30


class ScopeForm(forms.Form):
    first_day = DayField(label="From")
    last_day = DayField(label="To")
    underwriter = forms.ChoiceField(required=False)
    purpose = forms.ChoiceField(required=False)

    def __init__(self, given: dict[str, Any]) -> None:
        today = timezone.localdate()
        usual = {"first_day": today - timedelta(days=USUAL_DAYS - 1), "last_day": today}
        super().__init__(usual | given, label_suffix="")
        # Everyone, since someone who decided last year may hold no role today.
        names = User.objects.order_by("username").values_list("username", "username")
        policies = PolicyVersion.objects.values_list("content__limits", flat=True)
        purposes = [(name, in_words(name)) for name in sorted(set().union(*policies))]
        fields: Any = self.fields
        fields["underwriter"].choices = [("", "Everyone"), *names]
        fields["purpose"].choices = [("", "All"), *purposes]

    def clean(self) -> None:
        first, last = self.cleaned_data.get("first_day"), self.cleaned_data.get("last_day")
        if first and last and first > last:
            self.add_error("last_day", "This is before the first day.")


def report_page(request: HttpRequest, slug: str) -> HttpResponseBase:
    report, form = REPORTS[slug], ScopeForm(request.GET.dict())
    tables = report.tables(Scope(**form.cleaned_data)) if form.is_valid() else []
    if tables and (title := request.GET.get("csv")):
        if not (table := next((found for found in tables if found.title == title), None)):
            raise Http404
        what = f"{report.name}: {title.lower()}"
        return csv_download(request, what, table.columns, table.stream(), **form.cleaned_data)
    context = {"report": report, "form": form, "tables": list(map(_first_rows, tables))}
    return site.page(request, "compliance/report.html", report.name, **context)


def _first_rows(table: Table) -> dict[str, Any]:
    rows = table.first(ROWS_SHOWN + 1)
    is_figure = [not isinstance(cell, str) for cell in rows[0]] if rows else []
    return {
        "table": table,
        "columns": list(zip(table.columns, is_figure, strict=False)),
        "rows": [
            (
                case_id_for(str(row[0])) if table.columns[0] == "Case" else "",
                list(zip(row, is_figure, strict=True)),
            )
            for row in rows[:ROWS_SHOWN]
        ],
        "has_more": len(rows) > ROWS_SHOWN,
    }


for _slug, _report in REPORTS.items():
    site.add_view(
        f"reports/{_slug}/", report_page, Section.REPORTS, _report.name, _report.summary, slug=_slug
    )
