"""Confirming the income that the applicant's documents show."""

from typing import Annotated

from pydantic import AwareDatetime, Field

from underwriting.cases.actions.action import Action, DoesNotApply, Order, Refused
from underwriting.cases.actions.arguments import Arguments
from underwriting.cases.actions.conditional import assess_again
from underwriting.cases.actions.rounds import next_round
from underwriting.cases.actions.steps import take_as_complete
from underwriting.cases.documents.worksheet import Worksheet
from underwriting.lending.figures import CO
from underwriting.lending.worksheet import ConfirmedIncome, Entry, PartKey
from underwriting.models import Case, Status, User, VerdictCause
from underwriting.record.casefile import CaseFile
from underwriting.record.caserecord import CaseRecord

MOST_ENTRIES = 200


class Entries(Arguments):
    entries: Annotated[tuple[Entry, ...], Field(min_length=1, max_length=MOST_ENTRIES)]
    left_out: tuple[PartKey, ...] = ()
    replaces: AwareDatetime | None = None  # the time of the confirmation that the sender saw
    close: bool = False  # a conditional approval, if no condition is left


def _check_may_confirm(record: CaseRecord, user: User) -> None:
    if record.case.status == Status.AWAITING_APPLICANT and not record.case.awaits_conditions:
        raise DoesNotApply("Record the applicant's answer first.")


def _check_entries(record: CaseRecord, order: Order[Entries]) -> None:
    parts, entries = Worksheet(record).parts, order.arguments.entries
    earlier = record.case.income_as_confirmed
    if earlier and earlier.as_of != order.arguments.replaces:
        raise Refused(f"{earlier.by} has confirmed the income since.", VerdictCause.STALE)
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
        left_out=order.arguments.left_out,
        by=command.actor,
        as_of=command.submitted_at,
        raised_by=tuple(sorted(raised_by)) if Worksheet(file).is_raised(entries) else (),
    )
    case.confirmed_income = confirmed.as_json()
    _drop_corrections(case, confirmed)
    if confirmed.raised_by and case.awaits_conditions:  # the signatures do not cover that
        take_as_complete(case, command.submitted_at)
        next_round(file, order)
    else:
        assess_again(file, order, close=order.arguments.close)


def _drop_corrections(case: Case, confirmed: ConfirmedIncome) -> None:
    """Removes earlier corrections of income, which would override what was just confirmed."""
    if corrections := case.adjustments.get("corrections"):
        whose = {"" if entry.applicant == 1 else CO for entry in confirmed.entries}
        others = corrections.keys() - {each + name for each in whose for name in confirmed.figures}
        case.adjustments = case.adjustments | {"corrections": {n: corrections[n] for n in others}}
        if not case.adjustments_in_force.change_figures:
            case.adjusted_by = []


CONFIRM_INCOME = Action(
    name="confirm_income",
    arguments=Entries,
    label="Confirm income",
    button="Confirm the income",
    done="confirmed the income that the documents show",
    has_own_page=True,
    statuses=(Status.AWAITING_REVIEW, Status.AWAITING_APPLICANT),
    check_case=_check_may_confirm,
    check_arguments=_check_entries,
    effect=_confirm,
)
