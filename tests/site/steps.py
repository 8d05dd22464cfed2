"""Adding a person at the command line, and signing in with a password."""

from django.test import Client

from tests.support.commands import manage
from tests.support.record import PASSWORD


def add_user(arguments):
    return manage("add_user", *arguments.split())


def sign_in(username, password=PASSWORD, forwarded_for=""):
    fields = {"username": username, "password": password}
    return Client(headers={"X-Forwarded-For": forwarded_for}).post("/accounts/login/", fields)
