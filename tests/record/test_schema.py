import pytest
from django.db import IntegrityError, connection, transaction

from underwriting.embedded.samples import load_sample_cases
from underwriting.models import Case, Event


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE agent_events SET actor = 'someone else'",
        "DELETE FROM agent_events",
        "TRUNCATE agent_events",
        "DELETE FROM agent_runs",
        "UPDATE agent_runs SET amount = 1",
        "UPDATE agent_policy_versions SET note = 'changed'",
        "UPDATE applicants SET name = 'Someone Else'",
    ],
)
def test_the_database_refuses_to_rewrite_the_record(policy, sql):
    load_sample_cases()
    connection.check_constraints()
    with pytest.raises(IntegrityError, match="permanent"), transaction.atomic():
        connection.cursor().execute(sql)
    assert Case.objects.count() == Event.objects.filter(kind="received").count() == 30


def test_no_key_of_the_record_is_indexed_twice(db):
    with connection.cursor() as cursor:
        cursor.execute("SELECT indexname FROM pg_indexes WHERE schemaname = 'agent_ops'")
        names = [name for (name,) in cursor.fetchall()]
    assert "agent_runs_pkey" in names
    assert not [name for name in names if name.endswith("_like")]
