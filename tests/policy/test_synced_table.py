"""The table is made and written by one role, and read by another that may only select."""

import io
import os
from datetime import timedelta
from decimal import Decimal
from threading import Barrier

import psycopg
import pytest
from django.db import ProgrammingError, connection, transaction

from tests.intake.files import ANN, HEADER, as_csv
from tests.support.cases import advance, assessed
from tests.support.database import at_once
from underwriting.compliance.audit.verify import verify_all
from underwriting.intake.importing import ImportOptions, import_file
from underwriting.models import Delivery, PolicyVersion, Review
from underwriting.policy.errors import NoPolicy
from underwriting.policy.synced_table import TABLE
from underwriting.policy.versions import current_version, publish, recalled_versions
from workflows.housekeeping import wake_for_policy

pytestmark = pytest.mark.django_db(transaction=True)

WRITER, READER = f"sync_writer_{os.getpid()}", f"app_reader_{os.getpid()}"
FILL = f"""
DROP TABLE IF EXISTS {TABLE};
CREATE TABLE {TABLE} (
    loan_purpose text, min_credit_score bigint, max_dti numeric(10, 6),
    decline_below_credit_score int, decline_above_dti double precision,
    as_of timestamp DEFAULT timezone('UTC', now()));
INSERT INTO {TABLE} VALUES ('debt_consolidation', 800, 0.45, 620, 0.55);
GRANT SELECT ON {TABLE} TO {READER};
"""


@pytest.fixture
def sync(policy, settings):
    """The other system's connection."""
    settings.POLICY_FROM_TABLE = True
    address = connection.settings_dict
    other = psycopg.connect(connection.connection.info.dsn, password=address["PASSWORD"])
    other.autocommit = True
    other.execute(
        f"CREATE ROLE {WRITER}; CREATE ROLE {READER};"
        f"CREATE SCHEMA agent_policy AUTHORIZATION {WRITER};"
        f"GRANT USAGE ON SCHEMA agent_policy, agent_ops TO {READER};"
        f"GRANT ALL ON ALL TABLES IN SCHEMA public, agent_ops TO {READER};"
        f"GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO {READER};"
        f"SET ROLE {WRITER}; {FILL}"
    )
    connection.cursor().execute(f"SET ROLE {READER}")
    yield other
    connection.cursor().execute("RESET ROLE")
    other.execute(f"RESET ROLE; DROP OWNED BY {WRITER}, {READER}; DROP ROLE {WRITER}, {READER}")
    other.close()


def test_limits_come_from_the_table_and_the_rest_from_the_published_version(sync):
    with pytest.raises(ProgrammingError, match="permission denied"):
        connection.cursor().execute(f"DELETE FROM {TABLE}")
    case = assessed()
    assert (case.recommendation, case.policy_version_id) == ("refer", 2)
    assert case.monthly_payment == Decimal("824.40")
    assert TABLE in case.policy_version.source
    assert not list(verify_all())


def test_checking_a_file_uses_the_table_and_records_no_version(sync):
    report = import_file(io.BytesIO(as_csv(HEADER, ANN)), ImportOptions(dry_run=True))
    assert report.errors[0].cause.endswith("which has debt_consolidation.")
    assert PolicyVersion.objects.count() == 1


def test_each_distinct_content_is_recorded_once(sync):
    numbers = []
    for change in (
        f"UPDATE {TABLE} SET as_of = now()",
        f"ALTER TABLE {TABLE} ALTER max_dti TYPE real, DROP as_of",
        f"UPDATE {TABLE} SET min_credit_score = 700",
        f"UPDATE {TABLE} SET min_credit_score = 800",
    ):
        sync.execute(change)
        numbers.append(current_version().number)
    assert numbers == [2, 2, 3, 2]


def test_workers_that_see_new_content_together_record_one_version(sync):
    together = Barrier(4, timeout=60)

    def look(_):
        with transaction.atomic():
            together.wait()
            return current_version().number

    assert set(at_once(look, range(4))) == {2}
    assert PolicyVersion.objects.count() == 2


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (f"DELETE FROM {TABLE}", "is empty"),
        (f"DROP TABLE {TABLE}", "does not exist"),
        (f"REVOKE SELECT ON {TABLE} FROM app_reader", "may not be read"),
        (f"ALTER TABLE {TABLE} DROP max_dti", "has no column max_dti"),
        (f"UPDATE {TABLE} SET max_dti = 43", "for 43% write 0.43"),
        (f"UPDATE {TABLE} SET decline_above_dti = 'NaN'", "finite number"),
        (f"UPDATE {TABLE} SET min_credit_score = NULL", "min_credit_score"),
        (f"INSERT INTO {TABLE} TABLE {TABLE}", "lists a purpose twice"),
        (f"UPDATE {TABLE} SET as_of = as_of - interval '25 hours'", "has stopped syncing"),
        (f"UPDATE {TABLE} SET as_of = NULL", "not a time"),
        (f"UPDATE {TABLE} SET as_of = 'infinity'", "cannot be read"),
    ],
)
def test_a_bad_table_never_yields_a_recommendation_and_clears_by_itself(sync, fault, cause):
    current_version()  # there is a good version to fall back on, wrongly
    sync.execute(fault.replace("app_reader", READER))
    case = assessed()
    assert (case.status, case.blocked_on, case.recommendation) == ("blocked", "policy", "")
    assert cause in case.blocked_detail
    wake_for_policy()
    assert not Review.objects.exists()
    assert not Delivery.objects.exists()

    sync.execute(FILL)
    wake_for_policy()
    assert Delivery.objects.get().case == case
    advance(case)
    assert (case.status, case.recommendation) == ("awaiting_review", "refer")


def test_pages_still_open_and_say_why_there_is_no_policy(sync, client, compliance):
    case = assessed()
    sync.execute(f"DELETE FROM {TABLE}")
    client.force_login(compliance)
    assert client.get(f"/cases/{case.reference}/").status_code == 200
    assert f"{TABLE} is empty" in client.get("/admin/").text


def test_a_locked_table_does_not_hold_up_or_break_the_transaction(sync):
    with sync.transaction(), transaction.atomic(), connection.cursor() as cursor:
        sync.execute(f"LOCK {TABLE}")
        with pytest.raises(NoPolicy, match="is locked"):
            current_version()
        cursor.execute("SHOW lock_timeout")
        assert cursor.fetchone() == ("0",)


def test_a_version_for_open_cases_makes_one_new_round(sync, policy):
    case = assessed()
    dearer = policy.policy.model_copy(update={"annual_rate": Decimal(15)})
    signed = {"source": "Test", "author": "a", "published_by": "b", "applies_to_open_cases": True}
    publish(dearer, **signed)
    for _ in range(2):
        advance(case)
    assert (case.round, case.policy_version_id, case.monthly_payment) == (2, 4, Decimal("866.63"))

    sync.execute(f"UPDATE {TABLE} SET min_credit_score = 700")
    publish(policy.policy, **signed, effective_at=case.created_at + timedelta(days=9))
    assert current_version().policy.annual_rate == 15
    advance(case)
    assert (case.round, recalled_versions()) == (2, {1, 2})


def test_switching_the_table_off_returns_to_the_published_version(sync, settings):
    assert current_version().number == 2
    settings.POLICY_FROM_TABLE = False
    assert current_version().number == 1
