"""A pass: choosing the cases to look at, examining them, and keeping what still stands."""

import asyncio
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone
from temporalio.client import Client

from underwriting.compliance.restores import note_lost_changes
from underwriting.models import SYSTEM, Divergence, DivergenceKind, Reconciliation
from underwriting.plumbing.outages import DatabaseTrouble, database_trouble
from underwriting.record.giving_way import Stint
from workflows.database import DatabaseDown, in_database
from workflows.reconciler import record
from workflows.reconciler.diagnosis import NEEDS_SUPERVISOR, Finding, diagnose
from workflows.reconciler.history import History, cases_ended_since, read_history, running_cases
from workflows.reconciler.repair import repair

BATCH = 100  # cases that share each query to Postgres
GENTLE_BATCH = 10  # while people are busy
HISTORIES_AT_ONCE = 20
VISIBILITY_LAG = timedelta(minutes=2)  # and any difference between the two servers' clocks
THE_BEGINNING = datetime(2000, 1, 1, tzinfo=UTC)
LOST_CHANGES = (
    DivergenceKind.NO_CASE,
    DivergenceKind.LOST_DECISION,
    DivergenceKind.PROJECTION_BEHIND,
)


class Result(NamedTuple):
    case_id: str
    reference: str
    finding: Finding | None
    repaired: bool

    @property
    def standing(self) -> Finding | None:
        """Blocking a case makes a lost decision safe. Only a supervisor can put it right."""
        if self.finding and self.finding.kind == DivergenceKind.LOST_DECISION and self.repaired:
            return replace(self.finding, next_step=NEEDS_SUPERVISOR)
        return None if self.repaired else self.finding


@dataclass
class Pass:
    client: Client
    repairing: bool
    actor: str = SYSTEM
    repaired: int = 0

    async def choose(self, *, every_open_case: bool) -> set[str]:
        """The ids of the cases to examine in this pass.

        They include workflows that ended since the last pass. The time of that pass is kept in
        Postgres, so after a restore it is the backup's, and the next pass covers all that the
        backup lacks.
        """
        self._started_at = timezone.now()
        self._last = last = await in_database(last_pass)
        running = await running_cases(self.client)
        since = (last.started_at or THE_BEGINNING) - VISIBILITY_LAG
        ended = await cases_ended_since(self.client, since)
        in_line = await in_database(record.open_cases)
        self._open_cases = len(in_line)
        changed, self._changes_read_to = await in_database(
            record.changed_since, last.changes_read_to or self._started_at - VISIBILITY_LAG
        )
        expected = {case_id for case_id, waits in in_line.items() if not waits}
        return {
            *(in_line if every_open_case else expected - running),
            *(running - in_line.keys()),
            *await in_database(record.not_closed, ended - running),
            *await in_database(record.suspects),
            *(changed & expected),
        }

    async def examine(self, case_ids: Collection[str]) -> AsyncIterator[list[Result]]:
        ordered, done = sorted(case_ids), 0
        while done < len(ordered):
            stint = await in_database(Stint)
            batch = ordered[done : done + (GENTLE_BATCH if stint.gives_way else BATCH)]
            results = await self._examine(batch)
            await in_database(_keep, results)
            self.repaired += sum(result.repaired for result in results)
            done += len(batch)
            yield results
            if done < len(ordered):
                await asyncio.sleep(stint.rest_seconds)

    async def finish(self) -> None:
        """Records this pass as the latest, unless a restore or another pass came between."""
        followed = Reconciliation.objects.filter(started_at=self._last.started_at)
        await in_database(
            followed.update,
            started_at=self._started_at,
            finished_at=timezone.now(),
            changes_read_to=self._changes_read_to,
            open_cases=self._open_cases,
            repaired=self.repaired,
        )

    async def _examine(self, case_ids: list[str]) -> list[Result]:
        # The two stores share no snapshot. A case that is the same before and after its history
        # is read can be compared with it; one that moved is being worked on.
        before = await in_database(record.standings, case_ids)
        histories = await self._histories(case_ids)
        after = await in_database(record.standings, case_ids)
        purged = await in_database(record.purged, case_ids)
        results = []
        for case_id, history in zip(case_ids, histories, strict=True):
            case = after.get(case_id)
            comparable = case == before.get(case_id) and case_id not in purged
            finding = diagnose(case, history) if comparable else None
            repaired = False
            if self.repairing and case and finding and finding.is_repairable:
                try:
                    repaired = await self._repair(case_id, finding, history, case.revision)
                    finding = finding if repaired else None
                except DatabaseDown as error:
                    # One locked case must not end the pass. Its finding stands until the next.
                    if database_trouble(error) != DatabaseTrouble.LOCKED:
                        raise
            results.append(Result(case_id, case.reference if case else "", finding, repaired))
        return results

    async def _histories(self, case_ids: list[str]) -> list[History | None]:
        turns = asyncio.Semaphore(HISTORIES_AT_ONCE)

        async def read(case_id: str) -> History | None:
            async with turns:
                return await read_history(self.client, case_id)

        return await asyncio.gather(*map(read, case_ids))

    async def _repair(
        self, case_id: str, finding: Finding, history: History | None, revision: int
    ) -> bool:
        return await repair(
            self.client, case_id, finding, history, revision=revision, actor=self.actor
        )


def last_pass() -> Reconciliation:
    return Reconciliation.objects.get_or_create(pk=Reconciliation.ID)[0]


@transaction.atomic
def _keep(results: list[Result]) -> None:
    lost = [it.case_id for it in results if it.finding and it.finding.kind in LOST_CHANGES]
    if Divergence.objects.filter(pk__in=lost, kind__in=LOST_CHANGES).count() < len(lost):
        note_lost_changes()  # Some of them are news.
    standing = {result.case_id: result.standing for result in results}
    cleared = [case_id for case_id, finding in standing.items() if not finding]
    Divergence.objects.filter(pk__in=cleared).delete()
    Divergence.objects.bulk_create(
        [Divergence(case_id, **vars(finding)) for case_id, finding in standing.items() if finding],
        update_conflicts=True,
        unique_fields=["case_id"],
        update_fields=["kind", "detail", "next_step"],
    )
