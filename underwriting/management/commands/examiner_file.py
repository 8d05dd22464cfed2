from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from underwriting.compliance.audit.examiner import examiner_file
from underwriting.management.operator import operator
from underwriting.models import Case, case_id_for


class Command(BaseCommand):
    help = "Write a case's whole record into a new folder: a document, its JSON, and the notices."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("reference")
        parser.add_argument(
            "--into", type=Path, default=Path(), help="where to make the folder (default: here)"
        )

    def handle(self, *args: Any, reference: str, into: Path, **options: Any) -> None:
        try:
            name, files = examiner_file(case_id_for(reference), actor=operator())
            (into / name).mkdir(mode=0o700, parents=True, exist_ok=True)  # it names the applicant
            for file_name, content in files.items():
                (path := into / name / file_name).write_bytes(content)
                self.stdout.write(str(path))
        except Case.DoesNotExist as error:
            raise CommandError(f"There is no case {reference}.") from error
        except OSError as error:
            raise CommandError(error) from error
