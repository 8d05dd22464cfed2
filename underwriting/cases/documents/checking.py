"""An underwriter's checks on a case's documents, and the memo that tells of them.

No text here holds a name or anything else that a document says in words, so all of it may be
stored in `agent_ops`. What is stored there cannot be taken back when a document is withdrawn, so
it quotes a figure only once a person has confirmed it.
"""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import chain

from django.db.models import Q
from django.utils import timezone
from django.utils.functional import cached_property

from underwriting.cases.documents.worksheet import Part, Worksheet
from underwriting.evidence.gathering import facts_of
from underwriting.lending.income import FIGURE_LABELS, W2, PayStub, show_figure
from underwriting.lending.income_checks import (
    FROM_THE_SOURCE,
    Check,
    applicant_checks,
    document_checks,
    income_checks,
    total_against_stated,
    w2_age,
)
from underwriting.lending.money import dollars
from underwriting.lending.people import same_person
from underwriting.lending.worksheet import Entry, income_lines, one_for_each_job, yearly_income
from underwriting.models import Applicant, Document, DocumentReading

SUBJECTS = {
    "net_pay": "net pay",
    "social_security": "Social Security",
    "medicare": "Medicare",
    "year_to_date": "the year to date",
    "name": "the name",
    "age": "the stub’s age",
    "stub_against_stated": "stubs with stated income",
    "w2_against_stated": "W-2s with stated income",
    "stub_against_w2": "stubs with W-2s",
    "total_against_stated": "the total with stated income",
    "w2_age": "the W-2’s year",
    "reuse": "use on another applicant’s case",
}
MOST_OTHER_CASES = 20  # that are looked at for each document


