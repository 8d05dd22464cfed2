"""Reading limits from the table that another system syncs in. Nothing here writes to it."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.utils import timezone
from psycopg import errors
from pydantic import TypeAdapter, ValidationError

from underwriting.lending.policy import AS_STORED, Limits, Policy
from underwriting.lending.values import problems
from underwriting.policy.errors import NoPolicy

TABLE = "agent_policy.underwriting_policy_limits"
COLUMNS = ("loan_purpose", *Limits.model_fields)
MOST_ROWS = 1000

# Anything not here or in _read, such as a lost connection, is an outage and not a policy matter.
_CAUSES = {
    errors.UndefinedTable: "does not exist",
    errors.InsufficientPrivilege: "may not be read: grant this app USAGE and SELECT on it",
    errors.LockNotAvailable: "is locked by another system",
}
_MOMENT = TypeAdapter(datetime)


class Unusable(NoPolicy):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The policy table {TABLE} {cause}.")


def with_synced_limits(policy: Policy) -> Policy:
    """The policy with the table's limits in place of its own. Raises NoPolicy."""
    found = _read()
    _check_shape(found)
    if "as_of" in found[0]:
        _check_age([row["as_of"] for row in found])
    limits = {
        row["loan_purpose"]: {name: _plain(row[name]) for name in Limits.model_fields}
        for row in found
    }
    if len(limits) < len(found):
        raise Unusable("lists a purpose twice")
    try:
        return Policy.model_validate(policy.as_json() | {"limits": limits}, context=AS_STORED)
    except ValidationError as error:
        raise Unusable(f"is invalid: {min(problems(error)).removeprefix('limits.')}") from error


def _read() -> list[dict[str, Any]]:
    """The table's rows. The savepoint is always rolled back, to undo the short lock timeout."""
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(
                f"SET LOCAL lock_timeout = '1s'; SELECT * FROM {TABLE} LIMIT {MOST_ROWS + 1}"
            )
            names = [column.name for column in cursor.set_result(-1).description]
            found = [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]
            transaction.set_rollback(True)
    except DatabaseError as error:
        if cause := _CAUSES.get(type(error.__cause__)):  # type: ignore[arg-type]
            raise Unusable(cause) from error
        if isinstance(error.__cause__, errors.DataError | errors.ProgrammingError):
            raise Unusable(f"cannot be read ({type(error.__cause__).__name__})") from error
        raise
    return found


def _check_shape(found: list[dict[str, Any]]) -> None:
    if not found:
        raise Unusable("is empty")
    if len(found) > MOST_ROWS:
        raise Unusable(f"has more than {MOST_ROWS:,} rows")
    if missing := [name for name in COLUMNS if name not in found[0]]:
        raise Unusable(f"has no column {', '.join(missing)}")
    if not all(isinstance(row["loan_purpose"], str) for row in found):
        raise Unusable("has a row with no purpose")


def _check_age(stamps: list[Any]) -> None:
    try:
        moments = [_MOMENT.validate_python(stamp) for stamp in stamps]
    except ValidationError as error:
        raise Unusable("has a row whose as_of is not a time") from error
    oldest = min(moment.replace(tzinfo=moment.tzinfo or UTC) for moment in moments)
    if oldest < timezone.now() - settings.POLICY_TABLE_MAX_AGE:
        raise Unusable(f"has stopped syncing: it is as of {oldest:%Y-%m-%d %H:%M %Z}")


def _plain(value: Any) -> Any:
    """0.450 and 0.45 are the same content, whatever the column's type and scale."""
    return f"{Decimal(str(value)).normalize():f}" if isinstance(value, Decimal | float) else value
