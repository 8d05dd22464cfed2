"""Plain SQL, throwaway roles, and threads with connections of their own."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Barrier

from django.conf import settings
from django.db import connection

from tests.support.cases import eventually


def sql(statement, parameters=None):
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else None


def end_connections(server, column, value):
    """Ends those that pg_stat_activity lists with that value, and says how many there were."""
    ending = f"SELECT pid, pg_terminate_backend(pid) FROM pg_stat_activity WHERE {column} = %s"
    pids = [pid for pid, _ in server.execute(ending, [value])]
    left = "SELECT FROM pg_stat_activity WHERE pid = ANY (%s::int[])"
    eventually(lambda: not server.execute(left, [pids]).rowcount, "the connections to end")
    return len(pids)


@contextmanager
def login(name, attributes=""):
    """A role with no rights, and the settings to sign in as it."""
    sql(f"CREATE ROLE {name} LOGIN PASSWORD 'loopback' {attributes}")
    try:
        yield {**settings.DATABASES["default"], "USER": name, "PASSWORD": "loopback"}
    finally:
        sql(f"RESET ROLE; DROP OWNED BY {name}; DROP ROLE {name}")


def in_thread(work):
    """Django opens a connection for each thread, and leaves it to the thread to close."""

    def run(*arguments):
        try:
            return work(*arguments)
        finally:
            connection.close()

    return run


def at_once(work, items):
    """`work(item)` for each item, in threads that all begin together."""
    together = Barrier(len(items), timeout=60)

    def race(item):
        together.wait()
        return work(item)

    with ThreadPoolExecutor(len(items)) as threads:
        return list(threads.map(in_thread(race), items))


@contextmanager
def statements_run():
    """Their SQL. Django's own capture has none for a statement that is prepared."""
    seen = []

    def note(execute, statement, *rest):
        seen.append(statement)
        return execute(statement, *rest)

    with connection.execute_wrapper(note):
        yield seen


def all_of_agent_ops():
    with connection.cursor() as cursor:
        cursor.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'agent_ops'")
        rows = " UNION ALL ".join(f"SELECT t::text FROM agent_ops.{n} t" for (n,) in cursor)
        cursor.execute(rows)
        return str(cursor.fetchall()).lower()
