"""An installation as production has it: gunicorn, a worker and the feed, under deploy/roles.sql.

One applicant's name, address and identifiers go into every field that takes text, and into every
reply from outside. One case then runs to its end.
"""

import os
import subprocess
from functools import partial
from types import SimpleNamespace

import psycopg
import pytest
from temporalio.api.common.v1 import Payload

from tests.drills.stack import Stack
from tests.support.cases import eventually, in_days
from tests.support.desk import APPLICATION, Desk
from tests.support.feed import Lake
from tests.support.gateway import FakeGateway
from tests.support.model import FakeModel, calls, submits, told
from tests.support.smartapi import BORN, SSN
from tests.support.worker import with_client
from underwriting.embedded import programs
from underwriting.embedded.synthetic_reports import DEBTS, Subject
from underwriting.embedded.synthetic_reports import report as synthetic_report
from underwriting.intake.columns import COLUMNS
from underwriting.lending.people import Identifiers, Person
from underwriting.models import case_id_for

NAME, ADDRESS = "Zephyrine Quillfeather", "4417 Marrowbone Crescent, Thistlewick, OH 44101"
PLANTED = ["zephyrine", "quillfeather", "marrowbone", "thistlewick"]
ACCOUNT, RAW_ONLY = DEBTS[0].number, "CreditLiabilityAccountIdentifier"
ENCRYPTED = [SSN, str(BORN), ACCOUNT, RAW_ONLY.lower()]  # These are in no table in the clear.
BOTH = f"{NAME} of {ADDRESS}"
APPLICANT = {"applicant_name": NAME, "applicant_address": ADDRESS}
IDENTIFIERS = {"ssn": SSN, "date_of_birth": str(BORN)}
REFERENCE = "P-1"
PAGE = f"/cases/{REFERENCE}/"
CASE_ID = case_id_for(REFERENCE)
METRICS_TOKEN = "m" * 40


def run(program, *arguments):
    passwords = {f"{login}_PASSWORD": login.lower() for login in ("OWNER", "APP", "PURGER")}
    command = [programs.install(programs.POSTGRES) / program, *arguments]
    return subprocess.run(command, env=os.environ | passwords, capture_output=True, text=True)


def set_up_roles(url, app="app"):
    logins = ["--set=owner=owner", f"--set=app={app}", "--set=purger=purger"]
    return run("psql", "-X", url, *logins, "--file=deploy/roles.sql")


def url_of(stack, login, database="postgres"):
    return f"postgresql://{login}:{login}@127.0.0.1:{stack.postgres.port}/{database}"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    with FakeGateway().serving() as gateway, FakeModel().serving() as model:
        settings = gateway.settings | model.settings | {"METRICS_TOKEN": METRICS_TOKEN}
        stack = Stack(tmp_path_factory.mktemp("installation"), settings=settings)
        stack.environment["DATABASE_URL"] = url_of(stack, "owner")
        for process in (stack.web, *stack.workers):
            process.environment["DATABASE_URL"] = url_of(stack, "app")
        with stack.postgres:
            roles = run("psql", "-X", stack.postgres.url, "--file=deploy/compose/logins.sql")
            assert (roles.returncode, roles.stderr) == (0, "")
            with stack:
                plant_in_replies(gateway, model)
                work_a_case(stack)
                yield SimpleNamespace(stack=stack, gateway=gateway, model=model)


def plant_in_replies(gateway, model):
    for report in gateway.reports.values():
        report["source"] = f"File on {BOTH}"
    credit = gateway.reports["credit"]
    credit["key_factors"], credit["bureau"]["name"] = [BOTH], f"Bureau of {NAME}"
    for kind, failure in {"credit": (200, {"credit_score": BOTH}), "income": (500, BOTH)}.items():
        gateway.before[kind] = partial(next, iter([(*failure, {})]), None)
    model.script = [(500, {"error": {"message": BOTH}}, {}), calls(NAME, {"who": BOTH})]
    model.answer = lambda request: submits(told(request, "Result of the rules"), f"For {NAME}.")


