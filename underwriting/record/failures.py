"""Making failed database work visible, whichever process it failed in.

A failure is noted in the database. If that cannot be written either, `refusal_to_write` finds
out, because it tries to add a row to the same table.
"""

import uuid
from contextlib import suppress

from django import db
from django.db import connection, transaction
from django.utils import timezone

from underwriting.models import DatabaseFailure
from underwriting.plumbing.outages import (
    OUT_OF_REACH,
    DatabaseTrouble,
    database_trouble,
    error_name,
)
from underwriting.record.chain import MissingAuditKey

_NOTE = """
INSERT INTO database_failures (id, case_id, trouble, error, first_at, last_at)
VALUES (%(id)s, %(case_id)s, %(trouble)s, %(error)s, %(now)s, %(now)s)
ON CONFLICT (id) DO UPDATE SET last_at = %(now)s, first_at = CASE
    WHEN database_failures.last_at < %(over)s THEN %(now)s ELSE database_failures.first_at END
"""


def note_failure(error: BaseException | None, case_id: str | None = None) -> None:
    """Call it once the failed transaction has ended. It never raises."""
    lacks_key = isinstance(error, MissingAuditKey)
    trouble = DatabaseTrouble.REFUSING if lacks_key else database_trouble(error)
    if trouble is None or trouble in OUT_OF_REACH:
        return
    name, now = error_name(error), timezone.now()
    over = now - DatabaseFailure.CURRENT_FOR
    row = {"id": f"{case_id}:{name}", "case_id": case_id, "trouble": trouble.value, "error": name}
    if not connection.in_atomic_block:
        connection.close()  # the failure may have ended its session
    with suppress(db.Error):
        with connection.cursor() as cursor:
            cursor.execute(_NOTE, row | {"now": now, "over": over})
        DatabaseFailure.objects.filter(last_at__lt=over).delete()


def refusal_to_write() -> str:
    """Why Postgres takes no writes just now, or nothing. Raises if it is out of reach.

    On a full disk some writes still fit, so the failures of real work count as well.
    """
    try:
        with transaction.atomic():
            DatabaseFailure.objects.create(id=uuid.uuid4().hex)
            transaction.set_rollback(True)
    except db.Error as error:
        if database_trouble(error) in OUT_OF_REACH:
            raise
        return error_name(error)
    refused = DatabaseFailure.objects.current().filter(trouble=DatabaseTrouble.UNWRITABLE)
    return refused.values_list("error", flat=True).first() or ""
