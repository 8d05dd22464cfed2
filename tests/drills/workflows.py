"""The drill's own line to Temporal, usable from any thread."""

import asyncio
import json
import threading

from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode

from workflows.encryption import Encryption

PREFIX = "underwriting-"


class Workflows:
    def __init__(self, stack):
        self._address = stack.temporal.address
        self._codec = Encryption([stack.environment["UNDERWRITING_PAYLOAD_KEYS"]])
        self._loop = asyncio.new_event_loop()

    def __enter__(self):
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._client = self._wait(Client.connect(self._address))
        return self

    def __exit__(self, *exception):
        self._loop.call_soon_threadsafe(self._loop.stop)

    def call(self, case_id, method, *arguments):
        """A method of the workflow's handle. False if there is no such workflow, or it ended."""
        handle = self._client.get_workflow_handle(PREFIX + case_id)
        try:
            return self._wait(getattr(handle, method)(*arguments)) or True
        except RPCError as error:
            if error.status == RPCStatusCode.NOT_FOUND:
                return False
            raise

    def status(self, case_id):
        described = self.call(case_id, "describe")
        return described and described.status.name

    def run_id(self, case_id):
        return self.call(case_id, "describe").run_id

    def events(self, case_id, kind):
        """Those of one kind, in the latest run."""
        history = self.call(case_id, "fetch_history")
        return [event for event in history.events if event.HasField(f"{kind}_event_attributes")]

    def result(self, case_id):
        [event] = self.events(case_id, "workflow_execution_completed")
        sealed = event.workflow_execution_completed_event_attributes.result.payloads
        return json.loads(self._wait(self._codec.decode(sealed))[0].data)

    def case_ids(self):
        async def listed():
            return {each.id.removeprefix(PREFIX) async for each in self._client.list_workflows()}

        return self._wait(listed())

    def _wait(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(120)
