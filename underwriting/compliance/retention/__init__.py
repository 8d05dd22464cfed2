"""Removing cases from Postgres once they are past retention. `purge` does the other stores."""


class RetentionError(Exception):
    """Worded for the operator, with the fix."""
