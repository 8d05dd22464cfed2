"""Evidence, reviews, decisions, commands and events, to search and read."""

from typing import Any

from django.contrib import admin
from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.text import Truncator

from underwriting.cases.actions import ACTIONS
from underwriting.cases.ownership import record_view
from underwriting.cases.search import with_reference
from underwriting.cases.typed_text import with_typed_reason
from underwriting.compliance.admin.base import ReadOnlyAdmin, site, staff_member
from underwriting.compliance.admin.listing import Days, UncountedList, choice_of
from underwriting.compliance.tags import done, moment
from underwriting.lending.codes import in_words
from underwriting.models import (
    EVIDENCE,
    Case,
    Command,
    Decision,
    Event,
    EventKind,
    Override,
    Review,
    Tool,
    ToolCall,
    TypedCommand,
    User,
    Verdict,
)
from underwriting.models.case import RECOMMENDATIONS
from underwriting.plumbing.search_box import redirect_to_results, words_in


def _as_typed(command_id: str, *names: str) -> dict[str, Any]:
    typed = TypedCommand.objects.filter(pk=command_id).values(*names).first() or {}
    return {name: value for name, value in typed.items() if value}


class RecordAdmin(ReadOnlyAdmin):
    time_field: str
    detail_template = "compliance/row.html"
    change_list_template = "compliance/record_list.html"
    search_fields = ("case",)  # get_search_results does the work
    search_help_text = "A case's whole reference"
    list_per_page = 50
    list_select_related = ("case",)
    sortable_by = ()

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> Any:
        return UncountedList

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if request.method == "POST":
            return redirect_to_results(request)
        return super().changelist_view(request)

    def get_ordering(self, request: HttpRequest) -> Any:
        return (f"-{self.time_field}", "-pk")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        words = words_in(search_term)
        return self.search(queryset, words) if words else queryset, False

    def search(self, rows: QuerySet[Any], words: str) -> QuerySet[Any]:
        return rows.filter(case__in=[*with_reference(words), words])

    def show(self, request: HttpRequest, row: Any) -> HttpResponse:
        title = str(self.opts.verbose_name).capitalize()
        if row.case_id:
            title = f"{title} on case {record_view(row.case_id, staff_member(request))}"
        return self.page(request, self.detail_template, title, row=row, fields=self.labelled(row))

    def labelled(self, row: Any) -> dict[str, Any]:
        fields = (field for field in row._meta.concrete_fields if field.name != "case")
        return {
            field.name: dict(field.flatchoices).get(str(value), value)
            for field in fields
            if (value := getattr(row, field.attname)) not in (None, "", [], {})
        }

    @admin.display(description="time")
    def when(self, row: Model) -> str:
        return moment(getattr(row, self.time_field))


@admin.register(ToolCall, site=site)
class EvidenceAdmin(RecordAdmin):
    summary = "Each credit and income report, DTI calculation and policy check, as it was stored."
    time_field = "created_at"
    list_display = ("when", "case", "round", "tool", "available", "source")
    list_filter = (
        Days,
        choice_of("tool", [(tool, tool.label) for tool in (*EVIDENCE, Tool.DTI, Tool.POLICY)]),
        choice_of("available", [("False", "Could not be obtained")], "availability"),
    )

    def source(self, call: ToolCall) -> str:
        return str(call.result.get("source", ""))


@admin.register(Review, site=site)
class ReviewAdmin(RecordAdmin):
    summary = "What each underwriter was shown: the rules' findings and the agent's memo."
    time_field = "opened_at"
    detail_template = "compliance/review.html"
    list_display = ("when", "case", "round", "recommendation", "rules_recommendation", "version")
    list_filter = (Days, choice_of("recommendation", RECOMMENDATIONS))

    @admin.display(description="policy version")
    def version(self, review: Review) -> int:
        return review.policy_version_id


class PersonalRecordAdmin(RecordAdmin):
    search_help_text = "A case's whole reference, or a user name"

    def search(self, rows: QuerySet[Any], words: str) -> QuerySet[Any]:
        if with_reference(words) or Case.objects.filter(pk=words).exists():
            return super().search(rows, words)
        person = User.objects.filter(username__iexact=words).first()
        return rows.filter(self.concerning(person.username if person else words))

    def concerning(self, username: str) -> Q:
        return Q(actor=username)


DECISIONS = [
    (it.name, it.done) for it in ACTIONS.values() if it.answers_review and not it.decided_as
]


@admin.register(Decision, site=site)
class DecisionAdmin(PersonalRecordAdmin):
    summary = "How each review was answered, by whom and why."
    time_field = "decided_at"
    list_display = ("when", "case", "decided_by", "did", "countersigned_by", "override")
    list_filter = (
        Days,
        choice_of("action", DECISIONS),
        choice_of("override", Override.choices),
    )

    def concerning(self, username: str) -> Q:
        return Q(decided_by=username) | Q(countersigned_by=username)

    def labelled(self, row: Decision) -> dict[str, Any]:
        return (
            super().labelled(row)
            | {"action": self.did(row)}
            | _as_typed(row.command_id, "rationale")
        )

    @admin.display(description="action")
    def did(self, decision: Decision) -> str:
        return done(decision.action)


@admin.register(Command, site=site)
class CommandAdmin(PersonalRecordAdmin):
    summary = "Everything that anyone asked to have done to a case, the refused requests included."
    time_field = "submitted_at"
    list_display = ("when", "case", "actor", "asked", "status", "reason")
    list_filter = (
        Days,
        choice_of("status", [(it, it) for it in (Verdict.ACCEPTED, Verdict.REJECTED)]),
        choice_of("action", [(name, in_words(name)) for name in ACTIONS]),
    )

    def labelled(self, row: Command) -> dict[str, Any]:
        """An action's own label says that it was done, which a rejected command was not."""
        return (
            super().labelled(row)
            | {"action": self.asked(row)}
            | _as_typed(row.id, "rationale", "arguments")
        )

    @admin.display(description="action")
    def asked(self, command: Command) -> str:
        return in_words(command.action)


@admin.register(Event, site=site)
class EventAdmin(PersonalRecordAdmin):
    summary = "The audit trail: who did what, when and why."
    time_field = "at"
    list_display = ("when", "case", "kind", "actor", "why")
    list_filter = (Days, choice_of("kind", sorted(EventKind.choices, key=lambda choice: choice[1])))

    def get_queryset(self, request: HttpRequest) -> QuerySet[Event]:
        return with_typed_reason(super().get_queryset(request))

    def labelled(self, row: Any) -> dict[str, Any]:
        return super().labelled(row) | ({"reason": row.typed_reason} if row.typed_reason else {})

    def concerning(self, username: str) -> Q:
        """What they did, and what was done to their roles and limit."""
        return Q(actor=username) | Q(kind=EventKind.ROLES_CHANGED, data__user=username)

    @admin.display(description="reason")
    def why(self, event: Any) -> str:
        subject = event.data.get("user") or event.data.get("what")
        return Truncator(": ".join(filter(None, (subject, event.typed_reason)))).chars(120)
