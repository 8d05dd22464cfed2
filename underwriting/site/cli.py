"""The entry point behind both `manage.py` and the installed `underwriting` command."""

import os
import sys

from django.core.management import execute_from_command_line
from django.db import OperationalError


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "underwriting.site.settings")
    try:
        execute_from_command_line()
    except BrokenPipeError:  # As in `export_cases | head`. Python flushes once more on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)
    except OperationalError as error:
        sys.exit(f"Postgres did not complete the request: {error}")
