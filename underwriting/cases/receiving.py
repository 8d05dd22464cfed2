"""Turning applications into queued cases."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache
from operator import attrgetter
from types import TracebackType
from typing import Any, Self

from django.db import transaction
from django.db.models import Model
from django.utils import timezone

from underwriting.cases.recognizing import (
    SECRET,
    Accepted,
    Draft,
    Refusal,
    Stored,
    fingerprint_of,
    judge,
    without_formats,
)
from underwriting.lending.application import Application
from underwriting.lending.coherence import incoherences
from underwriting.lending.deadlines import notice_due
from underwriting.lending.evidence import Supplied
from underwriting.lending.facts import Adjustments
from underwriting.lending.figures import CO
from underwriting.lending.masking import Mask
from underwriting.lending.own_text import Texts, set_aside
from underwriting.lending.people import Identifiers
from underwriting.lending.policy import Policy
from underwriting.lending.purposes import is_ordinary
from underwriting.models import (
    SYSTEM,
    UNLISTED,
    Applicant,
    Case,
    Delivery,
    EventKind,
    Lane,
    Source,
    StatusChange,
    User,
    case_id_for,
)
from underwriting.plumbing.prepared import execute
from underwriting.policy.errors import NoPolicy
from underwriting.policy.versions import current_policy, starter_policy
from underwriting.record import deliveries, rows
from underwriting.record.applicants import set_identifiers
from underwriting.record.chain import log_installation_event, next_event, seal
from underwriting.record.marks import marks_for
from underwriting.record.notes import next_note
from underwriting.record.own_texts import rows_for

CASES_PER_EVENT = 1000
_APPLICATION_FIELDS = [field.name for field in fields(Application)]
_read_fields = attrgetter(*_APPLICATION_FIELDS)
_NOT_DIGITS = re.compile(r"\D")


class Intake:
    """Takes applications in, as a `with` block.

    The block is one transaction, so no case is seen or assessed until it ends.
    """

    def __init__(
        self, *, source: Source, entered_by: User | None = None, operator: str = ""
    ) -> None:
        """`operator` is an API token, or whoever ran a command, perhaps for `entered_by`."""
        self._source = source
        self._entered_by = entered_by.username if entered_by else operator
        self._actor = operator or self._entered_by or SYSTEM
        self._checked: Accepted = {}
        self._added: list[str] = []
        self._transaction = transaction.atomic()
        self._policy: Policy | None = None
        with suppress(NoPolicy):
            self._policy = current_policy()
        self._purposes = sorted(self._policy.limits) if self._policy else []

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
        results = judge(drafts, earlier={})
        new = {at: drafts[at] for at, result in enumerate(results) if result is Stored.ADDED}
        inserted = rows.insert_new([draft.case for draft in new.values()])
        added = [draft for draft in new.values() if draft.case.id in inserted]
        rows.insert(row for draft in added for row in draft.related)
        self._added += [draft.case.id for draft in added]
        if len(added) > 1:
            # Postgres keeps the plans that it made while these tables were small, and those scan
            # the whole table. That includes its checks of foreign keys.
            execute("DISCARD PLANS")
        for position, draft in new.items():
            if draft.case.id not in inserted:  # Another intake stored it while we looked.
                [results[position]] = judge([draft], earlier={})
        return results

    def check(self, drafts: Sequence[Draft]) -> list[Stored | Refusal]:
        """What `store` would answer, had it stored all that was checked before. Writes nothing."""
        return judge(drafts, self._checked)

    def policy_purpose(self, purpose: str) -> str | None:
        """The policy's name for a purpose, however it is spaced. With no policy, any will do."""
        if purpose in self._purposes:
            return purpose
        known = self._purposes or sorted(_common_purposes())
        alike = (name for name in known if name.replace("_", "") == purpose.replace("_", ""))
        return next(alike, None if self._purposes else purpose)

    def all_refusals(self, values: Mapping[str, Any], first: Refusal | None) -> list[Refusal]:
        """`first`, and all else that is wrong with an application's values. Some may be missing."""
        return list(dict.fromkeys(filter(None, (first, *self._objections(values)))))

    def _objections(self, values: Mapping[str, Any]) -> Iterator[Refusal]:
        reference, purpose = values.get("reference", ""), values.get("purpose", "")
        if any(_names_applicant(reference, name, address) for name, address in _people(values)):
            cause = "leave the applicant's name and address out of it, for analysts see it"
            yield Refusal("reference", cause)
        if _has_ssn(reference, values):
            yield Refusal("reference", "leave the applicant's SSN out of it, for analysts see it")
        if purpose and not self.policy_purpose(purpose):
            choices = ", ".join(self._purposes)
            yield Refusal("purpose", f"“{purpose}” is not in the policy, which has {choices}")
        yield from (Refusal(*fault) for fault in incoherences(values))
        purpose = self.policy_purpose(purpose)
        if (
            values.get("payoffs")
            and purpose
            and self._policy
            and not self._policy.pays_off_debts(purpose)
        ):
            yield Refusal("payoffs", "under the policy, a loan for this purpose pays off no debts")

    def draft(self, application: Application, bare_ids: Mapping[str, str] | None = None) -> Draft:
        """Uses no database, so another thread may draft while this one stores.

        `bare_ids` are its ids without their cells' formats, as they may have come before.
        """
        purpose = self.policy_purpose(application.purpose) or application.purpose
        if purpose != application.purpose:
            application = replace(application, purpose=purpose)
        values = _given(application)
        case_id, fingerprint = case_id_for(application.reference), fingerprint_of(values)
        now = timezone.now()
        received_on = application.received_on or timezone.localdate(now)
        is_free_text = not self._purposes and not is_ordinary(purpose)
        supplied = Supplied.model_validate(values, extra="ignore")
        if supplied.may_need_masking:
            supplied = supplied.masked(_mask(values))
        texts: Texts = {}
        if supplied.fields:
            supplied, texts = set_aside(supplied, _mask(values), fingerprint, self._policy)
        case = Case(
            id=case_id,
            reference=application.reference,
            purpose=UNLISTED if is_free_text else purpose,
            amount=application.amount,
            term_months=application.term_months,
            annual_rate=application.annual_rate,
            stated_annual_income=application.stated_annual_income,
            supplied=supplied.as_json(),
            adjustments=Adjustments(payoffs=supplied.payoffs).as_json() if supplied.payoffs else {},
            received_on=received_on,
            source=self._source,
            entered_by=self._entered_by,
            created_at=now,
            status_since=now,
            due_on=notice_due(received_on),
        )
        applicants = [
            Applicant(
                id=Applicant.id_for(case_id, position),
                case_id=case_id,
                position=position,
                name=values[f"{whose}applicant_name"],
                address=values.get(f"{whose}applicant_address", ""),
                lender_id=values.get(f"{whose}applicant_id", ""),
                fingerprint="" if whose else fingerprint,
            )
            for position, whose in enumerate(_prefixes(values), 1)
        ]
        identifiers = [] if SECRET.isdisjoint(values) else _identifiers(values)
        for applicant, theirs in zip(applicants, identifiers, strict=False):
            if theirs:
                set_identifiers(applicant, theirs)
        personal: list[Model] = [*applicants, *rows_for(case_id, texts)]
        if is_free_text:
            personal.append(next_note(case, purpose))
        queued = StatusChange.latest_of(case)
        event = next_event(case, EventKind.RECEIVED, actor=self._actor, covers=(case, *personal))
        seal(case)
        lane = Lane.FORM if self._source == Source.FORM else Lane.BULK
        in_line_since = now - deliveries.AHEAD_OF_IMPORTS if self._source == Source.API else now
        delivery = Delivery(case_id=case_id, lane=lane, due_at=in_line_since)
        objections = self._objections(values)
        related = (*personal, event, delivery, queued)
        others = without_formats(values, bare_ids) if bare_ids else {}
        return Draft(case, related, fingerprint, identifiers, next(objections, None), others)

    def _announce(self) -> None:
        deliveries.notify()  # First: from the next line on, other intakes wait for this one.
        for start in range(0, len(self._added), CASES_PER_EVENT):
            cases = self._added[start : start + CASES_PER_EVENT]
            data = {"source": self._source, **marks_for(EventKind.INTAKE, cases)}
            log_installation_event(EventKind.INTAKE, actor=self._actor, data=data)


