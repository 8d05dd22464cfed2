"""Taking cases that have left Postgres out of Temporal and Delta too."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import compress, starmap

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode

from underwriting.compliance.retention import RetentionError
from underwriting.feed.erase import erase_from_delta
from underwriting.models import UnfinishedPurge
from underwriting.record.workflow_ids import workflow_id
from workflows.client import RPC_TIMEOUT, connect
from workflows.order_tally import tally_id

ROUND = 10_000  # each round rewrites Delta's history from their first row to their last
AT_ONCE = 8
LISTED_AT_ONCE = 200  # Temporal allows only some 10 to 30 listings a second
PATIENCE_SECONDS = 300  # Temporal deletes in the background


def finish_purges() -> int:
    """Safe to repeat: a case stays on the list until every store has let it go."""
    finished = 0
    while ids := list(UnfinishedPurge.objects.values_list("case_id", flat=True)[:ROUND]):
        erase_from_delta(ids)
        try:
            asyncio.run(_delete_workflows(ids))
        except (RuntimeError, RPCError, TimeoutError) as error:
            cause = str(error) or "it has not finished deleting"
            raise RetentionError(f"Temporal may still hold some of the cases: {cause}") from error
        UnfinishedPurge.objects.filter(case_id__in=ids).delete()
        finished += len(ids)
    return finished


async def _delete_workflows(case_ids: Sequence[str]) -> None:
    client = await connect()
    left = await _delete_runs(
        client, [name(each) for each in case_ids for name in (workflow_id, tally_id)]
    )
    while left:
        before = len(left)
        async with asyncio.timeout(PATIENCE_SECONDS):
            while len(left) == before:
                await asyncio.sleep(1)
                left = await _delete_runs(client, left)


async def _delete_runs(client: Client, workflows: list[str]) -> list[str]:
    """Asks for every run to be deleted, and returns the workflows that still had one."""
    turns = asyncio.Semaphore(AT_ONCE)

    async def had_runs(workflow: str, listed: set[str]) -> bool:
        async with turns:
            runs = listed | await _latest_run(client, workflow)  # the list lags
            await asyncio.gather(*(_delete(client, workflow, run) for run in runs))
        return bool(runs)

    left: list[str] = []
    for start in range(0, len(workflows), LISTED_AT_ONCE):
        some = await _listed_runs(client, workflows[start : start + LISTED_AT_ONCE])
        left += compress(some, await asyncio.gather(*starmap(had_runs, some.items())))
    return left


async def _listed_runs(client: Client, workflows: list[str]) -> dict[str, set[str]]:
    runs: dict[str, set[str]] = {workflow: set() for workflow in workflows}
    query = "WorkflowId IN ({})".format(", ".join(f"'{workflow}'" for workflow in workflows))
    async for run in client.list_workflows(query, rpc_timeout=6 * RPC_TIMEOUT):
        runs[run.id].add(run.run_id)
    return runs


async def _latest_run(client: Client, workflow: str) -> set[str]:
    with _unless_gone():
        latest = await client.get_workflow_handle(workflow).describe(rpc_timeout=RPC_TIMEOUT)
        return {latest.run_id}
    return set()


async def _delete(client: Client, workflow: str, run: str) -> None:
    request = DeleteWorkflowExecutionRequest(
        namespace=client.namespace,
        workflow_execution=WorkflowExecution(workflow_id=workflow, run_id=run),
    )
    with _unless_gone():
        await client.workflow_service.delete_workflow_execution(
            request, retry=True, timeout=RPC_TIMEOUT
        )


@contextmanager
def _unless_gone() -> Iterator[None]:
    try:
        yield
    except RPCError as error:
        # A mistyped namespace answers NOT_FOUND too, but listing its workflows has failed by now.
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
