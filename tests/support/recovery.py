"""Looking into workflows, taking the database away, and running `reconcile`."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from io import StringIO

import psycopg
from django.core.management import CommandError, call_command
from django.db import connection
from temporalio.service import RPCError

from tests.support.cases import eventually, reaches
from tests.support.database import end_connections
from tests.support.worker import history_of, with_client
from underwriting.models import Divergence
from workflows.reconciler.history import read_history


def reconcile(*flags):
    """Whether the command found all well, and what it printed."""
    output = StringIO()
    with ThreadPoolExecutor(1) as thread:  # This one may be running Playwright's event loop.
        error = thread.submit(call_command, "reconcile", *flags, stdout=output).exception()
    if error and not (isinstance(error, CommandError) and "still stand" in str(error)):
        raise error
    return error is None, output.getvalue()


def findings():
    return dict(Divergence.objects.values_list("case_id", "kind"))


def latest_run(case):
    try:
        return with_client(lambda client: read_history(client, case.id))
    except RPCError:
        return None


def events(case, kind):
    field = f"{kind}_event_attributes"
    return [getattr(event, field) for event in history_of(case).events if event.HasField(field)]


def backs_off(case):
    return any(step.HasField("failure") for step in events(case, "marker_recorded"))


def rests(case, **state):
    """Waits until the case is in the state, and its history says so too."""
    reaches(case, **state)

    def caught_up():
        run = latest_run(case)
        settled = run and run.state and (run.at_rest or run.ending)
        return settled and (run.state.status, run.state.round) == (case.status, case.round)

    eventually(caught_up, f"the history of {case}")
    return case


def administrator():
    """A connection to the test server that is not to the test database."""
    parameters = connection.get_connection_params() | {"dbname": "postgres"}
    return psycopg.connect(**parameters, autocommit=True)


def kill_backends():
    """Says how many there were."""
    connection.close()
    with administrator() as server:
        return end_connections(server, "datname", connection.settings_dict["NAME"])


@contextmanager
def database_down():
    """Postgres drops the test database's connections, and refuses new ones."""
    allow = f'ALTER DATABASE "{connection.settings_dict["NAME"]}" ALLOW_CONNECTIONS'
    with administrator() as server:
        server.execute(f"{allow} false")
        try:
            kill_backends()
            yield
        finally:
            server.execute(f"{allow} true")
