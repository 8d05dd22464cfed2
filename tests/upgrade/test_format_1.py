"""An installation that the first release wrote opens whole, and its work can be finished.

`format_1/write.py` tells each case's story. Only commands, pages and tables are used here, so
this holds however the code is arranged. It also holds once the stored deadlines have passed.
"""

import asyncio
import csv
import io
import json
import re
from collections import Counter
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from pathlib import Path
from urllib.parse import urljoin, urlsplit
from zipfile import ZipFile

import pytest
from temporalio.client import Client, WorkflowExecutionStatus

from tests.support.feed import Lake
from tests.support.gateway import FakeGateway
from tests.support.model import FakeModel
from tests.upgrade.browser import parsed, wait_for, words
from tests.upgrade.installation import Installation

STORED = Path(__file__).parent / "format_1"


def by_reference(export):
    return {row["reference"]: row for row in csv.DictReader(io.StringIO(export))}


CASES = by_reference((STORED / "cases.csv").read_text())
NOTICES = json.loads((STORED / "notices.json").read_text())
RUNS = json.loads((STORED / "open_runs.json").read_text())
CLOSED = ("completed", "cancelled")
# What people typed or saw, which both the case's page and its examiner file must still show.
SHOWN = {
    "APPROVED": ["Renée Ångström"],
    "ASKED": ["Two recent pay stubs"],
    "DENIED": ["Petra Oyelaran has two accounts charged off."],
    "LN-007": ["Kai Lindqvist"],
    "LN-7": ["Renée Ångström rang about the rate."],
    "ln-7": ["Tomas Reinholt"],
    "MODEL": ["The monthly payment is", "Loopback bureau"],
    "OFFERED": ["15,000"],
    "SECOND-ROUND": ["742", "4,400", "20,000", "Harbor Visa"],
}


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    """After `migrate`, and before any worker has run."""
    site = Installation(STORED, tmp_path_factory.mktemp("migrated") / "home")
    with site.restored():
        site.manage("migrate")
        with site.web():
            yield site


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """`demo` is started on the home as the release left it, and people finish every case."""
    site = Installation(STORED, tmp_path_factory.mktemp("finished") / "home")
    with site.restored():
        site.cases_before = site.cases()
        site.exported = changes_in_delta(site)
        site.waiting = Counter(map(tuple, site.sql(WAITING)))
    with (
        FakeGateway().serving() as site.gateway,
        FakeModel().serving() as model,
        site.demo(**site.gateway.settings, **model.settings),
    ):
        finish_every_case(site)
        yield site


WAITING = "SELECT lsn, xid, change_type FROM feed_changes"


def changes_in_delta(site):
    """By where each stood in Postgres's log, and not by its table, which may be renamed."""
    changes = Counter()
    with Lake(site.home / "delta").opened() as duck:
        for (table,) in duck.execute("SHOW TABLES").fetchall():
            query = f"SELECT _pg_lsn, _pg_xid, _pg_change_type FROM {table}"
            changes.update(duck.execute(query).fetchall())
    return changes


def finish_every_case(site):
    supervisor = site.person("supervisor")

    def is_at_rest(reference):
        case = site.cases()[reference]
        by_itself = case.status in ("queued", "running") or case.blocked_on == "evidence"
        time_is_up = case.wake_at and case.wake_at <= datetime.now(UTC)
        return not (by_itself or time_is_up or case.pending_command_id)

    def cases_at_rest():
        for reference in CASES:
            what = f"{reference} to come to rest. The worker's log is in {site.home / 'logs'}"
            wait_for(partial(is_at_rest, reference), what)
        return site.cases()

    cases = cases_at_rest()
    underwriter = site.person("underwriter")  # who holds every case that has an owner
    supervisor.command("FIRST-SIGNATURE", "countersign")
    supervisor.command("NO-POLICY", "withdraw")
    underwriter.command("SECOND-ROUND", "request_more_info")
    for reference, answer in {"OFFERED": "refuse_offer", "ASKED": "record_reply"}.items():
        if cases[reference].status not in CLOSED:
            underwriter.command(reference, answer)
    # Later rules may bar an approval on old evidence, but none bars a denial.
    for reference, case in cases_at_rest().items():
        if case.status not in CLOSED:
            underwriter.command(reference, "deny", reasons="excessive_obligations")
    cases_at_rest()


def check_case(site, reference, case_id):
    """Its pages, its notices and its examiner file."""
    reader = site.person("supervisor")  # who also has the compliance role
    page = words(reader.page(f"/cases/{reference}/"))
    reader.read(f"/cases/{reference}/notices/")
    reader.read(f"/operations/cases/{case_id}/")
    in_admin = f"/admin/underwriting/case/{case_id}/change/"
    download = reader.submit(in_admin, "form[action$='/examiner-file/']")
    with ZipFile(io.BytesIO(download.content)) as archive:
        files = {Path(name).name: archive.read(name) for name in archive.namelist()}

    assert json.loads(files["record.json"])["chain_check"] == {"intact": True, "problems": []}
    for text in (reference, *SHOWN.get(reference, ())):
        assert text in page
        assert text in (files["examiner-file.html"] + files["record.json"]).decode()
    for number, digest in NOTICES.get(reference, {}).items():
        served = reader.read(f"/cases/{reference}/notices/{number}.pdf").content
        assert sha256(served).hexdigest() == digest
        assert files[f"notice-{number}.pdf"] == served