def work_a_case(stack):
    desk, compliance = Desk(stack, "underwriter"), Desk(stack, "compliance")
    masked = {"credit_bureau", "key_factors"}  # see mail/test_score_details.py
    for column in COLUMNS.keys() - APPLICANT.keys() - {"applicant_id"} - masked:
        text = "Quillfeather-Zephyrine-1" if column == "reference" else BOTH
        fields = APPLICATION | APPLICANT | {"reference": "P-2", column: text}
        assert desk.submit("/cases/new/", **fields).status_code == 422, column
    file = (f"{NAME}.csv", f"{','.join(COLUMNS)}\n{','.join([NAME] * len(COLUMNS))}\n")
    assert NAME in desk.submit("/cases/upload/", files={"file": file}, step="import").text

    assert (
        Desk(stack, "underwriter2")
        .enter(REFERENCE, **APPLICANT, **IDENTIFIERS, applicant_id=NAME)
        .is_redirect
    )
    desk.wait_for(REFERENCE, "awaiting_review")
    assert NAME in desk.get("/", params={"q": NAME}).text
    assert desk.get(f"/cases/{NAME}/", params={"q": BOTH}).status_code == 404
    assert desk.submit(f"{PAGE}notes/", note=BOTH).is_redirect

    def command(action, status, round_number, **fields):
        assert desk.command(REFERENCE, action, BOTH, **fields).status_code == 202
        desk.wait_for(REFERENCE, status, round_number)

    command("request_more_info", "awaiting_review", 2, payoffs=f"{BOTH}: 100, balance 900")
    command("ask_applicant", "awaiting_applicant", 2, items=BOTH, respond_by=in_days(14))
    facts = {"address": ADDRESS, "items": BOTH, "addressee": NAME, "issue": "yes"}
    owed = desk.field(f"{PAGE}notices/", "owed")
    assert desk.submit(f"{PAGE}notices/prepare/", owed=owed, **facts).is_redirect
    sent = desk.submit(f"{PAGE}notices/1/sent/", method="mail", sent_on=in_days(0))
    assert sent.is_redirect
    command("record_reply", "awaiting_review", 3)
    subject = Subject(
        Person(NAME, identifiers=Identifiers(SSN, BORN)),
        alerts={f"{BOTH} {SSN} DOB {BORN}": "Other"},
    )
    file = {"file": (f"{NAME}.xml", synthetic_report([subject], dated=in_days(0)))}
    assert desk.submit(f"{PAGE}credit/attach/", files=file, review_id=f"{CASE_ID}:r3").is_redirect
    desk.wait_for(REFERENCE, "awaiting_review", 4)
    [(position,)] = stack.sql("SELECT position FROM bureau_reports")
    assert ACCOUNT in desk.get(f"{PAGE}credit/{position}/original/").text
    command("approve", "awaiting_review", 4)  # It rests on their own payoff, so takes two.
    [(proposal,)] = eventually(
        lambda: stack.sql("SELECT proposal_id FROM agent_runs WHERE proposal_id IS NOT NULL")
    )
    signed = Desk(stack, "supervisor").command(REFERENCE, "countersign", BOTH, proposal_id=proposal)
    assert signed.status_code == 202
    desk.wait_for(REFERENCE, "completed", 4)
    assert desk.command(REFERENCE, "approve", BOTH, review_id=f"{CASE_ID}:r1").status_code == 409
    cases = "/admin/underwriting/case/"
    assert compliance.get(cases, params={"q": NAME}).status_code == 200
    assert compliance.submit(f"{cases}{CASE_ID}/hold/", on_hold="on", reason=BOTH).is_redirect
    assert compliance.submit(f"{cases}{CASE_ID}/examiner-file/").status_code == 200


