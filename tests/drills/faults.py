"""The faults. Each is injected from outside, and returns counts that prove that it happened.

A fault calls `drill.healed()` at the moment from which the product is on its own again.
"""

import time
from datetime import UTC, datetime

from tests.drills.clients import GaveUp
from tests.drills.hangs import HANGS, SLEEPING, on_each_insert

LONG_OUTAGE_SECONDS = 150


def _kill(drill, *services):
    in_flight = drill.work_in_flight()
    alive = sum(service.running for service in services)
    for service in services:
        service.kill()
    drill.healed()
    for service in services:
        service.start()
    return {"killed": alive, "cases in flight": in_flight}


def kill_workers(drill):
    """`kill -9` of one worker or both"""
    return _kill(drill, *drill.dice.sample(drill.stack.workers, drill.dice.choice((1, 2))))


def kill_gunicorn(drill):
    """`kill -9` of gunicorn"""
    return _kill(drill, drill.stack.web)


def kill_postgres(drill):
    """`kill -9` of Postgres"""
    log = drill.stack.postgres.log
    before = log.read_text().count("automatic recovery")
    proof = _kill(drill, drill.stack.postgres)
    return proof | {"crash recoveries": log.read_text().count("automatic recovery") - before}


def kill_temporal(drill):
    """`kill -9` of Temporal"""
    return _kill(drill, drill.stack.temporal)


def kill_receiver(drill):
    """`kill -9` of the lender's webhook receiver"""
    stack, clients = drill.stack, drill.clients
    in_flight, alive = drill.work_in_flight(), drill.receiver.running
    drill.receiver.kill()
    for _ in range(3):
        drill.add_case()
    taken_for_down = "SELECT FROM webhook_endpoints WHERE failures >= 8"
    clients.until(lambda: stack.sql(taken_for_down), "failed webhooks", 60)
    held_up = set(stack.sql("SELECT id FROM webhook_messages"))
    drill.healed()
    drill.receiver.start()
    clients.until(lambda: not held_up & set(stack.sql("SELECT id FROM webhook_messages")), "them")
    return {"killed": alive, "cases in flight": in_flight, "events held up": len(held_up)}


def long_postgres_outage(drill):
    """Postgres down for 150 s"""
    in_flight, resent = drill.work_in_flight(), drill.clients.told.resent
    drill.stack.postgres.kill()
    time.sleep(LONG_OUTAGE_SECONDS)
    drill.healed()
    drill.stack.postgres.start()
    return {"cases in flight": in_flight, "requests refused": drill.clients.told.resent - resent}


def drop_connections(drill):
    """Connections dropped"""
    in_flight = drill.work_in_flight()
    to_postgres, to_temporal = (proxy.cut() for proxy in drill.stack.proxies)
    drill.healed()
    return {"to Postgres": to_postgres, "to Temporal": to_temporal, "cases in flight": in_flight}


def crash_after_commit(drill):
    """Crash between commit and completion"""
    stack, activity = drill.stack, drill.dice.choice(("advance", "advance", "credit", "model"))
    (stack.folder / "crash").write_text(activity)
    drill.add_case()
    drill.clients.until(lambda: not all(w.running for w in stack.workers), "the crash", 60)
    case_id = (stack.folder / "crashed").read_text()
    effect = {
        "advance": "agent_runs WHERE closed_at IS NOT NULL AND id",
        "credit": "agent_tool_calls WHERE tool = 'credit' AND case_id",
        "model": "agent_messages WHERE role = 'assistant' AND case_id",
    }[activity]
    committed = bool(stack.sql(f"SELECT 1 FROM {effect} = %s", case_id))
    if activity == "credit":
        [(reference,)] = stack.sql("SELECT reference FROM agent_runs WHERE id = %s", case_id)
        drill.credit_stored_after[reference] = len(drill.gateway.requests)
    drill.healed()
    for worker in stack.workers:
        worker.start()
    if activity == "advance":
        drill.clients.until(lambda: drill.workflows.status(case_id) == "COMPLETED", "its end")
    return {"workers died with their write committed": committed}


def delay_projection(drill):
    """Projection delayed past the workflow task's timeout"""
    with on_each_insert(drill.stack, "agent_reviews", "PERFORM pg_sleep(6)"):
        drill.add_case()
        writes = set(drill.clients.until(lambda: drill.stack.sql(SLEEPING), "a write", 60))
    drill.clients.until(lambda: not writes & set(drill.stack.sql(SLEEPING)), "its end", 60)
    drill.healed()
    return {"writes held up": len(writes)}


