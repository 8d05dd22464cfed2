import pytest
from django.db import IntegrityError, connection, transaction

from underwriting.models import Case, Event
from underwriting.samples import load_sample_cases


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
    assert Case.objects.count() == Event.objects.filter(kind="received").count() == 25
