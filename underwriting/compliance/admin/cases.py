"""Cases: find one, check its chain, hold it, and export it for an examiner."""

from io import BytesIO
from typing import Any, cast
from zipfile import ZIP_DEFLATED, ZipFile

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.decorators import method_decorator
from django.views.decorators.http import require_POST

from underwriting.cases.ownership import record_view
from underwriting.cases.search import matching, with_reference
from underwriting.cases.typed_text import with_typed_reason
from underwriting.compliance.admin.base import site, staff_member
from underwriting.compliance.admin.listing import Days, choice_of
from underwriting.compliance.admin.record import RecordAdmin
from underwriting.compliance.audit.examiner import examiner_file
from underwriting.compliance.audit.summary import application_of, standing_of
from underwriting.compliance.audit.verify import verify_cases
from underwriting.compliance.holds import AlreadyLifted, holds_on, lift_hold, place_hold
from underwriting.lending.codes import in_words
from underwriting.lending.money import dollars
from underwriting.models import OPEN, Case, Outcome, Status
from underwriting.models.case import RECOMMENDATIONS, CaseQuerySet

EVENTS_SHOWN = 100


class HoldForm(forms.Form):
    """Places a hold, or lifts the one that `lift` names."""

    lift = forms.IntegerField(required=False)
    reason = forms.CharField(max_length=500)


@admin.register(Case, site=site)
class CaseAdmin(RecordAdmin):
    summary = "Find a case, download its examiner file, or place a legal hold."
    time_field = "created_at"
    search_help_text = "A reference, a name or an applicant id"
    list_display = (
        *("reference", "applicant_name", "loan", "entered", "status"),
        *("recommendation", "outcome", "owner", "hold"),
    )
    list_filter = (
        Days,
        choice_of("status", Status.choices),
        choice_of("outcome", Outcome.choices),
        choice_of("recommendation", RECOMMENDATIONS),
        choice_of("on_hold", [("True", "On hold")], "legal hold"),
    )

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("<str:case_id>/examiner-file/", guarded(self.export), name="examiner_file"),
            path("<str:case_id>/hold/", guarded(self.change_hold), name="legal_hold"),
            *super().get_urls(),
        ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Case]:
        cases = cast(CaseQuerySet, super().get_queryset(request)).with_applicant()
        # Every open status implies `closed_at=None`, but Postgres needs it said to use the index.
        return cases.filter(closed_at=None) if request.GET.get("status") in OPEN else cases

    def search(self, rows: QuerySet[Any], words: str) -> QuerySet[Any]:
        """A whole reference finds its case whatever filter was left on."""
        found, exact = rows.filter(matching(words)), with_reference(words)
        return found | Case.objects.filter(pk__in=exact) if exact else found

    def show(self, request: HttpRequest, row: Case, hold: HoldForm | None = None) -> HttpResponse:
        case = record_view(row.id, staff_member(request))
        return self.page(
            request,
            "compliance/case.html",
            f"Case {case.reference}",
            case=case,
            application=application_of(case),
            standing=standing_of(case),
            problems=verify_cases([case.id]),
            hold=hold or HoldForm(),
            holds=holds_on(case).values(),
            events=with_typed_reason(case.events.order_by("-number"))[:EVENTS_SHOWN],
        )

    @method_decorator(require_POST)
    def export(self, request: HttpRequest, case_id: str) -> FileResponse:
        case = get_object_or_404(Case, pk=case_id)
        name, files = examiner_file(case.id, actor=request.user.get_username())
        with ZipFile(archive := BytesIO(), "w", ZIP_DEFLATED) as zipped:
            for file_name, content in files.items():
                zipped.writestr(f"{name}/{file_name}", content)
        archive.seek(0)
        return FileResponse(archive, as_attachment=True, filename=f"{name}.zip")

    @method_decorator(require_POST)
    def change_hold(self, request: HttpRequest, case_id: str) -> HttpResponse:
        case, form = get_object_or_404(Case, pk=case_id), HoldForm(request.POST)
        if not form.is_valid():
            return self.show(request, case, form)
        number, reason = form.cleaned_data["lift"], form.cleaned_data["reason"]
        actor = request.user.get_username()
        try:
            if number is None:
                place_hold(case.id, actor=actor, reason=reason)
                messages.success(request, f"The hold is placed on case {case}.")
            else:
                others = lift_hold(case.id, number, actor=actor, reason=reason)
                standing = "still" if others else "no longer"
                messages.success(request, f"The hold is lifted. Case {case} is {standing} on hold.")
        except AlreadyLifted:
            messages.error(request, "Nothing was saved: that hold has already been lifted.")
        return redirect("admin:underwriting_case_change", case.id)

    @admin.display(description="applicant")
    def applicant_name(self, case: Case) -> str:
        return case.applicant.name

    def loan(self, case: Case) -> str:
        return f"{dollars(case.amount)}, {in_words(case.purpose_given).lower()}"

    def entered(self, case: Case) -> str:
        return timezone.localdate(case.created_at).isoformat()

    def hold(self, case: Case) -> str:
        return "On hold" if case.on_hold else ""
