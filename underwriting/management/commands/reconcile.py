import asyncio
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import BaseCommand, CommandError, CommandParser
from temporalio.service import RPCError

from underwriting.management.operator import operator
from underwriting.management.progress import progress_bar
from workflows.client import connect
from workflows.database import DatabaseDown, in_database
from workflows.reconciler.passes import Pass, Result
from workflows.task_queue import adopt_task_queue


class Command(BaseCommand):
    help = "Compare every open case with its workflow. Exits 1 while a difference stands."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--repair",
            action="store_true",
            help="Wake, restart or block cases as needed. No decision is made or changed.",
        )

    def handle(self, *args: Any, repair: bool, **options: Any) -> None:
        try:
            standing = asyncio.run(self._reconcile(repair))
        except ImproperlyConfigured as error:
            raise CommandError(error) from None
        except DatabaseDown as error:
            raise CommandError(f"Postgres did not answer ({error}). Try again.") from None
        except RPCError as error:
            raise CommandError(f"Temporal did not answer ({error}). Try again.") from None
        if standing:
            raise CommandError(f"{standing:,} difference(s) still stand.")

    async def _reconcile(self, repair: bool) -> int:
        await in_database(adopt_task_queue)
        try:
            client = await connect()
        except RuntimeError as error:
            raise CommandError(f"Temporal cannot be reached: {error}") from None
        this, found, standing = Pass(client, repairing=repair, actor=operator()), 0, 0
        with progress_bar() as bar:
            task = bar.add_task("Reconciling", total=None)
            case_ids = await this.choose(every_open_case=True)
            bar.update(task, total=len(case_ids))
            async for results in this.examine(case_ids):
                if findings := [result for result in results if result.finding]:
                    bar.stop()
                    self.stdout.write("\n".join(map(_describe, findings)))
                    bar.start()
                found += len(findings)
                standing += sum(bool(result.standing) for result in findings)
                bar.advance(task, len(results))
        await this.finish()
        self.stdout.write(
            f"Checked {len(case_ids):,} case(s): {found:,} difference(s), "
            f"{found - standing:,} repaired."
        )
        return standing


def _describe(result: Result) -> str:
    assert result.finding
    name = f"{result.case_id} ({result.reference})" if result.reference else result.case_id
    then = f"Next: {result.standing.next_step}" if result.standing else "Repaired."
    return f"{name}  {result.finding.kind.label}. {result.finding.detail}\n    {then}"
