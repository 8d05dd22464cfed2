from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from underwriting.compliance.admin.base import ReadOnlyAdmin, Section, site
from underwriting.compliance.tags import moment
from underwriting.models import PolicyVersion
from underwriting.policy.versions import published_in_force, published_versions
from underwriting.policy.wording import difference


@admin.register(PolicyVersion, site=site)
class PolicyVersionAdmin(ReadOnlyAdmin):
    section = Section.POLICY
    summary = "Every published policy. None can be changed; going back is a new version."
    change_list_template = "compliance/policy_list.html"
    list_display = ("__str__", "state", "starts", "author", "published_by", "note")
    list_per_page = 25
    ordering = ("-number",)

    def show(self, request: HttpRequest, row: PolicyVersion) -> HttpResponse:
        earlier = published_versions().filter(number__lt=row.number).order_by("number").last()
        about = {
            "State": self.state(row),
            "Takes effect": row.effective_at,
            "Applies to open cases": row.applies_to_open_cases,
            "Source": row.source,
            "Written by": row.author,
            "Published by": row.published_by,
            "Published": row.published_at,
            "Reason": row.note,
        }
        return self.page(
            request,
            "compliance/policy_version.html",
            str(row),
            version=row,
            about=about,
            earlier=earlier,
            changes=earlier and difference(earlier.policy, row.policy),
        )

    def state(self, version: PolicyVersion) -> str:
        if version.settings_from_id:
            return "Read from the synced table"
        if version == published_in_force():
            return "In force"
        later = published_versions().filter(number__gt=version.number)
        if later.filter(effective_at__lte=version.effective_at).exists():
            return "Overtaken before its time"
        return "Scheduled" if version.effective_at > timezone.now() else "Replaced"

    @admin.display(description="takes effect")
    def starts(self, version: PolicyVersion) -> str:
        return moment(version.effective_at)
