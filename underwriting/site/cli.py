"""The entry point behind both `manage.py` and the installed `underwriting` command."""

import gc
import os
import sys

from django.core.checks import Tags
from django.core.management import BaseCommand, ManagementUtility
from django.db import OperationalError, connection

from underwriting.site.startup import collect_garbage_less_often, require_settings


class Utility(ManagementUtility):
    def fetch_command(self, subcommand: str) -> BaseCommand:
        command = super().fetch_command(subcommand)
        if self.argv[1] != "help" and not {"-h", "--help"} & set(self.argv):
            require_settings(subcommand)
        if type(command).__module__.startswith("underwriting.") and command.requires_system_checks:
            # These look at the settings. The rest would load every page and all that those use.
            command.requires_system_checks = [Tags.compatibility]
        if subcommand == "makemigrations" and not os.environ.get("DATABASE_URL"):
            # By this name it knows that there is no server whose history it could look at.
            connection.settings_dict["ENGINE"] = "django.db.backends.dummy"
        return command


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "underwriting.site.settings")
    collect_garbage_less_often()
    try:
        Utility().execute()
    except BrokenPipeError:  # As in `export_cases | head`. Python flushes once more on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)
    except OperationalError as error:
        sys.exit(f"Postgres did not complete the request: {error}")
    finally:
        gc.freeze()  # Or Python would look through every object once more before it exits.