def test_the_stored_installation_has_a_case_in_every_state():
    assert {(case["status"], case["outcome"] or case["blocked_on"]) for case in CASES.values()} == {
        *((status, "") for status in ("queued", "running", "cancelled")),
        *((status, "") for status in ("awaiting_review", "awaiting_applicant")),
        *(("blocked", cause) for cause in ("evidence", "purpose")),
        *(("completed", outcome) for outcome in ("approved", "denied", "withdrawn", "incomplete")),
    }
    assert {*SHOWN, *NOTICES, *RUNS} <= set(CASES)


def test_migrating_leaves_every_case_as_it_was(migrated):
    exported = by_reference(migrated.manage("export_cases"))

    columns = list(CASES["APPROVED"])
    assert {key: {name: row[name] for name in columns} for key, row in exported.items()} == CASES
    assert [reference for reference, case in migrated.cases().items() if case.on_hold] == ["HELD"]
    migrated.manage("verify_audit")


@pytest.mark.parametrize("reference", CASES)
def test_a_stored_case_has_its_pages_notices_and_examiner_file(migrated, reference):
    check_case(migrated, reference, migrated.cases()[reference].id)


def test_an_applicant_keeps_their_cases_and_their_corrected_address(migrated):
    reader = migrated.person("supervisor")

    found = {link.get_text(strip=True) for link in reader.page("/?q=C-77").select("main a")}
    assert found & set(CASES) == {"APPROVED", "LN-7"}
    assert reader.page("/cases/LN-7/").select("a[href='/cases/APPROVED/']")
    assert "12 Corrected Close" in words(reader.page("/cases/DENIED/notices/"))


def test_every_kind_of_page_opens(migrated):
    """Follows links from the front pages: to each list, and to a few of the rows in each."""
    reader = migrated.person("supervisor")
    draft = "/admin/underwriting/policydraft/1"
    addresses = ["/", "/operations/", "/admin/", f"{draft}/backtest/"]
    kinds = Counter()
    for address in addresses:
        response = reader.get(address, follow_redirects=True)
        assert response.status_code == 200, address
        if not response.headers["Content-Type"].startswith("text/html"):
            continue
        for link in parsed(response).select("a[href]"):
            target = urlsplit(urljoin(address, link["href"]))
            path = re.sub(r"(?<=/cases/)(?!new/|upload/)[^/]+|[^/]+(?=/change/)", "*", target.path)
            kind = (path, *re.findall(r"\btab=\w+", target.query))
            onward = target._replace(fragment="").geturl()
            if not target.scheme and onward not in addresses and kinds[kind] < 2:
                kinds[kind] += 1
                addresses.append(onward)

    rows = ("review", "decision", "command", "toolcall", "event", "policyversion", "policydraft")
    assert {(f"/admin/underwriting/{model}/*/change/",) for model in rows} <= set(kinds)
    assert "12.25" in words(reader.page(f"{draft}/change/"))


def test_a_purged_case_stays_purged(migrated, tmp_path):
    (again := tmp_path / "again.csv").write_text(
        "reference,applicant_name,amount,purpose,stated_annual_income\n"
        "PURGED,Ulla Vanished,25000,other,132000\n"
    )

    assert "purged" in migrated.manage("import_applications", again, "--dry-run", status=1)
    assert migrated.person("supervisor").get("/cases/PURGED/").status_code == 404
    assert "purged it on" in migrated.manage("verify_audit", "PURGED", status=1)


def test_nothing_is_purged_from_a_backup_until_the_holds_are_confirmed(migrated):
    assert "may lack legal holds" in migrated.manage("purge", "--execute", status=1)


def test_every_open_case_is_finished(finished):
    cases = finished.cases()

    expected = {
        reference: case["outcome"] if case["status"] in CLOSED else "denied"
        for reference, case in CASES.items()
    } | {"PENDING": "approved", "FIRST-SIGNATURE": "approved", "NO-POLICY": "withdrawn"}
    if finished.cases_before["ASKED"].wake_at <= cases["ASKED"].closed_at:
        expected["ASKED"] = "incomplete"
    assert {reference: case.outcome for reference, case in cases.items()} == expected
    others = "SELECT actor, action, status FROM agent_ops.agent_commands WHERE status <> 'accepted'"
    assert finished.sql(others) == [("underwriter2", "withdraw", "rejected")]  # as was stored
    signers = "SELECT decided_by, countersigned_by FROM agent_ops.agent_review_decisions"
    [signed] = finished.sql(f"{signers} WHERE case_id = %s", cases["FIRST-SIGNATURE"].id)
    assert signed == ("underwriter", "supervisor")