def end_workflows(drill):
    """Workflows terminated or cancelled"""
    clients, workflows = drill.clients, drill.workflows
    waiting = drill.reviewable_case()
    busy = [case for case in clients.fresh_cases().values() if case.status == "running"]
    run_id, ended = workflows.run_id(waiting.id), 0
    for case in (waiting, *busy[:3]):
        drill.ended_by_force.add(case.id)
        ended += workflows.call(case.id, drill.dice.choice(("terminate", "cancel")))
    drill.healed()
    # Nobody touches this one, so only a routine pass can find it.
    clients.until(lambda: workflows.run_id(waiting.id) != run_id, "a restart")
    clients.begin(clients.approve, waiting.reference)
    repaired = "SELECT 1 FROM agent_events WHERE kind = 'repaired' AND case_id = %s"
    return {"ended": ended, "found by a routine pass": len(drill.stack.sql(repaired, waiting.id))}


def signal_races_timer(drill):
    """A Signal racing a timer"""
    clients = drill.clients

    def race(lead_seconds):
        case = drill.reviewable_case()
        form = clients.open_form(clients.first, case.reference)
        due = case.wake_at or datetime.min.replace(tzinfo=UTC)  # It may be overdue already.
        time.sleep(max(0, (due - datetime.now(UTC)).total_seconds() - lead_seconds))
        clients.send(clients.first, case.reference, form, "approve")
        signals = drill.workflows.events(case.id, "workflow_execution_signaled")
        return any(abs(s.event_time.ToDatetime(UTC) - due).total_seconds() < 0.5 for s in signals)

    close = 0
    for _ in range(3):  # A busy machine can miss the moment.
        races = [clients.begin(race, lead) for lead in (0.4, 0.2, 0.1, 0.03)]
        if close := sum(each.result() for each in races):
            break
    drill.healed()
    return {"Signals within 0.5 s of the timer": close}


def signal_races_the_end(drill):
    """Signals racing the end of a case"""
    clients, case = drill.clients, drill.reviewable_case()
    form = clients.open_form(clients.first, case.reference)
    clients.begin(clients.send, clients.first, case.reference, form, "approve")
    taken = _signal_until(drill, case, lambda: False)
    drill.healed()
    return {"Signals taken": taken, "refused": not drill.workflows.call(case.id, "signal", "wake")}


def signal_races_continue_as_new(drill):
    """Signals racing continue-as-new"""
    clients, workflows, case = drill.clients, drill.workflows, drill.reviewable_case()
    run_id, form = workflows.run_id(case.id), clients.open_form(clients.first, case.reference)
    clients.begin(clients.send, clients.first, case.reference, form, "request_more_info")
    taken = _signal_until(drill, case, lambda: workflows.run_id(case.id) != run_id)
    drill.healed()
    [start] = workflows.events(case.id, "workflow_execution_started")
    continued = start.workflow_execution_started_event_attributes.continued_execution_run_id
    clients.reviewable(case.reference, round=2)
    clients.begin(clients.approve, case.reference)
    return {"Signals taken": taken, "runs continued": bool(continued)}


def _signal_until(drill, case, enough):
    """Ever more slowly, for Temporal lets no run end while a Signal is unread."""
    for taken in range(100):
        if enough() or not drill.workflows.call(case.id, "signal", "wake"):
            return taken
        time.sleep(0.005 * taken)
    raise GaveUp("signalling")


def _service_outage(drill, service):
    drill.refused[service] = 0
    drill.down.add(service)
    drill.add_case()
    drill.clients.until(lambda: drill.refused[service], "a refusal", 60)
    time.sleep(4)  # A gateway call's attempts run out in this time.
    drill.down.remove(service)
    drill.healed()
    return {"requests refused": drill.refused[service]}


def gateway_outage(drill):
    """Gateway answers 503"""
    return _service_outage(drill, "gateway")


def model_outage(drill):
    """Model answers 503"""
    return _service_outage(drill, "model")


FAULTS = [
    kill_workers,
    kill_gunicorn,
    kill_postgres,
    kill_temporal,
    kill_receiver,
    drop_connections,
    crash_after_commit,
    delay_projection,
    end_workflows,
    signal_races_timer,
    signal_races_the_end,
    signal_races_continue_as_new,
    gateway_outage,
    model_outage,
    *HANGS,
]
