from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError

from underwriting.compliance.audit.roll_call import explain_absence
from underwriting.compliance.audit.verify import verify_all, verify_cases
from underwriting.compliance.audit.walk import Problem
from underwriting.management.progress import progress_bar, tell
from underwriting.models import Case, case_id_for
from underwriting.plumbing.text import counted


class Command(BaseCommand):
    help = "Check the audit trail against the record. Exits 1 if anything was tampered with."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("references", nargs="*", help="check only these cases")

    def handle(self, *args: Any, references: list[str], **options: Any) -> None:
        if not settings.AUDIT_KEYS:
            raise CommandError("Set UNDERWRITING_AUDIT_KEYS to the keys that signed the trail.")
        problems = 0
        with progress_bar() as bar:
            task = bar.add_task("Checking cases", total=len(references) or Case.objects.count())

            def advance(cases: int) -> None:
                bar.advance(task, cases)

            for problem in (
                _verify_named(references, advance) if references else verify_all(advance)
            ):
                problems += 1
                if self.stdout.isatty():
                    tell(bar, self.stdout, str(problem))
                else:
                    self.stdout.write(str(problem))
            cases = int(bar.tasks[0].completed)
        checked = f"{counted(cases, 'case')} checked"
        if problems:
            raise CommandError(f"{checked}: {counted(problems, 'problem')}.")
        self.stdout.write(f"{checked}: the audit trail is intact.")


def _verify_named(references: list[str], advance: Callable[[int], None]) -> Iterator[Problem]:
    for reference in references:
        case_id = case_id_for(reference)
        if Case.objects.filter(pk=case_id).exists():
            yield from verify_cases([case_id])
            advance(1)
        else:
            yield explain_absence(reference)
