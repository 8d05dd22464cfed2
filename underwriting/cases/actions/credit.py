"""Getting a credit report by hand: ordering it again, or using one that was attached."""

from underwriting.cases.actions.action import Action, DoesNotApply, Order, Refused, Whose
from underwriting.cases.actions.arguments import Arguments
from underwriting.cases.actions.rounds import next_round
from underwriting.cases.lifecycle import resume
from underwriting.evidence.bureau_reports import use_report
from underwriting.evidence.credit_orders import credit_order_of, end_order
from underwriting.evidence.gathering import evidence_wanted
from underwriting.models import LACKS_EVIDENCE, Role, Status, Tool, User, VerdictCause
from underwriting.record.casefile import CaseFile
from underwriting.record.caserecord import CaseRecord


def is_blocked_for_credit(record: CaseRecord) -> bool:
    return record.case.blocked_on in LACKS_EVIDENCE and Tool.CREDIT in evidence_wanted(record)


def _check_was_ordered(record: CaseRecord, user: User) -> None:
    if not (is_blocked_for_credit(record) and credit_order_of(record.case).may_be_billed):
        raise DoesNotApply("No order for a credit report is held up.")


def _order_again(file: CaseFile, order: Order[Arguments]) -> None:
    end_order(file.case)
    resume(file, actor=order.command.actor)


ORDER_AGAIN = Action(
    name="order_again",
    arguments=Arguments,
    label="Order the report again",
    button="Order again, and pay again",
    done="ordered the credit report again",
    explanation=(
        "The bureau may bill both orders, and the applicant may get a second inquiry. "
        "If its website has the first report, attach that instead."
    ),
    statuses=(Status.BLOCKED,),
    check_case=_check_was_ordered,
    effect=_order_again,
    safe_to_lose=True,
)


class Attached(Arguments):
    report: int  # its position in the case's trail


def _check_may_attach(record: CaseRecord, user: User) -> None:
    case = record.case
    if case.status == Status.BLOCKED and not is_blocked_for_credit(record):
        raise DoesNotApply("The case is blocked by something other than its credit report.")
    is_theirs = case.owner in ("", user.username) or case.entered_by == user.username
    if not (is_theirs or user.has_role(Role.SUPERVISOR)):
        raise Refused(f"This case belongs to {case.owner}.", VerdictCause.NOT_OWNER)


def _check_is_attached(record: CaseRecord, order: Order[Attached]) -> None:
    """Only the latest, or an old report could be brought back in place of a worse one."""
    latest = record.case.bureau_reports.defer("original").order_by("position").last()
    if not latest or (latest.position, latest.attached_by) != (
        order.arguments.report,
        order.command.actor,
    ):
        raise Refused("That is not the latest report on the case, or you did not attach it.")


def _use_attached(file: CaseFile, order: Order[Attached]) -> None:
    if file.case.status == Status.BLOCKED:
        resume(file, actor=order.command.actor)
    else:
        next_round(file, order)
    end_order(file.case)
    use_report(file, file.case.bureau_reports.get(position=order.arguments.report))


ATTACH_REPORT = Action(
    name="attach_report",
    arguments=Attached,
    label="Attach a credit report",
    button="Attach the report",
    done="attached a credit report",
    statuses=(Status.AWAITING_REVIEW, Status.BLOCKED),
    whose=Whose.ANYONE,  # so that whoever entered the case may, and does not come to own it
    decides=False,
    offered_if=lambda record: False,  # It takes a file, so it has a page of its own.
    check_case=_check_may_attach,
    check_arguments=_check_is_attached,
    effect=_use_attached,
    safe_to_lose=True,
)
