"""A long history, made by copying a hundred real cases in SQL with all of their rows.

The copies' audit hashes do not verify and they have no workflows: they serve to time pages.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from django.apps import apps
from django.db import connection, models

from tests.benchmarks.load import fresh_applications
from tests.support.cases import assessed, do, in_days
from underwriting.cases.lifecycle import block
from underwriting.embedded.samples import DECLINE
from underwriting.models import (
    Applicant,
    Blocker,
    Case,
    Delivery,
    QualityAnswer,
    QualityFinding,
    QualityReview,
    StatusChange,
    TypedCommand,
    User,
)
from underwriting.record.casefile import open_case

ORIGINALS = 50  # of each kind, open and closed
# `add_quality_reviews` draws its own from the copies.
NOT_COPIED = (Delivery, StatusChange, QualityReview, QualityAnswer, QualityFinding)


def add_originals():
    supervisor, underwriter = (User.objects.get(username=n) for n in ("supervisor", "underwriter"))
    for number, application in enumerate(fresh_applications(2 * ORIGINALS, seed=8)):
        if number % 25 == 1:
            application = replace(DECLINE, reference=application.reference)
        case = assessed(application)
        if number >= ORIGINALS:
            _close(case, supervisor)
        elif number % 25 == 1:
            do(case, underwriter, "approve", command_id=case.id)
        elif number % 25 == 2:
            asked = {"items": ["Pay stubs"], "respond_by": in_days(20)}
            do(case, supervisor, "ask_applicant", command_id=case.id, **asked)
        elif number % 25 == 3:
            with open_case(case.id) as file:
                block(file, Blocker.EVIDENCE, "Credit check: the gateway answered 503.")
        elif number % 25 == 4:
            do(case, underwriter, "request_more_info", command_id=case.id)
    connection.cursor().execute(
        "CREATE TABLE originals AS SELECT id, closed_at IS NOT NULL AS closed,"
        " row_number() OVER (PARTITION BY closed_at IS NULL ORDER BY id) - 1 AS number"
        " FROM agent_runs"
    )


def _close(case, user):
    if case.recommendation == "decline":
        do(case, user, "deny", command_id=case.id, reasons=["delinquency"])
    else:
        do(case, user, "approve", command_id=case.id)
    with open_case(case.id) as file:
        file.case.notice_owed, file.case.due_on, file.case.notified_on = "", None, in_days(0)


def add_copies(stack, prefix, *, closed, opened):
    """Closed copies span two years. Open ones span a day, and are stored scattered among them."""
    stack.sql(
        f"""
        DROP TABLE IF EXISTS copies;
        CREATE TABLE copies AS
        SELECT left(encode(sha256(reference::bytea), 'hex'), 24) COLLATE "C" AS new_id, *
        FROM (
            SELECT '{prefix}-' || n AS reference, n, id AS old_id, closed, CASE WHEN closed
                THEN interval '730 days' * n / {closed} ELSE interval '1 day' * random() END AS age
            FROM generate_series(1, {closed + opened}) n
            JOIN originals ON closed = (n <= {closed}) AND number = mod(n, {ORIGINALS})
        ) numbered ORDER BY 1;
        ANALYZE
        """
    )
    tables = [
        model
        for model in apps.get_app_config("underwriting").get_models()
        if model in (Case, TypedCommand)
        or (model not in NOT_COPIED and any(f.related_model is Case for f in model._meta.fields))
    ]
    stack.sql("ALTER SYSTEM SET max_wal_size = '8GB'")
    stack.sql("SELECT pg_reload_conf()")
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda model: _copy(stack, model), tables))
    stack.sql("VACUUM")  # A table's own does too little while another's copy is under way.
    stack.sql("CHECKPOINT")


def _copy(stack, model):
    table = model._meta.db_table
    fields = [field for field in model._meta.concrete_fields if not field.generated]
    fields = [field for field in fields if not isinstance(field, models.BigAutoField)]
    columns = [field.column for field in fields]
    owner = {Case: "id", TypedCommand: "command_id"}.get(model, "case_id")
    indexes = stack.sql(
        "SELECT indexrelid::regclass::text AS name, pg_get_indexdef(indexrelid) AS definition"
        " FROM pg_index WHERE indrelid = %s::regclass AND NOT indisunique",
        table,
    )
    with stack.connect() as db:
        db.execute("SET session_replication_role = replica; SET maintenance_work_mem = '1GB'")
        for index in indexes:
            db.execute(f"DROP INDEX {index.name}")
        db.execute(
            f"INSERT INTO {table} ({', '.join(map(connection.ops.quote_name, columns))})"
            f" SELECT {', '.join(_copied(model, field) for field in fields)}"
            f" FROM copies JOIN {table} t ON t.{owner} = old_id"
        )
        for index in indexes:
            db.execute(index.definition)
        db.execute(f"VACUUM ANALYZE {table}")


def _copied(model, field):
    column = f't."{field.column}"'
    if field.column == "reference":
        return "copies.reference"
    if model is Applicant and field.column == "name":
        return f"{column} || ' ' || translate(left(new_id, 6), '0123456789', 'ghiklmnors')"
    if isinstance(field, models.DateTimeField):
        return f"{column} - age"
    if field.db_type(connection) == "text" and field.column.split("_")[-1] == "id":
        return f"replace({column}, old_id, new_id)"
    return column
