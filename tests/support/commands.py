"""Running management commands in the test's own process."""

from io import StringIO

from django.core.management import call_command


def manage(*arguments):
    """What the command printed."""
    output = StringIO()
    call_command(*map(str, arguments), stdout=output)
    return output.getvalue()
