"""Compares what clients were told with Postgres and Temporal, using none of the product's logic."""

import math
from collections import Counter, defaultdict

OUTCOMES = {"approve": "approved", "deny": "denied"}

DOUBLED = """
SELECT review_id FROM agent_commands WHERE status = 'accepted' GROUP BY 1 HAVING count(*) > 1
UNION SELECT review_id FROM agent_review_decisions GROUP BY 1 HAVING count(*) > 1
"""
REPEATED = """
SELECT concat_ws(' ', case_id, tool, 'in round', round) FROM agent_tool_calls WHERE available
    GROUP BY case_id, tool, round HAVING count(*) > 1
UNION ALL SELECT concat_ws(' ', case_id, 'review in round', round) FROM agent_reviews
    GROUP BY case_id, round HAVING count(*) > 1
UNION ALL SELECT concat_ws(' ', case_id, role, 'message in round', round) FROM agent_messages
    GROUP BY case_id, role, round, content, data HAVING count(*) > 1
UNION ALL SELECT concat_ws(' ', case_id, kind, data) FROM agent_events
    WHERE kind IN ('received', 'started', 'review_opened', 'round_started', 'decided', 'closed',
                   'command_accepted', 'command_rejected')
    GROUP BY case_id, kind, data HAVING count(*) > 1
UNION ALL SELECT concat_ws(' ', id, 'has no accepted command') FROM agent_review_decisions
    WHERE command_id NOT IN (SELECT id FROM agent_commands WHERE status = 'accepted')
"""
# The status that each kind of audit event leaves a case in. `closed` names its own.
STATUS_AFTER = {
    "received": "queued",
    **dict.fromkeys(("started", "resumed", "round_started"), "running"),
    "review_opened": "awaiting_review",
    "awaiting_applicant": "awaiting_applicant",
    "blocked": "blocked",
}
TRAIL = """
SELECT reference, kind, data FROM agent_events JOIN agent_runs ON agent_runs.id = case_id
ORDER BY case_id, number
"""


def check_webhooks(stack, events):
    """Compares what the receiver verified with the audit trail, not with the product's outbox."""
    happened, latest, counts = set(), {}, Counter()
    for reference, kind, data in stack.sql(TRAIL):
        status = data["status"] if kind == "closed" else STATUS_AFTER.get(kind)
        if status and status != latest.get(reference):
            latest[reference] = status
            counts[reference] += 1
            happened.add((reference, counts[reference], status, data.get("outcome") or None))
    fields = ("reference", "sequence", "status", "outcome")
    sent = {(event["id"], *(event["data"][name] for name in fields)) for event in events}
    numbers = defaultdict(set)  # They have gaps, so each is compared by its place in its case.
    for _, reference, sequence, *_ in sent:
        numbers[reference].add(sequence)
    heard = {
        (id_, (reference, sorted(numbers[reference]).index(sequence) + 1, *rest))
        for id_, reference, sequence, *rest in sent
    }
    ids = Counter(change for _, change in heard)
    return {
        "Status changes undelivered": sorted(happened - ids.keys(), key=str),
        "Webhooks of what did not happen": sorted(ids.keys() - happened, key=str),
        "Status changes sent under two ids": [change for change, n in ids.items() if n > 1],
    }


def check(stack, workflows, told, *, gateway_requests, credit_stored_after, ended_by_force):
    """What breaks each promise, by name. All the lists are empty when all is well."""
    cases = {case.reference: case for case in stack.sql("SELECT * FROM agent_runs")}
    commands = {command.id: command for command in stack.sql("SELECT * FROM agent_commands")}
    decisions = stack.sql("SELECT * FROM agent_review_decisions")
    decided = {(each.command_id, each.review_id, each.action) for each in decisions}
    accepted = {id_: sent for id_, sent in told.commands.items() if "accepted" in sent.verdicts}
    outcomes = {s.reference: OUTCOMES[s.action] for s in accepted.values() if s.action in OUTCOMES}
    counts = Counter(decision.case_id for decision in decisions)
    # A repeated request with the same key is the gateway's to answer from its own record.
    pulls = {(body["reference"], key) for kind, key, body in gateway_requests if kind == "credit"}
    pulled = Counter(reference for reference, _ in pulls)
    # But once the report is known to have been stored, no request may follow under any key.
    asked_again = [
        body["reference"]
        for number, (kind, _, body) in enumerate(gateway_requests)
        if kind == "credit" and number >= credit_stored_after.get(body["reference"], math.inf)
    ]

    def agrees_with_temporal(case):
        status = workflows.status(case.id)
        if status != "COMPLETED":  # A workflow ended just after its case closed owes nothing.
            return case.id in ended_by_force and status in ("TERMINATED", "CANCELED")
        result = workflows.result(case.id)
        return (result["outcome"], result["decision_count"]) == (case.outcome, counts[case.id])

    return {
        "Acknowledged applications lost": sorted(told.applications - cases.keys()),
        "Acknowledged commands lost": sorted(told.commands.keys() - commands.keys()),
        "Accepted decisions lost": [
            id_ for id_, s in accepted.items() if (id_, s.review_id, s.action) not in decided
        ],
        "Duplicate effects": [
            *(row[0] for row in stack.sql(REPEATED)),
            *(f"{reference} had credit pulled again" for reference, n in pulled.items() if n > 1),
            *(f"{reference} had a stored report asked for again" for reference in asked_again),
        ],
        "Reviews with two accepted decisions": [row[0] for row in stack.sql(DOUBLED)],
        "Unanswered commands": [id_ for id_, each in commands.items() if each.status == "pending"],
        "Verdicts other than the sender was told": [
            id_
            for id_, command in commands.items()
            if id_ not in told.commands or told.commands[id_].verdicts != {command.status}
        ],
        "Cases that did not end as their decider was told": [
            reference
            for reference, case in cases.items()
            if case.outcome != outcomes.get(reference)
        ],
        "Cases on which Temporal and Postgres differ": [
            *(reference for reference, case in cases.items() if not agrees_with_temporal(case)),
            *(workflows.case_ids() - {case.id for case in cases.values()}),
        ],
        "Clients that got an error or gave up": told.errors,
    }
