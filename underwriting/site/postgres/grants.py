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
# Functions, and whether the app calls each one itself.
RUN_AS_THE_OWNER = {"public.capture_changes": False, "public.analyze_imported": True}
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
        for function, is_for_the_app in RUN_AS_THE_OWNER.items():
            cursor.execute("SELECT to_regproc(%s)", [function])
            if cursor.fetchone()[0]:  # A restore opens it to all.
                cursor.execute(f"REVOKE ALL ON FUNCTION {function} FROM PUBLIC")
                if is_for_the_app:
                    cursor.execute(f"GRANT EXECUTE ON FUNCTION {function} TO {ROLE}")
        for schema in BY_SCHEMA:
            cursor.execute(f"GRANT USAGE ON SCHEMA {schema} TO {ROLE}")
            cursor.execute(f"GRANT USAGE ON ALL SEQUENCES IN SCHEMA {schema} TO {ROLE}")
