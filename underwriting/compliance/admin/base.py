"""The compliance site, and the kinds of page on it: audited, and read-only."""

from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils.decorators import method_decorator
from django.utils.text import capfirst

from underwriting.compliance.admin.overview import overview
from underwriting.compliance.restores import confirm_holds
from underwriting.models import EventKind, Role, User
from underwriting.record.chain import log_installation_event


class Section(StrEnum):
    """The headings of the index, in order."""

    POLICY = "Lending policy"
    RECORD = "The record"
    REPORTS = "Reports"
    NOTICES = "Notices"
    SETUP = "People and settings"


def staff_member(request: HttpRequest) -> User:
    assert isinstance(request.user, User), "every view on the site requires a sign-in"
    return request.user


class ComplianceSite(admin.AdminSite):
    site_header = site_title = "Underwriting compliance"
    index_title = "Overview"
    empty_value_display = "–"

    def __init__(self) -> None:
        super().__init__()
        self._views: list[tuple[Section, Any, dict[str, str]]] = []

    def add_view(
        self,
        route: str,
        view: Callable[..., Any],
        section: Section,
        name: str,
        summary: str,
        **arguments: Any,
    ) -> None:
        """A page that belongs to no model."""
        pattern = path(route, self.admin_view(view), arguments, name=route)
        self._views.append((section, pattern, {"name": name, "summary": summary}))

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        @wraps(view)
        def checked(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            # Ids and filters go from the address to Postgres, whose text cannot hold a NUL.
            if "%00" in request.get_full_path():
                raise BadRequest
            return view(request, *args, **kwargs)

        return super().admin_view(checked, cacheable)

    def get_urls(self) -> list[Any]:
        return [*(pattern for _, pattern, _ in self._views), *super().get_urls()]

    def page(self, request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
        return render(request, template, self.each_context(request) | {"title": title} | context)

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        if request.method == "POST":  # Its one form is shown after a restore.
            confirm_holds(actor=staff_member(request).username)
            messages.success(request, "The legal holds are confirmed, and purging may go on.")
            return redirect("admin:index")
        return super().index(request, overview())

    def app_index(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return redirect("admin:index")

    def has_permission(self, request: HttpRequest) -> bool:
        user = request.user
        return isinstance(user, User) and (
            user.has_role(Role.COMPLIANCE) or (user.is_active and user.is_superuser)
        )

    @method_decorator(login_not_required)
    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """There is one sign-in page, so one place for lock-outs and single sign-on."""
        if self.has_permission(request):
            return redirect("admin:index")
        if request.user.is_authenticated:
            raise PermissionDenied("These pages are for compliance staff.")
        return redirect_to_login(request.GET.get("next", reverse("admin:index")))

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """Grouped by subject instead of by Django app."""
        apps = super().get_app_list(request)
        entries = {entry["model"]: entry for app in apps for entry in app["models"]}
        sections: dict[Section, list[Any]] = {section: [] for section in Section}
        for model, page in sorted(self._registry.items(), key=lambda it: it[0].__name__):
            if model in entries and isinstance(page, Page):
                sections[page.section].append(entries[model] | {"summary": page.summary})
        for section, pattern, entry in self._views:
            sections[section].append(entry | {"admin_url": reverse(f"admin:{pattern.name}")})
        return [
            {"name": section, "app_label": section.name.lower(), "models": pages}
            for section, pages in sections.items()
            if pages
        ]


site = ComplianceSite()
site.disable_action("delete_selected")


class Page(admin.ModelAdmin):  # type: ignore[type-arg]
    """Access comes from the compliance role, never from Django's permissions."""

    section = Section.SETUP
    summary = ""  # one sentence for the index
    show_facets = admin.ShowFacets.NEVER

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        title = str(self.opts.verbose_name_plural)
        return super().changelist_view(request, {"title": capfirst(title), "summary": self.summary})

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **options: Any
    ) -> Any:
        """Gives `{% guard %}` the stored row. After a refused form, `obj` has the typed values."""
        row = options["obj"]
        if row and request.method == "POST":
            row = self.get_object(request, row.pk)
        context["stored"] = row or self.model()
        return super().render_change_form(request, context, *args, **options)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.admin_site.has_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.admin_site.has_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class ReadOnlyAdmin(Page):
    """Nobody adds, changes or deletes here, superusers included. `show` draws a row's page."""

    section = Section.RECORD
    show_full_result_count = False

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **_: Any) -> Any:
        if request.method != "GET":
            return HttpResponseNotAllowed(["GET"])
        if (row := self.get_object(request, unquote(object_id))) is None:
            raise Http404
        return self.show(request, row)

    def show(self, request: HttpRequest, row: Any) -> HttpResponse:
        raise NotImplementedError

    def page(self, request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
        return site.page(request, template, title, opts=self.opts, **context)


class AuditedAdmin(Page):
    """Compliance may add and edit, but not delete. Each change is an event."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.admin_site.has_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.admin_site.has_permission(request)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        names = form.changed_data if change else list(form.cleaned_data)
        if names:
            log_installation_event(
                EventKind.SETTING_CHANGED,
                actor=request.user.get_username(),
                reason=f"{'Changed' if change else 'Added'} {self.opts.verbose_name} {obj.pk}.",
                data={
                    "before": {name: str(form.initial.get(name, "")) for name in names if change},
                    "after": {name: str(form.cleaned_data[name]) for name in names},
                },
            )


class SingleRowAdmin(AuditedAdmin):
    """For settings that are one row. Once it exists, adding leads to it."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return super().has_add_permission(request) and not self.model.objects.exists()

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.method == "GET" and (row := self.model.objects.first()):
            return redirect(f"admin:underwriting_{self.opts.model_name}_change", row.pk)
        return super().add_view(request, *args, **kwargs)
