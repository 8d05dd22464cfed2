import pytest

from tests.support.database import sql
from underwriting.feed import catalog


@pytest.fixture
def things(lake, monkeypatch):
    """A table that the feed has never heard of. For speed, it is the only one that is fed."""
    sql("CREATE TABLE agent_ops.agent_things (id integer PRIMARY KEY, name text)")
    only_new = "relname ~ '^agent_(things|others)$' AND relkind"
    monkeypatch.setattr(catalog, "_COLUMNS", catalog._COLUMNS.replace("relkind", only_new))
    yield lake
    sql("DROP TABLE IF EXISTS agent_things, agent_others")
