"""Lists of the record that cost the same at any size: newest first, by index, never counted."""

from collections.abc import Iterable, Iterator
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import PAGE_VAR, ChangeList
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.text import capfirst

from underwriting.lending.deadlines import end_of_day, start_of_day
from underwriting.plumbing.fields import DayField
from underwriting.plumbing.search_box import words_in

LAST_PAGE = 100  # beyond it, narrowing the dates is quicker for everyone


class UncountedList(ChangeList):
    @property
    def words(self) -> str:
        """As they were typed into the search box."""
        return words_in(self.query)

    def get_ordering(self, request: HttpRequest, queryset: QuerySet[Any]) -> list[Any]:
        return list(self.model_admin.get_ordering(request))

    def get_results(self, request: HttpRequest) -> None:
        if not 1 <= self.page_num <= LAST_PAGE:
            raise IncorrectLookupParameters
        size = self.list_per_page
        found = list(self.queryset[(self.page_num - 1) * size : self.page_num * size + 1])
        self.result_list = found[:size]
        self.result_count = self.full_result_count = len(self.result_list)
        self.has_more = len(found) > size
        self.previous_page = self._link(self.page_num - 1)
        self.next_page = self.has_more and self._link(self.page_num + 1)

    def _link(self, page: int) -> str:
        return self.get_query_string({PAGE_VAR: page}) if 1 <= page <= LAST_PAGE else ""


class Days(admin.ListFilter):
    """A range of the lender's days, on the field that the list is ordered by."""

    title = "date"
    template = "compliance/days_filter.html"

    def __init__(self, request: HttpRequest, params: Any, model: Any, model_admin: Any) -> None:
        super().__init__(request, params, model, model_admin)
        self._field = model_admin.time_field
        self._given = {name: params.pop(name, [""])[-1] for name in self.expected_parameters()}

    def has_output(self) -> bool:
        return True

    def expected_parameters(self) -> list[Any]:
        return ["first", "last"]

    def choices(self, changelist: ChangeList) -> Iterator[Any]:
        kept = {name: value for name, value in changelist.params.items() if name not in self._given}
        yield self._given | {"kept": kept}

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        try:
            first, last = map(DayField(required=False).clean, self._given.values())
        except forms.ValidationError as error:
            raise IncorrectLookupParameters from error
        zone = timezone.get_default_timezone()
        if first:
            queryset = queryset.filter(**{f"{self._field}__gte": start_of_day(first, zone)})
        if last:
            queryset = queryset.filter(**{f"{self._field}__lt": end_of_day(last, zone)})
        return queryset


def choice_of(field: str, choices: Iterable[tuple[str, Any]], heading: str = "") -> Any:
    """A filter with fixed choices. Each must be common, or have an index."""

    class Choice(admin.SimpleListFilter):
        title, parameter_name = heading or field, field

        def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
            return offered

        def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
            if self.value() is None:
                return queryset
            if self.value() not in dict(offered):
                raise IncorrectLookupParameters
            return queryset.filter(**{field: self.value()})

    offered = [(str(value), capfirst(label)) for value, label in choices]
    return Choice
