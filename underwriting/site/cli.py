"""The entry point behind both `manage.py` and the installed `underwriting` command."""

import os

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "underwriting.site.settings")
    execute_from_command_line()
