"""Real gunicorn, worker and Chromium, with a Postgres that is really stopped."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx2
import pytest
from playwright.sync_api import expect
from psycopg import sql

from tests.drills.stack import Stack, frozen
from tests.support.browser import assert_accessible
from tests.support.cases import eventually
from underwriting.embedded.ports import free_port
from underwriting.embedded.processes import Web
from underwriting.models import case_id_for

TOKEN = "metrics-test-token-0123456789abcdef"
TYPED = 'Zenobia\'s "boat" <b>&amp;\nis fine'
APPLICATIONS = """reference,applicant_name,amount,purpose,stated_annual_income
A-1,Zenobia Quill,9000,other,80000
A-2,Zenobia Quill,9000,other,80000
"""


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outage")
    (folder / "in.csv").write_text(APPLICATIONS)
    with Stack(folder, settings={"METRICS_TOKEN": TOKEN}) as stack:
        imported = stack.manage("import_applications", folder / "in.csv", "--wait")
        assert imported.returncode == 0, imported.stderr
        yield stack


@pytest.fixture
def page(browser, stack):
    with browser.new_context(base_url=stack.web.url) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.goto("/accounts/login/?next=/operations/")
        page.fill("[name=username]", "supervisor")
        page.fill("[name=password]", stack.passwords["supervisor"])
        page.press("[name=password]", "Enter")
        page.wait_for_url("**/operations/")
        yield page


@contextmanager
def postgres_stopped(stack):
    stack.postgres.stop()
    try:
        yield
    finally:
        stack.postgres.start()


def shows(locator):
    expect(locator).to_be_visible(timeout=60_000)


def log_of(service):
    text = service.log.read_text()
    assert "Zenobia" not in text
    return [json.loads(line) for line in text.splitlines()]


def test_the_pages_are_accessible_and_refresh_around_what_is_being_typed(page):
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.clock.install()
    page.reload()
    page.get_by_label("Reference, case id").fill("A-2")
    with page.expect_response("**/?part=measures") as poll:
        page.clock.fast_forward(1000)
        page.clock.fast_forward(30_000)
    assert poll.value.request.headers["x-poll"] == "1"
    # A bar has no box at the moment when the refresh replaces it.
    assert eventually(page.locator(".chart rect").first.bounding_box)["height"] > 1
    page.keyboard.press("Enter")
    shows(page.get_by_text("Waiting on people: Reviewer"))
    assert complaints == []  # such as the CSP's
    for path in (page.url, "/operations/", "/operations/delays/reviewer/"):
        page.goto(path)
        assert_accessible(page)


def test_half_sent_requests_hold_up_nobody(stack):
    head = b"POST /accounts/login/ HTTP/1.1\r\nHost: 127.0.0.1\r\nCookie: csrftoken=" + b"a" * 32
    form = b"\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 9\r\n\r\n"
    with ExitStack() as held:

        def half_send(part):
            client = held.enter_context(socket.create_connection(("127.0.0.1", stack.web.port), 30))
            client.sendall(part)
            return client

        kept_alive = half_send(b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n")
        idle_since = time.monotonic()
        *_, last = [half_send(part) for part in [head, head + form + b"a="] * 64]
        for path in ("/healthz", "/readyz", "/accounts/login/"):
            assert httpx2.get(stack.web.url + path, timeout=10, trust_env=False).status_code == 200
        last.sendall(b"1234567")  # They were still being waited for.
        assert last.recv(12) == b"HTTP/1.1 403"

        eventually(lambda: time.monotonic() > idle_since + 3.5, "gunicorn's own keep-alive to end")
        kept_alive.sendall(b"GET /healthz HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n")
        assert kept_alive.makefile("rb").read().count(b"200 OK") == 2


def test_clients_that_never_hang_up_hold_up_nobody(stack):
    began = time.monotonic()
    with ExitStack() as held:
        for _ in range(32):
            client = held.enter_context(socket.create_connection(("127.0.0.1", stack.web.port), 30))
            client.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
            assert client.recv(12).endswith(b"200")
    assert time.monotonic() - began < 15  # At 2 s each, two processes would take 30 s.


def test_a_frozen_postgres_is_an_outage_and_not_a_hang(stack):
    with httpx2.Client(base_url=stack.web.url, timeout=30, trust_env=False) as http:
        assert http.get("/readyz").status_code == 200
        with frozen(stack.postgres):
            assert http.get("/readyz").json() == {"status": "database unavailable"}
        eventually(lambda: http.get("/readyz").status_code == 200)


@pytest.fixture
def web_with_one_turn(stack, tmp_path):
    own = {
        "WEB_CONCURRENCY": "1",
        "UNDERWRITING_DATABASE_POOL_SIZE": "1",
        "DATABASE_URL": f"{stack.postgres.url}?options=-c%20lock_timeout%3D60s",
    }
    web = Web(free_port(), tmp_path, stack.environment | own)
    with ExitStack() as running:
        running.callback(web.stop)
        web.start()
        yield web


def test_a_request_that_a_frozen_postgres_holds_keeps_nobody_waiting(stack, web_with_one_turn):
    waiting = "SELECT FROM pg_locks WHERE relation = 'django_migrations'::regclass AND NOT granted"
    http = httpx2.Client(base_url=web_with_one_turn.url, timeout=45, trust_env=False)

    with http, ThreadPoolExecutor(21) as threads, stack.connect() as holder:
        with holder.transaction():
            holder.execute("LOCK django_migrations")
            held = threads.submit(http.get, "/readyz")
            eventually(lambda: holder.execute(waiting).fetchall(), "the only turn to be taken")
            with frozen(stack.postgres):
                answers = threads.map(http.get, ["/readyz", "/accounts/login/"] * 10)
                assert {answer.status_code for answer in answers} == {503}
                assert not held.done()
        eventually(lambda: http.get("/readyz").status_code == 200)


def test_an_outage_keeps_what_was_typed_and_ends_without_a_restart(stack, page):
    case_id = case_id_for("A-1")
    page.goto(f"/operations/cases/{case_id}/")
    page.get_by_label("Reason").fill(TYPED)
    cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
    http = httpx2.Client(base_url=stack.web.url, cookies=cookies, timeout=60, trust_env=False)

    with http, postgres_stopped(stack), ThreadPoolExecutor(20) as threads:
        paths = ["/", "/?q=Zenobia", "/admin/", "/operations/", "/readyz"] * 4
        assert {answer.status_code for answer in threads.map(http.get, paths)} == {503}
        assert http.get("/healthz").status_code == 200
        scrape = threads.submit(http.get, "/metrics", headers={"Authorization": f"Bearer {TOKEN}"})
        sign_in = threads.submit(http.post, "/accounts/login/", data={"password": "Zenobia-1234"})

        shows(page.get_by_text("This page cannot refresh"))
        expect(page.locator("#trouble")).to_be_hidden()
        page.evaluate("htmx.ajax('POST', location.href, {source: 'form.padded', target: 'main'})")
        expect(page.locator("#trouble")).to_contain_text("Sending it again is safe")
        expect(page.get_by_label("Reason")).to_have_value(TYPED)

        page.get_by_role("button", name="Cancel the case").click()
        shows(page.get_by_role("button", name="Send again"))
        assert_accessible(page)
        assert "underwriting_database_up 0" in scrape.result().text
        assert sign_in.result().status_code == 503
        assert "Zenobia" not in sign_in.result().text
        eventually(lambda: "database is unavailable" in stack.workers[0].log.read_text())

    def sent_again():
        with page.expect_navigation() as answer:
            page.get_by_role("button", name="Send again").click()
        return answer.value.status != 503

    eventually(sent_again)
    shows(page.get_by_text("Your cancel was accepted"))
    [typed] = stack.sql("SELECT rationale FROM typed_commands")
    assert typed.rationale == TYPED
    page.goto("/operations/")
    shows(page.get_by_text("Database unreachable, now over"))
    assert_accessible(page)

    web = log_of(stack.web)
    assert {302, 503} <= {line.get("status_code") for line in web if line.get("case_id") == case_id}
    assert 0 < sum(line["message"] == "The database is unavailable" for line in web) < len(paths)
    assert log_of(stack.workers[0])


def test_a_worker_reports_a_refused_login_once_it_is_let_in(stack, page):
    with stack.connect() as kept:

        def set_password(password):
            kept.execute(sql.SQL("ALTER ROLE CURRENT_USER PASSWORD {}").format(password))

        set_password("changed")
        kept.execute(
            "SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity"
            " WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
        )
        try:
            assert page.reload().status == 503
            eventually(lambda: "unavailable: LoginRefused" in stack.workers[0].log.read_text())
        finally:
            set_password(stack.postgres.password)

    eventually(lambda: stack.sql("SELECT 1 FROM worker_health WHERE database_trouble = 'login'"))
    eventually(lambda: page.reload().status == 200)
    shows(page.get_by_text("Database login refused, now over"))