@cache
def _common_purposes() -> frozenset[str]:
    return frozenset(starter_policy().limits)


def _names_applicant(reference: str, name: str, address: str) -> bool:
    """Whether the reference holds the applicant's name or address, which analysts would see.

    One word of the name is not enough: someone named Loan Nguyen may well have LOAN-7.
    """
    if sum(map(str.isalpha, reference)) < 5:  # Most are numbers, and cost an import nothing.
        return False
    has_two_words = sum(sum(map(str.isalpha, word)) > 1 for word in name.split()) > 1
    mask = Mask(name if has_two_words else "", address)
    return mask.whole(reference) != reference


def _has_ssn(reference: str, values: Mapping[str, Any]) -> bool:
    given = filter(None, (values.get("ssn"), values.get("co_ssn")))
    return any(_NOT_DIGITS.sub("", ssn) in _NOT_DIGITS.sub("", reference) for ssn in given)


def _given(application: Application) -> dict[str, Any]:
    """The columns that are not empty, in order."""
    pairs = zip(_APPLICATION_FIELDS, _read_fields(application), strict=True)
    return {name: value for name, value in pairs if value is not None and value != ""}


def _prefixes(values: Mapping[str, Any]) -> tuple[str, ...]:
    """What each applicant's columns begin with."""
    return ("", CO) if values.get("co_applicant_name") else ("",)


def _people(values: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [
        (values.get(f"{whose}applicant_name", ""), values.get(f"{whose}applicant_address", ""))
        for whose in _prefixes(values)
    ]


def _identifiers(values: Mapping[str, Any]) -> list[Identifiers]:
    return [
        Identifiers(values.get(f"{whose}ssn", ""), values.get(f"{whose}date_of_birth"))
        for whose in _prefixes(values)
    ]


def _mask(values: Mapping[str, Any]) -> Mask:
    (name, *other_names), addresses = zip(*_people(values), strict=True)
    return Mask(name, *addresses, other_names=other_names)
