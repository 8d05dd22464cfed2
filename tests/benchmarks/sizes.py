"""The desk's other features through gunicorn and a worker, at a usual size and ten times that."""

import json
import random
import time
import uuid
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from django.utils import timezone

from tests.benchmarks.browsing import milliseconds, post, signed_in
from tests.benchmarks.installation import installation, print_table, timed_command
from tests.benchmarks.load import take_in, wait_until_assessed
from tests.support.cases import assessed, do, eventually
from underwriting.embedded.sample_documents import Payroll, pay_stub
from underwriting.embedded.samples import CLEAN, load_starter_policy
from underwriting.embedded.synthetic_reports import Debt, Subject, report
from underwriting.lending.people import Identifiers, Person
from underwriting.models import Case, User

ADDRESS = "18 Foxglove Street\nSpringfield, IL 62701"


def new_case(**changes):
    return assessed(reference=f"S-{uuid.uuid4().hex[:8]}", **changes)


def seconds(work, *arguments, **options):
    began = time.perf_counter()
    work(*arguments, **options)
    return f"{time.perf_counter() - began:.2f} s"


def opening(browser, path):
    return f"{min(milliseconds(browser, path) for _ in range(3)) / 1000:.2f} s"


def long_case(stack, browser, times):
    case, user = new_case(), User.objects.get(username="supervisor")
    for _ in range(10 * times - 1):
        do(case, user, "request_more_info")
    path = f"/cases/{case}/"
    yield "Open a case of 10 rounds", opening(browser, path)
    yield "Add a note to it", seconds(post, browser, f"{path}notes/", note="Called, no answer.")
    assert case.notes.count() == 1
    api = {"Authorization": f"Bearer {stack.api_token}"}

    def read():
        assert json.loads(browser.get(f"/api/v1/applications/{case}", headers=api).text)["status"]

    yield "Read it by API", seconds(read)
    into = ("--into", stack.folder)
    yield "Its `examiner_file`", timed_command(stack, "examiner_file", case.reference, *into)


def credit_report(stack, browser, times):
    born = timezone.localdate() - timedelta(days=40 * 365)
    person = Person(CLEAN.applicant_name, ADDRESS, Identifiers("666011117", born))
    case = new_case(applicant_address=ADDRESS, ssn=person.identifiers.ssn, date_of_birth=born)
    debts = [
        Debt(f"Card {n}", str(random.randrange(10**11, 10**12)), random.randrange(100, 9000), 25)
        for n in range(15 * times)
    ]
    file = {"file": ("report.xml", report([Subject(person)], debts, dated=timezone.localdate()))}

    def attach():
        sent = post(browser, f"/cases/{case}/credit/attach/", file, review_id=case.review_id)
        assert sent.is_redirect, sent.text
        eventually(Case.objects.filter(pk=case.id, round=2, status="awaiting_review").exists)

    yield "Attach a report of 15 accounts, until assessed", seconds(attach)
    yield "Open its case", opening(browser, f"/cases/{case}/")


def documents(stack, browser, times):
    case, today, files = new_case(), timezone.localdate(), []
    for n in range(2 * times):
        paid = today - timedelta(days=8 + 14 * n)
        stub = Payroll(CLEAN.applicant_name, "Quarry Lane Freight", paid, Decimal(5000 + times))
        files.append(("file", (f"{n}.pdf", pay_stub(stub))))

    def add():
        post(browser, f"/cases/{case}/documents/add/", files)
        assert case.documents.count() == len(files)
        eventually(lambda: not stack.sql("SELECT FROM unread_documents"))

    yield "Add 2 pay stubs, until read", seconds(add)
    yield "Open their worksheet", opening(browser, f"/cases/{case}/documents/")


def clean_cases(stack, count):
    batch = uuid.uuid4().hex[:8]
    take_in([replace(CLEAN, reference=f"{batch}-{n}", applicant_id="") for n in range(count)])
    wait_until_assessed(stack)
    return Case.objects.filter(reference__startswith=batch)


def batches(stack, browser, times):
    cases = clean_cases(stack, 5 * times)

    def approve():
        ticked = [case.review_id for case in cases]
        post(browser, "/approvals/", batch=str(uuid.uuid4()), review_id=ticked, rationale="Clean.")
        eventually(lambda: not cases.exclude(outcome="approved").exists())

    yield "Sign 5 clean approvals, until recorded", seconds(approve)
    cases = clean_cases(stack, 20 * times)
    ticked = [f"{case.id}:{case.event_count}" for case in cases]
    yield "Reassign 20 cases", seconds(post, browser, "/reassign/", case=ticked, to="underwriter")
    assert not cases.exclude(owner="underwriter").exists()


def main():
    with installation() as stack:
        load_starter_policy(max_batch_amount=Decimal(50_000))
        browser, rows = signed_in(stack, "supervisor"), []
        for feature in (long_case, credit_report, documents, batches):
            usual, large = (dict(feature(stack, browser, times)) for times in (1, 10))
            rows += [[name, usual[name], large[name]] for name in usual]
    print_table(["Feature", "As named", "Ten times that"], rows)


if __name__ == "__main__":
    main()
