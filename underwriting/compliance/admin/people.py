"""Roles and lending limits.

Accounts and passwords are not made here: whoever could make one could be their own second person.
"""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from underwriting.compliance.admin.base import Page, site
from underwriting.compliance.staff import NOT_YOUR_OWN, set_authority
from underwriting.lending.money import dollars
from underwriting.models import Role, User


class AuthorityForm(forms.ModelForm):  # type: ignore[type-arg]
    roles = forms.MultipleChoiceField(
        choices=Role.choices, widget=forms.CheckboxSelectMultiple, required=False
    )
    lending_limit = forms.DecimalField(
        min_value=0,
        max_digits=14,
        decimal_places=2,
        help_text="The largest loan, in dollars, that this person may approve or countersign.",
    )
    is_active = forms.BooleanField(
        label="May sign in",
        required=False,
        help_text="Without this, or without a role that decides, their open cases go back to the "
        "queue and their waiting first signatures are void.",
    )
    reason = forms.CharField(
        label="Reason for the change",
        max_length=500,
        widget=forms.TextInput({"class": "vLargeTextField"}),
        help_text="Kept in the audit trail.",
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        identity = getattr(self.instance, "identity", None)
        if identity and identity.issuer == settings.OIDC_ISSUER:  # Signing in would undo a change.
            roles = self.fields["roles"]
            roles.disabled = True
            roles.help_text = "These follow the person's groups at your identity provider."


class RoleFilter(admin.SimpleListFilter):
    title = parameter_name = "role"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return Role.choices

    def queryset(self, request: HttpRequest, queryset: QuerySet[User]) -> QuerySet[User]:
        return queryset.filter(roles__contains=[self.value()]) if self.value() else queryset


@admin.register(User, site=site)
class UserAdmin(Page):
    summary = "Who holds which role, and how much each person may lend."
    form = AuthorityForm
    list_display = ("username", "name", "roles_held", "limit", "is_active", "last_login")
    list_filter = (RoleFilter, "is_active")
    search_fields = ("username", "first_name", "last_name", "email")
    ordering = ("username",)
    readonly_fields = ("name", "last_login")

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_view_permission(request) and obj != request.user

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj == request.user:
            fields = (*self.readonly_fields, "roles_held", "limit")
            return [(None, {"fields": fields, "description": NOT_YOUR_OWN})]
        return [(None, {"fields": (*self.readonly_fields, *AuthorityForm.base_fields)})]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        actor = request.user.get_username()
        if about_cases := set_authority(obj, actor=actor, **form.cleaned_data):
            messages.warning(request, f"{obj.username} can no longer decide cases. {about_cases}")

    def name(self, user: User) -> str:
        return user.get_full_name()

    @admin.display(description="roles")
    def roles_held(self, user: User) -> str:
        return ", ".join(Role(role).label for role in user.roles)

    @admin.display(description="lending limit", ordering="lending_limit")
    def limit(self, user: User) -> str:
        return dollars(user.lending_limit)
