"""Writes the stored installation in this folder, with the code that was released as format 1.

    mkdir /tmp/release && git archive 9e8b62d | tar -x -C /tmp/release
    python tests/upgrade/format_1/write.py /tmp/release

Use a Python that has that commit's `deploy/requirements-dev.txt`. Every row is written by the
release's own processes, through its pages and commands. Run this only to add to the story.
"""

import asyncio
import csv
import io
import json
import lzma
import os
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import threading
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime, timedelta
from hashlib import sha256
from pathlib import Path
from zoneinfo import ZoneInfo

import psycopg
from temporalio.client import Client

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
sys.path.insert(0, str(Path(sys.argv[1]).resolve()))

from browser import Browser, fields_of, wait_for

from tests.support.gateway import FakeGateway
from tests.support.model import FakeModel
from underwriting.embedded import programs
from underwriting.embedded.ports import free_port
from underwriting.embedded.postgres import Postgres
from underwriting.embedded.processes import Module, Web
from underwriting.embedded.temporal import Temporal

HERE = Path(__file__).resolve().parent
RELEASE = Path(sys.argv[1]).resolve()

STAFF = ("underwriter", "underwriter2", "supervisor", "compliance", "engineer")
STATE = {
    **{
        name: f"{name}-for-tests-only-" + "x" * 32
        for name in ("secret_key", "audit_key", "payload_key", "postgres_password")
    },
    "passwords": {name: f"{name}-for-tests-only" for name in STAFF},
}
# An applicant has at least a day to answer, so the story begins some days ago.
DAYS_AGO = 20
# Sets that clock, and keeps the writer's host name out of what is stored.
SITECUSTOMIZE = """
import datetime, os, socket
from django.utils import timezone

socket.gethostname = lambda: "host"
_now, _behind = timezone.now, datetime.timedelta(days=int(os.environ["DAYS_AGO"]))
timezone.now = lambda: _now() - _behind
"""
APPLICATION = {
    "applicant_name": "Noor Whitfield",
    "applicant_address": "785 Larkspur Avenue\nSpringfield, IL 62701",
    "applicant_id": "",
    "received_on": "",
    "amount": "25000",
    "purpose": "debt_consolidation",
    "term_months": "",
    "annual_rate": "",
    "stated_annual_income": "132000",
    "verified_annual_income": "132000",
    "income_verification": "verified",
    "employment": "employed",
    "credit_score": "785",
    "open_trade_lines": "9",
    "late_payments": "0",
    "serious_delinquencies": "0",
    "bankruptcies": "0",
    "monthly_debt": "1100",
    "current_dti": "",
}
WEAK = {"credit_score": "585", "serious_delinquencies": "2", "monthly_debt": "4700.50"}
UNKNOWN = dict.fromkeys(("credit_score", "monthly_debt", "verified_annual_income"), "")
OFFER = {"amount": "15000", "term_months": "48", "reasons": "excessive_obligations"}
ITEMS = "Two recent pay stubs\nLast year's W-2"


def day(days_from_now):
    today = datetime.now(ZoneInfo("America/New_York")).date()
    return str(today + timedelta(days=days_from_now))


