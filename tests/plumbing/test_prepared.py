import pytest
from django.forms import model_to_dict

from tests.support.database import sql
from underwriting.models import DenialReason, PolicyVersion
from underwriting.plumbing.prepared import Given, execute, first_row, written_out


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


@pytest.mark.parametrize("text", ["100%", "%s", "%(x)s", "it's", "a\\b", "'; SELECT 1; --", "$1"])
def test_text_that_is_written_into_a_statement_stays_text(db, text):
    DenialReason.objects.create(code="odd", text=text)
    query = DenialReason.objects.filter(text=text, text__contains=text, code=Given())
    statement = written_out(query.values_list("text"))
    assert [execute(statement, code) for code in ("odd", "other")] == [[(text,)], []]


def test_a_query_that_can_match_nothing_is_written_out_too(db):
    assert execute(written_out(DenialReason.objects.filter(pk__in=[]))) == []
