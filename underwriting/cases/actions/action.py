"""What an action declares. The form, the checks, settling and the timeline all read it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Generic, TypeVar

from underwriting.cases.actions.arguments import Arguments
from underwriting.lending.loans import Assessment
from underwriting.models import DECIDERS, Blocker, Case, Command, Role, Status, User, VerdictCause
from underwriting.record.casefile import CaseFile
from underwriting.record.caserecord import CaseRecord

A = TypeVar("A", bound=Arguments)

ACTIONS: dict[str, "Action[Any]"] = {}  # by name; filled when the package is imported


class Whose(Enum):
    """Who may act on a case that has an owner. Unless it is anyone, acting claims a free case."""

    OWNER = auto()
    OWNER_OR_SUPERVISOR = auto()
    ANYONE = auto()


@dataclass(frozen=True, kw_only=True, eq=False)
class Action(Generic[A]):
    name: str  # stored with every command, so it never changes
    arguments: type[A]

    # Its words.
    label: str
    button: str
    done: str  # finishes the sentence "<person> …"
    explanation: str = ""
    shortcut: str = ""
    is_adverse: bool = False  # the button is red
    has_own_page: bool = False  # so the case page's form leaves it out
    suggested_rationale: Callable[[CaseRecord, User], str] | None = None

    # Who may, and when.
    statuses: tuple[Status, ...] = (Status.AWAITING_REVIEW,)
    roles: tuple[Role, ...] = DECIDERS
    whose: Whose = Whose.OWNER
    decides: bool = True  # if so, whoever entered the case may not take it
    any_round: bool = False  # it holds even if a new round began after the sender looked
    yields_to_proposal: bool = False  # it comes too late once a first signature is waiting
    # if false, the page does not offer it
    offered_if: Callable[[CaseRecord], object] = lambda record: True

    # Checks raise Refused. The first needs no arguments, so it also decides what is offered.
    check_case: Callable[[CaseRecord, User], None] = lambda record, user: None
    check_arguments: Callable[[CaseRecord, "Order[A]"], None] = lambda record, order: None

    # What it does.
    effect: Callable[[CaseFile, "Order[A]"], None]
    answers_review: bool = False  # a Decision is stored before the effect
    decided_as: str = ""  # the action that its Decision names, if not this one
    loan: Callable[[CaseRecord, A], Assessment] | None = None  # what it lends or offers
    if_no_answer: Callable[[CaseFile], None] | None = None  # the applicant's time has run out
    safe_to_lose: bool = False  # if a restored backup lacks it, no applicant was misled

    @property
    def answers_proposal(self) -> bool:
        return self.takes("proposal_id")

    def takes(self, argument: str) -> bool:
        return argument in self.arguments.model_fields

    def suits_role(self, user: User, case: Case) -> bool:
        """Only a supervisor touches a case on which a decision may have been lost."""
        diverged = case.blocked_on == Blocker.DIVERGED
        return user.has_role(Role.SUPERVISOR) if diverged else user.has_role(*self.roles)

    def is_open_to(self, user: User, case: Case) -> bool:
        return case.status in self.statuses and self.suits_role(user, case)


@dataclass(frozen=True)
class Order(Generic[A]):
    """A command that is ready to check or carry out, with its action and parsed arguments."""

    command: Command
    action: Action[A]
    arguments: A
    countersigned_by: str = ""

    def loan(self, record: CaseRecord) -> Assessment | None:
        return self.action.loan(record, self.arguments) if self.action.loan else None


def order_of(command: Command, *, countersigned_by: str = "") -> Order[Any]:
    action = ACTIONS[command.action]
    arguments = action.arguments.model_validate(command.arguments)
    return Order(command, action, arguments, countersigned_by)


class Refused(Exception):
    def __init__(self, reason: str, cause: VerdictCause = VerdictCause.NOT_ALLOWED) -> None:
        super().__init__(reason)
        self.cause = cause


class DoesNotApply(Refused):
    """Nobody would expect the action on this case, so the page leaves it out without a word."""
