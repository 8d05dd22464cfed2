import json
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from underwriting.agent import pointing
from underwriting.evidence.documents.formats import MAX_BYTES, Unreadable


class Command(BaseCommand):
    help = "Print, as JSON, the pay stubs and W-2s in a PDF or picture. Nothing is stored."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            with file.open("rb") as opened:
                documents = pointing.read(opened.read(MAX_BYTES + 1)).documents
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror or error}") from None
        except Unreadable as why:
            raise CommandError(why) from None
        self.stdout.write(
            json.dumps({"documents": [each.as_json() for each in documents]}, indent=2)
        )
