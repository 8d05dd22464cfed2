from typing import Any

from django.core.management import BaseCommand, CommandError

from underwriting.models import Applicant, BureauReport
from underwriting.plumbing.paging import pages
from underwriting.record.encryption import CannotDecrypt, rewrapped

ROWS_AT_ONCE = 500


class Command(BaseCommand):
    help = (
        "Puts every SSN, birth date and credit report under the first of UNDERWRITING_DATA_KEYS, "
        "so that the others can be removed. It is safe to repeat, and while people work."
    )

    def handle(self, *args: Any, **options: Any) -> None:
        done = unreadable = 0
        models: tuple[Any, ...] = (Applicant, BureauReport)
        for model in models:
            encrypted = model.objects.exclude(wrapped_key="").only("wrapped_key")
            for page in pages(encrypted, by="id", size=ROWS_AT_ONCE):
                for row in page:
                    unchanged = encrypted.filter(pk=row.pk, wrapped_key=row.wrapped_key)
                    try:
                        done += unchanged.update(wrapped_key=rewrapped(row.wrapped_key))
                    except CannotDecrypt as why:
                        unreadable += 1
                        self.stderr.write(f"{model._meta.db_table}/{row.pk}: {why}")
        self.stdout.write(f"Rows now under the first key: {done:,}.")
        if unreadable:
            raise CommandError(f"Rows that could not be read: {unreadable:,}. Remove no key yet.")
