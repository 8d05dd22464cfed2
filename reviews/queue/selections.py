"""The cases behind a number on the team page: `?cases=<kind>:<first day>:<last day>:<name>`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from django import forms
from django.db.models import Q
from django.utils.dateformat import format as formatted

from reviews.queue.paging import Run
from reviews.queue.tabs import CLOSED
from underwriting.cases.actions.deciding import DENY
from underwriting.cases.actions.offers import COUNTEROFFER
from underwriting.compliance.reports.decisions import APPROVALS, ON_THE_LOAN, last_decisions
from underwriting.compliance.reports.exceptions import loans_made, outside_policy
from underwriting.compliance.reports.tables import Scope
from underwriting.lending.codes import in_words
from underwriting.plumbing.fields import DayField
from underwriting.policy.versions import published_in_force

ANSWERS = {"approved": APPROVALS, "countered": (COUNTEROFFER.name,), "denied": (DENY.name,)}
# Each kind, in words.
KINDS = {
    "entered": "entered{days}",
    "due": "due{days}",
    "not_due": "with no legal deadline",
    "referred": "entered{days}, and referred by “{rule}”",
    "decided": "decided{by}{days}",
    "approved": "approved{by}{days}",
    "countered": "given a counteroffer{by}{days}",
    "denied": "denied{by}{days}",
    "closed": "closed{days}",
    "lent": "lent{days}",
    "exceptions": "lent outside policy{by}{days}",
}
EARLIEST, LATEST = date(1900, 1, 1), date(2999, 12, 31)


@dataclass(frozen=True)
class Selection:
    kind: str
    first_day: date | None = None
    last_day: date | None = None
    name: str = ""  # of the rule that referred them, or else of the person who decided

    def condition(self) -> Q:
        scope = self._scope
        match self.kind:
            case "entered":
                return Q(**scope.during("created_at"))
            case "due":
                return Q(due_on__range=(scope.first_day, scope.last_day))
            case "not_due":
                return Q(due_on=None)
            case "referred":
                referred = ~Q(referred_by=[])  # names the index
                return referred & Q(referred_by__contains=[self.name], **scope.during("created_at"))
            case "closed":
                return Q(**scope.during("closed_at"))
            case "lent":
                return loans_made(scope)
            case "exceptions":
                return outside_policy(scope)
        decided = last_decisions(scope).filter(action__in=ANSWERS.get(self.kind, ON_THE_LOAN))
        return Q(pk__in=decided.values("case"))

    def shortened(self, run: Run) -> Run:
        """A case that closed before the first day cannot match, so the search can stop there."""
        if run is not CLOSED or self.kind in ("due", "not_due"):
            return run
        return replace(run, condition=Q(closed_at__gte=self._scope.start))

    def in_words(self) -> str:
        rule = rule_labels([self.name])[self.name] if self.kind == "referred" else ""
        by = self.name and f" by {self.name}"
        return KINDS[self.kind].format(days=self._days_in_words(), by=by, rule=rule)

    def __str__(self) -> str:
        return ":".join(str(part or "") for part in vars(self).values()).rstrip(":")

    @property
    def _scope(self) -> Scope:
        return Scope(self.first_day or EARLIEST, self.last_day or LATEST, underwriter=self.name)

    def _days_in_words(self) -> str:
        first, last = (day and formatted(day, "M j") for day in (self.first_day, self.last_day))
        if first and last:
            return f" on {first}" if self.first_day == self.last_day else f" from {first} to {last}"
        return f" on or after {first}" if first else f" on or before {last}" if last else ""


class BoundSelection(forms.BoundField):
    def in_words(self) -> str:
        return "" if self.errors else self.form.cleaned_data[self.name].in_words()


class SelectionField(forms.CharField):
    bound_field_class = BoundSelection

    def clean(self, value: Any) -> Selection | None:
        if not value:
            return None
        parts: list[str] = super().clean(value).split(":", 3)
        kind, first, last, name = parts + [""] * (4 - len(parts))
        if kind not in KINDS:
            raise forms.ValidationError("There is no such kind of case.")
        day = DayField(required=False)
        return Selection(kind, day.clean(first), day.clean(last), name)


def rule_labels(names: Iterable[str]) -> dict[str, str]:
    """As the policy in force has them. A rule that it has dropped goes by its name."""
    labels = {}
    if version := published_in_force():
        policy = version.policy
        labels = {name: it.label for name, it in policy.rules_for(min(policy.limits)).items()}
    return {name: labels.get(name) or in_words(name) for name in names}
