from django.forms import model_to_dict

from tests.support.database import sql
from underwriting.models import PolicyVersion
from underwriting.plumbing.prepared import first_row


def test_a_row_reads_as_the_orm_reads_it_even_after_a_column_is_added(policy):
    stored = PolicyVersion.objects.get()

    def read(number):
        return first_row(PolicyVersion, "WHERE number = %s", number)

    for _ in range(3):  # by when the statement is prepared
        assert model_to_dict(read(stored.number)) == model_to_dict(stored)
    assert sql("SELECT 1 FROM pg_prepared_statements WHERE statement ~ 'agent_policy_versions'")
    sql("SET CONSTRAINTS ALL IMMEDIATE; ALTER TABLE agent_policy_versions ADD COLUMN later text")
    assert read(stored.number).policy == stored.policy
    assert read(stored.number + 1) is None
