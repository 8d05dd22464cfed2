"""Reaching Temporal, and starting a case's workflow there."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.common import WorkflowIDConflictPolicy, WorkflowIDReusePolicy
from temporalio.envconfig import ClientConfig
from temporalio.service import GrpcCompression

from underwriting.record.messages import Advance
from underwriting.record.workflow_ids import workflow_id
from workflows.case_workflow import CaseWorkflow
from workflows.encryption import data_converter
from workflows.messages import Budget, Budgets, CaseStart

RPC_TIMEOUT = timedelta(seconds=5)
WORKFLOW_TASK_TIMEOUT = timedelta(seconds=5)


async def connect() -> Client:
    """Raises RuntimeError if Temporal cannot be reached."""
    config = ClientConfig.load_client_connect_config()
    return await Client.connect(
        **config,
        data_converter=data_converter(settings.PAYLOAD_KEYS),
        grpc_compression=GrpcCompression.NONE,  # Encrypted payloads do not shrink.
    )


async def is_reachable(client: Client) -> bool:
    """Asks about our own namespace, for Temporal Cloud refuses an API key the health check."""
    request = DescribeNamespaceRequest(namespace=client.namespace)
    try:
        await client.workflow_service.describe_namespace(request, timeout=timedelta(seconds=2))
    except Exception:
        return False
    return True


async def start_case(
    client: Client, case_id: str, *, signal: str = "", decisions_seen: int = 0, **options: Any
) -> None:
    """Starts the case's workflow unless it is running, and sends it `signal` if there is one.

    Raises WorkflowAlreadyStartedError if it has ended. Whether such a case may run again is for
    the reconciler to say, since its workflow may know of a decision that the database does not.
    """
    budgets = Budgets(
        database=Budget(
            attempts=settings.DATABASE_ATTEMPTS, seconds=settings.DATABASE_TIMEOUT_SECONDS
        ),
        tool=Budget(attempts=settings.TOOL_ATTEMPTS, seconds=settings.TOOL_TIMEOUT_SECONDS),
        model=Budget(attempts=settings.MODEL_ATTEMPTS, seconds=settings.MODEL_TIMEOUT_SECONDS),
    )
    options.setdefault("id_reuse_policy", WorkflowIDReusePolicy.REJECT_DUPLICATE)
    options.setdefault("id_conflict_policy", WorkflowIDConflictPolicy.USE_EXISTING)
    if signal:
        options |= {"start_signal": "wake", "start_signal_args": [signal]}
    await client.start_workflow(
        CaseWorkflow.run,
        CaseStart(first=Advance(case_id=case_id, decisions_seen=decisions_seen), budgets=budgets),
        id=workflow_id(case_id),
        task_queue=settings.TASK_QUEUE,
        task_timeout=WORKFLOW_TASK_TIMEOUT,
        rpc_timeout=RPC_TIMEOUT,
        request_eager_start=not signal,
        **options,
    )
