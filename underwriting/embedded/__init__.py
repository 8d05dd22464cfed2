"""Fetches and runs Postgres and Temporal on loopback, for `demo` and the tests."""


class EmbeddedError(Exception):
    """A failure to set up or start a service, worded for the person at the terminal."""
