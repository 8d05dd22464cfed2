"""The examiner file: everything about one case, as a document and as the JSON behind it."""

from contextlib import suppress
from hashlib import sha256
from typing import Any

from django.conf import settings
from django.db.models import Model
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.html import escape
from django.utils.safestring import mark_safe
from django.utils.text import get_valid_filename
from pydantic_core import to_json

from underwriting.cases.conditions import as_typed, conditions_of, exceptions_as_typed
from underwriting.cases.typed_text import with_typed_reason
from underwriting.compliance.audit.snapshot import snapshot
from underwriting.compliance.audit.summary import application_of, standing_of
from underwriting.compliance.audit.verify import verify_cases, verify_policy
from underwriting.evidence.bureau_reports import original_for_reading
from underwriting.models import (
    EVIDENCE,
    Applicant,
    BureauReport,
    Case,
    DocumentFile,
    EventKind,
    Notice,
    PolicyVersion,
    TypedCommand,
)
from underwriting.record import rows
from underwriting.record.applicants import identifiers_in_words
from underwriting.record.encryption import CannotDecrypt
from underwriting.record.own_texts import in_full
from underwriting.record.readings import log_reading

STYLES = settings.ASSETS / "static" / "compliance" / "record.css"


def examiner_file(case_id: str, *, actor: str) -> tuple[str, dict[str, bytes]]:
    """A name for the folder, and its files by name. Raises Case.DoesNotExist."""
    log_reading(case_id, EventKind.EXPORTED, actor=actor, what="examiner file")
    made_at = timezone.localtime()
    with snapshot():
        case = Case.objects.get(pk=case_id)
        record = _record(case)
        contents = dict(case.document_files.values_list("id", "content"))
        problems = verify_cases([case.id]) + [
            problem for version in record["policy_versions"] for problem in verify_policy(version)
        ]
    heading = {
        "made_at": made_at,
        "made_by": actor,
        "chain_check": {"intact": not problems, "problems": list(map(str, problems))},
    }
    data = {name: list(map(_as_json, found)) for name, found in record.items()}
    first_applicant = next(iter(data["applicants"]), None)
    whole = heading | {"case": _as_json(case), "applicant": first_applicant} | data
    files = {"record.json": to_json(whole, indent=2)}
    files |= {f"notice-{notice.number}.pdf": bytes(notice.pdf) for notice in record["notices"]}
    kept = (document for document in record["documents"] if document.id in contents)
    files |= {document.export_name: bytes(contents[document.id]) for document in kept}
    files |= {_file_of(kept): _original(kept) for kept in record["credit_reports"] if kept.original}
    heading["json_sha256"] = sha256(files["record.json"]).hexdigest()
    name = get_valid_filename(f"examiner-{case.reference}-{made_at:%Y%m%d-%H%M%S}")
    return name, {"examiner-file.html": _document(case, record, heading).encode(), **files}


def _record(case: Case) -> dict[str, list[Any]]:
    reviews = list(case.reviews.order_by("round"))
    versions = {review.policy_version_id for review in reviews} | {case.policy_version_id or 0}
    return {
        "applicants": list(case.applicants.order_by("position")),
        "policy_versions": list(PolicyVersion.objects.filter(pk__in=versions).order_by("number")),
        "tool_calls": list(case.tool_calls.order_by("position")),
        "credit_reports": list(case.bureau_reports.order_by("position")),
        "messages": list(case.messages.order_by("position")),
        "agent_turns": list(case.turns.order_by("round")),
        "reviews": reviews,
        "commands": list(case.commands.order_by("submitted_at")),
        "commands_as_typed": list(TypedCommand.objects.filter(command__case=case)),
        "decisions": list(case.decisions.order_by("decided_at")),
        "notes": list(case.notes.order_by("position")),
        "own_texts": list(case.own_texts.order_by("id")),
        "documents": list(case.documents.order_by("number")),
        "document_files": list(case.document_files.order_by("id")),
        "document_readings": list(case.document_readings.order_by("id")),
        "notice_facts": list(case.notice_facts.order_by("position")),
        "notices": list(case.notices.order_by("number")),
        "quality_reviews": list(case.quality_reviews.order_by("drawn_at")),
        "quality_answers": list(case.quality_answers.order_by("answered_at")),
        "quality_findings": list(case.quality_findings.order_by("noted_at")),
        "status_changes": list(case.status_changes.order_by("sequence")),
        "events": list(with_typed_reason(case.events.order_by("number"))),
    }


def _as_json(row: Model) -> dict[str, Any]:
    if isinstance(row, DocumentFile):  # its content is a file of its own
        return rows.values(row, ("id", "case_id", "name"))
    values = rows.values(row)
    if isinstance(row, Notice):
        values["pdf"] = {"file": f"notice-{row.number}.pdf", "sha256": sha256(row.pdf).hexdigest()}
    elif isinstance(row, Applicant):
        values["identifiers"] = identifiers_in_words(row)
    elif isinstance(row, BureauReport):
        values["original"] = _file_of(row) if row.original else None
    values.pop("wrapped_key", None)
    return values


def _file_of(report: BureauReport) -> str:
    """Named as text, so that nothing in it runs when it is opened."""
    return f"credit-report-{report.position}.txt"


def _original(report: BureauReport) -> bytes:
    try:
        return original_for_reading(report).encode()
    except CannotDecrypt as why:
        return f"The original cannot be read: {why}.".encode()


def _document(case: Case, record: dict[str, list[Any]], heading: dict[str, Any]) -> str:
    """Reads stored JSON without validating it, so that a tampered case can still be exported."""
    context = heading | record | {"case": case, "rounds": _rounds(record)}
    context |= {"conditions": case.conditions, "exceptions": case.exceptions}
    with suppress(ValueError, LookupError, TypeError, StopIteration):  # tampered with
        context["conditions"] = typed = as_typed(conditions_of(case))
        context["exceptions"] = exceptions_as_typed(case, typed)
    context |= {"application": application_of(case), "standing": standing_of(case)}
    context["evidence"] = [call for call in record["tool_calls"] if call.tool in EVIDENCE]
    context["model_was_asked"] = any(not message.author for message in record["messages"])
    context["kept_documents"] = {stored.id for stored in record["document_files"]}
    context["styles"] = mark_safe(STYLES.read_text())
    texts = {kept.id: kept.text for kept in record["own_texts"]}
    return in_full(render_to_string("examiner/document.html", context), texts, escape)


def _rounds(record: dict[str, list[Any]]) -> list[dict[str, Any]]:
    calls = {call.id: call for call in record["tool_calls"]}
    decisions = {decision.review_id: decision for decision in record["decisions"]}
    return [
        {
            "number": review.round,
            "review": review,
            "policy_call": calls.get(review.policy_call_id),
            "decision": decisions.get(review.id),
        }
        for review in record["reviews"]
    ] + [{"decision": decision} for decision in record["decisions"] if not decision.review_id]
