"""Confirming the income that the applicant's documents show."""

from typing import Annotated

from pydantic import Field

from underwriting.cases.actions.action import Action, Order, Refused
from underwriting.cases.actions.arguments import Arguments
from underwriting.cases.actions.rounds import next_round
from underwriting.cases.documents.worksheet import Worksheet
from underwriting.lending.facts import Adjustments
from underwriting.lending.worksheet import ConfirmedIncome, Entry
from underwriting.models import Case, VerdictCause
from underwriting.record.casefile import CaseFile
from underwriting.record.caserecord import CaseRecord

MOST_ENTRIES = 200


class Entries(Arguments):
    entries: Annotated[tuple[Entry, ...], Field(min_length=1, max_length=MOST_ENTRIES)]


def _check_entries(record: CaseRecord, order: Order[Entries]) -> None:
    parts, entries = Worksheet(record).parts, order.arguments.entries
    if len({entry.part for entry in entries}) < len(entries):
        raise Refused("A stub or W-2 counts only once.")
    for entry in entries:
        if entry.part not in parts:
            raise Refused(f"Document {entry.document} is not on this case.", VerdictCause.STALE)
        if entry.applicant > len(record.applicants):
            raise Refused("This case has one applicant.")
        if entry.yearly is None:
            raise Refused(f"{parts[entry.part].label} lacks its pay, or how often it is paid.")


def _confirm(file: CaseFile, order: Order[Entries]) -> None:
    case, command, entries = file.case, order.command, order.arguments.entries
    earlier = case.income_as_confirmed
    raised_by = {*(earlier.raised_by if earlier else ()), command.actor}
    confirmed = ConfirmedIncome(
        entries=entries,
        by=command.actor,
        as_of=command.submitted_at,
        document_count=case.documents.filter(added_at__lte=command.submitted_at).count(),
        raised_by=tuple(sorted(raised_by)) if Worksheet(file).is_raised(entries) else (),
    )
    case.confirmed_income = confirmed.as_json()
    _drop_corrections(case, confirmed)
    next_round(file, order)


def _drop_corrections(case: Case, confirmed: ConfirmedIncome) -> None:
    """They would hide what has just been confirmed."""
    if corrections := case.adjustments.get("corrections"):
        others = corrections.keys() - confirmed.figures.keys()
        case.adjustments = case.adjustments | {"corrections": {n: corrections[n] for n in others}}
        if not Adjustments.model_validate(case.adjustments).change_figures:
            case.adjusted_by = []


CONFIRM_INCOME = Action(
    name="confirm_income",
    arguments=Entries,
    label="Confirm income",
    button="Confirm the income",
    done="confirmed the income that the documents show",
    has_own_page=True,
    check_arguments=_check_entries,
    answers_review=True,
    effect=_confirm,
)
