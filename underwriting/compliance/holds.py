"""Legal holds. A case on hold is never purged."""

from underwriting.models import EventKind
from underwriting.record.casefile import open_case


def set_hold(case_id: str, on_hold: bool, *, actor: str, reason: str) -> None:
    with open_case(case_id) as file:
        if file.case.on_hold != on_hold:
            file.case.on_hold = on_hold
            file.log(EventKind.HOLD_CHANGED, actor=actor, reason=file.mask(reason), on_hold=on_hold)
