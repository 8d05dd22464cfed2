"""Dumping the tests' database, and working in a copy that was restored from the dump."""

import subprocess
from contextlib import contextmanager

from django.db import connection

from tests.support.recovery import administrator
from tests.support.worker import process_environment
from underwriting.embedded import programs


def postgres_tool(name, *arguments):
    program = programs.install(programs.POSTGRES) / name
    database = f"--dbname={process_environment()['DATABASE_URL']}"
    subprocess.run([program, database, *arguments], check=True)


def use_database(name):
    connection.close()
    connection.close_pool()
    connection.settings_dict["NAME"] = name


@contextmanager
def restored(dump):
    original = connection.settings_dict["NAME"]
    copy = f"{original}_restored"
    with administrator() as server:
        server.execute(f'CREATE DATABASE "{copy}"')
        try:
            use_database(copy)
            postgres_tool("pg_restore", "--single-transaction", dump)
            yield
        finally:
            use_database(original)
            server.execute(f'DROP DATABASE "{copy}" WITH (FORCE)')
