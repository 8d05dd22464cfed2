"""Giving many cases to someone at once. Each goes through, or is refused, by itself."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from underwriting.cases.ownership import HANDOVERS, DeskRefusal, reassign_file
from underwriting.models import Case, User
from underwriting.record.chain import MissingAuditKey
from underwriting.record.impatient import CaseLocked, open_case_or_give_up


@dataclass
class Report:
    moved: int = 0
    refused: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by reason


def reassign_many(
    seen: Mapping[str, int], supervisor: User, owner: User | None, *, voids: Collection[str] = ()
) -> Report:
    """`seen` has each case's id, with the number of its last event when the supervisor saw it.
    `voids` has the ids of the first signatures that they agreed to void.

    A case that already has this owner counts as moved, so sending the same again is harmless.
    """
    report = Report()
    for case in Case.objects.filter(pk__in=seen).only("reference").order_by("reference"):
        try:
            with open_case_or_give_up(case.id) as file:
                if file.case.owner != (owner.username if owner else ""):
                    _check_unchanged(file.case, seen[case.id])
                    reassign_file(file, supervisor, owner, voids)
            report.moved += 1
        except (DeskRefusal, MissingAuditKey) as refusal:
            report.refused[str(refusal)].append(case.reference)
        except CaseLocked:
            why = "Someone else is changing the case. Try again in a moment."
            report.refused[why].append(case.reference)
    return report


def _check_unchanged(case: Case, last_seen: int) -> None:
    if case.is_closed:
        raise DeskRefusal("This case is closed.")
    if case.pending_command:
        raise DeskRefusal(f"{case.pending_command.actor} has just acted on this case.")
    later = case.events.filter(kind__in=HANDOVERS, number__gt=last_seen)
    if event := later.order_by("number").last():
        raise DeskRefusal(f"{event.actor} changed it after you opened the page.")
