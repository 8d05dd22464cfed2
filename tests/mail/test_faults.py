"""The mail with a colleague at it too, with a locked case, and with a server that is killed."""

from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import httpx2
import psycopg
import pytest
from django.db import connection

from tests.mail.steps import ISSUE, MARK_SENT, approvals, printed_batch
from tests.notices.letters import read
from tests.support.cases import eventually, in_days
from tests.support.database import at_once, sql
from tests.support.locks import locked
from tests.support.pages import Form, signed_in
from tests.support.worker import process_environment
from underwriting.compliance.audit.verify import verify_all
from underwriting.embedded.ports import free_port
from underwriting.embedded.processes import Web
from underwriting.models import Event, EventKind, MailBatch, Notice, SendingMethod, WaitingReading
from underwriting.notices import mail

pytestmark = pytest.mark.usefixtures("transactional_db", "lender")


def cases_with(kind):
    return sorted(Event.objects.filter(kind=kind).values_list("case__reference", flat=True))


@pytest.mark.parametrize("same_form", [False, True], ids=["colleagues", "double click"])
def test_two_at_once_issue_and_send_each_letter_once(underwriter, supervisor, same_form):
    references = [case.reference for case in approvals(underwriter, 6)]
    first = (underwriter, uuid4())
    senders = [first, first if same_form else (supervisor, uuid4())]
    at_once(lambda sender: mail.issue_batch(*sender), senders)
    assert cases_with(EventKind.NOTICE_ISSUED) == references
    batches = list(MailBatch.objects.all())
    assert all(batch.is_complete and batch.size == batch.notices.count() > 0 for batch in batches)

    def send_all(user):
        return [mail.mark_batch_sent(it, user, SendingMethod.MAIL, in_days(0)) for it in batches]

    told = at_once(send_all, [underwriter, supervisor])
    assert cases_with(EventKind.NOTICE_SENT) == references
    assert {why for each in told for problems in each for _, why in problems} <= {mail.BUSY}


def test_a_locked_case_is_named_and_holds_up_no_other(underwriter):
    first, second, _ = approvals(underwriter, 3)
    client = signed_in(underwriter)
    with locked(first):
        answer = Form(client, "/mail/", ISSUE).send(follow=True)
    assert f"Not issued: LN-001. {mail.BUSY}" in answer.text
    address = answer.request["PATH_INFO"]
    with locked(second):
        assert "LN-002" in read(client.get(f"{address}to-send.pdf").content)
        answer = Form(client, address, MARK_SENT).send(follow=True)
    assert f"Held back: LN-002. {mail.BUSY}" in answer.text
    assert WaitingReading.objects.get().case == second
    assert cases_with(EventKind.NOTICE_SENT) == ["LN-003"]

    Form(client, address, MARK_SENT).send()
    assert cases_with(EventKind.NOTICE_SENT) == ["LN-002", "LN-003"]
    assert "LN-001" in read(printed_batch(underwriter)[2])


@pytest.fixture
def fourth_letter_stalls():
    """Once it is written and before it is committed, for as long as advisory lock 4 is held."""
    sql("""
        CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0
        AS 'BEGIN PERFORM pg_advisory_xact_lock(count(*)) FROM notices; RETURN NULL; END';
        CREATE TRIGGER stall AFTER INSERT ON notices EXECUTE FUNCTION stall()
    """)
    with psycopg.connect(**connection.get_connection_params()) as holder:
        holder.execute("SELECT pg_advisory_xact_lock(4)")
        yield holder
    sql("DROP FUNCTION stall CASCADE")


def test_a_batch_that_is_killed_and_sent_again_issues_each_letter_once(
    underwriter, fourth_letter_stalls, tmp_path
):
    references = [case.reference for case in approvals(underwriter, 6)]
    client = signed_in(underwriter)
    form = Form(client, "/mail/", ISSUE)
    cookies = {name: cookie.value for name, cookie in client.cookies.items()}
    stalled = """
        SELECT 1 FROM pg_locks JOIN pg_database d ON d.oid = database
        WHERE locktype = 'advisory' AND NOT granted AND datname = current_database()
    """
    environment = process_environment() | {"WEB_CONCURRENCY": "1"}
    with (
        ThreadPoolExecutor(1) as thread,
        Web(free_port(), tmp_path, environment) as web,
        httpx2.Client(base_url=web.url, cookies=cookies, timeout=120, trust_env=False) as browser,
    ):
        answer = thread.submit(browser.post, form.target, data=form.fields)
        eventually(lambda: sql(stalled), "the fourth letter to be written")
        web.kill()
        assert isinstance(answer.exception(), httpx2.TransportError)
    fourth_letter_stalls.rollback()
    sql("BEGIN; LOCK notices; COMMIT")  # waits for the dead server's transaction to be undone

    batch = MailBatch.objects.get()
    assert (batch.size, batch.is_complete, Notice.objects.count()) == (3, False, 3)
    assert client.get(f"/mail/{batch.id}/to-send.pdf").status_code == 302
    for page, button in (("/mail/", ISSUE), (f"/mail/{batch.id}/", "Issue the rest")):
        assert Form(client, page, button).fields["key"] == form.fields["key"]

    assert form.send().url == f"/mail/{batch.id}/"
    assert cases_with(EventKind.NOTICE_ISSUED) == references
    assert batch.notices.count() == Notice.objects.count() == 6
    assert (
        read(client.get(f"/mail/{batch.id}/to-send.pdf").content).count("Notice of approval") == 6
    )
    assert list(verify_all()) == []