class CheckedWorksheet(Worksheet):
    @cached_property
    def checks(self) -> dict[str, list[Check]]:
        """By part. They are made on the figures as a person last fixed them."""
        counted = {entry.part: entry for entry in self.entries}
        return {
            key: list(self._check(part, counted.get(key) or self.as_read.get(key)))
            for key, part in self.parts.items()
            if part.index or key in counted or not part.filed.parts
        }

    @cached_property
    def income_checks(self) -> list[Check]:
        """Stated income is the household's. Stubs are held only against the same person's W-2s."""
        people = sorted({entry.applicant for entry in self.entries})
        theirs = [[each for each in self.entries if each.applicant == one] for one in people]
        stubs = [
            [PayStub(**e.figures) for e in one_for_each_job(own, "pay_stub")] for own in theirs
        ]
        w2s = [[W2(**e.figures) for e in one_for_each_job(own, "w2")] for own in theirs]
        made: list[Check | None] = []
        if all(stubs):
            made += income_checks([*chain(*stubs)], [], self.stated_income)
        if all(w2s):
            made += income_checks([], [*chain(*w2s)], self.stated_income)
        if not made and all(map(income_lines, theirs)) and theirs:
            made.append(total_against_stated(yearly_income(self.entries), self.stated_income))
        for own_stubs, own_w2s in zip(stubs, w2s, strict=True):
            made += income_checks(own_stubs, own_w2s, None)
            made += [w2_age(form, self.case.received_on) for form in own_w2s[:1]]
        return [check for check in made if check]

    @cached_property
    def stated_income(self) -> Decimal:
        return facts_of(self.record).stated_annual_income

    @cached_property
    def disagreements(self) -> list[str]:
        by_part = [
            f"{self.parts[key].label}: {check.text}"
            for key, checks in self.checks.items()
            for check in checks
            if not check.agrees
        ]
        return by_part + [check.text for check in self.income_checks if not check.agrees]

    @cached_property
    def memo(self) -> str:
        """For the page. Empty until there is something to tell."""
        return self._memo(self._income(quoting=True), self.disagreements)

    @cached_property
    def memo_to_store(self) -> str:
        """The same, without the figures that nobody has confirmed."""
        confirmed = {entry.part for entry in self.confirmed.entries} if self.confirmed else set()
        told: list[str] = []
        for key, checks in self.checks.items():
            label, failed = self.parts[key].label, [it for it in checks if not it.agrees]
            quoted = [f"{label}: {check.text}" for check in failed]
            told += quoted if key in confirmed else [_subjects(label, failed)]
        failed = [check for check in self.income_checks if not check.agrees]
        quoted = [check.text for check in failed]
        told += [_subjects("Income", failed)] if self.awaits_confirming else quoted
        return self._memo(self._income(quoting=False), filter(None, told))

    def _memo(self, income: str, disagreements: Iterable[str]) -> str:
        if len(self.unread) == len(self.files) and not self.confirmed:
            return ""
        every = [*(check for part in self.checks.values() for check in part), *self.income_checks]
        failed = {check.name for check in every if not check.agrees}
        agreed = (SUBJECTS[check.name] for check in every if check.name not in failed)
        wanted = [check.ask_for for check in every if check.ask_for]
        if not any(entry.kind == "pay_stub" for entry in self.entries):
            wanted.append("A recent pay stub in the applicant’s name")
        paragraphs = [
            " ".join([income, _listed("These agree", agreed, ", ")]).strip(),
            " ".join(["These do not agree.", *disagreements]) if failed else "",
            _listed("Ask for", (item[0].lower() + item[1:] for item in wanted), "; "),
        ]
        return "\n\n".join(filter(None, paragraphs))

    def _income(self, *, quoting: bool) -> str:
        """`quoting` gives the amount even if it is not confirmed."""
        if not self.entries:
            return "No pay stub or W-2 of the applicant’s was found in the documents."
        if any(entry.yearly is None for entry in self.entries):
            return "The documents lack a figure or the pay frequency, which the worksheet asks for."
        shown = f"The documents show {dollars(yearly_income(self.entries))} a year"
        if self.confirmed and not self.awaits_confirming:
            return f"{shown}, as {self.confirmed.by} confirmed."
        if quoting:
            return f"{shown}, which counts once it is confirmed."
        return "The documents’ figures count once they are confirmed."

    def _check(self, part: Part, entry: Entry | None) -> Iterator[Check]:
        if entry:
            values, read = entry.values, self.as_read.get(part.key)
            if part.values and read and read.kind == entry.kind:
                values = part.values.model_copy(update=entry.figures)
                yield from _changed_by_hand(read, entry)
            applicant = self.record.applicants[entry.applicant - 1]
            yield from document_checks(values)
            yield from applicant_checks(
                values, applicant.name, self.case.received_on, timezone.localdate()
            )
            yield from _doubts(part, entry)
        if self.other_cases(part):
            text = "The same document is on another applicant’s case."
            yield Check(name="reuse", agrees=False, text=text, ask_for=FROM_THE_SOURCE)

    def other_cases(self, part: Part) -> list[str]:
        """The references of other people's cases that have this file, or these same figures."""
        if part.key not in self._other_cases:
            self._other_cases[part.key] = self._find_other_cases(part)
        return self._other_cases[part.key]

    @cached_property
    def _other_cases(self) -> dict[str, list[str]]:
        return {}

    @cached_property
    def _seen_elsewhere(self) -> set[str]:
        """Hashes and fingerprints that other cases have too. Few do, so all are asked at once."""
        hashes = [filed.document.sha256 for filed in self.files]
        fingerprints = [it for part in self.parts.values() if (it := part.found.fingerprint)]
        copies = Document.objects.filter(sha256__in=hashes, withdrawn=False).exclude(case=self.case)
        alike = DocumentReading.objects.filter(fingerprints__overlap=fingerprints)
        theirs = alike.exclude(case=self.case).values_list("fingerprints", flat=True)
        return {*copies.values_list("sha256", flat=True).distinct(), *chain(*theirs.distinct())}

    def _find_other_cases(self, part: Part) -> list[str]:
        if self._seen_elsewhere.isdisjoint((part.filed.document.sha256, part.found.fingerprint)):
            return []
        alike = Q(sha256=part.filed.document.sha256)
        if fingerprint := part.found.fingerprint:
            readings = DocumentReading.objects.filter(fingerprints__contains=[fingerprint])
            alike |= Q(pk__in=list(readings.values_list("pk", flat=True)[:MOST_OTHER_CASES]))
        copies = Document.objects.filter(alike, withdrawn=False).exclude(case=self.case)
        people = Applicant.objects.filter(case__in=copies.values("case")[:MOST_OTHER_CASES])
        references, ours = set(), set()
        for reference, name, lender_id in people.values_list(
            "case__reference", "name", "lender_id"
        ):
            references.add(reference)
            if any(_is_same(each, name, lender_id) for each in self.record.applicants):
                ours.add(reference)
        return sorted(references - ours)


def _is_same(applicant: Applicant, name: str, lender_id: str) -> bool:
    if applicant.lender_id and lender_id:
        return applicant.lender_id == lender_id
    return same_person(applicant.name, name)


def _doubts(part: Part, entry: Entry) -> Iterator[Check]:
    """The reader's own warnings, and what could not be checked. Neither may pass for agreement."""
    if not part.values:
        return
    checked = {check.text for check in document_checks(part.values)}
    texts = [warning for warning in part.found.warnings if warning not in checked]
    if not part.values.employee_name:
        texts.append("No employee’s name was read, so it may not be the applicant’s.")
    if not (entry.pay_date or entry.tax_year):
        texts.append("No date was read, so it may be old.")
    yield from (Check(name="doubt", agrees=False, text=text) for text in texts)


def _changed_by_hand(read: Entry, entry: Entry) -> Iterator[Check]:
    """Typing over a figure can make a failed check pass, so the change is itself told."""
    for name, was in read.figures.items():
        if was is not None and was != (now := entry.figures[name]):
            before, after = show_figure(was), show_figure(now)
            text = f"{FIGURE_LABELS[name]} was read as {before}, and changed by hand to {after}."
            yield Check(name="changed", agrees=False, text=text)


def _subjects(title: str, checks: Iterable[Check]) -> str:
    return _listed(title, (SUBJECTS.get(check.name, "other details") for check in checks), ", ")


def _listed(title: str, items: Iterable[str], between: str) -> str:
    text = between.join(dict.fromkeys(items))
    return text and f"{title}: {text}."