def test_a_new_round_keeps_the_stored_corrections_payoffs_and_policy_and_ends_the_trial(finished):
    before, after = finished.cases_before["SECOND-ROUND"], finished.cases()["SECOND-ROUND"]

    assert (before.round, after.round) == (2, 3)
    assert after.policy_version_id == before.policy_version_id
    checks = """SELECT result::text FROM agent_ops.agent_tool_calls
        WHERE case_id = %s AND tool = 'policy' ORDER BY position"""
    asked, tried, latest = (json.loads(result) for (result,) in finished.sql(checks, after.id))
    for figure in ("credit_score", "monthly_debt", "paid_off", "verified_annual_income"):
        assert latest["facts"][figure] == tried["facts"][figure]
    assert tried["facts"]["paid_off"] != asked["facts"]["paid_off"]
    assert latest["monthly_payment"] == asked["monthly_payment"] != tried["monthly_payment"]


def test_interrupted_calls_are_made_again_and_stored_reports_are_not_bought_twice(finished):
    cases = finished.cases()
    keys = {key for _, key, _ in finished.gateway.requests}

    for reference in ("IN-GATEWAY-CALL", "NO-REPORT"):
        assert f"{cases[reference].id}:r1:credit" in keys
        assert f"{cases[reference].id}:r1:income" not in keys
    page = finished.person("supervisor").page("/cases/IN-MODEL-CALL/")
    assert "The monthly payment is" in words(page)


def test_each_paused_workflow_runs_to_its_end(finished):
    """A workflow that could not be replayed, and was replaced, would finish its case too."""

    async def endings():
        client = await Client.connect(finished.temporal_address)
        return {
            reference: (await client.get_workflow_handle(**run).describe()).status
            for reference, run in RUNS.items()
        }

    wait_for(
        lambda: WorkflowExecutionStatus.RUNNING not in asyncio.run(endings()).values(),
        "the workflows to end",
    )
    assert asyncio.run(endings()) == dict.fromkeys(RUNS, WorkflowExecutionStatus.COMPLETED)


def test_notices_are_sent_and_issued_on_the_stored_record(finished):
    underwriter = finished.person("underwriter")
    owed = ("ISSUED", "ACCEPTED", "COUNTERSIGNED", "LAPSED", "SECOND-ROUND", "MODEL")
    assert all(finished.cases()[reference].notice_owed for reference in owed)

    for reference in owed:
        if reference not in NOTICES:
            underwriter.issue_notice(reference, score_dated=CASES[reference]["received_on"])
        underwriter.mark_sent(reference)

    cases = finished.cases()
    assert not any(cases[reference].notice_owed for reference in owed)
    for reference in (*owed, "FIRST-SIGNATURE", "OFFERED", "ASKED"):
        check_case(finished, reference, cases[reference].id)


def test_the_audit_trail_the_feed_and_the_workflows_agree_with_the_record(finished):
    assert f"{len(CASES)} cases" in finished.manage("verify_audit")
    finished.manage("reconcile")
    finished.manage("change_feed", "--verify")

    # `--verify` compares the present state. The history must be whole too, and hold nothing twice.
    assert finished.exported
    assert finished.waiting
    history, now = finished.exported + finished.waiting, changes_in_delta(finished)
    assert {change: now[change] for change in history} == history


def test_an_old_row_that_was_changed_fails_verification(tmp_path):
    """They are changed before the upgrade, so a migration that sealed them afresh would fail."""
    changes = {
        "APPROVED": "UPDATE agent_ops.agent_review_decisions SET amount = 52000 WHERE case_id",
        "CANCELLED": "UPDATE agent_ops.agent_events SET actor = 'nobody' WHERE case_id",
        "HELD": "UPDATE agent_ops.agent_runs SET on_hold = false WHERE id",
        "ISSUED": "UPDATE notices SET pdf = pdf || ' '::bytea WHERE case_id",
        "LN-007": "UPDATE applicants SET name = 'Someone Else' WHERE case_id",
    }
    # The upgrade itself makes these rows.
    of_status_changes = {
        "DENIED": "UPDATE status_changes SET status = 'cancelled'",
        "ASKED": "DELETE FROM status_changes",
        "OFFERED": "INSERT INTO status_changes (id, case_id, sequence, status, at)"
        " SELECT 'forged', case_id, 2, status, at FROM status_changes",
    }
    site = Installation(STORED, tmp_path / "home")
    with site.restored():
        cases = site.cases()
        for reference, change in changes.items():
            site.sql(f"SET session_replication_role = replica; {change} = '{cases[reference].id}'")
        site.manage("migrate")
        for reference, change in of_status_changes.items():
            site.sql(f"{change} WHERE case_id = '{cases[reference].id}'")

        problems = site.manage("verify_audit", status=1)

    assert set(re.findall(r"^Case (\S+):", problems, re.MULTILINE)) == {
        *changes,
        *of_status_changes,
    }
