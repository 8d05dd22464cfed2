"""What a form held, to give back to its sender when it could not be saved."""

import re

from django.core.exceptions import BadRequest, SuspiciousOperation
from django.http import HttpRequest, UnreadablePostError
from django.http.multipartparser import MultiPartParserError

from underwriting.lending.figures import FIGURES
from underwriting.record.withheld import as_typed, dots_for, seal, sealed_name

CSRF_FIELD = "csrfmiddlewaretoken"
STAMP_FIELD = "guard"

# Fields that the page fills in for itself, which would mean nothing to a reader.
_UNSHOWN = (
    *(CSRF_FIELD, STAMP_FIELD, "command_id", "review_id", "proposal_id", "batch"),
    *("seen", "seen_standing", "owed", "revision", "base"),
)

_SECRET = [name for name, figure in FIGURES.items() if figure.secret]

Fields = list[tuple[str, str]]


def posted_fields(request: HttpRequest) -> Fields:
    """Empty for a form that cannot be kept whole: unreadable, or with a password or a file."""
    try:
        fields = [(name, value) for name, values in request.POST.lists() for value in values]
    except (BadRequest, SuspiciousOperation, MultiPartParserError, UnreadablePostError):
        return []
    has_password = any("password" in name.lower() for name, _ in fields)
    return [] if has_password or request.FILES else _without_secrets(fields)


def _without_secrets(fields: Fields) -> Fields:
    posted = dict(fields)
    for name in _SECRET:
        if typed := as_typed(posted, name).strip():
            stand_ins = {name: dots_for(typed), sealed_name(name): seal(typed)}
            fields = [*(field for field in fields if field[0] not in stand_ins), *stand_ins.items()]
    return fields


def typed_fields(fields: Fields) -> Fields:
    """For reading. A table's `limits-0-purpose` becomes "limits, row 1: purpose"."""
    return [
        (re.sub(r"-(\d{1,4})-", lambda row: f", row {int(row[1]) + 1}: ", name), value)
        for name, value in fields
        # Admin's buttons start with "_", and a formset's counts end with "_FORMS".
        if value and not (name in _UNSHOWN or name.startswith("_") or name.endswith("_FORMS"))
    ]
