"""Noticing that the database was restored from a backup.

A backup lacks the legal holds that were placed after it, and no other store is sure to have them.
So after a restore nothing is purged until compliance says that the holds are back in place.
"""

from typing import Any

from django.db import connection, transaction

from underwriting.models import Case, CheckedDatabase, EventKind
from underwriting.record.chain import log_installation_event

# Loading a dump changes the server or the table's number. Recovering to a point in time, or failing
# over to a standby that may have been behind, starts a new timeline.
_SERVER = "SELECT system_identifier, timeline_id FROM pg_control_system(), pg_control_checkpoint()"
_DATABASE = """
SELECT to_regclass('agent_ops.agent_runs')::oid, current_setting('neon.timeline_id', true),
    has_function_privilege('public', 'pg_control_system()', 'execute')
    AND has_function_privilege('public', 'pg_control_checkpoint()', 'execute')
"""


def note_first_identity(**_: Any) -> None:
    """Runs after `migrate`, and changes nothing in a database that has an identity already.

    One that has cases but no identity is from the first release, and may well be a backup.
    """
    if CheckedDatabase._meta.db_table in connection.introspection.table_names():
        identity = "" if Case.objects.exists() else _identity()
        CheckedDatabase.objects.get_or_create(
            pk=CheckedDatabase.ID, defaults={"identity": identity}
        )


def holds_need_checking() -> bool:
    return CheckedDatabase.objects.exclude(identity=_identity()).exists()


def note_lost_changes() -> None:
    """For a restore that leaves the identity as it was, such as that of a disk's snapshot."""
    CheckedDatabase.objects.update(identity="")


@transaction.atomic
def confirm_holds(*, actor: str) -> None:
    if CheckedDatabase.objects.exclude(identity=(now := _identity())).update(identity=now):
        reason = "Confirmed that the legal holds are complete after a restore."
        log_installation_event(EventKind.SETTING_CHANGED, actor=actor, reason=reason)


def _identity() -> str:
    with connection.cursor() as cursor:
        *parts, may_ask_the_server = cursor.execute(_DATABASE).fetchone()
        if may_ask_the_server:  # A hosted Postgres may forbid it.
            parts += cursor.execute(_SERVER).fetchone()
    return "/".join(map(str, parts))