def everything_in_temporal(stack, monkeypatch, settings):
    monkeypatch.setenv("TEMPORAL_ADDRESS", stack.temporal.address)
    settings.PAYLOAD_KEYS = [stack.environment["UNDERWRITING_PAYLOAD_KEYS"]]

    async def read(client):
        history = await client.get_workflow_handle(f"underwriting-{CASE_ID}").fetch_history()
        sealed = [payload for event in history.events for payload in payloads_in(event)]
        opened = await client.data_converter.payload_codec.decode(sealed)
        return history.to_json() + repr([payload.data for payload in opened])

    return with_client(read)


def payloads_in(message):
    if isinstance(message, Payload):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            many = value.values() if hasattr(value, "values") else value
            for part in many if field.is_repeated else [value]:
                if hasattr(part, "ListFields"):
                    yield from payloads_in(part)


def everything_in(stack, schema):
    tables = stack.sql("SELECT tablename FROM pg_tables WHERE schemaname = %s", schema)
    return str([stack.sql(f"SELECT t::text FROM {schema}.{name} t") for (name,) in tables])


def planted_in(text, words=(*PLANTED, *ENCRYPTED)):
    lower = text.lower()
    return {text[max(0, at - 150) : at + 50] for word in words if (at := lower.find(word)) != -1}


def test_personal_data_stays_in_the_private_tables(installed, monkeypatch, settings):
    stack = installed.stack
    verified = stack.manage("change_feed", "--verify")
    assert verified.returncode == 0, verified.stderr
    engineer = Desk(stack, "engineer")
    metrics = engineer.get("/metrics", headers={"Authorization": f"Bearer {METRICS_TOKEN}"})
    pages = [engineer.get(f"/operations/{page}") for page in ("", f"cases/{CASE_ID}/")]
    logs = [log.read_text() for log in stack.folder.rglob("*.log")]
    # Each place, and something that shows that it was really read.
    places = {
        "Temporal": (everything_in_temporal(stack, monkeypatch, settings), f'"case_id":"{CASE_ID}'),
        "model requests": (str(installed.model.requests), "[applicant]"),
        "logs": ("".join(logs), "/cases/<str:reference>/commands/"),
        "metrics": (metrics.text, "# TYPE"),
        "operations pages": ("".join(page.text for page in pages), REFERENCE),
        "agent_ops": (everything_in(stack, "agent_ops"), "[address]"),
        "Delta": (Lake(stack.folder / "delta").everything(), "[address]"),
    }

    assert [place for place, (text, sign) in places.items() if sign not in text] == []
    found = {place: planted_in(text) for place, (text, _) in places.items()}
    assert found == {place: set() for place in places}
    assert planted_in(everything_in(stack, "public"))
    assert not planted_in(everything_in(stack, "public"), ENCRYPTED)
    assert planted_in(str(installed.gateway.requests), [SSN])


def test_the_apps_role_is_enough_for_a_whole_case_and_the_commands(installed):
    stack = installed.stack
    logins = "SELECT DISTINCT usename FROM pg_stat_activity WHERE usename IN ('owner', 'app')"

    assert stack.sql(logins) == [("app",)]
    assert stack.sql("SELECT outcome, on_hold FROM agent_runs") == [("approved", True)]
    for command in ("verify_audit", "reconcile"):
        finished = stack.manage(command)
        assert finished.returncode == 0, finished.stdout + finished.stderr
    with psycopg.connect(url_of(stack, "app")) as app:
        app.execute("SELECT public.analyze_imported()")
    assert stack.sql("SELECT FROM pg_stats WHERE tablename = 'applicants'")
    assert "permission denied" not in stack.postgres.log.read_text()


