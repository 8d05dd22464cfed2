"""Drafting, comparing and publishing. `underwriting.policy.drafts` enforces who may do which."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.decorators import method_decorator
from django.views.decorators.http import require_POST

from underwriting.compliance.admin.backtest import BacktestForm, backtest_page
from underwriting.compliance.admin.base import ReadOnlyAdmin, Section, site, staff_member
from underwriting.compliance.admin.policy_forms import PolicyEditor, PublishForm
from underwriting.compliance.tags import moment
from underwriting.models import PolicyDraft, PolicyVersion
from underwriting.policy import drafts
from underwriting.policy.versions import published_in_force, scheduled
from underwriting.policy.wording import difference

REVIEW = "admin:underwriting_policydraft_change"


class StartForm(forms.Form):
    copy = forms.ModelChoiceField(PolicyVersion.objects.all(), required=False)
    base = forms.ModelChoiceField(PolicyVersion.objects.all(), required=False)


@admin.register(PolicyDraft, site=site)
class PolicyDraftAdmin(ReadOnlyAdmin):
    section = Section.POLICY
    summary = "Draft a change, backtest it on real cases, and have a second person publish it."
    change_list_template = "compliance/policy_list.html"
    list_display = ("__str__", "state", "note", "written_by", "edited")
    list_filter = ("state",)
    ordering = ("-pk",)

    def get_urls(self) -> list[URLPattern]:
        views: dict[str, Any] = {
            "edit": self.edit,
            "backtest": backtest_page,
            "publish": self.publish,
            "discard": self.discard,
        }
        guarded = self.admin_site.admin_view
        return [
            *(
                path(f"<int:draft_id>/{name}/", guarded(view), name=f"{name}_draft")
                for name, view in views.items()
            ),
            *super().get_urls(),
        ]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not (
            start := StartForm(request.GET.dict() | {"base": request.POST.get("base")})
        ).is_valid():
            raise Http404
        # Once posted, the version that was being edited, though another may be in force by now.
        base = start.cleaned_data["base"] if request.POST else published_in_force()
        source = start.cleaned_data["copy"] or base
        editor = PolicyEditor(request.POST or None, source.policy if source else None, base=base)
        if policy := editor.policy():
            given = editor.form.cleaned_data
            draft = drafts.begin_draft(staff_member(request), policy, given["note"], given["base"])
            return redirect(REVIEW, draft.pk)
        title = f"New draft from version {source.number}" if source else "Draft the first policy"
        return self._editor_page(request, title, editor)

    def edit(self, request: HttpRequest, draft_id: int) -> HttpResponse:
        draft = get_object_or_404(PolicyDraft, pk=draft_id)
        editor = PolicyEditor(
            request.POST or None, draft.policy, note=draft.note, revision=draft.revision
        )
        if policy := editor.policy():
            note, revision = (editor.form.cleaned_data[name] for name in ("note", "revision"))
            try:
                drafts.edit_draft(draft.pk, staff_member(request), policy, note, revision=revision)
                return redirect(REVIEW, draft.pk)
            except drafts.DraftRefused as refusal:
                editor.form.add_error(None, str(refusal))
        return self._editor_page(request, f"Edit policy draft {draft.pk}", editor, draft)

    def show(
        self, request: HttpRequest, row: PolicyDraft, form: PublishForm | None = None
    ) -> HttpResponse:
        # Read before what it stands for, so that a race can only make publishing fail.
        seen = {"revision": row.revision, "seen_standing": drafts.standing()}
        in_force = published_in_force()
        against = in_force if row.is_open else row.base
        return self.page(
            request,
            "compliance/draft.html",
            str(row),
            draft=row,
            in_force=in_force,
            scheduled=scheduled(),
            against=against,
            changes=against and difference(against.policy, row.policy),
            is_editor=request.user.get_username() in row.editors,
            second_person=drafts.SECOND_PERSON,
            from_table=settings.POLICY_FROM_TABLE,
            backtest=BacktestForm(),
            form=form or PublishForm(initial=seen),
            zone=timezone.get_default_timezone_name(),
        )

    @method_decorator(require_POST)
    def publish(self, request: HttpRequest, draft_id: int) -> HttpResponse:
        draft, form = get_object_or_404(PolicyDraft, pk=draft_id), PublishForm(request.POST)
        if not form.is_valid():
            return self.show(request, draft, form)
        try:
            version = drafts.publish_draft(draft.pk, staff_member(request), **form.cleaned_data)
        except drafts.DraftRefused as refusal:
            messages.error(request, f"Not published. {refusal}")
            return redirect(REVIEW, draft.pk)
        later = version.effective_at > version.published_at
        when = f"takes effect on {moment(version.effective_at)}" if later else "is now in force"
        messages.success(request, f"{version} {when}.")
        return redirect("admin:underwriting_policyversion_change", version.pk)

    @method_decorator(require_POST)
    def discard(self, request: HttpRequest, draft_id: int) -> HttpResponse:
        draft, form = get_object_or_404(PolicyDraft, pk=draft_id), PublishForm(request.POST)
        try:
            revision = form.cleaned_data["revision"] if form.is_valid() else 0
            drafts.discard_draft(draft.pk, staff_member(request), revision=revision)
        except drafts.DraftRefused as refusal:
            messages.error(request, f"Not discarded. {refusal}")
        return redirect(REVIEW, draft.pk)

    def _editor_page(
        self,
        request: HttpRequest,
        title: str,
        editor: PolicyEditor,
        draft: PolicyDraft | None = None,
    ) -> HttpResponse:
        context = {"form": editor.form, "rows": editor.rows, "draft": draft}
        from_table = settings.POLICY_FROM_TABLE
        return self.page(request, "compliance/editor.html", title, from_table=from_table, **context)

    def written_by(self, draft: PolicyDraft) -> str:
        return ", ".join(draft.editors)

    @admin.display(description="last edited")
    def edited(self, draft: PolicyDraft) -> str:
        return moment(draft.edited_at)
