"""Turning applications into queued cases."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from decimal import Decimal
from enum import Enum
from functools import cache
from hashlib import sha256
from types import TracebackType
from typing import NamedTuple, Self

from django.db import transaction
from django.db.models import Model
from django.utils import timezone

from underwriting.lending.application import Application
from underwriting.lending.deadlines import notice_due
from underwriting.lending.evidence import Supplied
from underwriting.lending.masking import Mask
from underwriting.models import (
    SYSTEM,
    Applicant,
    Case,
    Delivery,
    EventKind,
    Lane,
    Source,
    Tombstone,
    User,
    case_id_for,
)
from underwriting.policy.versions import NoPolicy, current_version, starter_policy
from underwriting.record import deliveries, rows
from underwriting.record.chain import log_installation_event, next_event, seal

CASES_PER_EVENT = 1000
_APPLICATION_FIELDS = [field.name for field in fields(Application)]


class Stored(Enum):
    ADDED = "added"
    ALREADY_THERE = "already there"


@dataclass(frozen=True)
class Refusal:
    column: str
    cause: str


class Draft(NamedTuple):
    """The rows that an application would become."""

    case: Case
    related: tuple[Model, ...]
    fingerprint: str
    names_applicant: bool  # in its reference


class Intake:
    """One transaction: nothing that is added is seen, or worked on, until the block ends."""

    def __init__(
        self, *, source: Source, entered_by: User | None = None, operator: str = ""
    ) -> None:
        """`operator` names whoever ran a command, for the audit trail."""
        self._source = source
        self._entered_by = entered_by.username if entered_by else ""
        self._actor = self._entered_by or operator or SYSTEM
        self._added: list[str] = []
        self._transaction = transaction.atomic()
        self._purposes: list[str] = []
        with suppress(NoPolicy):
            self._purposes = sorted(current_version().policy.limits)

    def __enter__(self) -> Self:
        self._transaction.__enter__()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            if error is None and self._added:
                self._announce()
        except BaseException as late:
            self._transaction.__exit__(type(late), late, late.__traceback__)
            raise
        self._transaction.__exit__(kind, error, traceback)

    def discard(self) -> None:
        """Forgets all that was added. Call it last."""
        self._added.clear()
        transaction.set_rollback(True)

    def add(self, applications: Sequence[Application]) -> list[Stored | Refusal]:
        """What became of each application, in order."""
        return self.store([self.draft(application) for application in applications])

    def store(self, drafts: Sequence[Draft]) -> list[Stored | Refusal]:
        ids = [draft.case.id for draft in drafts]
        purged = set(Tombstone.objects.filter(pk__in=ids).values_list("pk", flat=True))
        known = self._fingerprints(ids)
        results: list[Stored | Refusal] = []
        new: dict[str, int] = {}  # the position of each case that is to be added
        for position, (case, _, fingerprint, names_applicant) in enumerate(drafts):
            if case.id in purged:
                results.append(Refusal("reference", "this case was purged and cannot come back"))
            elif case.id in known:
                results.append(_compare(known[case.id], fingerprint))
            elif names_applicant:
                cause = "leave the applicant's name and address out of it, for analysts see it"
                results.append(Refusal("reference", cause))
            elif self._purposes and case.purpose not in self._purposes:
                choices = ", ".join(self._purposes)
                cause = f"“{case.purpose}” is not in the policy, which has {choices}"
                results.append(Refusal("purpose", cause))
            else:
                results.append(Stored.ADDED)
                known[case.id] = fingerprint
                new[case.id] = position

        inserted = rows.insert_new([drafts[position].case for position in new.values()])
        added = [case_id for case_id in new if case_id in inserted]
        rows.insert(row for case_id in added for row in drafts[new[case_id]].related)
        self._added += added
        if len(added) > 1:
            # Plans made while these tables were small, foreign-key checks' too, scan them whole.
            rows.execute("DISCARD PLANS")
        # Another intake stored these while we looked.
        for case_id, theirs in self._fingerprints(list(new.keys() - inserted)).items():
            results[new[case_id]] = _compare(theirs, known[case_id])
        return results

    def _fingerprints(self, ids: list[str]) -> dict[str, str]:
        first = Applicant.objects.filter(case_id__in=ids, position=Applicant.Position.FIRST)
        return dict(first.values_list("case_id", "fingerprint"))

    def draft(self, application: Application) -> Draft:
        """Uses no database, so another thread may draft while this one stores."""
        case_id, fingerprint = case_id_for(application.reference), _fingerprint(application)
        now = timezone.now()
        received_on = application.received_on or timezone.localdate(now)
        purpose = application.purpose
        # With no policy to hold it to, a purpose is free text. But no policy could ever cover a
        # masked one, and "major_purchase" gives away nothing about Ann Major.
        if not self._purposes and purpose not in _common_purposes():
            purpose = Mask(application.applicant_name, application.applicant_address)(purpose)
        supplied = Supplied.model_validate(application, from_attributes=True)
        case = Case(
            id=case_id,
            reference=application.reference,
            purpose=purpose,
            amount=application.amount,
            term_months=application.term_months,
            annual_rate=application.annual_rate,
            stated_annual_income=application.stated_annual_income,
            supplied=supplied.as_json(),
            received_on=received_on,
            source=self._source,
            entered_by=self._entered_by,
            created_at=now,
            status_since=now,
            due_on=notice_due(received_on),
        )
        applicant = Applicant(
            id=Applicant.id_for(case_id, Applicant.Position.FIRST),
            case_id=case_id,
            name=application.applicant_name,
            address=application.applicant_address,
            lender_id=application.applicant_id,
            fingerprint=fingerprint,
        )
        event = next_event(case, EventKind.RECEIVED, actor=self._actor, covers=(case, applicant))
        seal(case)
        lane = Lane.FORM if self._source == Source.FORM else Lane.BULK
        delivery = Delivery(case_id=case_id, lane=lane, due_at=now)
        return Draft(case, (applicant, event, delivery), fingerprint, _names_applicant(application))

    def _announce(self) -> None:
        for start in range(0, len(self._added), CASES_PER_EVENT):
            cases = self._added[start : start + CASES_PER_EVENT]
            data = {"source": self._source, "cases": cases}
            log_installation_event(EventKind.INTAKE, actor=self._actor, data=data)
        deliveries.notify()


@cache
def _common_purposes() -> frozenset[str]:
    return frozenset(starter_policy().limits)


def _names_applicant(application: Application) -> bool:
    """A reference cannot be masked. One word is no proof: Loan Nguyen may well have LOAN-7."""
    reference, name = application.reference, application.applicant_name
    if sum(map(str.isalpha, reference)) < 5:  # Most are numbers, and cost an import nothing.
        return False
    has_two_words = sum(sum(map(str.isalpha, word)) > 1 for word in name.split()) > 1
    mask = Mask(name if has_two_words else "", application.applicant_address)
    return mask.whole(reference) != reference


def _fingerprint(application: Application) -> str:
    """The same for 25000 and 25000.00, and unchanged when a column is added but not supplied."""
    supplied = [
        (name, f"{value.normalize():f}" if isinstance(value, Decimal) else str(value))
        for name in _APPLICATION_FIELDS
        if (value := getattr(application, name)) not in (None, "")
    ]
    return sha256(repr(supplied).encode()).hexdigest()[:32]


def _compare(stored: str, given: str) -> Stored | Refusal:
    if stored == given:
        return Stored.ALREADY_THERE
    return Refusal("reference", "a case with this reference already exists, with other content")
