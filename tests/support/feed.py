"""The change feed, and DuckDB as a reader that shares no code with its writer."""

import json
from contextlib import contextmanager
from pathlib import Path

import pytest

from underwriting.feed import capture

# A Delta table is the files that its log has added and not removed.
LIVE_FILES = """
WITH log AS (
    FROM read_json($log, columns = {add: 'STRUCT(path TEXT)', remove: 'STRUCT(path TEXT)'})
)
SELECT add.path FROM log WHERE add IS NOT NULL EXCEPT SELECT remove.path FROM log
"""


class Lake:
    def __init__(self, path):
        self.path = Path(path)

    @contextmanager
    def opened(self, pattern="*"):
        import duckdb

        with duckdb.connect(config={"autoinstall_known_extensions": False}) as duck:
            for table in self.path.glob(f"lb_{pattern}_history"):
                live = duck.execute(LIVE_FILES, {"log": f"{table}/_delta_log/*.json"}).fetchall()
                if files := [str(table / name) for (name,) in live]:
                    duck.read_parquet(files, union_by_name=True).create_view(table.name)
            yield duck

    def history(self, table, columns):
        with self.opened(table) as duck:
            query = f"SELECT {columns} FROM lb_{table}_history ORDER BY _sort_by"
            return duck.execute(query).fetchall()

    def everything(self):
        """The text of every file, in use or not: Parquet, log entries and checkpoints."""
        import duckdb

        found = []
        for file in filter(Path.is_file, self.path.rglob("*")):
            found.append(file.read_bytes().decode(errors="replace"))
            if file.suffix == ".parquet":
                rows = duckdb.execute("SELECT t::TEXT FROM read_parquet(?) t", [str(file)])
                found.append(json.dumps(rows.fetchall()))
        return "\n".join(found)


@pytest.fixture
def lake(transactional_db, tmp_path):
    """Where the feed goes, once the test switches it on."""
    yield Lake(tmp_path / "delta")
    capture.switch_off()


@pytest.fixture
def feed(lake):
    capture.switch_on(str(lake.path))
    return lake
