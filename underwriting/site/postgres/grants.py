"""What the running app may do in the database. deploy/roles.sql creates its role."""

from typing import Any

from django.db import connection

ROLE = "underwriting_app"

# Never TRUNCATE or TRIGGER. Within these, the triggers say which changes the record allows.
BY_SCHEMA = {"public": "SELECT, INSERT, UPDATE, DELETE", "agent_ops": "SELECT, INSERT, UPDATE"}
NARROWER = {
    "django_migrations": "SELECT",
    "tombstones": "SELECT",
    "unfinished_purges": "SELECT",
    "feed": "SELECT, UPDATE",
    "feed_tables": "SELECT, UPDATE",
    "feed_changes": "SELECT, DELETE",
}
_OUR_TABLES = """
SELECT schemaname, tablename, format('%%I.%%I', schemaname, tablename) FROM pg_tables
WHERE schemaname = ANY(%s) AND pg_has_role(tableowner, 'USAGE')
"""


def grant_app_role(**_: Any) -> None:
    """Runs after `migrate`, as the owner."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT FROM pg_roles WHERE rolname = %s", [ROLE])
        if not cursor.rowcount:
            return
        cursor.execute(_OUR_TABLES, [list(BY_SCHEMA)])
        for schema, table, quoted in cursor.fetchall():
            cursor.execute(f"GRANT {NARROWER.get(table, BY_SCHEMA[schema])} ON {quoted} TO {ROLE}")
        cursor.execute("SELECT to_regproc('public.capture_changes')")
        if cursor.fetchone()[0]:  # A restore opens it to all, and it writes as the owner.
            cursor.execute("REVOKE ALL ON FUNCTION public.capture_changes FROM PUBLIC")
        for schema in BY_SCHEMA:
            cursor.execute(f"GRANT USAGE ON SCHEMA {schema} TO {ROLE}")
            cursor.execute(f"GRANT USAGE ON ALL SEQUENCES IN SCHEMA {schema} TO {ROLE}")
