"""Faults in which nothing dies and no connection is refused: things stand still, or writes fail."""

import time
from contextlib import contextmanager, suppress

import httpx2

from tests.drills.stack import frozen

METRICS_TOKEN = "drill-metrics-token-0123456789abcdef"
# Each is longer than the longest that a worker waits for that server.
POSTGRES_FROZEN_SECONDS = 20
TEMPORAL_FROZEN_SECONDS = 8
RELOADS = 12

_FUNCTION = """
CREATE OR REPLACE FUNCTION drill_{table}() RETURNS trigger LANGUAGE plpgsql
AS $$ BEGIN {body}; RETURN NULL; END $$
"""
SLEEPING = "SELECT pid, application_name FROM pg_stat_activity WHERE wait_event = 'PgSleep'"


@contextmanager
def on_each_insert(stack, table, body):
    """Runs PL/pgSQL in every transaction that adds to the table. Afterwards the trigger is only
    emptied, since dropping it would wait for those transactions."""
    stack.sql(_FUNCTION.format(table=table, body=body))
    try:
        stack.sql(
            f"CREATE OR REPLACE TRIGGER drill AFTER INSERT ON {table}"
            f" EXECUTE FUNCTION drill_{table}()"
        )
        yield
    finally:
        stack.sql(_FUNCTION.format(table=table, body="NULL"))


def _probe(drill, path):
    """The answer's text, or nothing if none came."""
    headers = {"Authorization": f"Bearer {METRICS_TOKEN}"}
    with suppress(httpx2.TransportError):
        return httpx2.get(
            drill.stack.web.url + path, headers=headers, timeout=15, trust_env=False
        ).text
    return ""


def _comes_to_say(drill, path, words):
    return drill.clients.until(lambda: words in _probe(drill, path), f"{path} to say {words}", 60)


def freeze_worker(drill):
    """A worker frozen while it holds a case's lock"""
    stack, clients = drill.stack, drill.clients
    with on_each_insert(stack, "agent_reviews", "PERFORM pg_sleep(2)"):
        drill.add_case()
        [(session, name), *_] = clients.until(lambda: stack.sql(SLEEPING), "a write", 60)

    def state():
        found = stack.sql("SELECT state FROM pg_stat_activity WHERE pid = %s", session)
        return found[0].state if found else "gone"

    with frozen(next(worker for worker in stack.workers if worker.name == name)):
        clients.until(lambda: state() != "active", "the write to end", 60)
        caught = state() == "idle in transaction"
        drill.healed()  # The other worker must finish everything while this one is still frozen.
        drill.converge()
        cut_off = state() == "gone"
    return {"frozen in a transaction": caught, "sessions ended by Postgres": cut_off}


def freeze_postgres(drill):
    """Postgres frozen for 20 s"""
    in_flight, thaw_at = drill.work_in_flight(), time.monotonic() + POSTGRES_FROZEN_SECONDS
    with frozen(drill.stack.postgres):
        noticed = _comes_to_say(drill, "/readyz", "database unavailable")
        alive = "alive" in _probe(drill, "/healthz")
        time.sleep(max(0, thaw_at - time.monotonic()))
    drill.healed()
    return {"cases in flight": in_flight, "`/readyz` said so": noticed, "`/healthz` up": alive}


def freeze_temporal(drill):
    """Temporal frozen for 8 s"""
    in_flight, thaw_at = drill.work_in_flight(), time.monotonic() + TEMPORAL_FROZEN_SECONDS
    with frozen(drill.stack.temporal):
        drill.add_case()
        noticed = _comes_to_say(drill, "/metrics", 'concern="temporal"')
        time.sleep(max(0, thaw_at - time.monotonic()))
    drill.healed()
    return {"cases in flight": in_flight, "alerts raised": noticed}


def hold_lock(drill):
    """A case locked with its command pending"""
    stack, clients, case = drill.stack, drill.clients, drill.reviewable_case()
    form = clients.open_form(clients.first, case.reference)
    pending = "SELECT FROM agent_runs WHERE id = %s AND pending_command_id IS NOT NULL"
    with stack.connect() as holder, holder.transaction():
        with frozen(*stack.workers):  # or the command would be settled before the lock is taken
            clients.begin(clients.send, clients.first, case.reference, form, "approve")
            clients.until(lambda: stack.sql(pending, case.id), "the command", 60)
            holder.execute(f"{pending} FOR UPDATE", [case.id])
        named = _comes_to_say(drill, "/metrics", 'cause="locked",condition="stalled"} 1')
        for _ in range(RELOADS):
            clients.open_page(clients.second, case.reference)
        clients.handle(other := f"{case.reference}-other")
        decided = stack.sql("SELECT FROM agent_runs WHERE reference = %s AND outcome <> ''", other)
        waited = stack.sql(pending, case.id)
    drill.healed()
    views = "SELECT FROM agent_events WHERE case_id = %s AND kind = 'viewed' AND data ? 'read_at'"
    clients.until(lambda: len(stack.sql(views, case.id)) >= RELOADS, "the views to be logged", 60)
    return {
        "commands held up": len(waited),
        "shown as locked": named,
        "others decided meanwhile": len(decided),
        "views logged afterwards": len(stack.sql(views, case.id)),
    }


def _while_writes_fail(drill, error):
    resent = drill.clients.told.resent
    drill.add_case()
    drill.clients.until(lambda: drill.clients.told.resent > resent, "a refusal", 60)
    time.sleep(4)  # A database step's quick tries run out in this time.
    return {
        "`/readyz` named the cause": _comes_to_say(drill, "/readyz", error),
        "alerts raised": _comes_to_say(drill, "/metrics", "underwriting_database_up 0"),
        "requests refused": drill.clients.told.resent - resent,
    }


def read_only_postgres(drill):
    """Postgres read-only"""

    def set_read_only(value):
        drill.stack.sql(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
        drill.stack.sql("SELECT pg_reload_conf()")

    in_flight = drill.work_in_flight()
    set_read_only("on")
    proof = _while_writes_fail(drill, "ReadOnlySqlTransaction")
    set_read_only("off")
    drill.healed()
    return proof | {"cases in flight": in_flight}


def full_disk(drill):
    """New events refused with Postgres's "disk full" error"""
    in_flight = drill.work_in_flight()
    with on_each_insert(drill.stack, "agent_events", "RAISE disk_full"):
        proof = _while_writes_fail(drill, "DiskFull")
    drill.healed()
    return proof | {"cases in flight": in_flight}


HANGS = [freeze_worker, freeze_postgres, freeze_temporal, hold_lock, read_only_postgres, full_disk]
