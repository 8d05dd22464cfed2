"""Claiming and reassigning cases, and adding notes.

None of this moves a case on, so it is done at once and not through a command.
"""

from collections.abc import Collection
from decimal import Decimal
from functools import cache
from itertools import takewhile

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet

from underwriting.models import DECIDERS, Case, EventKind, Role, Status, User
from underwriting.models.case import URGENCY
from underwriting.plumbing.prepared import execute, written_out
from underwriting.record.casefile import CaseFile, open_case
from underwriting.record.caserecord import CaseRecord
from underwriting.record.notes import note_for_next_event
from underwriting.record.readings import log_reading

# A case whose decision is being recorded is about to be its decider's.
AVAILABLE = Q(status=Status.AWAITING_REVIEW, owner="", pending_command=None, proposal=None)
MOST_PASSED_OVER = 20
# The events after which a change of owner could undo something unseen.
HANDOVERS = (
    *(EventKind.CLAIMED, EventKind.RELEASED, EventKind.REASSIGNED),
    EventKind.COMMAND_ACCEPTED,  # it makes its sender the owner, and may be a first signature
)


class DeskRefusal(Exception):
    """The message is for whoever asked."""


def deciders() -> QuerySet[User]:
    return with_a_way_in().filter(is_active=True, roles__overlap=list(DECIDERS))


def lending_limits() -> dict[str, Decimal]:
    """Each decider's, in the order of their names."""
    return dict(execute(_limits_statement(settings.OIDC_ISSUER)))


@cache
def _limits_statement(_issuer: str) -> str:
    return written_out(deciders().order_by("username").values_list("username", "lending_limit"))


def with_a_way_in() -> QuerySet[User]:
    """Single sign-on shuts out an account that is not linked. Its person may now have another."""
    users = User.objects.all()
    return users.filter(identity__issuer=settings.OIDC_ISSUER) if settings.OIDC_ISSUER else users


@transaction.atomic
def take_next_case(user: User) -> Case | None:
    """Claims the most urgent available case within their limit, or else the most urgent of all.

    Escalated cases come before all others, so a large loan cannot wait for ever behind small ones.
    People who ask together skip each other's.
    """
    available = Case.objects.filter(AVAILABLE, closed_at=None).exclude(entered_by=user.username)
    available = available.order_by(*URGENCY)
    small = available.filter(amount__lte=user.lending_limit)
    # The applicant's other loans count too, and are added up one case at a time.
    too_large = takewhile(lambda case: not is_within_limit(case, user), small[:MOST_PASSED_OVER])
    signable = small.exclude(pk__in=[case.id for case in too_large])
    escalated = Q(escalated_at__isnull=False)
    for cases in (signable.filter(escalated), available.filter(escalated), signable, available):
        if case := cases.select_for_update(skip_locked=True, no_key=True).first():
            claim(case.id, user)
            return case
    return None


def is_within_limit(case: Case, user: User) -> bool:
    """For the amount asked, on a case that is in review."""
    return bool(case.amount + CaseRecord(case).other_loans_total <= user.lending_limit)


def claim(case_id: str, user: User) -> None:
    with open_case(case_id) as file:
        if file.case.owner == user.username:
            return
        if file.case.owner:
            raise DeskRefusal(f"{file.case.owner} has already claimed this case.")
        if (pending := file.case.pending_command) and pending.actor != user.username:
            raise DeskRefusal(f"{pending.actor} has just acted on this case.")
        _hand_to(file, user)
        file.log(EventKind.CLAIMED, actor=user.username)


def release(case_id: str, user: User, *, voids: str = "") -> None:
    """`voids` is the id of the first signature that they were warned of, if one is waiting."""
    with open_case(case_id) as file:
        if file.case.owner != user.username:
            raise DeskRefusal("This case is not yours to release.")
        _hand_to(file, None, [voids])
        file.log(EventKind.RELEASED, actor=user.username)


def reassign(case_id: str, supervisor: User, owner: User | None, *, voids: str = "") -> None:
    """With no owner, the case goes back to the queue. `voids` is as for `release`."""
    with open_case(case_id) as file:
        reassign_file(file, supervisor, owner, [voids])


def reassign_file(
    file: CaseFile, supervisor: User, owner: User | None, voids: Collection[str]
) -> None:
    if not supervisor.has_role(Role.SUPERVISOR):
        raise DeskRefusal("Only a supervisor reassigns a case.")
    before, after = file.case.owner, owner.username if owner else ""
    if before != after:
        _hand_to(file, owner, voids)
        reason = f"From {before or 'nobody'} to {after or 'nobody'}."
        file.log(EventKind.REASSIGNED, actor=supervisor.username, reason=reason, owner=after)


def add_note(case_id: str, user: User, text: str) -> None:
    """The text stays out of the event, which is exported, because masking might miss a name."""
    with open_case(case_id) as file:
        file.log(EventKind.NOTED, note_for_next_event(file, text), actor=user.username)


def record_view(case_id: str, user: User) -> Case:
    """Logs that the person opened the case, and returns it as they found it."""
    return log_reading(case_id, EventKind.VIEWED, actor=user.username)


def _hand_to(file: CaseFile, owner: User | None, voids: Collection[str] = ()) -> None:
    case = file.case
    if case.is_closed:
        raise DeskRefusal("This case is closed.")
    if owner and not owner.has_role(*DECIDERS):
        raise DeskRefusal(f"{owner.username} is neither an underwriter nor a supervisor.")
    if owner and owner.username == case.entered_by:
        raise DeskRefusal(f"{owner.username} entered this case, so someone else decides it.")
    if case.proposal and case.proposal.id not in voids:
        raise DeskRefusal(
            f"This would void {case.proposal.actor}'s first signature. Tick the box to go ahead."
        )
    file.void_proposal("The case changed hands.")
    case.owner = owner.username if owner else ""
