"""Keeping a credit report in full, making it a case's evidence, and reading it back."""

import zlib
from dataclasses import dataclass, field
from hashlib import sha256

from underwriting.evidence.gathering import evidence_id, latest_evidence, record_report
from underwriting.evidence.smartapi.mismo import Unusable, for_reading
from underwriting.evidence.smartapi.report import read_file
from underwriting.lending.credit_figures import payable
from underwriting.lending.credit_lines import CreditLines
from underwriting.lending.evidence import SUPPLIED, CreditReport
from underwriting.lending.masking import Mask
from underwriting.lending.people import Person
from underwriting.models import SYSTEM, BureauReport, EventKind, Tool
from underwriting.plumbing import capped
from underwriting.record import encryption
from underwriting.record.applicants import identifiers_of, person_of
from underwriting.record.casefile import CaseFile
from underwriting.record.caserecord import CaseRecord

READING = capped.Caps(megabytes=512, seconds=10)


@dataclass(frozen=True)
class FullReport:
    summary: CreditReport
    lines: CreditLines = field(repr=False)
    original: bytes = field(default=b"", repr=False)


def read_attached(record: CaseRecord, content: bytes) -> FullReport:
    """A MISMO file that was pulled elsewhere. Raises Unusable or CannotDecrypt."""
    people = [person_of(applicant) for applicant in record.applicants]
    return read_within_caps(content, people, record.mask)


def read_within_caps(content: bytes, people: list[Person], mask: Mask) -> FullReport:
    """Raises Unusable. A small report with thousands of scores can take minutes to read."""
    try:
        summary, lines = capped.call(read_file, content, people, mask, caps=READING)
    except capped.OverCap as why:
        raise Unusable(str(why)) from None
    return FullReport(summary, lines, content)


def keep_report(file: CaseFile, report: FullReport, *, attached_by: str = "") -> BureauReport:
    case = file.case
    kept = BureauReport(
        id=f"{case.id}:report:{case.event_count + 1}",
        case_id=case.id,
        position=case.event_count + 1,
        attached_by=attached_by,
        summary=report.summary.as_json(),
        lines=report.lines.as_json(),
    )
    if report.original:
        kept.wrapped_key = encryption.new_key()
        kept.original = encryption.encrypt(kept.wrapped_key, zlib.compress(report.original))
        kept.original_sha256 = sha256(report.original).hexdigest()
    file.log(EventKind.REPORT_KEPT, kept, actor=attached_by or SYSTEM)
    return kept


def use_report(file: CaseFile, kept: BureauReport, call_id: str = "") -> None:
    """Makes it this round's credit evidence."""
    summary = CreditReport.model_validate(kept.summary)
    record_report(file, call_id or evidence_id(file, Tool.CREDIT), summary, kept_as=kept.id)
    before = file.case.adjustments_in_force
    if before.payoffs:
        # A ticked account now has this report's figures, or is no longer owed.
        owed = payable(kept.credit_lines)
        payoffs = (owed.get(each.account) if each.account else each for each in before.payoffs)
        after = before.model_copy(update={"payoffs": tuple(filter(None, payoffs))})
        file.case.adjustments = after.as_json()


def report_in_use(record: CaseRecord) -> BureauReport | None:
    """The one behind the latest credit evidence, if that came with its lines."""
    call = latest_evidence(record).get(Tool.CREDIT)
    if not (call and "report" in call.arguments):
        return None
    return BureauReport.objects.defer("original").get(pk=call.arguments["report"])


def is_about_the_applicants(record: CaseRecord) -> bool:
    """Whether the latest credit report is still theirs, though an SSN was corrected after it."""
    call = latest_evidence(record).get(Tool.CREDIT)
    if not call or call.result["source"] == SUPPLIED:
        return True
    try:
        former = [
            identifiers_of(then).ssn
            for now in record.applicants
            if (then := now.as_of(call.position)).identifiers != now.identifiers
            and identifiers_of(then).ssn != identifiers_of(now).ssn
        ]
        if former and not any(former) and (kept := report_in_use(record)) and kept.original:
            read_attached(record, original_of(kept))  # It had been matched by name alone.
    except (Unusable, encryption.CannotDecrypt):
        return False
    return not any(former)


def original_of(kept: BureauReport) -> bytes:
    """Byte for byte. Raises CannotDecrypt."""
    return zlib.decompress(encryption.decrypt(kept.wrapped_key, kept.original))


def original_for_reading(kept: BureauReport) -> str:
    """For a person, so without whole taxpayer numbers or birth dates. Raises CannotDecrypt."""
    return for_reading(original_of(kept))
