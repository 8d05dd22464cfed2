"""Temporal's own count of the credit orders sent for a case.

A database that is restored from a backup forgets the orders sent since, and would send them again.
So each is also counted in Temporal before it is sent. The count is the memo of a workflow that does
nothing. It is apart from the case's workflow, so it outlasts that being restarted or deleted.
"""

from django.conf import settings
from temporalio import workflow
from temporalio.client import Client
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError, RPCStatusCode

from underwriting.evidence.smartapi.provider import NeverArrived
from underwriting.plumbing.services import CallFailed
from underwriting.record.workflow_ids import workflow_id
from workflows.client import RPC_TIMEOUT


@workflow.defn(name="OrderTally")
class OrderTally:
    @workflow.run
    async def run(self) -> None:
        return


def tally_id(case_id: str) -> str:
    return f"{workflow_id(case_id)}-orders"


async def read_tally(client: Client, case_id: str) -> int:
    """Raises CallFailed, for nothing may be ordered while the count is unknown."""
    handle = client.get_workflow_handle(tally_id(case_id))
    try:
        latest = await handle.describe(rpc_timeout=RPC_TIMEOUT)
        return await latest.memo_value("sends", type_hint=int)
    except RPCError as error:
        if error.status == RPCStatusCode.NOT_FOUND:
            return 0
        why = f"Temporal did not say whether it was ordered before ({error.status.name})"
        raise CallFailed(why) from error
    except (KeyError, RuntimeError) as error:
        raise CallFailed("Temporal's count of its orders cannot be read") from error


async def write_tally(client: Client, case_id: str, sends: int) -> None:
    try:
        await client.start_workflow(
            OrderTally.run,
            id=tally_id(case_id),
            task_queue=settings.TASK_QUEUE,
            memo={"sends": sends},
            id_conflict_policy=WorkflowIDConflictPolicy.TERMINATE_EXISTING,
            rpc_timeout=RPC_TIMEOUT,
        )
    except RPCError as error:
        raise NeverArrived("Temporal did not count the order, so it was not sent") from error
