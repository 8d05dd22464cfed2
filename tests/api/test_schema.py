"""Schemathesis, seeded, against the app in this process."""

import pytest
from django.core.handlers.wsgi import WSGIHandler
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from reviews.api.columns import EXAMPLE
from tests.notices import letters
from underwriting.embedded.samples import load_sample_lender


@pytest.fixture
def references(transactional_db, lender, underwriter):
    load_sample_lender()
    denied = letters.denied(underwriter, reference="D-1")
    letters.issue(denied, underwriter, **letters.CREDIT_FACTS)
    letters.countered(underwriter, reference="C-1")
    letters.asked(underwriter, reference="R-1")
    letters.approved(underwriter, reference="A-1")
    return ["D-1", "C-1", "R-1", "A-1"]


def test_no_request_gets_a_5xx_or_a_reply_outside_the_schema(lender, references):
    import schemathesis  # Slow, and every process collects this file.
    from schemathesis.checks import not_a_server_error
    from schemathesis.specs.openapi import checks as openapi

    checks = [
        not_a_server_error,
        openapi.status_code_conformance,
        openapi.content_type_conformance,
        openapi.response_schema_conformance,
    ]
    headers = {"Authorization": f"Bearer {lender.token}"}
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", WSGIHandler(), headers=headers)
    schema.validate()
    succeeded, labels = set(), set()
    for operation in (each.ok() for each in schema.get_all_operations()):
        labels.add(operation.label)
        cases = st.one_of(operation.as_strategy(mode) for mode in schemathesis.GenerationMode)

        @settings(max_examples=20, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
        @given(cases, st.sampled_from([*references, None]))
        def ask(case, reference):
            if reference:  # or nearly every request would stop at 404 or 422
                aim_at_what_exists(case, reference)
            if case.call_and_validate(headers=headers, checks=checks).status_code < 300:
                succeeded.add(case.operation.label)

        ask()
    reads = {label for label in labels if label.startswith("GET") and "commands" not in label}
    assert succeeded >= {*reads, "POST /api/v1/applications"}


def aim_at_what_exists(case, reference):
    known = {"reference": reference, "number": 1}
    for name in known.keys() & (case.path_parameters or {}).keys():
        case.path_parameters[name] = known[name]
    if case.path.endswith("/applications") and isinstance(case.body, dict):
        case.body |= EXAMPLE
