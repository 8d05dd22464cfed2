"""What an engineer with no key can read in Temporal's UI."""

import json
import os
import threading

from temporalio.api.sdk.v1 import WorkflowMetadata
from temporalio.client import Client

from tests.support.cases import eventually, take_in
from tests.support.recovery import rests
from tests.support.worker import history_of, with_client
from underwriting.record.workflow_ids import workflow_id


def details_without_a_key(case):
    async def ask(_):
        stranger = await Client.connect(os.environ["TEMPORAL_ADDRESS"])
        workflow = stranger.get_workflow_handle(workflow_id(case.id))
        return await workflow.query("__temporal_workflow_metadata", result_type=WorkflowMetadata)

    return with_client(ask).current_details


def test_each_step_and_wait_is_named(policy, gateway, model, worker):
    answer = threading.Event()
    model.before = lambda: answer.wait(60) and None
    case = take_in()
    eventually(lambda: model.requests)
    during_the_call = details_without_a_key(case)
    answer.set()
    assert during_the_call == "Asking the model for its memo"

    rests(case, status="awaiting_review")
    assert details_without_a_key(case) == "Waiting for an underwriter"
    summaries = [event.user_metadata.summary.data for event in history_of(case).events]
    assert [json.loads(summary) for summary in summaries if summary] == [
        "Settling commands and deadlines, and assessing",
        "Asking for the credit report",
        "Asking for the income check",
        "Asking the model for its memo",
        "Waiting for an underwriter",
    ]
