"""Records a history paused at each kind of wait: `make histories`.

Run it before a release that changes the workflow, and keep the older folders for as long as a
case that began under them may still be open.
"""

import json
import socket
import threading
from datetime import UTC, datetime
from pathlib import Path

from tests.support.cases import eventually, in_days, send, take_in
from tests.support.recovery import backs_off, database_down, rests
from tests.support.worker import history_of, running_worker, with_workflow

FOLDER = Path(__file__).parent / "histories" / str(datetime.now(UTC).date())


def save(name, case):
    FOLDER.mkdir(parents=True, exist_ok=True)
    history = json.dumps(history_of(case).to_json_dict())
    (FOLDER / f"{name}.json").write_text(
        history.replace(f"@{socket.gethostname()}", "@host") + "\n"
    )


def test_record(policy, underwriter, gateway, model, settings, temporal):
    settings.DATABASE_ATTEMPTS = 1
    released = threading.Event()
    with running_worker():
        case = rests(take_in(), status="awaiting_review")
        save("review", case)
        send(case, underwriter, "ask_applicant", items=["Pay stub"], respond_by=in_days(10))
        save("applicant", rests(case, status="awaiting_applicant"))
        with database_down():
            with_workflow(case, lambda workflow: workflow.signal("wake"))
            eventually(lambda: backs_off(case))
            save("database_back_off", case)
        send(case, underwriter, "record_reply")
        send(rests(case, status="awaiting_review"), underwriter, "approve")
        save("closed", rests(case, outcome="approved"))

        model.before = lambda: released.wait(60) and None
        asked = len(model.requests)
        case = take_in(reference="MODEL")
        eventually(lambda: len(model.requests) > asked)
        save("model_call", case)

        gateway.before["credit"] = lambda: (404, {}, {})
        save("blocked", rests(take_in(reference="BLOCKED"), status="blocked"))

        gateway.before["credit"] = lambda: released.wait(60) and None
        case = take_in(reference="GATEWAY")
        eventually(case.tool_calls.exists)
        save("gateway_call", case)
        send(case, underwriter, "withdraw")
        save("withdrawn_in_a_call", rests(case, outcome="withdrawn"))
        released.set()
