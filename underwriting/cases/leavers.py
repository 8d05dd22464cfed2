"""Freeing the cases of people who were deactivated, or who can no longer sign in or decide."""

from django.db.models import QuerySet
from django.template.defaultfilters import pluralize

from underwriting.cases.ownership import deciders
from underwriting.models import SYSTEM, Case, Event, EventKind, User
from underwriting.plumbing.prepared import first_row
from underwriting.record.chain import MissingAuditKey
from underwriting.record.impatient import CaseLocked, open_case_or_give_up


def stranded_cases() -> QuerySet[Case]:
    leavers = User.objects.exclude(pk__in=deciders()).values_list("username", flat=True)
    return Case.objects.filter(closed_at=None, owner__in=list(leavers))


def free_cases_of(user: User, *, actor: str) -> str:
    """Does nothing if they may still decide. Returns what to tell whoever made the change.

    Taking authority away must not fail for one case's sake, so a worker frees any that is left.
    """
    freed, voided, left = 0, [], []
    for case in stranded_cases().filter(owner=user.username).order_by("reference"):
        try:
            freed += free_case(case.id, actor=actor)
            voided += [case.reference] if case.proposal_id else []
        except (CaseLocked, MissingAuditKey):
            left.append(case.reference)
    said = [
        freed and f"{freed} open case{pluralize(freed)} went back to the queue.",
        voided and f"Their first signature is void on {', '.join(voided)}.",
        left and f"A worker will free {', '.join(left)}, which could not be changed just now.",
    ]
    return " ".join(sentence for sentence in said if isinstance(sentence, str))


def free_case(case_id: str, *, actor: str = SYSTEM) -> bool:
    """Returns whether it still needed freeing. Raises CaseLocked."""
    with open_case_or_give_up(case_id) as file:
        case, owner = file.case, file.case.owner
        if case.is_closed or not owner or deciders().filter(username=owner).exists():
            return False
        reason = f"{owner} can no longer decide cases."
        signed = " Their first signature is void." if case.proposal_id else ""
        file.void_proposal(reason)
        case.owner = ""
        file.log(EventKind.RELEASED, actor=actor, reason=reason + signed, leaver=owner)
        return True


def why_freed(case: Case) -> str:
    """Empty unless the case has had no owner since it was freed."""
    if case.owner or case.is_closed:
        return ""
    latest = "WHERE case_id = %s AND kind IN (%s, %s) ORDER BY number DESC LIMIT 1"
    event = first_row(Event, latest, case.id, EventKind.RELEASED.value, EventKind.REASSIGNED.value)
    return event.reason if event and "leaver" in event.data else ""