def test_the_apps_login_exports_and_only_the_purgers_login_purges(installed, monkeypatch):
    stack, lake = installed.stack, Lake(installed.stack.folder / "delta")
    desk, old = Desk(stack, "underwriter"), case_id_for("OLD-1")
    assert desk.enter("OLD-1", received_on=in_days(-6 * 365)).is_redirect
    desk.wait_for("OLD-1", "awaiting_review")
    assert desk.command("OLD-1", "withdraw").status_code == 202
    desk.wait_for("OLD-1", "completed")
    exported = stack.manage("change_feed", "--once")
    assert exported.returncode == 0, exported.stderr
    assert (old,) in lake.history("agent_runs", "id")
    assert desk.submit("/cases/OLD-1/notes/", note="Left for purge to drain.").is_redirect
    assert stack.sql("SELECT 1 FROM feed_changes")

    assert "cannot act as underwriting_purge" in stack.manage("purge", "--execute").stderr
    with monkeypatch.context() as purging:
        purger = url_of(stack, "purger")
        purging.setitem(stack.web.environment, "UNDERWRITING_PURGE_DATABASE_URL", purger)
        purged = stack.manage("purge", "--execute")

    assert "Purged 1 case " in purged.stdout, purged.stderr
    assert "OLD-1" not in lake.everything() + everything_in(stack, "agent_ops")
    for command in (["change_feed", "--verify"], ["verify_audit"], ["reconcile"]):
        finished = stack.manage(*command)
        assert finished.returncode == 0, finished.stdout + finished.stderr


@pytest.mark.parametrize(
    "statement",
    [
        "ALTER TABLE agent_ops.agent_events DISABLE TRIGGER permanent",
        "DROP TRIGGER permanent ON agent_ops.agent_events",
        "DROP FUNCTION refuse_change CASCADE",
        "CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger"
        " LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'",
        "SET session_replication_role = replica",
        "SET ROLE underwriting_purge",
        "SET ROLE owner",
        "GRANT underwriting_purge TO app",
        "DROP SCHEMA agent_ops CASCADE",
        "CREATE TABLE public.agent_events ()",  # It would come first on the search path.
        "TRUNCATE agent_ops.agent_events",
        "DELETE FROM agent_ops.agent_events",
        "UPDATE agent_ops.agent_events SET actor = 'someone else'",
        "DELETE FROM applicants",
        "INSERT INTO tombstones SELECT * FROM tombstones",
        "INSERT INTO feed_changes DEFAULT VALUES",
        "CREATE TEMP TABLE agent_runs (); CREATE TRIGGER forged AFTER INSERT ON agent_runs"
        " EXECUTE FUNCTION public.capture_changes()",
    ],
)
def test_the_app_cannot_tamper_with_the_record(installed, statement):
    refusals = (psycopg.errors.InsufficientPrivilege, psycopg.errors.RestrictViolation)

    with psycopg.connect(url_of(installed.stack, "app")) as app, pytest.raises(refusals):
        app.execute(statement)


def test_the_roles_can_be_set_up_again_but_not_for_an_app_that_owns_the_tables(installed):
    url = installed.stack.postgres.url

    assert set_up_roles(url).returncode == 0
    assert "has the powers of owner" in set_up_roles(url, app="owner").stderr


def test_the_owner_can_dump_and_restore_as_the_docs_say(installed, tmp_path, monkeypatch):
    stack, dump = installed.stack, tmp_path / "underwriting.dump"
    stack.sql("CREATE DATABASE restored")
    as_owner = f"--dbname={url_of(stack, 'owner', 'restored')}"

    for step in (
        run("pg_dump", "--format=custom", f"--file={dump}", url_of(stack, "owner")),
        set_up_roles(f"{stack.postgres.url}?dbname=restored"),
        run("pg_restore", "--no-owner", "--no-privileges", "--exit-on-error", as_owner, dump),
    ):
        assert step.returncode == 0, step.stderr

    for login, command in {"owner": "migrate", "app": "verify_audit"}.items():
        monkeypatch.setitem(stack.web.environment, "DATABASE_URL", url_of(stack, login, "restored"))
        assert stack.manage(command).returncode == 0
    with psycopg.connect(url_of(stack, "app", "restored")) as app:
        may_forge = "has_function_privilege('capture_changes()', 'EXECUTE')"
        found = app.execute(f"SELECT reference, {may_forge} FROM agent_ops.agent_runs")
        assert found.fetchall() == [(REFERENCE, False)]
