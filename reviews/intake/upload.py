"""Checking a file of applications, then importing it."""

from dataclasses import fields

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect

from reviews.access import Request, role_required
from underwriting.intake.column_map import ColumnMap
from underwriting.intake.columns import columns_in_force
from underwriting.intake.importing import ImportOptions, ImportReport, import_file
from underwriting.intake.limits import MAX_FILE_BYTES, MAX_MAP_BYTES, MB
from underwriting.intake.problems import Problem, RowError, UnreadableFile
from underwriting.intake.values import Notation
from underwriting.models import DECIDERS, User
from underwriting.plumbing.text import counted


def _file_input(most_bytes: int) -> forms.FileInput:
    """The browser refuses a larger file without sending it."""
    refusal = f"This file is over the limit of {most_bytes // MB} MB."
    return forms.FileInput({"data-most-bytes": most_bytes, "data-too-large": refusal})


def _notation(label: str, **choices: str) -> forms.ChoiceField:
    listed = [("", "Work it out from the file"), *choices.items()]
    return forms.ChoiceField(label=label, choices=listed, required=False)


class UploadForm(forms.Form):
    """Each field is named for its import option, which is how a problem points to it."""

    file = forms.FileField(
        label="File of applications",
        help_text=f"CSV or Excel, up to {MAX_FILE_BYTES // MB} MB, with a header row.",
        widget=_file_input(MAX_FILE_BYTES),
    )
    map = forms.FileField(
        label="Column map",
        required=False,
        help_text=f"Optional. TOML, up to {MAX_MAP_BYTES // MB} MB, for columns with other names.",
        widget=_file_input(MAX_MAP_BYTES),
    )
    decimal_mark = _notation("Decimal mark", point="Point: 1,234.50", comma="Comma: 1.234,50")
    date_order = _notation("Date order", mdy="Month first: 12/31", dmy="Day first: 31/12")
    rate_as = _notation("Rates", percent="Percent: 11.5", fraction="Fraction: 0.115")
    dti_as = _notation("DTI", percent="Percent: 36", fraction="Fraction: 0.36")
    sheet = forms.CharField(label="Sheet", required=False, max_length=200)
    ignore_column = forms.CharField(
        label="Columns to leave out",
        required=False,
        max_length=2000,
        help_text="Headers, separated by commas.",
    )

    def run(self, user: User, step: str) -> ImportReport | None:
        """Only checks the file, unless the step is to import all of it or its good rows."""
        given = self.cleaned_data
        ignored = (header.strip() for header in given["ignore_column"].split(","))
        try:
            options = ImportOptions(
                column_map=ColumnMap.load(given["map"]) if given["map"] else ColumnMap(),
                notation=Notation(**{f.name: given[f.name] or None for f in fields(Notation)}),
                sheet=given["sheet"] or None,
                ignore_columns=tuple(filter(None, ignored)),
                dry_run=step not in ("import", "import_good_rows"),
                skip_invalid=step == "import_good_rows",
            )
            return import_file(given["file"].file, options, entered_by=user)
        except UnreadableFile as error:
            for problem in error.problems:
                self.add_error("file", self.with_advice(problem))
            return None

    def with_advice(self, problem: Problem | RowError) -> str:
        if not problem.option:
            return problem.cause
        return f"{problem.cause} For the whole file, set “{self.fields[problem.option].label}”."


def _as_read(report: ImportReport) -> dict[str, list[str]]:
    """Each column's first values. Columns run down the page, because there may be many."""
    rows = [row.as_read() for row in report.first_rows]
    columns = report.first_rows[0].columns if rows else {}
    return {columns[name].label: [row[name] for row in rows] for name in (rows[0] if rows else ())}


@role_required(*DECIDERS)
@require_http_methods(["GET", "HEAD", "POST"])
def upload(request: Request) -> HttpResponse:
    """A checked file is not kept: the browser sends it again to import it."""
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    report = form.run(request.user, request.POST.get("step", "")) if form.is_valid() else None
    if report and report.stored:
        skipped = f" Skipped {report.invalid:,} with errors." if report.invalid else ""
        imported = f"Imported {counted(report.new, 'application')}."
        there = report.already_there
        known = f" {there:,} {pluralize(there, 'was,were')} already there." if there else ""
        messages.success(request, imported + known + skipped)
        return (HttpResponseClientRedirect if request.htmx else redirect)("/?tab=open")
    context = {
        "form": form,
        "report": report,
        "errors": [(e, form.with_advice(e)) for e in report.errors] if report else [],
        "as_read": _as_read(report) if report else {},
        "columns": columns_in_force().values(),
    }
    template = "intake/" + ("preview.html" if request.htmx else "upload.html")
    return render(request, template, context, status=422 if form.errors else 200)
