"""A short drill for every test run, and proof that its checker can fail."""

from tests.drills import faults
from tests.drills.checker import check_webhooks
from tests.drills.drill import Drill
from tests.drills.report import report

LOSE = """
DELETE FROM agent_review_decisions
WHERE id = (SELECT min(id) FROM agent_review_decisions) RETURNING command_id
"""
DOUBLE = """
WITH first AS (SELECT * FROM agent_review_decisions ORDER BY id DESC LIMIT 1)
INSERT INTO agent_review_decisions
SELECT (jsonb_populate_record(first::agent_review_decisions, '{"id": "again"}')).* FROM first
RETURNING review_id
"""


def test_nothing_is_lost_or_doubled_and_the_checker_would_see_it(tmp_path):
    schedule = [faults.drop_connections, faults.kill_postgres, faults.signal_races_the_end]
    schedule.append(faults.kill_receiver)
    with Drill(tmp_path, seed=1) as drill:
        outcome = drill.run(schedule, cases=15)
        assert not any(outcome.violations.values()), report([outcome])
        assert outcome.counts["Cases completed"] >= 15
        assert outcome.counts["Commands rejected as stale"]
        assert "| `kill -9` of Postgres | 1 |" in report([outcome])
        assert outcome.counts["Of those, through the API"]

        events = drill.receiver.events()
        false = events[0] | {"data": events[0]["data"] | {"status": "cancelled"}}
        others = [event for event in events if event["id"] != false["id"]]
        found = check_webhooks(drill.stack, [*others, false])
        assert len(found["Status changes undelivered"]) == 1
        assert len(found["Webhooks of what did not happen"]) == 1

        drill.stack.sql(
            "ALTER TABLE agent_review_decisions DISABLE TRIGGER permanent,"
            " DROP CONSTRAINT agent_review_decisions_review_id_key"
        )
        [[lost]], [[doubled]] = drill.stack.sql(LOSE), drill.stack.sql(DOUBLE)
        drill.credit_stored_after["S1-1"] = 0  # as if its one pull had been a second
        found = drill.check()
    assert found["Accepted decisions lost"] == [lost]
    assert found["Reviews with two accepted decisions"] == [doubled]
    assert "S1-1 had a stored report asked for again" in found["Duplicate effects"]
    assert len(found["Cases on which Temporal and Postgres differ"]) == 2