class Installation:
    """A demo's home, whose processes are run one by one so that the story can stop them."""

    def __init__(self, folder, stack):
        self.folder, self.stack, self.home = folder, stack, folder / "home"
        self.days_ago = DAYS_AGO
        self.home.mkdir()
        (self.home / "state.json").write_text(json.dumps(STATE))
        (folder / "sitecustomize.py").write_text(SITECUSTOMIZE)
        arguments = ["underwriting", "demo", "--empty", f"--port={free_port()}"]
        with Module("demo", arguments, folder, self.environment()):
            wait_for((self.home / "demo.json").exists, "the demo")

        ports = json.loads((self.home / "state.json").read_text())["ports"]
        self.postgres = Postgres(
            self.home / "postgres", port=ports["postgres"], password=STATE["postgres_password"]
        )
        self.temporal = Temporal(self.home / "temporal", port=ports["temporal"])
        stack.enter_context(self.postgres)
        stack.enter_context(self.temporal)

    def environment(self, **settings):
        return {
            "PATH": os.defpath,
            "PYTHONPATH": str(self.folder),
            "LOGNAME": "operator",
            "DAYS_AGO": str(self.days_ago),
            "UNDERWRITING_HOME": str(self.home),
            **{f"UNDERWRITING_{name}": str(value) for name, value in settings.items()},
        }

    def manage(self, *arguments):
        command = [sys.executable, RELEASE / "manage.py", *arguments]
        return subprocess.check_output(command, env=self.environment(), cwd=self.folder, text=True)

    @contextmanager
    def desk(self):
        with Web(free_port(), self.folder, self.environment()) as web:
            yield [Browser(web.url, name, STATE["passwords"][name]) for name in STAFF[:4]]

    def worker(self, **settings):
        arguments = ["underwriting", "worker"]
        return Module("worker", arguments, self.folder, self.environment(**settings))

    def sql(self, statement, *parameters):
        with psycopg.connect(self.postgres.url) as connection:
            cursor = connection.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description is not None else None

    def take_in(self, cases):
        with (self.folder / "applications.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, ["reference", *APPLICATION])
            writer.writeheader()
            for reference, differences in cases.items():
                writer.writerow(APPLICATION | differences | {"reference": reference})
        self.manage("import_applications", "applications.csv")

    def reaches(self, condition, *references):
        query = f"""SELECT FROM agent_ops.agent_runs WHERE reference = ANY (%s)
            AND pending_command_id IS NULL AND ({condition})"""
        wait_for(
            lambda: len(self.sql(query, list(references))) == len(references),
            f"{references} to have {condition}",
        )

    def in_review(self, *references):
        self.reaches("status = 'awaiting_review'", *references)

    def command(self, person, reference, action, **typed):
        person.command(reference, action, **typed)
        self.reaches("status NOT IN ('queued', 'running')", reference)
        assert not self.sql("SELECT reason FROM agent_ops.agent_commands WHERE status = 'rejected'")

    def id_of(self, reference):
        return self.sql("SELECT id FROM agent_ops.agent_runs WHERE reference = %s", reference)[0][0]

    def with_temporal(self, work):
        async def run():
            return await work(await Client.connect(self.temporal.address))

        return asyncio.run(run())


def enter(person, reference, **differences):
    typed = APPLICATION | differences | {"reference": reference}
    person.submit("/cases/new/", "[name=applicant_name]", **typed)


def some_days_ago(site):
    """Cases that have ended since, or whose time has run out."""
    long_ago = {"received_on": "1995-01-03"}
    cases = {
        "PURGED": long_ago | {"applicant_name": "Ulla Vanished"},
        "HELD": long_ago,
        "APPROVED": {"applicant_id": "C-77", "applicant_name": "Renée Ångström"},
        "DENIED": WEAK | {"applicant_name": "Petra Oyelaran"},
        "INCOMPLETE": {},
        "LAPSED": {},
        "ESCALATED": {"monthly_debt": "", "current_dti": "12.5"},
    }
    site.take_in(cases)
    with site.worker(), site.desk() as (ana, _, _, compliance):
        site.in_review(*cases)
        site.command(ana, "PURGED", "withdraw")
        site.command(ana, "HELD", "withdraw")
        held = f"/admin/underwriting/case/{site.id_of('HELD')}/change/"
        compliance.submit(held, "form[action$='/hold/']", reason="Subpoena 95-114")

        site.command(ana, "APPROVED", "approve")
        ana.issue_notice("APPROVED")
        ana.mark_sent("APPROVED")
        rationale = "Petra Oyelaran has two accounts charged off."
        site.command(ana, "DENIED", "deny", rationale=rationale)
        ana.issue_notice("DENIED")
        ana.issue_notice("DENIED", address="12 Corrected Close\nDayton, OH 45402")
        ana.mark_sent("DENIED")

        last_day = day(5 - DAYS_AGO)
        site.command(ana, "INCOMPLETE", "ask_applicant", items=ITEMS, respond_by=last_day)
        ana.issue_notice("INCOMPLETE")
        ana.mark_sent("INCOMPLETE")
        site.command(ana, "LAPSED", "counteroffer", **OFFER, respond_by=last_day)
    site.manage("change_feed", "--once")
    site.days_ago = 0


def on_supplied_figures(site, ana, ben, supervisor):
    cases = {
        "ISSUED": WEAK,
        "CANCELLED": {},
        "ACCEPTED": {},
        "COUNTERSIGNED": WEAK,
        "FIRST-SIGNATURE": {"amount": "60000"},
        "PENDING": {},
        "OFFERED": {},
        "ASKED": UNKNOWN | {"applicant_address": "3 Mock Court, Greenville, SC 29601"},
        "SECOND-ROUND": {"monthly_debt": "4700", "term_months": "48", "annual_rate": "9.875"},
        "BACKING-OFF": {},
        "LN-7": {"applicant_id": "C-77", "applicant_name": "Renée Ångström", "purpose": "medical"},
        "LN-007": UNKNOWN | {"applicant_name": "Kai Lindqvist", "applicant_address": ""},
    }
    site.take_in(cases)
    enter(ben, "ln-7", applicant_name="Tomas Reinholt", credit_score="665", late_payments="1")
    with site.worker():
        site.in_review(*cases, "ln-7")
        site.reaches("status = 'completed'", "INCOMPLETE", "LAPSED")
        site.reaches("escalated_at IS NOT NULL", "ESCALATED")

        site.command(ana, "ISSUED", "deny")
        ana.issue_notice("ISSUED")
        site.command(supervisor, "CANCELLED", "cancel")
        site.command(ana, "ACCEPTED", "counteroffer", **OFFER, respond_by=day(14))
        site.command(ana, "ACCEPTED", "accept_offer")
        site.command(ana, "COUNTERSIGNED", "approve")
        site.command(ben, "COUNTERSIGNED", "countersign")
        site.command(ana, "FIRST-SIGNATURE", "approve")
        site.command(ana, "OFFERED", "counteroffer", **OFFER, respond_by=day(60))
        ana.issue_notice("OFFERED")
        ana.mark_sent("OFFERED")
        site.command(ana, "ASKED", "ask_applicant", items=ITEMS, respond_by=day(60))
        changes = {
            "correct_credit_score": "742",
            "correct_monthly_debt": "4400",
            "payoffs": "Harbor Visa: 220\nCar loan: 410.25",
            "try_amount": "20000",
            "try_term_months": "60",
        }
        site.command(ana, "SECOND-ROUND", "request_more_info", **changes)
        ana.submit("/cases/LN-7/", "[name=note]", note="Renée Ångström rang about the rate.")
    site.manage("purge", "--execute")


def change_the_policy(site, ben, compliance):
    """Open cases keep version 1. One that is taken in meanwhile finds its purpose gone."""
    enter(ben, "NO-POLICY", purpose="major_purchase")
    sections = site.manage("policy", "show").split("\n\n")
    kept = [section for section in sections if "major_purchase" not in section]
    (site.folder / "policy.toml").write_text("\n\n".join(kept))
    site.manage("policy", "load", "policy.toml", "--note", "No more major purchases")
    draft = {"annual_rate": "12.25", "note": "Raise the default rate"}
    compliance.submit("/admin/underwriting/policydraft/add/", "[name=annual_rate]", **draft)


def with_a_gateway_and_a_model(site, ana, ben):
    """Ends with a worker killed in the middle of its calls, while the database is down."""
    gateway = site.stack.enter_context(FakeGateway().serving())
    model = site.stack.enter_context(FakeModel().serving())
    for report in gateway.reports.values():
        report["as_of"] = f"{day(-1)}T15:00:00Z"
    outside = gateway.settings | model.settings
    over = threading.Event()
    site.stack.callback(over.set)

    def hang():
        over.wait()

    def enter_and_ask_the_model(reference):
        enter(ben, reference)
        query = "SELECT FROM agent_ops.agent_tool_calls WHERE case_id = %s"
        wait_for(lambda: len(site.sql(query, site.id_of(reference))) == 4, "the evidence")

    # This review falls overdue in five minutes, when nothing is running any more.
    with site.worker(**outside, REVIEW_OVERDUE_HOURS=5 / 60) as worker:
        enter(ben, "MODEL")
        site.in_review("MODEL")
        site.reaches("blocked_on = 'purpose'", "NO-POLICY")

        gateway.reports["credit"]["fraud_alert"] = True
        enter(ben, "FRAUD-ALERT")
        site.in_review("FRAUD-ALERT")
        site.command(ana, "FRAUD-ALERT", "verify_identity")
        del gateway.reports["credit"]["fraud_alert"]

        gateway.before["credit"] = lambda: (503, {}, {"Retry-After": 40})
        enter(ben, "TAKEN")
        site.reaches("blocked_on = 'evidence'", "TAKEN")
        site.command(ana, "TAKEN", "take")
        del gateway.before["credit"]
        site.manage("change_feed", "--once")  # All that follows stays in the outbox.

        model.before = hang
        enter_and_ask_the_model("MODEL-TIMES-OUT")
        wait_for(lambda: model.at_once == 1, "the call to the model")
        worker.kill()

    # A workflow keeps the time limits that it began with. This call may still be made in 25 years.
    with site.worker(**outside, MODEL_TIMEOUT_SECONDS=25 * 365 * 86400) as worker:
        enter_and_ask_the_model("IN-MODEL-CALL")
        wait_for(lambda: model.at_once == 3, "both calls to the model")

        gateway.before["credit"] = lambda: (503, {}, {"Retry-After": 40})
        enter(ben, "NO-REPORT")
        site.reaches("blocked_on = 'evidence'", "NO-REPORT")

        backing_off = f"underwriting-{site.id_of('BACKING-OFF')}"
        gateway.before["credit"] = hang
        pulls = gateway.pulls["credit"]
        enter(ben, "IN-GATEWAY-CALL")
        income = "SELECT FROM agent_ops.agent_tool_calls WHERE case_id = %s"
        wait_for(lambda: site.sql(income, site.id_of("IN-GATEWAY-CALL")), "the income report")
        wait_for(lambda: gateway.pulls["credit"] > pulls, "the call to the gateway")

        note_open_runs(site)
        site.postgres.stop()
        site.with_temporal(lambda client: back_off(client.get_workflow_handle(backing_off)))
        worker.kill()
    site.temporal.stop()
    site.postgres.start()


def note_open_runs(site):
    query = "SELECT reference, id FROM agent_ops.agent_runs WHERE closed_at IS NULL ORDER BY 1"
    cases = site.sql(query)

    async def runs(client):
        found = {}
        for reference, case_id in cases:
            run = await client.get_workflow_handle(f"underwriting-{case_id}").describe()
            assert run.close_time is None, reference
            found[reference] = {"workflow_id": run.id, "run_id": run.run_id}
        return found

    (HERE / "open_runs.json").write_text(json.dumps(site.with_temporal(runs), indent=2) + "\n")


async def back_off(workflow):
    """Wakes the workflow, and returns once it has given up on the database for a moment."""
    before = len((await workflow.fetch_history()).events)
    await workflow.signal("wake")
    async with asyncio.timeout(120):
        async for event in workflow.fetch_history_events(wait_new_event=True):
            if event.event_id > before and event.HasField("timer_started_event_attributes"):
                return


def store(site):
    def without_folder(content):
        """Temporal and Delta note where they were created. A protobuf needs the same length."""
        return content.replace(bytes(site.folder), b"/".ljust(len(bytes(site.folder)), b"x"))

    notices = """SELECT reference, number, pdf FROM notices
        JOIN agent_ops.agent_runs ON agent_runs.id = case_id ORDER BY 1, 2"""
    hashes = {}
    for reference, number, pdf in site.sql(notices):
        hashes.setdefault(reference, {})[number] = sha256(pdf).hexdigest()
    (HERE / "notices.json").write_text(json.dumps(hashes, indent=2) + "\n")
    (HERE / "cases.csv").write_text(site.manage("export_cases"))
    site.manage("verify_audit")

    site.sql("UPDATE feed SET destination = ''")  # Whoever restores it says where the home is.
    pg_dump = programs.install(programs.POSTGRES) / "pg_dump"
    dump = subprocess.check_output([pg_dump, site.postgres.url])
    with closing(sqlite3.connect(site.home / "temporal/temporal.db")) as temporal:
        [(cluster,)] = temporal.execute("SELECT data FROM cluster_metadata_info")
        temporal.execute("UPDATE cluster_metadata_info SET data = ?", [without_folder(cluster)])
        temporal.executescript("DELETE FROM cluster_membership; VACUUM")
    for commit in site.home.glob("delta/*/_delta_log/*.json"):
        commit.write_bytes(without_folder(commit.read_bytes()))

    files = {"database.sql": dump}
    for pattern in ("state.json", "settings.env", "temporal/temporal.db", "delta/**/*"):
        for path in sorted(filter(Path.is_file, site.home.glob(pattern))):
            files[str(path.relative_to(site.home))] = path.read_bytes()
    for name, content in files.items():
        for path in (site.folder, RELEASE, Path(sys.prefix)):
            assert bytes(path) not in content, f"{name} holds the path {path}."
    with tarfile.open(HERE / "home.tar.xz", "w:xz", preset=9 | lzma.PRESET_EXTREME) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o600
            archive.addfile(member, io.BytesIO(content))


def main():
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        site = Installation(Path(folder), stack)
        some_days_ago(site)
        with site.desk() as (ana, ben, supervisor, compliance):
            on_supplied_figures(site, ana, ben, supervisor)
            change_the_policy(site, ben, compliance)
            with_a_gateway_and_a_model(site, ana, ben)
        # With no worker running, these are acknowledged and wait. The second command comes late.
        with site.desk() as (ana, ben, *_):
            late = fields_of(ben.page("/cases/PENDING/").select_one("#decide"))
            ana.command("PENDING", "approve")
            late |= {"action": "withdraw", "rationale": "The applicant rang."}
            assert ben.post("/cases/PENDING/commands/", data=late).status_code == 409
        site.take_in({"QUEUED": {}})
        store(site)


if __name__ == "__main__":
    main()
