"""A case's documents, laid out as the stubs and W-2s that its income may rest on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from django.utils.functional import cached_property
from pydantic import ValidationError

from underwriting.evidence.documents import found
from underwriting.evidence.documents.found import DocumentKind, Reading
from underwriting.lending.income import W2, PayStub, pay_frequency
from underwriting.lending.income_checks import frequency_borne_out
from underwriting.lending.jobs import same_job
from underwriting.lending.people import same_person
from underwriting.lending.worksheet import TYPED_FIGURES, Entry, is_from_a_former_job, yearly_income
from underwriting.models import Document
from underwriting.record.caserecord import CaseRecord

KIND_LABELS = {"pay_stub": "Pay stub", "w2": "W-2", "other": "Other"}


@dataclass(frozen=True)
class Filed:
    """A document that has not been withdrawn."""

    document: Document
    name: str
    reading: Reading | None  # None until a worker has read it

    @property
    def number(self) -> int:
        return self.document.number

    @cached_property
    def parts(self) -> list["Part"]:
        read = self.reading.documents if self.reading else ()
        return [Part(self, index, each) for index, each in enumerate(read, start=1)]

    @property
    def blank(self) -> "Part":
        """For typing the figures of a file that has not been read."""
        pages = tuple(range(1, self.document.pages + 1))
        return Part(self, 0, found.Document(kind=DocumentKind.OTHER, pages=pages))


@dataclass(frozen=True)
class Part:
    """One stub, W-2 or run of other pages in a file."""

    filed: Filed
    index: int
    found: found.Document

    @property
    def key(self) -> str:
        return f"{self.filed.number}.{self.index}"

    @property
    def label(self) -> str:
        page = f", page {self.found.pages[0]}" if len(self.filed.parts) > 1 else ""
        return f"Document {self.filed.number}{page}"

    @property
    def kind_label(self) -> str:
        return KIND_LABELS[self.found.kind]

    @cached_property
    def values(self) -> PayStub | W2 | None:
        return self.found.values()

    @property
    def employer(self) -> str | None:
        return self.values.employer if self.values else None

    def shares_job_with(self, other: "Part") -> bool:
        return bool(self.values and other.values and same_job(self.values, other.values))

    @property
    def figures(self) -> dict[str, Any]:
        """Those that a person may fix, as they were read."""
        figures = {
            name: getattr(self.values, name) for name in TYPED_FIGURES.get(self.found.kind, ())
        }
        if isinstance(self.values, PayStub):
            figures["frequency"] = pay_frequency(self.values)
        return figures


class Worksheet:
    """A case without documents costs no query."""

    def __init__(self, record: CaseRecord) -> None:
        self.record, self.case = record, record.case
        self.confirmed = record.case.income_as_confirmed

    @cached_property
    def files(self) -> list[Filed]:
        case = self.case
        if not case.document_count:
            return []
        documents = list(case.documents.filter(withdrawn=False).order_by("number"))
        names = dict(case.document_files.values_list("id", "name"))
        results = case.document_readings.values_list("id", "result")
        readings = {key: Reading.model_validate(result) for key, result in results}
        return [Filed(each, names.get(each.id, ""), readings.get(each.id)) for each in documents]

    @property
    def unread(self) -> list[Filed]:
        return [filed for filed in self.files if filed.reading is None]

    @cached_property
    def parts(self) -> dict[str, Part]:
        """By key. It has each file's blank too, whether or not that is needed."""
        return {part.key: part for filed in self.files for part in (filed.blank, *filed.parts)}

    @cached_property
    def as_read(self) -> dict[str, Entry]:
        """Each stub and W-2, given to the applicant whom it names and grouped by job."""
        entries: dict[str, Entry] = {}
        for part in self.parts.values():
            if part.values is None:
                continue
            applicant = self._whose(part)
            jobs = (
                earlier.job
                for key, earlier in entries.items()
                if earlier.applicant == applicant and part.shares_job_with(self.parts[key])
            )
            place = {"part": part.key, "kind": part.found.kind.value, "applicant": applicant}
            entries[part.key] = _entry(place | {"job": next(jobs, part.key)}, part.figures)
        return entries

    def _whose(self, part: Part) -> int:
        """If it names neither applicant, it goes with its job's other documents."""
        alike = (other for other in self.parts.values() if part.shares_job_with(other))
        return next(filter(None, map(self.applicant_named_on, chain([part], alike))), 1)

    def applicant_named_on(self, part: Part) -> int | None:
        name = part.values.employee_name if part.values else None
        named = (each for each in self.record.applicants if name and same_person(name, each.name))
        return next((applicant.position for applicant in named), None)

    @cached_property
    def entries(self) -> list[Entry]:
        """The stubs and W-2s that count: those confirmed, and those that have come since.

        A new one is left out if it names someone else or is from a former job.
        """
        confirmed = self.confirmed
        counted = confirmed.entries if confirmed else ()
        seen = {*(entry.part for entry in counted), *(confirmed.left_out if confirmed else ())}
        new = [
            entry
            for entry in self.as_read.values()
            if seen.isdisjoint((entry.part, self.parts[entry.part].filed.blank.key))
            and self._counts_unasked(entry)
        ]
        known = list(map(self._in_a_known_job, counted))
        return known + [self._in_a_typed_job(entry, known) for entry in new]

    @property
    def awaits_confirming(self) -> bool:
        return len(self.entries) > len(self.confirmed.entries if self.confirmed else ())

    def is_raised(self, entries: Sequence[Entry]) -> bool:
        """Whether these entries give more income than the reader found.

        A person can raise it by typing a figure, by counting a document, or by leaving one out.
        """
        read = list(self._borne_out(entries))
        counted = {entry.part for entry in entries}
        passed_over = [
            entry
            for entry in self.as_read.values()
            if entry.part not in counted
            and self._counts_unasked(entry)
            and not any(_is_later_stub(each, entry) for each in read)
        ]
        return yearly_income(entries) > min(yearly_income(read), yearly_income(read + passed_over))

    def _borne_out(self, entries: Sequence[Entry]) -> Iterator[Entry]:
        for entry in entries:
            read = self.as_read.get(entry.part)
            if not read or not self._counts_unasked(read):
                continue
            if isinstance(stub := read.values, PayStub) and not read.frequency:
                frequency = frequency_borne_out(stub, entry.frequency)
                read = read.model_copy(update={"frequency": frequency})
            yield read

    def _counts_unasked(self, read: Entry) -> bool:
        is_a_strangers = self._names_a_stranger(self.parts[read.part])
        return not is_a_strangers and not is_from_a_former_job(read, self.as_read.values())

    def _names_a_stranger(self, part: Part) -> bool:
        return bool(part.values and part.values.employee_name) and not self.applicant_named_on(part)

    def _in_a_known_job(self, entry: Entry) -> Entry:
        """Moves an entry to another job if the document that named its job has been withdrawn."""
        if entry.job in self.parts:
            return entry
        read = self.as_read.get(entry.part)
        return entry.model_copy(update={"job": read.job if read else entry.part})

    def _in_a_typed_job(self, entry: Entry, counted: Sequence[Entry]) -> Entry:
        """Puts a newly read entry in a job that was typed by hand, if there is one.

        A typed job has no employer to compare, so it may be the same job, and must not count twice.
        """
        jobs = [each.job for each in counted if each.applicant == entry.applicant]
        typed = [job for job in jobs if job not in self.as_read]
        return (
            entry.model_copy(update={"job": typed[0]}) if typed and entry.job not in jobs else entry
        )


def _is_later_stub(one: Entry, other: Entry) -> bool:
    """At the same job, so that it may show a raise."""
    is_same_job = (one.applicant, one.job) == (other.applicant, other.job)
    return bool(is_same_job and one.pay_date and other.pay_date and one.pay_date > other.pay_date)


def _entry(place: dict[str, Any], figures: dict[str, Any]) -> Entry:
    """Without any figure that is out of bounds, which is left for a person to type."""
    try:
        return Entry(**place, **figures)
    except ValidationError as error:
        unfit = {fault["loc"][0] for fault in error.errors()}
        return Entry(**place, **{name: figures[name] for name in figures.keys() - unfit})
