"""Drafting, comparing and publishing. `underwriting.policy.drafts` enforces who may do which."""

from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.decorators import method_decorator
from django.views.decorators.http import require_POST

from underwriting.compliance.admin.backtest import BacktestForm, backtest_page
from underwriting.compliance.admin.base import ReadOnlyAdmin, Section, site, staff_member
from underwriting.compliance.admin.policy_editor import pages
from underwriting.compliance.admin.policy_editor.pages import REVIEW
from underwriting.compliance.tags import moment
from underwriting.models import PolicyDraft
from underwriting.policy import drafts
from underwriting.policy.versions import published_in_force, scheduled
from underwriting.policy.wording import difference


class PublishForm(forms.Form):
    revision = forms.IntegerField(widget=forms.HiddenInput)
    seen_standing = forms.CharField(required=False, widget=forms.HiddenInput)
    effective_at = forms.DateTimeField(
        label="Takes effect", required=False, widget=forms.DateTimeInput({"type": "datetime-local"})
    )
    applies_to_open_cases = forms.BooleanField(label="Apply to open cases", required=False)

    def clean_effective_at(self) -> datetime | None:
        moment: datetime | None = self.cleaned_data["effective_at"]
        now = timezone.now()
        if moment and not now < moment < now + timedelta(days=366):
            raise forms.ValidationError("Choose a time within the coming year, or leave it empty.")
        return moment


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
            "edit": pages.edit_limits,
            "fields": pages.edit_fields,
            "rules": pages.edit_rules,
            "switch": pages.switch_rule,
            "prices": pages.edit_prices,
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
        return pages.new_draft(request)

    def show(
        self, request: HttpRequest, row: PolicyDraft, form: PublishForm | None = None
    ) -> HttpResponse:
        # Read first. If a version is published while the page is drawn, publishing this draft is
        # then refused, and never goes ahead against a policy that was not shown.
        seen = {"revision": row.revision, "seen_standing": drafts.standing()}
        in_force = published_in_force()
        against = in_force if row.is_open else row.base
        return self.page(
            request,
            "compliance/draft.html",
            str(row),
            draft=row,
            tabs=pages.TABS,
            tab=REVIEW,
            in_force=in_force,
            scheduled=scheduled(),
            against=against,
            changes=against and difference(against.policy, row.policy),
            is_editor=request.user.get_username() in row.editors,
            second_person=drafts.SECOND_PERSON,
            from_table=settings.POLICY_FROM_TABLE,
            backtest=BacktestForm(initial={"baseline": "now" if in_force else "then"}),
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

    def written_by(self, draft: PolicyDraft) -> str:
        return ", ".join(draft.editors)

    @admin.display(description="last edited")
    def edited(self, draft: PolicyDraft) -> str:
        return moment(draft.edited_at)
