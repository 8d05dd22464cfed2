"""Today's workflow must carry on from histories that earlier releases wrote."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from django.conf import settings
from temporalio import workflow
from temporalio.client import WorkflowHistory
from temporalio.worker import Replayer, UnsandboxedWorkflowRunner

from workflows.case_workflow import CaseWorkflow
from workflows.encryption import data_converter

HISTORIES = sorted(Path(__file__).parent.glob("histories/*/*.json"))
WAITS = {"review", "applicant", "blocked", "gateway_call", "model_call", "database_back_off"}


def replay(path):
    replayer = Replayer(
        workflows=[CaseWorkflow],
        data_converter=data_converter(settings.PAYLOAD_KEYS),
        workflow_runner=UnsandboxedWorkflowRunner(),
    )
    history = WorkflowHistory.from_json(path.stem, path.read_text())
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, replayer.replay_workflow(history)).result()


def test_a_history_is_saved_for_each_kind_of_wait():
    assert {path.stem for path in HISTORIES} >= WAITS


@pytest.mark.parametrize("path", HISTORIES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_history_replays(path):
    replay(path)


def test_replay_catches_a_step_added_without_a_patch(monkeypatch):
    gather = CaseWorkflow.gather

    async def pause_first(self, calls):
        await workflow.sleep(1)
        return await gather(self, calls)

    monkeypatch.setattr(CaseWorkflow, "gather", pause_first)
    with pytest.raises(workflow.NondeterminismError):
        replay(next(path for path in HISTORIES if path.stem == "review"))
