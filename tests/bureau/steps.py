"""The workflow's steps, taken one at a time, so that a test can stop between any two."""

import asyncio
from dataclasses import replace
from decimal import Decimal

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from tests.support.pages import Form, signed_in
from tests.support.smartapi import BORN, SSN
from underwriting.agent.advancing import Advancer, store_once
from underwriting.embedded import synthetic_reports as synthetic
from underwriting.embedded.samples import CLEAN
from underwriting.evidence.kinds import configured_providers
from underwriting.lending.people import Identifiers, Person
from underwriting.models import Case
from underwriting.plumbing.services import CallFailed
from underwriting.record.casefile import open_case
from underwriting.record.messages import Advance, CallResult

APPLICATION = replace(
    CLEAN,
    ssn=SSN,
    date_of_birth=BORN,
    credit_score=None,
    monthly_debt=None,
    housing_payment=Decimal(0),
)
NOOR = Person(CLEAN.applicant_name, identifiers=Identifiers(SSN, BORN))


def report_on(person=NOOR, debts=synthetic.DEBTS, **subject):
    today = timezone.localdate()
    return synthetic.report([synthetic.Subject(person, **subject)], debts, dated=today)


def step(case, *results):
    state = Advancer(configured_providers()).advance(Advance(case_id=case.id, results=results))
    case.refresh_from_db()
    return state.calls


def make(call, *, dies_after=None):
    """One attempt, by a worker that has just started. Returns its failure, if it has one."""
    provider = configured_providers()[call.kind]
    with open_case(call.case_id) as file:
        prepared = provider.prepare(file, call)
    if prepared is None or dies_after == "prepare":
        return None
    try:
        result = asyncio.run(provider.perform(call, prepared))
    except CallFailed as failure:
        with open_case(call.case_id) as file:
            provider.note_failure(file, call, failure)
        return CallResult(call=call, failure=str(failure))
    if dies_after != "perform":
        with open_case(call.case_id) as file:
            store_once(file, provider, call, result)
    return None


def work(case):
    """Until the case waits for a person or is blocked. Each timer is due at once."""
    calls = step(case)
    while calls or case.status == "running":
        if not calls:
            assert case.wake_at, "a case that runs has a call or a timer"
            Case.objects.filter(pk=case.pk).update(wake_at=timezone.now())
        calls = step(case, *filter(None, map(make, calls)))
    return case


def attach_form(user, case):
    return Form(signed_in(user), f"/cases/{case}/credit/attach/", "Attach the report")


def upload(content):
    return SimpleUploadedFile("report.xml", content)


def attach(user, case, content):
    return attach_form(user, case).send(file=upload(content))
