"""The commands of docs/connecting.md, as they are written, against the real demo."""

import json
import os
import re
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from tests.drills.stack import OTHER_INSTALLATIONS
from tests.support.cases import eventually
from tests.support.desk import Desk
from underwriting.embedded.ports import free_port
from underwriting.embedded.processes import Module
from underwriting.embedded.service import Service

ROOT = Path(__file__).parents[2]
NOT_INHERITED = (*OTHER_INSTALLATIONS, "HTTP_PROXY", "ALL_PROXY")


class Shell(Service):
    name = "shell"


def test_from_the_demo_to_a_verified_webhook_and_booked_terms(tmp_path):
    port, home, decided = free_port(), tmp_path / "home", tmp_path / "decided"
    environment = {k: v for k, v in os.environ.items() if not k.upper().startswith(NOT_INHERITED)}
    environment["UNDERWRITING_HOME"] = str(home)
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    arguments = ["underwriting", "demo", "--empty", "--port", str(port)]
    shell = Shell(tmp_path)

    def printed(words):
        assert shell.running, shell.log.read_text()
        return words in shell.log.read_text()

    with Module("demo", arguments, tmp_path, environment) as demo:
        eventually(lambda: "Ctrl-C" in demo.log.read_text() or not demo.running, seconds=180)
        environment["TOKEN"] = re.search(r"API token +(\S+)", demo.log.read_text())[1]
        ports = {"8000": str(port), "8001": str(free_port())}
        page = (ROOT / "docs/connecting.md").read_text()
        page = re.sub(r"(?<=[: ])800[01]\b", lambda found: ports[found[0]], page)
        listen, apply, book, clear_up = re.findall(r"```sh\n(.*?)```", page, re.S)
        person_decides = f"until [ -e '{decided}' ]; do sleep 0.05; done\n"
        script = "".join([listen, apply, person_decides, book, clear_up, "wait"])
        bash = shell.spawn(["bash", "-ec", script], env=environment, cwd=ROOT)
        try:
            eventually(lambda: printed("case.awaiting_review"))
            details = json.loads((home / "demo.json").read_text())
            assert details["api_token"] == environment["TOKEN"]
            web = SimpleNamespace(url=details["url"])
            stack = SimpleNamespace(web=web, passwords=details["users"])
            with closing(Desk(stack, "underwriter")) as desk:
                assert desk.command("WEB-1001", "approve").status_code == 202
            eventually(lambda: printed("case.completed"))
            decided.touch()
            assert bash.wait(60) == 0, shell.log.read_text()
        finally:
            shell.stop()

    output = shell.log.read_text()
    assert '{"reference":"WEB-1001","status":"queued"}' in output
    assert '"status": "completed", "outcome": "approved", "sequence": ' in output
    assert '"lent_amount":"12000.00"' in output
    assert "Removed" in output
